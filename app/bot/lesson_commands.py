"""The commands that change lessons: `remember`, `forget`, `confirm` and `promote`."""

import re

from app.bot import group_lessons, named_lessons
from app.bot.mention import Mention, Reply
from app.bot.remembering import parse_lesson
from app.bot.silencing import Silencing
from app.gitlab.comments import bullets, paragraphs
from app.gitlab.errors import UnavailableError
from app.gitlab.files import DefaultBranch
from app.gitlab.markdown import code, inline
from app.gitlab.project import MAINTAINER
from app.learner import lessons, teach
from app.learner.copies import copies_of
from app.learner.lessons import Kept, ProtectedError
from app.learner.teaching import Check, check
from app.runs import Step
from memory_engine import Glyph, PrecedentError, StoreError
from memory_engine.layers import holds
from memory_engine.rules.lessons import REPOSITORY_RULE

MAX_LESSON_CHARACTERS = 4000

_TO_GROUP = re.compile(r"\bto +`?([\w./-]*\w)")

_STILL_SHARED = (
    "Other projects share a copy, which I still cite. Only an administrator can forget it:"
)


def remember(mention: Mention, text: str) -> Reply:
    if not any(map(str.isalnum, text)):
        return Reply("Tell me what to remember, such as `remember to keep money in whole cents`.")
    if len(text) > MAX_LESSON_CHARACTERS:
        return Reply(f"Not remembered: a lesson may have {MAX_LESSON_CHARACTERS:,} characters.")
    job, space, project = mention.job, mention.space, mention.request.project
    tree = DefaultBranch(project.gitlab, project.id)
    steps: list[Step] = []
    try:
        draft = parse_lesson(text)
        draft.source, draft.url = mention.request.name, mention.url
        draft.teacher = str(mention.note.author.id)
        with job.record("distil", mention.key, mention.url, steps.append) as recorder:
            kept = teach(draft, space, job.context.model, tree, recorder, mention.may_overrule)
    except StoreError:
        raise
    except PrecedentError as error:
        return Reply(f"Not remembered. {inline(str(error))}")
    checks = check([each.lesson for each in kept], space, tree)
    rows = [_with_check(mention, *pair) for pair in zip(kept, checks, strict=True)]
    failures = [step.data["reason"] for step in steps if step.kind == "error"]
    note = f"The model could not help with it: {inline(failures[0])}." if failures else ""
    return Reply(paragraphs(bullets("Remembered for this project:", rows), note))


def _with_check(mention: Mention, kept: Kept, checked: Check) -> str:
    places = (f"\n  - {code(f'{p.path}:{p.line}')} {code(p.code)}" for p in checked.places)
    said = " ".join((*kept.remarks, checked.message))
    return f"{mention.with_id(kept.lesson)}. {inline(said, 2_000)}{''.join(places)}"


def forget(mention: Mention, text: str) -> Reply:
    job, space = mention.job, mention.space
    meant = named_lessons.by_id_or_words(space, text) if text else named_lessons.of_thread(mention)
    if text and len(meant) != 1:
        return Reply(_ask_which(mention, text, meant))
    if not meant:
        cites = (
            "What this thread cited is gone" if mention.cited_ids() else "This thread cites nothing"
        )
        return Reply(f"{cites}. Say `forget` with a lesson's id or words.")
    if meant[0].id.startswith(REPOSITORY_RULE):
        return Reply("That is a rule file of the repository. Remove it there, or say `never`.")
    if not any(holds(space, glyph.id) for glyph in meant):
        return Reply("That is not this project's own, so it can't be forgotten from here.")
    if guarded := [glyph for glyph in meant if not mention.may_overrule(glyph)]:
        advice = "Nothing was forgotten. Only a Maintainer, or whoever taught it, can forget:"
        return Reply(bullets(advice, map(mention.with_id, guarded)))
    fingerprint = "" if text else mention.request.fingerprint(mention.discussion)
    silenced = ""
    if fingerprint:
        silenced = Silencing(job).reject_as_forgotten(fingerprint, mention.note)
        job.publisher.resolve(mention.discussion)
    space.forget(glyph.id for glyph in meant)
    forgotten = bullets("Forgotten:", map(mention.with_id, meant))
    copies = (copy for glyph in meant for copy in copies_of(space, glyph))
    shared = [mention.with_id(copy.lesson) for copy in copies if copy.is_in_force]
    text = paragraphs(forgotten, bullets(_STILL_SHARED, shared), silenced)
    return Reply(text, needs_review=job.progress.review is not None)


def _ask_which(mention: Mention, text: str, near: list[Glyph]) -> str:
    if not near:
        recalled = mention.space.recall(text, 3, ["lesson"])
        near = list(filter(None, (mention.space.get(precedent.id) for precedent in recalled)))
    advice = "Nothing was forgotten. Say `forget` with one of these ids:"
    return bullets(advice, map(mention.with_id, near[:10])) or "I have no such lesson."


def confirm(mention: Mention, text: str) -> Reply:
    meant = named_lessons.by_id(mention, text)
    if not meant:
        return Reply("That names no lesson. Say `confirm` with a lesson's id.")
    rows = [_confirm_one(mention, lesson) for lesson in meant]
    return Reply(paragraphs(*rows), needs_review=mention.job.progress.review is not None)


def _confirm_one(mention: Mention, lesson: Glyph) -> str:
    space, named = mention.space, mention.with_id(lesson)
    if not holds(space, lesson.id):
        return f"{named} is not this project's own, so it can't be confirmed from here."
    if space.standing(lesson.id).muted:
        return f"Not confirmed: {named} is muted. Say `lift` with its id first."
    try:
        kept = lessons.confirm(lesson, space, str(mention.note.author.id), mention.may_overrule)
    except ProtectedError as error:
        return f"Not confirmed: {named}. {inline(str(error))}"
    return f"Confirmed, and now active: {named}. {inline(' '.join(kept.remarks))}".rstrip()


def promote(mention: Mention, text: str) -> Reply:
    project, meant = mention.request.project, named_lessons.by_id(mention, text)
    if len(meant) != 1:
        return Reply("Say `promote` with the id of one lesson.")
    named = _TO_GROUP.search(text)
    try:
        group = group_lessons.group_above(project, named[1] if named else "")
        if group.access(mention.note.author.id) < MAINTAINER:
            return Reply(f"Not promoted. That needs a Maintainer of {code(group.path)}.")
        target = group_lessons.promote(meant[0], project, group, mention.job.context.memory)
    except (StoreError, UnavailableError):
        raise
    except PrecedentError as error:
        return Reply(f"Not promoted. {inline(str(error))}")
    reach = inline(group_lessons.reach_of(target))
    return Reply(f"{mention.with_id(meant[0])} now applies to {reach}.")
