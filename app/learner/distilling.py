"""Lessons from a merged change and its threads, or from a person's own words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from app.learner.lessons import Draft, Kept, MayOverrule, ProtectedError, keep
from app.learner.proposals import Material, Thread, propose
from app.models import Model, ModelError
from app.reviewer.parts import excerpt
from app.reviewer.places import places
from app.reviewer.project import DEFAULT_SETTINGS, ProjectSettings
from app.reviewer.similarity import words
from app.runs import Recorder
from memory_engine import Change, Glyph, Precedent, Space
from memory_engine.code.secrets import redact_change
from memory_engine.code.text import clip, counted

MAX_THREAD_LESSONS = 5
MIN_COMMENT_WORDS = 5
MIN_CODE_WORDS = 3

_MARK = "distilled/"


def distil(
    change: Change,
    threads: Sequence[Thread],
    space: Space,
    model: Model | None,
    recorder: Recorder | None = None,
    *,
    project: ProjectSettings = DEFAULT_SETTINGS,
    by_member: bool = True,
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
        shown = excerpt(change, project)
        material = Material(model=model.name, change=shown, threads=threads, by_member=by_member)
        drafts = _proposed(material, space, model, recorder)
    else:
        drafts = list(_in_their_own_words(threads, change))[:MAX_THREAD_LESSONS]
    kept = []
    for draft in drafts:
        draft.source = change.source or (change.commit or "")[:8]
        draft.url, draft.commit = draft.url or change.url, change.commit
        draft.state = "proposed"
        kept.append(keep(draft, space, at=change.time or None))
    if change.commit and (model or kept):
        space.set_mark(mark, True)
    return [each.lesson for each in _distinct(kept) if not each.lesson.forgotten]


def distil_note(
    note: Glyph, space: Space, model: Model, recorder: Recorder, may_overrule: MayOverrule
) -> list[Kept]:
    """The lessons that a model draws from a person's text, once. Its failure is only recorded."""
    kept, mark = [], f"{_MARK}{note.id}"
    if not space.mark(mark):
        with suppress(ModelError):
            said = Thread(tuple(filter(None, (note.text, note.good))))
            material = Material(model=model.name, change=Change(()), threads=[said])
            for draft in _proposed(material, space, model, recorder, but=note.id):
                draft.source, draft.url, draft.path = note.source, note.url, note.path or draft.path
                draft.teacher = note.teacher
                with suppress(ProtectedError):
                    kept.append(keep(draft, space, may_overrule=may_overrule))
            space.set_mark(mark, True)
    return [each for each in _distinct(kept) if each.lesson.id != note.id]


def _proposed(
    material: Material, space: Space, model: Model, recorder: Recorder | None, but: str = ""
) -> list[Draft]:
    files = material.change.files
    if not files and not material.threads:
        return []
    material.known = [lesson for lesson in _related(material, space) if lesson.id != but]
    recorder = recorder or Recorder()
    about = f"{counted(len(files), 'file')}, {counted(len(material.known), 'known lesson')}"
    recorder.add("input", "distil", about, material)
    return propose(material, model, recorder).lessons


def _related(material: Material, space: Space) -> list[Precedent]:
    change = material.change
    said = "\n".join((change.title, change.description, *material.comments))
    by_words = space.recall(clip(said, 4_000), 4, ["lesson"])
    by_code = space.examine(change).lessons if change.files else ()
    return [*[p for p in by_code if p.kind == "lesson"][:3], *by_words]


def _in_their_own_words(threads: Sequence[Thread], change: Change) -> Iterator[Draft]:
    for thread in threads:
        comment, code = thread.comments[0].strip(), thread.code.strip()
        if not thread.led_to_change or len(words(comment)) < MIN_COMMENT_WORDS:
            continue
        merged = any(place.holds("new", code) for file in change.files for place in places(file))
        telling = len(words(code)) >= MIN_CODE_WORDS and not merged
        yield Draft(text=clip(comment, 1_000), bad=code if telling else "", url=thread.url)


def _distinct(kept: Sequence[Kept]) -> list[Kept]:
    return list({each.lesson.id: each for each in kept}.values())
