"""Change + memory + model → Review."""

from app.reviewer.findings import SEVERITIES, Finding, NotReviewed, Review, Severity, Suggestion
from app.reviewer.project import ProjectSettings, read_project_settings
from app.reviewer.reports import as_text, code_quality
from app.reviewer.reviewing import review
from app.reviewer.tools import ProjectFiles

__all__ = [
    "SEVERITIES",
    "Finding",
    "NotReviewed",
    "ProjectFiles",
    "ProjectSettings",
    "Review",
    "Severity",
    "Suggestion",
    "as_text",
    "code_quality",
    "read_project_settings",
    "review",
]
