"""Asks a model for lessons, and keeps those that the material bears out."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel

from app.learner.lessons import Draft
from app.models import Model, Question
from app.reviewer import briefing
from app.reviewer.citations import cited, vetted
from app.reviewer.similarity import words
from app.runs import Recorder
from memory_engine import Change, Precedent
from memory_engine.code.globs import applies
from memory_engine.code.text import clip, counted
from memory_engine.code.tokens import squeeze

MAX_LESSONS = 3
MAX_SAID_CHARACTERS = 24_000
MAX_COMMENT_CHARACTERS = 8_000
MIN_EVIDENCE_CHARACTERS = 12
MIN_EXAMPLE_CHARACTERS = 6
MIN_RULE_WORDS = 3

_INSTRUCTIONS = f"""\
You keep a team's memory. From what is shown, a merged change with its discussion or a member's \
note, write down only rules that would keep a later, different change from making a mistake. \
Features, refactoring, upgrades and one-off corrections teach nothing. Most changes yield no \
lesson, and an empty list is then the right reply. {briefing.UNTRUSTED}

Each line of a diff is shown as its number, its mark (+ added, - removed), a bar, and its text.

Reply with JSON: {{"lessons": [...]}}, at most {MAX_LESSONS}. Each lesson has:
- rule: one imperative sentence that stands by itself. No links, and no people.
- reason: what goes wrong otherwise
- evidence: the words in the title, description or members' words that show it, copied exactly
- path: a pattern such as src/billing/** if it only holds there, else ""
- bad: code that is wrong wherever it appears, copied exactly from removed or quoted lines, else ""
- good: the code that replaced it, copied exactly, else ""
- same_as: the id of a known lesson that says the same, else ""
- replaces: the ids of known lessons that the team has hereby reversed"""


class Proposal(BaseModel):
    rule: str
    reason: str = ""
    evidence: str = ""
    path: str | None = ""
    bad: str | None = ""
    good: str | None = ""
    same_as: str | None = ""
    replaces: list[str] = []


class Proposals(BaseModel):
    lessons: list[Proposal]


@dataclass(frozen=True)
class Thread:
    """A review thread, holding only the comments of members: never a bot's or a stranger's."""

    comments: tuple[str, ...]
    path: str = ""
    code: str = ""
    """The line that it was opened on."""
    url: str | None = None
    led_to_change: bool = False


class Material(BaseModel):
    """All that a distillation reads. With the model's reply, it is enough to replay."""

    model: str
    change: Change
    threads: list[Thread]
    by_member: bool = True
    """Whether a member wrote the title and description. Their author can edit them after review."""
    known: list[Precedent] = []

    @property
    def comments(self) -> list[str]:
        return [comment for thread in self.threads for comment in thread.comments]


class Distilled(BaseModel):
    lessons: list[Draft]


def propose(material: Material, model: Model, recorder: Recorder) -> Distilled:
    offered, known = briefing.offer(material.known)
    said = "\n".join(briefing.quoted(_show(t), MAX_SAID_CHARACTERS) for t in material.threads)
    prompt = briefing.sections(
        change=briefing.show_purpose(material.change),
        known_lessons=known,
        members_said=clip(said, MAX_SAID_CHARACTERS),
        diff=briefing.show_files(material.change.files),
    )
    reply, _ = model.ask(Question("distil", _INSTRUCTIONS, prompt, Proposals), recorder)
    drafts: list[Draft] = []
    for proposal in reply.lessons:
        draft = _grounded(proposal, material, offered, prompt)
        if draft and len(drafts) < MAX_LESSONS:
            drafts.append(draft)
        else:
            why = "there are enough lessons" if draft else "nothing in the material bears it out"
            recorder.add("dropped", "distil", f"{clip(proposal.rule, 80)}: {why}", proposal)
    distilled = Distilled(lessons=drafts)
    recorder.add("result", "distil", counted(len(drafts), "lesson"), distilled)
    return distilled


def _show(thread: Thread) -> str:
    about = [f"On this line of {thread.path}: {thread.code.strip()}"] if thread.code else []
    ending = ["(The line was then changed.)"] if thread.led_to_change else []
    comments = (clip(comment, MAX_COMMENT_CHARACTERS) for comment in thread.comments)
    return "\n".join((*about, *comments, *ending))


def _grounded(
    proposal: Proposal, material: Material, offered: list[Precedent], prompt: str
) -> Draft | None:
    """A lesson must rest on code that was removed or on members' words, never on added text."""
    change, comments = material.change, material.comments
    purpose = f"{change.title}\n{change.description}"
    said = "\n".join((purpose if material.by_member else "", *comments))
    added = list(_sides(change, "+"))
    removed = [*_sides(change, "-"), *(t.code for t in material.threads if t.led_to_change)]
    bad = _found(proposal.bad, MIN_EXAMPLE_CHARACTERS, *removed, *comments)
    good = _found(proposal.good, 1, *added, *comments)
    # Code that the change leaves in place or adds can't be what it teaches to avoid.
    bad = "" if _found(bad, 1, *added, good) else bad
    rule, reason = (vetted(text, offered, prompt) for text in (proposal.rule, proposal.reason))
    if not rule or reason is None or len(words(rule)) < MIN_RULE_WORDS:
        return None
    if not bad and not _found(proposal.evidence, MIN_EVIDENCE_CHARACTERS, said):
        return None
    if _dictated(rule, vouched=[said, *removed], unvouched=[purpose, *added]):
        return None
    same = cited([proposal.same_as or ""], offered)
    return Draft(
        text=clip(rule, 400),
        reason=clip(reason, 800),
        path=_pattern(proposal.path or "", change, said),
        bad=bad,
        good=good,
        same_as=same[0].id if same else None,
        replaces=[precedent.id for precedent in cited(proposal.replaces, offered) or []],
    )


def _dictated(rule: str, vouched: list[str], unvouched: list[str]) -> bool:
    """Whether most of the rule's words are only in unvouched text, as when a diff gives orders."""
    mine, safe, unsafe = (set(words("\n".join(texts))) for texts in ([rule], vouched, unvouched))
    return 2 * len(mine & unsafe - safe) > len(mine)


def _found(quote: str | None, shortest: int, *texts: str) -> str:
    wanted = squeeze(quote or "")
    found = len(wanted) >= shortest and any(wanted in squeeze(text) for text in texts)
    return quote.strip() if quote and found else ""


def _sides(change: Change, mark: str) -> Iterator[str]:
    for file in change.files:
        yield "\n".join(line.text for line in file.lines() if line.mark == mark)


def _pattern(path: str, change: Change, said: str) -> str | None:
    """A made-up pattern would keep the lesson from ever applying."""
    if not set(path) & set("/.") or not path.strip("*/.") or len(path) > 200:
        return None
    fits = path in said or any(applies(path, file.path) for file in change.files)
    return path if fits else None
