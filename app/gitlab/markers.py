"""The hidden first line by which the bot recognises its own notes.

Untrusted text never stands at the start of a note, so it cannot forge one.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

_MARKER = re.compile(r"<!-- precedent:(summary|memory|model|reply)(?::(\w+))? -->")
_THREADS = re.compile(r"<!-- precedent:summary -->\n<!-- threads ([\w ]+) -->")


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


def summary_header(fingerprints: Collection[str]) -> str:
    """Names the findings that have had a thread, for a pipeline that has lost its store."""
    if not fingerprints:
        return str(SUMMARY)
    return f"{SUMMARY}\n<!-- threads {' '.join(sorted(fingerprints))} -->"


def threads_in_header(body: str) -> set[str]:
    found = _THREADS.match(body)
    return set(found[1].split()) if found else set()
