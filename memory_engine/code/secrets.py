"""Redaction of secrets, by the shape of well-known tokens and by the names they are given."""

import re
from dataclasses import replace

from memory_engine.code.change import Change, Hunk

REDACTED = "[redacted]"

_NAMES = ("secret", "token", "passw", "pwd", "credential", "key")
_NAME = (
    r"(?i:secret|token|passw(?:or)?d|pwd|credentials?|(?:api|access|private|auth|signing)[_-]?key)"
    r"\w{0,40}"
)
_ASSIGNED = rf"{_NAME}[\"']?(?:: ?\w{{1,20}})?[ \t]{{0,20}}(?::=|=>|[:=])[ \t]{{0,20}}"
# Names and prose seldom mix letters with digits; generated secrets nearly always do.
_MIXED = r"(?=[^\s\"']{0,200}\d)(?=[^\s\"']{0,200}[A-Za-z])"

# Each rule has lower-case hints, one of which any match contains. Looking for those first is far
# quicker than running the pattern. Group 1 is kept, and no match spans lines.
_RULES = [
    (hints, re.compile(pattern, re.MULTILINE))
    for hints, pattern in [
        (
            ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"),
            r"()gl(?:pat|dt|rt|ptt|cbt)-[\w.-]{16,}",
        ),
        (("ghp_", "gho_", "ghs_", "ghu_", "github_pat_"), r"()(?:gh[posu]|github_pat)_\w{20,}"),
        (("akia", "asia"), r"()\bA[KS]IA[0-9A-Z]{16}\b"),
        (("aiza", "ya29."), r"()(?:AIza[\w-]{30,}|ya29\.[\w.-]{20,})"),
        (
            ("sk-", "k_live_", "k_test_"),
            rf"()\b(?:sk-{_MIXED}[\w-]{{20,}}|[sr]k_(?:live|test)_\w{{10,}})",
        ),
        (("xox", "whsec_"), r"()\b(?:xox[abprs]-[\w-]{10,}|whsec_[\w+/=]{16,})"),
        (("npm_", "hf_", "pypi-"), r"()\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,})"),
        (("eyj",), r"()(?<![\w-])eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}"),
        (
            ("private key",),
            r"((?:^-?|[ +\"']|\\n))[A-Za-z0-9/][A-Za-z0-9+/]{39,}={0,2}(?=$|\\n|[\"'])",
        ),
        (("://",), r"(://[^\s/:@]{0,200}:)(?![$%{<\[])[^\s/@]{3,200}(?=@)"),
        (("bearer ", "basic "), rf"((?:Bearer|Basic) ){_MIXED}[\w.~+/=-]{{16,}}"),
        (_NAMES, rf"({_ASSIGNED}[\"'])(?![$%{{<\[]){_MIXED}[^\s\"']{{8,}}(?=[\"'])"),
        (_NAMES, rf"({_ASSIGNED}){_MIXED}[\w+/=!@#^~-]{{8,}}(?=$|[ \t]+[#\\\w]|[\"'])"),
        (("passw", "secret"), r"((?i:password|secret)[\"']? ?[:=] ?[\"'])[A-Za-z-]{12,}(?=[\"'])"),
        (
            _NAMES,
            r"((?:SECRET|TOKEN|PASSWORD|_KEY)=[\"']?)(?![$%{<\[])[\w+/=!@#^~.-]{8,}(?=[\"']?$)",
        ),
    ]
]


def redact(text: str) -> str:
    """Replace what looks like a secret. The number of lines stays the same."""
    lowered = text.lower()
    for hints, pattern in _RULES:
        for hint in hints:
            if hint in lowered:
                text = pattern.sub(rf"\1{REDACTED}", text)
                break
    return text


def redact_change(change: Change) -> Change:
    return replace(
        change,
        title=redact(change.title),
        description=redact(change.description),
        files=tuple(replace(f, hunks=tuple(map(_redact_hunk, f.hunks))) for f in change.files),
    )


def _redact_hunk(hunk: Hunk) -> Hunk:
    text = "\n".join((hunk.section, *hunk.rows))
    redacted = redact(text)
    if redacted == text:
        return hunk
    section, *rows = redacted.split("\n")
    return replace(hunk, section=section, rows=tuple(rows))
