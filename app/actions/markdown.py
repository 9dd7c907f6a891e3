"""Precedents as Markdown for a prompt. Stored text is quoted or fenced, so it stays text."""

import math
import re
import textwrap

from memory_engine import Precedent
from memory_engine.code.scanner.outline import ELISION

BYTES_PER_TOKEN = 3.5
"""Few enough for code and for every script, so that a budget holds for any model's tokenizer."""
PROSE_CHARS = 1500


def count_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def render(precedent: Precedent, chars: int = PROSE_CHARS) -> str:
    """Each text of the precedent is cut to `chars`."""
    blocks = [f"### {title(precedent)}"]
    if precedent.kind == "symbol":
        blocks.append(fenced(clip(precedent.text.partition(ELISION)[0], chars)))
    else:
        blocks += [quoted(clip(text, chars)) for text in (precedent.text, precedent.reason) if text]
    for label, code in (("Avoid", precedent.before), ("Prefer", precedent.after)):
        if code:
            blocks.append(f"{label}:\n{fenced(clip(code, chars))}")
    return "\n".join(blocks)


def title(precedent: Precedent) -> str:
    """What it is and where it came from, on one line."""
    if precedent.kind in ("symbol", "doc"):
        name = precedent.id.removeprefix(precedent.path or "").removeprefix("::")
        words = [f"{precedent.path}:{precedent.line}", name]
    else:
        words = [precedent.kind.capitalize(), short_id(precedent.id, precedent.kind)]
        if precedent.source and not precedent.id.startswith(precedent.source):
            words.append(f"from {precedent.source}")
        words += [f"for {precedent.path}" if precedent.path else "", precedent.url or ""]
    return " ".join(" ".join(words).split())


def gist(precedent: Precedent, width: int) -> list[str]:
    """A few lines that say what it is: all of a short lesson, or the start of anything else."""
    prose = " ".join(f"{precedent.text}\n{precedent.reason}".split())
    if precedent.kind == "change":
        return [clip(" ".join(precedent.text.split()), width)]
    return textwrap.wrap(
        prose, width, max_lines=4 if precedent.kind == "lesson" else 2, placeholder=" …"
    )


def short_id(glyph_id: str, kind: str) -> str:
    """Enough of an id for the commands that take one."""
    return glyph_id[:10] if kind == "change" else glyph_id


def clip(text: str, chars: int) -> str:
    if len(text) <= chars:
        return text
    end = text.rfind("\n", chars // 2, chars)
    return text[: end if end > 0 else chars].rstrip() + " …"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())


def fenced(code: str) -> str:
    fence = "`" * (max(map(len, re.findall("``+", code)), default=2) + 1)
    return f"{fence}\n{code}\n{fence}"
