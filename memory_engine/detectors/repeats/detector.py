"""From pairs of a line and a site to matches, and to the fixes that a change may repeat."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from memory_engine.code.footprint import Trace
from memory_engine.code.intent import is_housekeeping, is_provisional, is_routine
from memory_engine.code.paths import file_name, is_data, is_settings, is_test
from memory_engine.code.tokens import squeeze
from memory_engine.detectors.interface import MemoryView, ReadFile, name_of, title_of
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.repeats import thresholds
from memory_engine.detectors.repeats.alignment import Fit, fit
from memory_engine.detectors.repeats.places import is_superseded, older_uses, reworks_the_fix
from memory_engine.detectors.repeats.shortlist import shortlists
from memory_engine.detectors.repeats.signals import fixed_nearby, pair_signals
from memory_engine.detectors.weights import LESSON, Signals, combine, select, sigmoid
from memory_engine.glyph import Match, Precedent, Recollection
from memory_engine.index.arrays import best, firsts
from memory_engine.index.sites import site_lines

_KEPT_PAIRS = 1500
_FOLLOWING = 60
"""Lines in which to look for the rest of a statement, or the first use of what it makes."""
_STRAGGLERS = 2
"""Lines of a file that a change made in many places may simply have missed."""
_STRETCH = 200
"""Lines of a file that share one list of candidates."""
_MAX_CANDIDATES = 500
_RECENT = 500
"""A fix that is this many changes old starts to count for less: conventions move on."""
_EVEN_ODDS, _EVEN_CLOSENESS = 4, 2
"""The log-odds that are shown as a score of one half."""
_PLATFORM = re.compile(r"\s*(?:#\s*(?:if|elif|define)|defined\b|#!?\[cfg)")
"""Which platforms a block is for is decided for each block anew."""
_BARE = re.compile(r"\W*(?:(?:else|end(?:if)?|return|break|continue|try|finally|pass)\W*)+")


def detect(probe: Probe, memory: MemoryView, read_file: ReadFile | None) -> Recollection:
    pairs = ranked_pairs(probe, memory)
    matches = _matches(probe, memory, aligned_pairs(probe, memory, pairs), read_file)
    return Recollection(
        lessons=tuple(_fixes(memory, pairs)),
        matches=tuple(matches),
        candidates=tuple(_candidates(probe, memory, pairs)) if memory.candidates else (),
    )


def ranked_pairs(probe: Probe, memory: MemoryView) -> Signals:
    """The best pairs of a line and a site, best first, with their signals."""
    kept: Signals = {}
    for pairs in shortlists(memory, probe):
        block = pair_signals(memory, probe, pairs) | pairs._asdict()
        block["lesson"] = combine(LESSON, block) + 2 * np.log(memory.credit[block["change"]])
        if kept:
            block = {name: np.concatenate([kept[name], block[name]]) for name in block}
        kept = select(block, np.argsort(-block["lesson"], kind="stable")[:_KEPT_PAIRS])
    return kept


def aligned_pairs(probe: Probe, memory: MemoryView, ranked: Signals) -> Signals:
    """The first few pairs, with the further signals that `SURE` takes."""
    pairs = select(ranked, np.flatnonzero(thresholds.related(ranked))[: memory.max_aligned])
    memory.prefetch(pairs["change"])
    lines_and_sites = zip(pairs["line"], pairs["site"], strict=True)
    fits = [_fit(probe, memory, line, site) for line, site in lines_and_sites]
    columns = np.array(fits, float).reshape(-1, len(Fit._fields)).T
    pairs |= zip(Fit._fields, columns, strict=True)
    paths = [probe.code[line].path for line in pairs["line"]]
    added_lines = sum(line.added for line in probe.code)
    glyphs = map(memory.glyph, pairs["change"])
    titles = [glyph.text if glyph else "" for glyph in glyphs]
    return pairs | {
        "fixes since": memory.fixes_since(pairs["change"]),
        "chore": np.fromiter(map(is_housekeeping, titles), bool),
        "provisional": np.fromiter(map(is_provisional, titles), bool),
        "routine": np.fromiter(map(is_routine, titles), bool),
        "settings": np.fromiter(map(is_settings, paths), bool),
        "nearby": fixed_nearby(memory.changes, probe, pairs),
        "old": np.log(np.maximum(pairs["age"] / _RECENT, 1)),
        "probe": np.full(len(fits), np.log1p(added_lines)),
        "one": np.ones(len(fits)),
    }


def _fixes(memory: MemoryView, pairs: Signals) -> Iterator[Precedent]:
    """The changes that this one is likeliest to repeat, each by its best pair."""
    related = np.flatnonzero(thresholds.related(pairs))
    by_change = related[np.argsort(pairs["change"][related], kind="stable")]
    chosen = np.sort(by_change[firsts(pairs["change"][by_change])])[: memory.top_k]
    memory.prefetch(pairs["change"][chosen])
    scores = sigmoid(pairs["lesson"] - _EVEN_ODDS)
    for pair in chosen:
        yield from _cite(memory, pairs, pair, scores[pair])


def _candidates(probe: Probe, memory: MemoryView, pairs: Signals) -> Iterator[Match]:
    """Each change's best pair in each stretch, so that every part of a long diff has its own."""
    stretches: dict[tuple[str, int], dict[int, int]] = defaultdict(dict)
    for pair in np.flatnonzero(thresholds.related(pairs)).tolist():
        line = probe.code[pairs["line"][pair]]
        stretch = stretches[line.path, line.number // _STRETCH]
        if len(stretch) < memory.candidates:
            stretch.setdefault(pairs["change"][pair], pair)
    chosen = sorted(pair for stretch in stretches.values() for pair in stretch.values())
    chosen = chosen[:_MAX_CANDIDATES]
    memory.prefetch(pairs["change"][chosen])
    scores = sigmoid(pairs["lesson"] - _EVEN_ODDS)
    for pair in chosen:
        line = probe.code[pairs["line"][pair]]
        for cited in _cite(memory, pairs, pair, scores[pair]):
            is_for_tests = is_test(cited.path or "") and not is_test(line.path)
            if not (is_for_tests or is_routine(cited.text) or _BARE.fullmatch(line.text)):
                yield Match(line.path, line.number, "new", "repeats", False, cited.score, (cited,))


def _matches(
    probe: Probe, memory: MemoryView, pairs: Signals, read_file: ReadFile | None
) -> Iterator[Match]:
    likely, deliberate = thresholds.sure(pairs), thresholds.deliberate(pairs)
    sure = likely.copy()
    for pair in np.flatnonzero(likely):
        sure[pair] = _suits_its_place(probe, memory, select(pairs, np.array(pair)), read_file)
    scores = sigmoid(thresholds.closeness(pairs) - _EVEN_CLOSENESS)
    sure_first = scores * (likely | thresholds.notable(pairs)) + sure
    by_line: dict[int, list[int]] = defaultdict(list)
    for pair in best(sure_first, len(scores)).tolist():
        by_line[pairs["line"][pair]].append(pair)

    for index, found in by_line.items():
        line, top = probe.code[index], found[0]
        if sure[top]:
            found = [pair for pair in found if pairs["applies"][pair]]
        cited = tuple(p for pair in found for p in _cite(memory, pairs, pair, scores[pair]))
        if cited:
            grave = bool(sure[top] and deliberate[top])
            place, said = (line.path, line.number), _message(cited[0], sure[top], grave)
            yield Match(
                *place, "new", "repeats", bool(sure[top]), cited[0].score, cited, grave, said
            )


def _suits_its_place(
    probe: Probe, memory: MemoryView, pair: Signals, read_file: ReadFile | None
) -> bool:
    line, trace = probe.code[pair["line"]], _trace(memory, int(pair["site"]))
    if not trace or reworks_the_fix(probe, line, trace):
        return False
    is_convention = thresholds.is_convention(pair)
    if _PLATFORM.match(line.text) and not is_convention:
        return False
    if is_superseded(memory, int(pair["change"]), trace):
        return False
    if pair["own"] and not is_convention and file_name(trace.path) != file_name(line.path):
        return False
    site = site_lines(trace)[memory.changes.sites.values["place"][pair["site"]]]
    return older_uses(probe, line, site, trace, read_file) <= (_STRAGGLERS if is_convention else 0)


def _message(fix: Precedent, sure: bool, grave: bool) -> str:
    opening = (
        "This brings back code that was replaced in" if sure else "Similar code was changed in"
    )
    if grave:
        opening = "This repeats a mistake that was fixed in"
    return f"{opening} {name_of(fix)}: {title_of(fix)}"


def _trace(memory: MemoryView, site: int) -> Trace | None:
    traces = memory.traces(memory.changes.site_change.values[site])
    number = memory.changes.sites.values["trace"][site]
    return traces[number] if number < len(traces) else None


def _cite(memory: MemoryView, pairs: Signals, pair: int, score: float) -> list[Precedent]:
    return memory.cite(pairs["change"][pair], score, _trace(memory, pairs["site"][pair]))


def _fit(probe: Probe, memory: MemoryView, index: int, site: int) -> Fit:
    line, trace = probe.code[index], _trace(memory, site)
    if not trace or is_data(line.path) or squeeze(line.text) in probe.imported:
        return Fit()
    # What suits a test, such as a shortcut or a stricter parser, says little of other code.
    if is_test(trace.path) and not is_test(line.path):
        return Fit()
    texts = site_lines(trace)[memory.changes.sites.values["place"][site] :]
    near = probe.code[max(index - 2, 0) : index + 3]
    around = " ".join(other.text for other in near if abs(other.place - line.place) <= 2)
    following = probe.following(line, _FOLLOWING)
    return fit(line.text, around, following, texts[0], trace) if texts else Fit()
