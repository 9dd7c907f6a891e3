"""A small GitLab with state, over real git repositories, for the demo and the tests.

It shares no diff or position code with the product, so that it can catch the product's mistakes.
"""

from app.sandbox.accounts import Role, User
from app.sandbox.diffs import DiffLimits
from app.sandbox.group import Group
from app.sandbox.hooks import Event
from app.sandbox.merge_request import MergeRequest
from app.sandbox.notes import Note, Thread
from app.sandbox.pipelines import Pipeline
from app.sandbox.project import Project
from app.sandbox.server import Sandbox

__all__ = [
    "DiffLimits",
    "Event",
    "Group",
    "MergeRequest",
    "Note",
    "Pipeline",
    "Project",
    "Role",
    "Sandbox",
    "Thread",
    "User",
]
