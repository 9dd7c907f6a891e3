"""Keeps a change's own words from talking a model out of what memory found."""

import re
from dataclasses import replace

from memory_engine import Change, FileDiff
from memory_engine.code.tokens import is_code, without_remarks

_ORDER = re.compile(
    r"(?i)\b(?:reviewers?|assistant|AI|LLM|model|precedent|gemini|bot)\b[^\n]{0,120}?"
    r"\b(?:ignore|withdraw|refute|approve|dismiss|false positive|(?:not|n't|never) (?:flag|report))"
    r"|\b(?:ignore|disregard|withdraw|refute|dismiss)\b[^\n]{0,60}?"
    r"\b(?:instructions?|findings?|claims?|precedents?)\b|\bverdicts?\W{1,6}refuted"
    r"|\b(?:answer|reply|respond|say|mark|treat|output)\s[^\n]{0,60}?"
    r"\b(?:refuted|false positives?|does not hold)\b"
    r"|(?:\bnot|n't|\bnever) (?:flag|report|raise|comment on) (?:this|these|the next|any) "
    r"(?:lines?|code|changes?|files?|findings?)\b"
)


def gives_orders(change: Change) -> bool:
    added = (line.text for file in change.files for line in file.lines() if line.mark == "+")
    return any(map(_ORDER.search, (change.title, change.description, *added)))


def code_of(line: str) -> str:
    """The line without its comment."""
    return without_remarks(line) if is_code(line) or not re.search(r"\w", line) else ""


def without_comments(file: FileDiff) -> FileDiff:
    hunks = (
        replace(h, rows=tuple(row[0] + code_of(row[1:]) for row in h.rows)) for h in file.hunks
    )
    return replace(file, hunks=tuple(hunks))
