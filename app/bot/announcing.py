"""Telling a merged merge request what it taught."""

import logging

from app.gitlab.comments import bullets, citation, order, paragraphs
from app.gitlab.errors import NoAccessError
from app.gitlab.markdown import code, inline
from app.gitlab.markers import SUMMARY
from app.gitlab.merge_request import MergeRequest
from app.learner.lessons import REVERSES
from memory_engine import Glyph, Precedent, Space
from memory_engine.glyph import state_of

_HEADING = (
    "**Proposed from this merge.** Until it is confirmed, or two of its findings are accepted,"
    " a proposal fails no gate."
)

log = logging.getLogger(__name__)


def lessons_from(request: MergeRequest, space: Space) -> list[Glyph]:
    """The proposals that its merge made."""
    own = (lesson for lesson in space.glyphs(kinds=["lesson"]) if lesson.source == request.name)
    return [lesson for lesson in own if state_of(lesson) == "proposed" and not lesson.retired]


def announce_lessons(request: MergeRequest, space: Space) -> None:
    """At the end of the summary, or as the summary if there is none."""
    section = bullets(
        _HEADING, (_row(request, space, each) for each in lessons_from(request, space))
    )
    if not section:
        return
    try:
        if not (posted := request.summary(request.discussions())):
            request.comment(paragraphs(str(SUMMARY), section))
        elif _HEADING not in posted.body:
            request.edit(posted, paragraphs(posted.body, "---", section))
    except NoAccessError as error:  # Such as a locked discussion.
        log.warning("%s was not told what it taught: %s", request.url, error)


def _row(request: MergeRequest, space: Space, lesson: Glyph) -> str:
    retired = (space.get(link.target) for link in lesson.links if link.label == "supersedes")
    reversed_ = (space.get(link.target) for link in lesson.links if link.label == REVERSES)
    confirm, forget = (order(request, f"{verb} {lesson.id}") for verb in ("confirm", "forget"))
    sentences = [
        citation(Precedent.of(lesson), request.project.url),
        *(f"It retired {_named(old)}." for old in retired if old),
        *(f"Confirming it retires {_named(old)}." for old in reversed_ if old),
        f"Say {confirm} to keep it, or {forget} to drop it.",
    ]
    return " ".join(sentences)


def _named(lesson: Glyph) -> str:
    return f"{code(lesson.id)} (“{inline(lesson.text, 200)}”)"
