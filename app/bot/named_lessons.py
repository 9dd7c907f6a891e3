"""Which lessons a command means: those that it names, or else those of its thread."""

from app.bot.mention import Mention
from app.gitlab.commands import named_ids
from memory_engine import Glyph, Space
from memory_engine.code.text import one_line

SHORTEST_ID = 6


def of_thread(mention: Mention) -> list[Glyph]:
    """What its finding cites first, which may be a fix, or else the lessons that came from it."""
    if cited := mention.cited():
        return cited[:1]
    urls = set(map(mention.request.note_url, mention.discussion.notes))
    return [lesson for lesson in mention.space.glyphs(kinds=["lesson"]) if lesson.url in urls]


def by_id(mention: Mention, text: str) -> list[Glyph]:
    """Only lessons that are not retired. With no text, those of the thread."""
    named = [lesson for name in named_ids(text) for lesson in _with_id_like(mention.space, name)]
    meant = named if text else of_thread(mention)
    return [each for each in meant if each.kind == "lesson" and not each.retired]


def by_id_or_words(space: Space, text: str) -> list[Glyph]:
    """Erasing needs more than a likeness: an id, or words that the lesson really has."""
    words = one_line(text.strip("`'\". ").casefold())
    if len(words) < SHORTEST_ID:
        return []
    if glyph := space.get(words):
        return [glyph]
    return [
        lesson
        for lesson in space.glyphs(kinds=["lesson"])
        if lesson.id.startswith(words) or words in one_line(lesson.text.casefold())
    ]


def _with_id_like(space: Space, name: str) -> list[Glyph]:
    start = f"lesson-{name.removeprefix('lesson-')}"
    if glyph := space.get(start):
        return [glyph]
    return [lesson for lesson in space.glyphs(kinds=["lesson"]) if lesson.id.startswith(start)]
