"""Checks each of a model's remarks in code. Only what the diff and the store bear out passes."""

import re
from collections.abc import Sequence

from app.reviewer.briefing import Surroundings
from app.reviewer.citations import cited, vetted
from app.reviewer.findings import Finding, Suggestion
from app.reviewer.places import Place, nearest, places
from app.reviewer.questions import Remark
from app.reviewer.similarity import words
from app.reviewer.suggestions import suggestion
from memory_engine import FileDiff, Precedent
from memory_engine.code.text import clip
from memory_engine.code.tokens import squeeze

MAX_MESSAGE_CHARACTERS = 1_000
MIN_OWN_WORDS = 3
MIN_QUOTE_CHARACTERS = 8

_DIFF_PREFIX = re.compile(r"^\s*(\d+ ?[-+ ]?\||[-+]\|)")


class UnfoundedError(Exception):
    """The remark is about a line or a precedent that isn't there, or says nothing."""


def checked(
    remark: Remark,
    files: Sequence[FileDiff],
    around: Surroundings,
    offered: Sequence[Precedent],
    material: str,
) -> Finding:
    file = _file(remark.path, files)
    if _quotes(remark, around.get(file.path, {}).get(remark.line, "")):
        # A thread can only stand on a line of the diff.
        place, remark = _nearest_change(remark, file), remark.model_copy(update={"fix": None})
    else:
        place = _place(remark, file)
    precedents = cited(remark.precedents, offered)
    message = vetted(remark.message, offered, material)
    if precedents is None or message is None:
        raise UnfoundedError("it cites a precedent that was not offered")
    # Weak models copy the title or a comment. Only a cited lesson's own words explain anything.
    parroted = not precedents and squeeze(remark.message).rstrip(".") in squeeze(material)
    if parroted or len(set(words(message)) - set(words(place.text))) < MIN_OWN_WORDS:
        raise UnfoundedError("its message explains nothing")
    return Finding(
        path=place.path,
        line=place.line,
        side=place.side,
        severity=remark.severity,
        message=clip(message, MAX_MESSAGE_CHARACTERS),
        origin="model",
        precedents=precedents,
        code=place.code,
        suggestion=_suggestion(remark, place),
    )


def _file(path: str, files: Sequence[FileDiff]) -> FileDiff:
    known = {file.old_path: file for file in files} | {file.path: file for file in files}
    if file := known.get(path) or known.get(re.sub(r"^([ab.]?/)", "", path.strip('"'))):
        return file
    raise UnfoundedError("its file is not in the diff")


def _place(remark: Remark, file: FileDiff) -> Place:
    """Models miscount lines more often than they misquote them, so the quote decides."""
    quoted = [place for place in places(file) if _quotes(remark, place.text)]
    if remark.removed:
        quoted = [place for place in quoted if place.side == "old"] or quoted
    place = nearest(quoted, remark.line)
    if place and (len(quoted) == 1 or abs(place.line - remark.line) <= 3):
        return place
    raise UnfoundedError("its line is not in the diff")


def _nearest_change(remark: Remark, file: FileDiff) -> Place:
    lines = zip(places(file), file.lines(), strict=True)
    return min(lines, key=lambda pair: (pair[1].mark == " ", abs(pair[1].new - remark.line)))[0]


def _quotes(remark: Remark, line: str) -> bool:
    first = _DIFF_PREFIX.sub("", remark.quote.strip("\n").partition("\n")[0])
    quotes = {squeeze(first), squeeze(first.strip().lstrip("+-").strip("`"))} - {""}
    line = squeeze(line)
    return any(q == line or (len(q) >= MIN_QUOTE_CHARACTERS and q in line) for q in quotes)


def _suggestion(remark: Remark, place: Place) -> Suggestion | None:
    if not (fix := remark.fix):
        return None
    miscounted = place.line - remark.line
    # After a miscount, only a fix of that one line says for certain what it replaces.
    if miscounted and not fix.first_line == fix.last_line == remark.line:
        return None
    return suggestion(place, fix.first_line + miscounted, fix.last_line + miscounted, fix.code)
