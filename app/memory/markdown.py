"""Precedents as Markdown for a prompt. Stored text is quoted or fenced, so it stays text."""

import math
import re
import textwrap
from bisect import bisect
from datetime import UTC, datetime
from itertools import accumulate

from memory_engine import Glyph, Precedent
from memory_engine.code.text import clip, fenced
from memory_engine.glyph import SCANNED
from memory_engine.index import terms
from memory_engine.scanner.outline import ELISION

BYTES_PER_TOKEN = 3.5
"""Few enough for code and for every script, so that a budget holds for any model's tokenizer."""
PROSE_CHARS = 1500
LINE_CHARS = 120

_COMMENT_STARTS = ("/*", "//", "*", '"""', "# ")


def count_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def render(precedent: Precedent, query: str = "", chars: int = PROSE_CHARS) -> str:
    """Each text is cut to `chars`. Of code and documents, the part nearest the query is kept."""
    blocks = [f"### {title(precedent)}"]
    if precedent.kind in SCANNED:
        shown = passage(precedent.text, query, chars)
        blocks.append(fenced(shown) if precedent.kind == "symbol" else quoted(shown))
    else:
        blocks += [quoted(clip(text, chars)) for text in (precedent.text, precedent.reason) if text]
    for label, code in labelled_code(precedent):
        blocks.append(f"{label}:\n{fenced(clip(code, chars))}")
    return "\n".join(blocks)


def labelled_code(precedent: Precedent) -> list[tuple[str, str]]:
    labels = ("Removed", "Added") if precedent.kind == "change" else ("Avoid", "Prefer")
    sides = zip(labels, (precedent.before, precedent.after), strict=True)
    return [(label, code) for label, code in sides if code]


def title(precedent: Precedent) -> str:
    """What it is, and where and when it came from, on one line."""
    name = short_id(precedent.id, precedent.kind)
    if precedent.kind in SCANNED:
        name = re.sub(r"^::|#\d+$", "", name.removeprefix(precedent.path or ""))
        words = [f"{precedent.path}:{precedent.line or 1}", name]
    else:
        words = [name if name.startswith(precedent.kind) else f"{precedent.kind} {name}"]
        if precedent.source and not precedent.id.startswith(precedent.source):
            words.append(f"from {precedent.source}")
        if precedent.created:
            words.append(f"on {datetime.fromtimestamp(precedent.created, UTC):%Y-%m-%d}")
        words += [f"for {precedent.path}" if precedent.path else "", precedent.url or ""]
    return " ".join(" ".join(words).split())


def headline(glyph: Glyph) -> str:
    """One line for a glyph: a signature, or its first words. Empty for a file with no comment."""
    lines = [line.strip() for line in glyph.text.splitlines()] or [""]
    if glyph.kind == "symbol" and glyph.name:
        code = (line for line in lines if not line.startswith((*_COMMENT_STARTS, "@")))
        name = glyph.name.rpartition(".")[2]
        return clip(next((line for line in code if name in line), glyph.name), LINE_CHARS)
    if glyph.kind == "symbol" and not lines[0].startswith(_COMMENT_STARTS):
        return ""
    if glyph.kind in SCANNED:
        lines = [line.strip('"#/* ') for line in lines if any(map(str.isalpha, line))] or [""]
    return clip(lines[0], LINE_CHARS)


def passage(text: str, query: str, chars: int) -> str:
    """The run of lines within `chars` that has most of the query's terms; the first, in a tie."""
    lines = text.partition(ELISION)[0].split("\n")
    wanted = _terms(query[:1000])
    found = [_terms(line) & wanted for line in lines]
    ends = list(accumulate(len(line) + 1 for line in lines))

    def covered(first: int) -> int:
        last = bisect(ends, (ends[first - 1] if first else 0) + chars)
        return len(found[first].union(*found[first:last]))

    first = max((0, *(at for at, own in enumerate(found) if own)), key=covered)
    return "…\n" * bool(first) + clip(textwrap.dedent("\n".join(lines[first:])), chars)


def _terms(text: str) -> set[int]:
    return {term for word in terms.words(text) for term in terms.terms_of(word)}


def short_id(glyph_id: str, kind: str) -> str:
    """Enough of an id for the commands that take one."""
    return glyph_id[:10] if kind == "change" else glyph_id


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())
