"""Other projects' fixes and rules in a review, without loading those projects' indexes.

1. A sibling's `Digest` has only the vectors of its likeliest sites, and its rules.
2. `sweeping` compares the new lines with all those vectors, and picks the nearest changes.
3. `fixes` indexes only those, and runs the detector of repeats on them. What that is sure of is
   then checked against the whole memory of its own project.
"""
