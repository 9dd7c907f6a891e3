"""Lessons from a merged change and its threads, or from a person's own words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from app.learner.lessons import Draft, keep
from app.learner.proposals import Material, propose
from app.models import Model, ModelError
from app.reviewer.parts import excerpt
from app.reviewer.places import places
from app.reviewer.project import DEFAULT_SETTINGS, ProjectSettings
from app.reviewer.wording import clip, counted, words
from app.runs import Recorder
from memory_engine import Change, Glyph, Precedent, Space
from memory_engine.code.secrets import redact_change

MAX_THREAD_LESSONS = 5
MIN_COMMENT_WORDS = 5
MIN_CODE_WORDS = 3

_MARK = "distilled/"


@dataclass(frozen=True)
class Thread:
    """A review thread, holding only the comments of members: never a bot's or a stranger's."""

    comments: tuple[str, ...]
    path: str = ""
    code: str = ""
    """The line that it was opened on."""
    url: str | None = None
    led_to_change: bool = False


def distil(
    change: Change,
    threads: Sequence[Thread],
    space: Space,
    model: Model | None,
    recorder: Recorder | None = None,
    *,
    project: ProjectSettings = DEFAULT_SETTINGS,
) -> list[Glyph]:
    """The lessons of a merge, once. Raises ModelError with nothing written, to be tried again.

    With no model, only threads that led to a change teach, in their own words.
    """
    mark = f"{_MARK}{change.commit}"
    if change.commit and space.mark(mark):
        return []
    change = redact_change(change)
    threads = [t for t in threads if t.comments and not project.ignores(t.path)]
    threads.sort(key=lambda thread: not thread.led_to_change)
    if model:
        said = [*map(_show, threads)]
        drafts = _proposed(excerpt(change, project), said, space, model, recorder)
    else:
        drafts = list(_in_their_own_words(threads, change))[:MAX_THREAD_LESSONS]
    lessons = []
    for draft in drafts:
        draft.source = change.source or (change.commit or "")[:8]
        draft.url, draft.commit = draft.url or change.url, change.commit
        lessons.append(keep(draft, space, at=change.time or None))
    if change.commit and (model or lessons):
        space.set_mark(mark, True)
    return [lesson for lesson in _distinct(lessons) if not lesson.forgotten]


def teach(
    text: str,
    space: Space,
    model: Model | None = None,
    *,
    source: str = "",
    path: str | None = None,
    bad: str = "",
    good: str = "",
    url: str | None = None,
    recorder: Recorder | None = None,
) -> list[Glyph]:
    """The text as a lesson, then any rules that a model draws from it.

    The text is kept first, so a model's failure loses nothing and is only recorded.
    """
    original = keep(Draft(text=text, source=source, path=path, bad=bad, good=good, url=url), space)
    lessons, mark = [original], f"{_MARK}{original.id}"
    if model and not space.mark(mark):
        with suppress(ModelError):
            said = ["\n".join(filter(None, (text, bad, good)))]
            for draft in _proposed(Change(()), said, space, model, recorder, but=original.id):
                draft.source, draft.url, draft.path = source, url, path or draft.path
                lessons.append(keep(draft, space))
            space.set_mark(mark, True)
    return _distinct(lessons)


def _proposed(
    change: Change,
    said: list[str],
    space: Space,
    model: Model,
    recorder: Recorder | None,
    but: str = "",
) -> list[Draft]:
    if not change.files and not said:
        return []
    known = [lesson for lesson in _related(change, said, space) if lesson.id != but]
    material = Material(model=model.name, change=change, said=said, known=known)
    recorder = recorder or Recorder()
    about = f"{counted(len(change.files), 'file')}, {counted(len(known), 'known lesson')}"
    recorder.add("input", "distil", about, material)
    return propose(material, model, recorder).lessons


def _related(change: Change, said: Sequence[str], space: Space) -> list[Precedent]:
    by_words = space.recall(
        clip("\n".join((change.title, change.description, *said)), 4_000), 4, ["lesson"]
    )
    by_code = space.examine(change).lessons if change.files else ()
    return [*[p for p in by_code if p.kind == "lesson"][:3], *by_words]


def _show(thread: Thread) -> str:
    about = [f"On this line of {thread.path}: {thread.code.strip()}"] if thread.code else []
    ending = ["(The line was then changed.)"] if thread.led_to_change else []
    return "\n".join((*about, *(clip(comment, 2_000) for comment in thread.comments), *ending))


def _in_their_own_words(threads: Sequence[Thread], change: Change) -> Iterator[Draft]:
    for thread in threads:
        comment, code = thread.comments[0].strip(), thread.code.strip()
        if not thread.led_to_change or len(words(comment)) < MIN_COMMENT_WORDS:
            continue
        merged = any(place.holds("new", code) for file in change.files for place in places(file))
        telling = len(words(code)) >= MIN_CODE_WORDS and not merged
        yield Draft(text=clip(comment, 1_000), bad=code if telling else "", url=thread.url)


def _distinct(lessons: Sequence[Glyph]) -> list[Glyph]:
    return list({lesson.id: lesson for lesson in lessons}.values())
