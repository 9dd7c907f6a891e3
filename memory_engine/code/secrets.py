"""Keeps secrets out: by their shape, the names that they are given, their value and their file."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory_engine.code.change import Change, FileDiff, Hunk
from memory_engine.code.paths import may_hold_secrets

REDACTED = "[redacted]"
SECRET_FILE = "may hold secrets"
"""Why such a file is not read."""

_NAME = (
    r"(?i:secret|token|passw|_pass\b|pwd|credential|(?:api|access|private|auth|signing)[_-]?key)"
)
_ASSIGNED = rf"{_NAME}\w{{0,40}}+[\"']?(?:: ?\w{{1,20}})?[ \t]{{0,20}}(?::=|=>|[:=])[ \t]{{0,20}}"
# Names and prose seldom mix letters with digits; generated secrets nearly always do.
_MIXED = r"(?=[^\s\"']{0,200}\d)(?=[^\s\"']{0,200}[A-Za-z])"
# A name may have a number or two. This is a secret whatever follows it.
_RANDOM = r"(?=\d{0,40}+(?:[A-Za-z+/]{1,40}+\d{1,40}+){3})[\w+/=-]{12,400}+"
_NO_PLACEHOLDER = r"(?![$%{<\[])"

# Each pattern runs only on lines with one of its lower-case hints, which is far quicker. Group 1
# is kept. A repeat that may fail is bounded, so that no line takes quadratic time.
_PATTERNS = {
    "gl": r"()gl(?:pat|dt|rt|ptt|cbt|oas|soat|ft|imt|agent)-[\w.-]{16,}",
    "hooks.slack.com": r"(hooks\.slack\.com/services/)[\w/]{20,}",
    "ghp_ gho_ ghs_ ghu_ github_pat_": r"()(?:gh[posu]|github_pat)_\w{20,}",
    "akia asia": r"()\bA[KS]IA[0-9A-Z]{16}\b",
    "aiza ya29.": r"()(?:AIza[\w-]{30,}|ya29\.[\w.-]{20,})",
    "sk- k_live_ k_test_": rf"()\b(?:sk-{_MIXED}[\w-]{{20,}}|[sr]k_(?:live|test)_\w{{10,}})",
    "xox whsec_": r"()\b(?:xox[abprs]-[\w-]{10,}|whsec_[\w+/=]{16,})",
    "npm_ hf_ pypi-": r"()\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,})",
    "eyj": r"()(?<![\w-])eyJ[\w-]{10,}+\.[\w-]{10,}+\.[\w-]{10,}",
    "://": rf"(://[^\s/:@]{{0,200}}:){_NO_PLACEHOLDER}[^\s/@]{{3,200}}+(?=@)",
    "bearer basic": rf"((?:Bearer|Basic) ){_MIXED}[\w.~+/=-]{{16,}}",
    "secret token pass pwd credential key": (
        rf"({_ASSIGNED}([\"'])?){_NO_PLACEHOLDER}{_MIXED}"
        r"(?(2)[^\s\"']{8,}+(?=[\"'])"
        rf"|(?:[\w+/=!@#^~-]{{8,400}}+(?=$|[ \t]+[#\\\w]|[\"'])|{_RANDOM}))"
    ),
    "password": (
        rf"(--password[ =]|PASSWORD (?=\w)|(?i:password[\"']?,?) [\"']){_MIXED}"
        r"[\w+/=!@#^~.-]{8,400}+"
    ),
    ";password ;pwd ;acc": rf"(;(?i:password|pwd|accountkey)=){_NO_PLACEHOLDER}[^;\s\"']{{4,}}",
    "curl": rf"( (?:-u|--user) [\"']?[\w.@-]{{1,80}}:){_NO_PLACEHOLDER}[^\s\"']{{4,}}",
    "passw secret": r"((?i:password|secret)[\"']? ?[:=] ?[\"'])[A-Za-z-]{12,}+(?=[\"'])",
    "secret= token= password= _key=": (
        r"((?:SECRET|TOKEN|PASSWORD|_KEY)=[\"']?)[\w+/=!@#^~.-]{8,400}+(?=[\"']?$)"
    ),
}
_RULES = [(hint, re.compile(p)) for hints, p in _PATTERNS.items() for hint in hints.split()]
_PEM_LINE = re.compile(
    r"(^-?|[ +\"']|\\n)[A-Za-z0-9/][A-Za-z0-9+/]{39,99}+={0,2}(?=$|\\n|[\"'])", re.MULTILINE
)
_KEEPING_GROUP = rf"\1{REDACTED}"


def mask(text: str, values: Sequence[str]) -> str:
    """Replace known secrets, such as the service's own tokens, which may have no shape."""
    for value in values:
        # A short one, such as the key `none` or `ollama` of a local model, would blank plain words.
        if len(value) >= (8 if value.isalpha() else 6):
            text = text.replace(value, REDACTED)
    return text


def redact(text: str, values: Sequence[str] = ()) -> str:
    """Replace these values, and what looks like a secret. The number of lines stays the same."""
    text = mask(text, values)
    lowered = text.lower()
    if "private key" in lowered:
        text = _PEM_LINE.sub(_KEEPING_GROUP, text)
    rules = [(hint, pattern) for hint, pattern in _RULES if hint in lowered]
    if not rules:
        return text
    lines = text.split("\n")
    for number, line in enumerate(lowered.split("\n")):
        for hint, pattern in rules:
            if hint in line:
                lines[number] = pattern.sub(_KEEPING_GROUP, lines[number])
    return "\n".join(lines)


def withheld_if_secret(file: FileDiff) -> FileDiff:
    if file.hunks and (may_hold_secrets(file.path) or may_hold_secrets(file.old_path)):
        return replace(file, hunks=(), unreadable=SECRET_FILE)
    return file


def redact_change(change: Change, values: Sequence[str] = ()) -> Change:
    files = []
    for file in map(withheld_if_secret, change.files):
        files.append(replace(file, hunks=tuple(_redact_hunk(hunk, values) for hunk in file.hunks)))
    title, description = redact(change.title, values), redact(change.description, values)
    return replace(change, title=title, description=description, files=tuple(files))


def _redact_hunk(hunk: Hunk, values: Sequence[str]) -> Hunk:
    text = "\n".join((hunk.section, *hunk.rows))
    redacted = redact(text, values)
    if redacted == text:
        return hunk
    section, *rows = redacted.split("\n")
    return replace(hunk, section=section, rows=tuple(rows))
