"""What a change's message says about why it was made."""

import re

_ENDING = r"(?:s|e|es|d|ed|ing|ly|ions?|y)?(?![a-z])"
_FIX = re.compile(
    r"(?i)(?<![a-z])(?:(?:hot|bug)?fix(?:up)?|bug(?:gy)?|regress|crash|leak|broken?|wrong|incorrect"
    r"|mistaken?|typo|avoid|prevent|correct|repair|fail(?:ure)?|panic(?:k)?|race|deadlock|overflow"
    r"|vulnerab(?:le|ilit(?:y|ies))|cve|(?<!dependency )injection|unsafe|incident|outage|spike"
    r"|slow(?:er|ness|down)?|hang|hung|oom|attack(?:er)?|exploit|xss|csrf|don['\u2019]t"
    r"|do not|never|stop|instead|prefer|deprecat|silenc|warning|missing|guard|ensur|revert)"
    + _ENDING
    + r"|(?<![a-z])(?:correg|corrig|arregl|beheb|исправ|ошибк)|修复|修正|错误|バグ|수정"
)
_FEATURE = re.compile(
    r"(?i)\W*(?:[\w/().-]+: *)?(?:feat(?:ure)?|add|implement|introduc|support|initial)" + _ENDING
)
# "Add a crash reporter" names a defect and mends none.
_ADDS_A_FIX = re.compile(
    r"(?i)\b(?:(?:hot|bug)?fix(?:es|ed|ing)?|missing|avoid\w*|prevent\w*|guards? against"
    r"|work.?around|to (?:stop|ensure|silence))\b"
)
_HOUSEKEEPING = re.compile(
    r"(?i)\W*(?:chore|docs?|refactor|revert|style|tests?|tidy|clean.?up|rename)\b"
    r"|.*\b(?:typos?|spelling|(?:compiler|lint\w*) warnings?)\b"
)
_REPLACEMENT = re.compile(
    r"(?i)\b(?:use|replac\w+|prefer|instead|migrat\w+|handle|remove"
    r"|(?:switch|chang|convert)\w* to)\b"
)
_REVERT = re.compile(r"(?i)\W*(?:[\w/().-]+: *)?(?:revert|undo|(?:back|roll)(?:ed)? ?(?:out|back))")
_ROUTINE = re.compile(r"(?i)\b(?:bump(?:s|ed)?|typos?|spelling)\b|\b(?:to|release) v?\d+\.\d")
_STOPGAP = re.compile(r"(?i)\b(?:temporar|work(?:ed|s)?.?around|for now\b|revert|deprecates?\b)")
_REVERTS = re.compile(r"(?i)\breverts\s+commit\s+([0-9a-f]{40,64})\b")


def fix_likeness(title: str, description: str) -> float:
    """1 when the title speaks of a fix, less when only the description does, -1 for a feature."""
    feature = bool(_FEATURE.match(title))
    if (_ADDS_A_FIX if feature else _FIX).search(title):
        return 1.0
    if _FIX.search(description[:600]):
        return 0.0 if feature else 0.5
    return -float(feature)


def is_housekeeping(title: str) -> bool:
    """Whether a change says that it mends nothing that users would notice."""
    return bool(_HOUSEKEEPING.match(title))


def is_replacement(title: str) -> bool:
    """Whether a change says that it puts one way of doing something in place of another."""
    is_other = _FEATURE.match(title) or title.lower().startswith(("revert", "doc"))
    return bool(_REPLACEMENT.search(title)) and not is_other


def reverted_commits(description: str) -> list[str]:
    return _REVERTS.findall(description)


def is_revert(title: str) -> bool:
    return bool(_REVERT.match(title))


def is_routine(title: str) -> bool:
    """A version bump or a typo, which says nothing of other code."""
    return bool(_ROUTINE.search(title))


def is_provisional(title: str) -> bool:
    """A revert or a stopgap, which the team expects to take back."""
    return is_revert(title) or bool(_STOPGAP.search(title))


def mends_a_defect(title: str) -> bool:
    """A fix that users would notice, and that is meant to last."""
    is_fix = fix_likeness(title, "") == 1
    return is_fix and not (is_housekeeping(title) or is_provisional(title))
