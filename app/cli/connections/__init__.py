"""`connect`, `disconnect` and `doctor GROUP`, which act with the token of whoever runs them."""
