"""Applying a suggestion must give the file that the model meant."""

import pytest

from app.reviewer.places import places
from app.reviewer.suggestions import suggestion
from tests.support.reviews import adding

FILE = """\
def pay(order):
    if order.open:
        charge(order.total)
    log(order)
    return order
"""


def applied(first, last, code, text=FILE, line=None):
    (file,) = adding({"pay.py": text}).files
    place = next(place for place in places(file) if place.line == (line or first))
    if not (fix := suggestion(place, first, last, code)):
        return None
    lines = text.splitlines()
    return "\n".join([*lines[: fix.first - 1], *fix.code.splitlines(), *lines[fix.last :], ""])


@pytest.mark.parametrize(
    "code",
    [
        "    if order.due:\n        charge(order.rest)",
        "if order.due:\n    charge(order.rest)\n",
        "if order.due:\n        charge(order.rest)",
        "if order.due:\ncharge(order.rest)",
        "  if order.due:\n      charge(order.rest)",
        "```python\nif order.due:\n    charge(order.rest)\n```",
        "2 +|    if order.due:\r\n3 +|        charge(order.rest)",
        "def pay(order):\n    if order.due:\n        charge(order.rest)\n    log(order)",
    ],
    ids=["exact", "dedented", "stripped", "flat", "shifted", "fenced", "numbered", "with context"],
)
def test_a_block_lands_with_its_indentation(code):
    assert applied(2, 3, code) == FILE.replace("open", "due").replace("total", "rest")


@pytest.mark.parametrize("code", ["check(order)\nlog(order.id)", "check(order)\n    log(order.id)"])
def test_one_line_may_become_two(code):
    assert applied(4, 4, code) == FILE.replace("log(order)", "check(order)\n    log(order.id)")


def test_tabs_are_kept():
    tabbed = FILE.replace("    ", "\t")
    for code in ("charge(order.rest)", "        charge(order.rest)"):
        assert applied(3, 3, code, tabbed) == tabbed.replace("total", "rest")


def test_a_fix_may_be_the_indentation_itself():
    assert applied(4, 4, "        log(order)") == FILE.replace("log(", "    log(")


def test_empty_code_removes_the_lines():
    assert applied(4, 4, "") == FILE.replace("    log(order)\n", "")


@pytest.mark.parametrize(
    ("first", "last", "code"),
    [
        (4, 9, "    log(order.id)"),
        (5, 5, "    return None"),
        (4, 3, "    log(order.id)"),
        (4, 4, "log(order)"),
        (4, 4, "    log(order.id"),
        (4, 4, "if order:\nlog(order)\nsend(order)"),
        (4, 4, '    log(order, "[redacted]")'),
    ],
    ids=["outside", "elsewhere", "reversed", "no change", "unbalanced", "nesting lost", "secret"],
)
def test_a_doubtful_fix_is_not_suggested(first, last, code):
    assert applied(first, last, code, line=4) is None
