"""The comment with which a tool marks a file that it writes."""

import re
from collections.abc import Sequence

from memory_engine.code.change import Hunk

_TOP = 5
_MARKER = re.compile(
    r"\s*(?://|/\*|\*|#|--|;|<!--|\"{3})\W*?"
    r"(?:(?i:(?:this (?:file|code) (?:is|was) )?(?:auto(?:matically |-)?)?)"
    r"@generated(?:\W*$|\s*(?:[-:(<]|(?i:by|from|with|using|on|do not|SignedSource)\b))"
    r"|Code generated .{0,200}DO NOT EDIT\W*$)"
)


def marker_mark(hunks: Sequence[Hunk]) -> str:
    """How the diff shows a marker at the file's top: ` `, `+` or `-`. Empty if it shows none.

    A marker that is only reworded, as by a tool's new version, counts as unchanged.
    """
    rows = hunks[0].rows[: 2 * _TOP] if hunks and hunks[0].new_start <= 1 else ()
    sides = ([row for row in rows if row[0] != other][:_TOP] for other in "+-")
    before, after = (any(_MARKER.match(row[1:400]) for row in side) for side in sides)
    return {(True, True): " ", (False, True): "+", (True, False): "-"}.get((before, after), "")
