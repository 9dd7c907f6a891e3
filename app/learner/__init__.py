"""Merged changes, members' words and the fate of findings → lessons and their strength."""

from app.learner.answers import Answer, answer
from app.learner.distilling import distil
from app.learner.outcomes import (
    dismiss,
    raised_fingerprints,
    raised_from,
    record_merged,
    record_raised,
    undismiss,
)
from app.learner.proposals import Thread
from app.learner.replies import rejects
from app.learner.teaching import teach

__all__ = [
    "Answer",
    "Thread",
    "answer",
    "dismiss",
    "distil",
    "raised_fingerprints",
    "raised_from",
    "record_merged",
    "record_raised",
    "rejects",
    "teach",
    "undismiss",
]
