"""The replies that change nothing: to `why`, and to a question."""

from app.bot.mention import Mention, Reply
from app.gitlab.comments import bullets, paragraphs
from app.gitlab.diffs import read_change
from app.gitlab.markdown import inline, prose
from app.learner import answer
from memory_engine import Glyph, Precedent

MAX_CITED = 3


def why(mention: Mention, _: str) -> Reply:
    job, request = mention.job, mention.request
    if request.fingerprint(mention.discussion):
        rows = (_with_record(mention, glyph) for glyph in mention.cited())
        nothing = "This finding rests on the code alone, and on nothing in my memory."
        if mention.cited_ids():
            nothing = "What this finding rested on has since been forgotten or removed."
        return Reply(bullets("This finding rests on:", rows) or nothing)
    recalled = mention.space.examine(read_change(request), MAX_CITED)
    shown = job.publisher.posts_reviews and job.progress.review
    lacking = "I have posted no review here." if request.is_open else "My review is over."
    text = paragraphs(
        prose(shown.summary) if shown else lacking,
        bullets("The nearest fixes and lessons:", map(mention.cite, recalled.lessons)),
        bullets("Changes that shaped these lines:", map(mention.cite, recalled.history)),
    )
    return Reply(text)


def ask(mention: Mention, question: str) -> Reply:
    job, request = mention.job, mention.request
    change = read_change(request)
    earlier = [
        note.body
        for note in mention.discussion.notes
        if note.id < mention.note.id and (request.is_own(note) or request.is_from_developer(note))
    ]
    with job.record("answer", mention.key, mention.url) as recorder:
        said = answer(
            question,
            mention.space,
            job.context.model,
            change=change,
            thread=earlier,
            project=job.settings_for(change),
            recorder=recorder,
        )
    cited = bullets("", (_with_reason(mention, precedent) for precedent in said.precedents))
    return Reply(paragraphs(prose(said.text), cited))


def _with_record(mention: Mention, glyph: Glyph) -> str:
    record = mention.space.standing(glyph.id)
    counts = f"{record.raised} raised, {record.accepted} accepted, {record.dismissed} dismissed"
    return f"{_with_reason(mention, Precedent.of(glyph))} _Findings from it: {counts}._"


def _with_reason(mention: Mention, precedent: Precedent) -> str:
    return f"{mention.cite(precedent)} {inline(precedent.reason, 300)}".rstrip()
