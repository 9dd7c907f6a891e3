"""How much history a project's warm start learns when PRECEDENT_WARM_START does not say."""

from memory_engine import Memory, Space

MOST = 5_000
"""Half of all repeated mistakes are of a fix more than 500 changes back."""
LEAST = 200
"""Merge requests that a project gets however full the store is."""
TOTAL = 30_000
"""Changes of all projects that fit a 2 GiB instance whose disk is RAM, at 17 KB each.

`python -m benchmarks.change_size` measures the size, and docs/operation.md has the sum.
"""
PARTS = 4
"""A project takes one part of what the others leave, so there is room for those that come later."""


def share(memory: Memory, space: Space) -> int:
    """In changes. It shrinks as other projects learn, so those that start together end level."""
    others = sum(changes_in(other) for other in memory.spaces() if other.name != space.name)
    return max(LEAST, min(MOST, (TOTAL - others) // PARTS))


def changes_in(space: Space) -> int:
    return space.counts().get("change", 0)
