"""A lesson as people type it after `remember`: a sentence, and perhaps examples."""

import re
from collections import defaultdict
from textwrap import dedent

from app.learner.lessons import Draft
from app.reviewer.findings import SEVERITIES
from memory_engine import PrecedentError

_FENCE = r" {0,3}(?P<fence>`{3,}|~{3,}) *(?P<info>[^\n`]*)\n(?P<code>.*?)(?:^ {0,3}(?P=fence)|\Z)"
_NAMES = "bad|good|language|path|severity"
_LABEL = rf"[ \t]*(?:[-*+] +)?[*_]*(?P<label>{_NAMES})[*_]*:(?:\*\*|__)?[ \t]*"
_PART = re.compile(
    rf"^(?:{_LABEL})?(?:\s*?{_FENCE}|(?(label)(?P<line>[^\n]+|(?:\n[ \t]+\S[^\n]*)*)|(?!)))",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_IN_BACKTICKS = re.compile(r"(`+) ?(.+?) ?\1")
_ON_ONE_LINE = re.compile(
    # After a full stop or before `good:`, as prose may say "floats are bad: use cents".
    r"(?i)\A([^\n]*?(?:[.;]|(?= bad: [^\n]* good: ))) (bad: [^\n]*?)(?:,? (good: )|(?=\n|\Z))"
)


def parse_lesson(text: str) -> Draft:
    """Takes lines such as `bad: CODE`, the same with a block of code, and a `diff` block."""
    given: dict[str, list[str]] = defaultdict(list)

    def take(part: re.Match[str]) -> str:
        label, info = (part["label"] or "").lower(), (part["info"] or "").strip().lower()
        if info == "diff":
            given["bad"].append(_side(part["code"], "-"))
            given["good"].append(_side(part["code"], "+"))
        elif label and part["fence"]:
            given[label].append(dedent(part["code"]).strip("\n"))
        elif label:
            given[label] += _values(label, dedent(part["line"]).strip())
        else:
            return part[0]
        return ""

    text = _ON_ONE_LINE.sub(r"\1\n\2\n\3", text.replace("\r\n", "\n"))
    sentence = _PART.sub(take, text).strip()
    severity = "".join(given["severity"][:1]).lower()
    if severity not in ("", *SEVERITIES):
        raise PrecedentError(f"A severity is one of {', '.join(SEVERITIES)}.")
    draft = Draft.model_validate(
        {
            "text": sentence,
            "language": "".join(given["language"][:1]),
            "path": ", ".join(given["path"]) or None,
            "severity": severity or None,
        }
    )
    return draft.with_examples(given["bad"], given["good"])


def _values(label: str, line: str) -> list[str]:
    """Of a line that starts with code in backticks, the rest is a remark, or further globs."""
    quoted = [found[2] for found in _IN_BACKTICKS.finditer(line)] if line.startswith("`") else []
    return (quoted if label == "path" else quoted[:1]) or [line]


def _side(diff: str, mark: str) -> str:
    """The unchanged lines and those with this mark. Empty if none has it."""
    rows = [row for row in diff.splitlines() if not row.startswith(("@@", "--- ", "+++ ", "diff "))]
    if not any(row.startswith(mark) for row in rows):
        return ""
    other = "+" if mark == "-" else "-"
    own = [row.replace(mark, " ", row.startswith(mark)) for row in rows if row[:1] != other]
    return dedent("\n".join(own)).strip("\n")
