"""`.precedent.yml`: what it may set, how it is read, and which values are then in force."""
