"""Answers a member's question from memory, citing only what is stored."""

from collections.abc import Sequence

from pydantic import BaseModel

from app.models import Model, ModelError, Question
from app.reviewer import ProjectSettings, briefing
from app.reviewer.citations import cited, vetted
from app.reviewer.parts import excerpt
from app.reviewer.project import DEFAULT_SETTINGS
from app.runs import Recorder
from memory_engine import Change, Precedent, Space
from memory_engine.code.secrets import redact_change
from memory_engine.code.text import clip

MAX_QUOTED = 3
MAX_COMMENTS = 10

_INSTRUCTIONS = """\
You are the tech lead of this project, answering a member's question. Answer in a few plain \
sentences from the precedents and the change that are shown. If they don't tell, say so. You can \
take no action, so claim none. No links, and no people.

Reply with JSON: {"answer": "...", "precedents": [...]}, listing the ids, given in square \
brackets, of the precedents that your answer rests on."""


class Answer(BaseModel):
    text: str
    """Plain text, which a model may have written. Links and quotes are in `precedents`."""
    precedents: list[Precedent] = []


class Enquiry(BaseModel):
    """All that an answer is made from. With the model's reply, it is enough to replay."""

    model: str | None
    question: str
    thread: list[str]
    change: Change
    project: ProjectSettings
    precedents: list[Precedent]


class _Reply(BaseModel):
    answer: str
    precedents: list[str] = []


def answer(
    question: str,
    space: Space,
    model: Model | None = None,
    *,
    change: Change | None = None,
    thread: Sequence[str] = (),
    project: ProjectSettings = DEFAULT_SETTINGS,
    recorder: Recorder | None = None,
) -> Answer:
    """With no model, or one that fails, the answer is what memory recalls."""
    recorder = recorder or Recorder()
    change = excerpt(redact_change(change or Change(())), project)
    precedents = space.recall(question, 4)
    if thread:
        precedents += space.recall(clip(thread[0], 2_000), 2)
    if model and change.files:
        precedents += space.examine(change, 3).lessons
    enquiry = Enquiry(
        model=model.name if model else None,
        question=question,
        thread=list(thread[-MAX_COMMENTS:]),
        change=change,
        project=project,
        precedents=list({precedent.id: precedent for precedent in precedents}.values()),
    )
    recorder.add("input", "answer", clip(question, 80), enquiry)
    return respond(enquiry, model, recorder)


def respond(enquiry: Enquiry, model: Model | None, recorder: Recorder) -> Answer:
    try:
        result = _ask(enquiry, model, recorder) if model else _recalled(enquiry)
    except ModelError as error:
        result = _recalled(enquiry, f"The model gave no answer: {error.reason}. ")
    recorder.add("result", "answer", clip(result.text, 200), result)
    return result


def _ask(enquiry: Enquiry, model: Model, recorder: Recorder) -> Answer:
    offered, precedents = briefing.offer(enquiry.precedents)
    prompt = briefing.sections(
        change=briefing.show_purpose(enquiry.change),
        precedents=precedents,
        diff=briefing.show_files(enquiry.change.files),
        thread="\n".join(briefing.quoted(comment, 1_500) for comment in enquiry.thread),
        question=briefing.quoted(enquiry.question, 4_000),
    )
    paths = [file.path for file in enquiry.change.files]
    instructions = briefing.with_guidance(_INSTRUCTIONS, enquiry.project, paths)
    reply, _ = model.ask(Question("answer", instructions, prompt, _Reply), recorder)
    text, sources = vetted(reply.answer, offered, prompt), cited(reply.precedents, offered)
    if not text or sources is None:
        raise ModelError("unusable", "what it said did not pass the checks")
    return Answer(text=clip(text, 3_000), precedents=sources[:MAX_QUOTED])


def _recalled(enquiry: Enquiry, preface: str = "") -> Answer:
    found = enquiry.precedents[:MAX_QUOTED]
    said = "This is the closest that memory holds." if found else "Memory holds nothing on that."
    return Answer(text=preface + said, precedents=found)
