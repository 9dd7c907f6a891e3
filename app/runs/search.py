"""Which runs to list."""

import re
from dataclasses import dataclass

import sqlalchemy as sa

from app.runs import schema
from app.runs.fates import TROUBLED
from app.runs.scrub import storable

UNFINISHED = ("failed", "partial", "interrupted")
MAX_WORDS = 12

_run, _detail = schema.runs.c, schema.details.c


@dataclass(frozen=True)
class RunFilter:
    """An empty field allows any run."""

    words: str = ""
    """Each must be in the title, subject or summary. One such as `!12` must be the subject."""
    kind: str = ""
    status: str = ""
    fate: str = ""
    troubled: bool = False
    """Only a merge request's latest review, and only if it was not finished or not delivered."""

    def conditions(self, status: sa.ColumnElement[str]) -> list[sa.ColumnElement[bool]]:
        """`status` is as of now, which the stored one may not be."""
        found = [_has(word) for word in storable(self.words).split()[:MAX_WORDS]]
        for column, wanted in (
            (_run.kind, self.kind),
            (status, self.status),
            (_detail.fate, self.fate),
        ):
            if wanted:
                found.append(column == storable(wanted))
        if self.troubled:
            went_wrong = status.in_(UNFINISHED) | _detail.fate.in_(TROUBLED)
            is_wanted = _detail.fate.is_distinct_from("discarded")
            found += [_run.id.in_(_latest_reviews()), went_wrong, is_wanted]
        return found


def _has(word: str) -> sa.ColumnElement[bool]:
    if re.fullmatch(r"![0-9]+", word):
        return _run.subject == word
    texts = (_run.subject, _run.summary, _detail.fate_note)
    in_texts = (text.icontains(word, autoescape=True) for text in texts)
    return sa.or_(_detail.folded_title.contains(word.casefold(), autoescape=True), *in_texts)


def _latest_reviews() -> sa.Select[int]:
    other = schema.runs.alias().c
    reviews = (other.kind == "review") & other.subject.startswith("!")
    return sa.select(sa.func.max(other.id)).where(reviews).group_by(other.space, other.subject)
