"""Rules: how often one from a fix catches its repeat, what sweeps say, and their speed."""
