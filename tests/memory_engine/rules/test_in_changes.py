"""Which of a rule's matches a change answers for."""

import pytest

from memory_engine import Change, parse_diff
from tests.support.repos import diff_of

CALL = "requests.get(\n    address,\n    %s\n)\n"


def flagged(space, before, after, read=True):
    change = Change(parse_diff(diff_of("a.py", before, after)))
    found = space.examine(change, read_file=(lambda _: after) if read else None)
    return sorted(match.line for match in found.matches if match.sure)


@pytest.fixture(autouse=True)
def _lesson(space):
    space.learn("Give requests a timeout", bad="requests.get(u)", good="requests.get(u, timeout=5)")


@pytest.mark.parametrize("read", [True, False], ids=["file", "hunk"])
@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        ("a = 1\n", "a = 1\nrequests.get(b)\n", [2]),
        ("requests.get(b)\na = 1\n", "requests.get(b)\na = 2\n", []),
        ("requests.get(b)\n", "if a:\n    requests.get(b)\n", []),
        (CALL % "timeout=5,", "requests.get(\n    address,\n)\n", [1]),
        (CALL % "timeout=5,", CALL % "stream=True,", [3]),
        (CALL % "stream=False,", CALL % "stream=True,", []),
        (CALL % "a," + CALL % "timeout=5,", CALL % "a," + CALL % "b,", [7]),
    ],
    ids=["new", "nearby", "moved", "cure removed", "cure replaced", "stood before", "one of two"],
)
def test_only_what_the_change_brings_in_is_reported(space, before, after, lines, read):
    assert flagged(space, before, after, read) == lines


@pytest.mark.parametrize("read", [True, False], ids=["file", "hunk"])
def test_a_cure_beyond_the_hunk_still_counts(space, read):
    rest = "    a=1,\n" * 8 + "    timeout=5,\n)\n"
    assert flagged(space, f"fetch(\n{rest}", f"requests.get(\n{rest}", read) == []


def test_a_file_that_is_not_the_diffs_is_not_trusted(space):
    change = Change(parse_diff(diff_of("a.py", "a = 1\n", "a = 1\nrequests.get(b)\n")))
    assert [m.line for m in space.examine(change, read_file=lambda _: "other\n").matches] == [2]


@pytest.mark.parametrize(("origin", "lines"), [("def a():", [2]), ("async def a():", [])])
def test_a_line_from_another_file_is_new_unless_it_was_a_breach_there(space, origin, lines):
    bad, good = (f"async def f():\n    {call}" for call in ("time.sleep(1)", "await pause(1)"))
    space.learn("No time.sleep in async code", bad=bad, good=good)
    after = {
        "s.py": f"{origin}\n    go()\n",
        "t.py": "async def b():\n    time.sleep(1)\n    x()\n",
    }
    before = {"s.py": after["s.py"] + "    time.sleep(1)\n", "t.py": "async def b():\n    x()\n"}
    change = Change(parse_diff("".join(diff_of(p, before[p], after[p]) for p in after)))
    assert [match.line for match in space.examine(change, read_file=after.get).matches] == lines
