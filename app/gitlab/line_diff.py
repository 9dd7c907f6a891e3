"""The diff of two versions of a file, for a service that has no git."""

from difflib import Match, SequenceMatcher

from memory_engine import TooLargeError

MAX_SHARED_LINES = 20_000


def unified_diff(old: list[str], new: list[str]) -> str:
    """The hunks of a shortest diff, with three lines of context."""
    rows = []
    for group in _Matcher(None, old, new).get_grouped_opcodes():
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        rows.append(f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@")
        for tag, i1, i2, j1, j2 in group:
            if tag == "equal":
                rows += [f" {line}" for line in old[i1:i2]]
            else:
                rows += [f"-{line}" for line in old[i1:i2]]
                rows += [f"+{line}" for line in new[j1:j2]]
    return "\n".join(rows)


class _Matcher(SequenceMatcher[str]):
    """difflib groups the hunks. Its own search is quadratic or worse when edits are many."""

    a: list[str]
    b: list[str]

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        following = None
        for i, j in _common_lines(self.a, self.b):
            if (i, j) == following:
                blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
            else:
                blocks.append(Match(i, j, 1))
            following = i + 1, j + 1
        return [*blocks, Match(len(self.a), len(self.b), 0)]


def _common_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """A longest common subsequence, as indices. As in git, one-sided lines are dropped first."""
    from rapidfuzz.distance import Indel

    in_new = set(new)
    codes = {line: code for code, line in enumerate(dict.fromkeys(old)) if line in in_new}
    old_kept = [i for i, line in enumerate(old) if line in codes]
    new_kept = [j for j, line in enumerate(new) if line in codes]
    if len(old_kept) * len(new_kept) > MAX_SHARED_LINES**2:
        raise TooLargeError(f"The versions share over {MAX_SHARED_LINES:,} lines.")
    edits = Indel.editops([codes[old[i]] for i in old_kept], [codes[new[j]] for j in new_kept])
    pairs: list[tuple[int, int]] = []
    for i, j, size in edits.as_matching_blocks():
        pairs += zip(old_kept[i : i + size], new_kept[j : j + size], strict=True)
    return pairs


def _span(start: int, end: int) -> str:
    """A side with no lines names the line before the hunk."""
    return f"{start + 1},{end - start}" if end > start else f"{start},0"
