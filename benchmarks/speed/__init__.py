"""How fast memory learns, recalls and reviews, each beside its peer in one run."""
