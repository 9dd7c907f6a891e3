"""Merged changes, members' words and the fate of findings → lessons and their strength."""

from app.learner.answers import Answer, answer
from app.learner.distilling import Thread, distil, teach
from app.learner.outcomes import dismiss, record_merged, record_raised, undismiss
from app.learner.replies import rejects

__all__ = [
    "Answer",
    "Thread",
    "answer",
    "dismiss",
    "distil",
    "record_merged",
    "record_raised",
    "rejects",
    "teach",
    "undismiss",
]
