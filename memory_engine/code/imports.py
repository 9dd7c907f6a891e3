"""Finds the rows of a hunk that belong to imports, including those spread over several lines."""

import re
from itertools import groupby

from memory_engine.code.change import Hunk
from memory_engine.code.tokens import is_import, without_remarks

_NAME = r"(?:type )?[\w$:]++(?: as [\w$]+)?"
_MEMBERS = re.compile(
    rf"""\s*+(?:{_NAME}(?:, *{_NAME})*+(?:,? *\\|[,)])?|(?:[\w.]+ )?"[\w./~-]+")?"""
)
_CLOSING = re.compile(r"""\s*}\s*(?:from\s+|= *require\()['"]""")
_REQUIRE = re.compile(r"""\s*(?:const|let|var) [^=]+= *require\(['"][^'"]+['"]\)[\w.]*;?$""")


def import_rows(hunk: Hunk) -> set[int]:
    """Their indexes. A run of bare names counts when an import opens above it or closes below."""
    lines = [without_remarks(row[1:]).rstrip() for row in hunk.rows]
    found = {index for index, line in enumerate(lines) if is_import(line) or _REQUIRE.match(line)}
    members = [bool(_MEMBERS.fullmatch(line)) for line in lines]
    for is_member, run in groupby(range(len(lines)), members.__getitem__):
        indexes = list(run)
        above = lines[indexes[0] - 1] if indexes[0] else hunk.section
        below = lines[indexes[-1] + 1] if indexes[-1] + 1 < len(lines) else ""
        is_opened = is_import(above) and above.endswith(("(", "{", ",", "\\"))
        if is_member and (is_opened or _CLOSING.match(below)):
            found.update(indexes)
    return found
