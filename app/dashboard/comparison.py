"""Code before and after an edit, with the words that differ picked out."""

import re
import textwrap
from difflib import Match, SequenceMatcher
from itertools import groupby
from operator import itemgetter

Piece = tuple[str, bool]
"""Some text, and whether it differs from the other side."""

MAX_WORDS = 1_000
"""Matching takes quadratic time, so longer code is shown plain."""
_LEAST_ALIKE = 0.4
"""Below this nearly all would be picked out, which tells the reader nothing."""
_WORD = re.compile(r"\w+|[ \t]+|.", re.DOTALL)


def compare(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    before, after = _dedented(before, after)
    old, new = _WORD.findall(before), _WORD.findall(after)
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if len(old) + len(new) > MAX_WORDS or matcher.ratio() < _LEAST_ALIKE:
        return [(before, False)], [(after, False)]
    # A lone dot or space that both sides happen to have would cut a difference into shreds.
    blocks = [b for b in matcher.get_matching_blocks() if b.size > 1 or _counts(b, old, new)]
    return (
        _pieces(old, {block.a + step for block in blocks for step in range(block.size)}),
        _pieces(new, {block.b + step for block in blocks for step in range(block.size)}),
    )


def _counts(block: Match, old: list[str], new: list[str]) -> bool:
    at_an_end = block.a == block.b == 0 or (block.a + 1, block.b + 1) == (len(old), len(new))
    return at_an_end or (block.size == 1 and len(old[block.a].strip()) > 1)


def _dedented(before: str, after: str) -> tuple[str, str]:
    """Both by the same margin, since the edit may be to the indentation."""
    lines = textwrap.dedent(f"{before}\n{after}").split("\n")
    split = before.count("\n") + 1
    return "\n".join(lines[:split]), "\n".join(lines[split:])


def _pieces(words: list[str], kept: set[int]) -> list[Piece]:
    marked = ((word, at not in kept) for at, word in enumerate(words))
    runs = groupby(marked, itemgetter(1))
    return [("".join(word for word, _ in run), differs) for differs, run in runs]
