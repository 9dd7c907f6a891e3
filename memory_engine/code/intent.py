"""What a change's message says about why it was made."""

import re

_FIX = re.compile(
    r"(?i)(?<![a-z])(?:(?:hot|bug)?fix|bug|regress|crash|leak|broke|wrong|incorrect|mistake|typo"
    r"|avoid|prevent|correct|repair|fail|panic|race\b|deadlock|overflow|vulnerab|cve-|inject|unsafe"
    r"|incident|outage|spike|slow|hang|hung|oom\b|attack|exploit|xss|csrf"
    r"|don't|do not|never|stop\b|instead|prefer|deprecat|silence"
    r"|warning|missing|guard|ensure|revert|correg|corrig|arregl|beheb|исправ|ошибк)"
    r"|修复|修正|错误|バグ|수정"
)
_FEATURE = re.compile(r"(?i)\W*(?:[\w/().-]+: *)?(?:feat|add|implement|introduc|support|initial)")
_HOUSEKEEPING = re.compile(
    r"(?i)\W*(?:chore|docs?|refactor|revert|style|tests?|tidy|clean.?up|rename)\b"
    r"|.*\b(?:typos?|spelling|(?:compiler|lint\w*) warnings?)\b"
)
_REPLACEMENT = re.compile(
    r"(?i)\b(?:use|replac\w+|prefer|instead|migrat\w+|handle|remove"
    r"|(?:switch|chang|convert)\w* to)\b"
)
_REVERTS = re.compile(r"(?i)\breverts\s+commit\s+([0-9a-f]{40,64})\b")


def fix_likeness(title: str, description: str) -> float:
    """1 when the title speaks of a fix, less when only the description does, -1 for a feature."""
    if _FIX.search(title):
        return 1.0
    feature = bool(_FEATURE.match(title))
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
