"""The hidden first line by which the bot recognises its own notes.

Untrusted text never stands at the start of a note, so it cannot forge one.
"""

import re
from typing import NamedTuple

_MARKER = re.compile(r"<!-- precedent:(summary|memory|model|reply)(?::(\w+))? -->")


class Marker(NamedTuple):
    kind: str
    """`summary`, `reply`, or a finding's origin."""
    key: str = ""
    """A finding's fingerprint, or the id of the note that is answered."""

    @property
    def is_finding(self) -> bool:
        return self.kind in ("memory", "model")

    def __str__(self) -> str:
        return f"<!-- precedent:{':'.join(filter(None, self))} -->"


SUMMARY = Marker("summary")


def read_marker(body: str) -> Marker | None:
    found = _MARKER.match(body)
    return Marker(found[1], found[2] or "") if found else None
