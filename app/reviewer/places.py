"""Where in a diff a finding stands, and how it is recognised after a push."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from app.reviewer.findings import Finding, Side
from memory_engine import FileDiff, Hunk, Outcome
from memory_engine.code.secrets import redact
from memory_engine.code.tokens import squeeze

MAX_CODE_CHARACTERS = 300

_NEIGHBOURS = 2


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    side: Side
    line: int
    text: str
    hunk: Hunk

    @property
    def code(self) -> str:
        """The line as a finding may show it."""
        return redact(self.text).strip()[:MAX_CODE_CHARACTERS]

    @property
    def neighbours(self) -> str:
        """A digest of the line and those next to it."""
        other = "+" if self.side == "old" else "-"
        lines = (line for line in self.hunk.lines() if line.mark != other)
        near = (line for line in lines if abs(getattr(line, self.side) - self.line) <= _NEIGHBOURS)
        return _digest("".join(squeeze(line.text) for line in near))

    def holds(self, side: Side, code: str) -> bool:
        return self.side == side and squeeze(self.code) == squeeze(code)


def places(file: FileDiff) -> Iterator[Place]:
    """An unchanged line counts as being on the new side."""
    for hunk in file.hunks:
        for line in hunk.lines():
            if line.mark == "-":
                yield Place(file.path, "old", line.old, line.text, hunk)
            else:
                yield Place(file.path, "new", line.new, line.text, hunk)


def nearest(candidates: Iterable[Place], line: int) -> Place | None:
    return min(candidates, key=lambda p: (abs(p.line - line), p.side == "old"), default=None)


def fingerprint(finding: Finding, taken: Collection[str] = ()) -> str:
    """From the line's text, not its number. A count tells findings on equal lines apart."""
    identity = f"{finding.path}\0{finding.side}\0{squeeze(finding.code)}"
    return next(digest for n in count() if (digest := _digest(f"{identity}\0{n}")) not in taken)


def outcome_key(subject: str, fingerprint: str) -> str:
    return f"{subject}:{fingerprint}"


def fingerprint_of(outcome: Outcome) -> str:
    return outcome.finding.rpartition(":")[2]


def hunk_digest(path: str, hunk: Hunk) -> str:
    return _digest("\n".join((path, *hunk.rows)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
