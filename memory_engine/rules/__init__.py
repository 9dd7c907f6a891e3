"""Making, checking and running the rules of lessons."""
