"""What the sweep adds to the index: remembered lines, written again with other variables."""

import re
from collections import Counter

import numpy as np

from benchmarks.quality.evidence import Replay
from memory_engine import Change, parse_diff
from memory_engine.code.tokens import read
from memory_engine.detectors.interface import MemoryView
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.repeats.shortlist import shortlists
from memory_engine.index.sites import site_lines

LINES = 500


def shortlisted(replay: Replay) -> Counter[str]:
    """How many of some evenly spaced sites the index finds, only the sweep finds, or neither."""
    substrate, changes = replay.substrate, replay.substrate.changes
    sites = changes.sites.values
    edited = np.flatnonzero(~sites["guard"] & ~sites["deleted"])
    memory = MemoryView([substrate], None, top_k=10, now=0)
    found: Counter[str] = Counter()
    for site in edited[:: max(len(edited) // LINES, 1)][:LINES]:
        change = changes.site_change.values[site]
        (glyph,) = substrate.glyphs([changes.records.values["row"][change]]).values()
        trace = glyph.footprint.traces[sites["trace"][site]]
        line = _renamed(site_lines(trace)[sites["place"][site]])
        diff = f"--- /dev/null\n+++ b/{trace.path}\n@@ -0,0 +1 @@\n+{line}\n"
        *_, pairs = shortlists(memory, Probe(Change(parse_diff(diff))))
        swept = pairs.swept[changes.site_change.values[pairs.site] == change]
        found["neither" if not len(swept) else "only the sweep" if swept.all() else "index"] += 1
    return found


def _renamed(line: str) -> str:
    variables = {token.text for token in read(line) if token.variable}
    return re.sub(
        r"\w+", lambda word: f"other_{word[0]}" if word[0] in variables else word[0], line
    )
