"""Who may overrule what a person taught or pinned: a Maintainer, or whoever taught it."""

import re
from contextlib import suppress

from app.gitlab.errors import NoAccessError
from app.gitlab.project import MAINTAINER, Project
from app.gitlab.resources import Note, User
from memory_engine import Glyph
from memory_engine.glyph import is_protected

_NOTE = re.compile(r"/merge_requests/(?P<iid>\d+)#note_(?P<note>\d+)$")


def is_maintainer(project: Project, user: User) -> bool:
    return project.access(user.id) >= MAINTAINER


def may_overrule(project: Project, user: User, glyph: Glyph) -> bool:
    """Whether a Developer may forget or reverse it."""
    return (
        not is_protected(glyph) or is_maintainer(project, user) or has_taught(project, user, glyph)
    )


def has_taught(project: Project, user: User, glyph: Glyph) -> bool:
    if glyph.teacher or glyph.kind != "lesson" or not is_protected(glyph):
        return glyph.teacher == str(user.id)
    # A lesson of format 1 names no teacher, but it links to the note that taught it.
    url = glyph.url or ""
    if glyph.state is None and url.startswith(f"{project.url}/") and (link := _NOTE.search(url)):
        with suppress(NoAccessError):
            path = f"{project.api}/merge_requests/{link['iid']}/notes/{link['note']}"
            return project.gitlab.get(Note, path).author.id == user.id
    return False
