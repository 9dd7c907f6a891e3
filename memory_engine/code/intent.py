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
_TAGS = r"(?:\[[^\]\n]{1,40}\] *|(?-i:[A-Z]{2,10})-\d+:? +|(?:draft|wip): *|resolve (?=\"))"
_OPENING = rf"(?i){_TAGS}{{0,4}}\W*(?:[\w/().-]+: *)?"
"""What may stand before a title's verb, such as `[1.2] SHOP-7 billing:`."""
_FEATURE = re.compile(
    _OPENING + r"(?:feat(?:ure)?|add|implement|introduc|support|initial)" + _ENDING
)
_SHOWS = re.compile(
    _OPENING + r"(?:(?:show|display|list|expose|announce|create|new):? |(?:let|allow) users )"
)
_BUG_TAG = re.compile(r"(?i)\[(?:bug|regression|cve)|(?:bug|cve|incident)-\d")
_CORRECTS = re.compile(r"(?i)\b(?:correct(?:ly)?|instead|wrong|incorrect|do not|don['\u2019]t)\b")
_COMPOUND = re.compile(r"(?i)\bfixed[- ](?:width|size|length|rate|point|price|height|header)s?\b")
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
_REVERT = re.compile(
    _OPENING + r"(?:part(?:ial)?ly |partial )?(?:revert|undo|(?:back|roll)(?:ed)? ?(?:out|back))"
)
_ROUTINE = re.compile(r"(?i)\b(?:bump(?:s|ed)?|typos?|spelling)\b|\b(?:to|release) v?\d+\.\d")
_STOPGAP = re.compile(r"(?i)\b(?:temporar|work(?:ed|s)?.?around|for now\b|revert|deprecates?\b)")
_REVERTS = re.compile(r"(?i)\breverts\s+commit\s+([0-9a-f]{40,64})\b")


def fix_likeness(title: str, description: str) -> float:
    """1 when the title speaks of a fix, less when only the description does, -1 for a feature."""
    feature, title = bool(_FEATURE.match(title)), _COMPOUND.sub("", title)
    if _says_fix(title, feature):
        return 1.0
    if _FIX.search(description[:600]):
        return 0.0 if feature else 0.5
    return -float(feature)


def _says_fix(title: str, feature: bool) -> bool:
    if _BUG_TAG.match(title):
        return True
    if feature:
        return bool(_ADDS_A_FIX.search(title))
    if _SHOWS.match(title):  # As in "Show failed jobs".
        return bool(_ADDS_A_FIX.search(title) or _CORRECTS.search(title))
    return bool(_FIX.search(title))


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
