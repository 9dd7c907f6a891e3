from dataclasses import replace

import pytest

from tests.support.mind import change, edit

FIX = "Fix hang when the gateway is slow"
URL = "https://gitlab.example.test/shop/pay/-/merge_requests/12"
SLOW = "def charge(order):\n    prepare(order)\n    reply = requests.get(url{})\n    audit(order)"
UNDO = edit("pay.py", SLOW.format(", timeout=10"), SLOW.format(""))


@pytest.fixture
def fix(mind):
    return mind.land(edit("pay.py", SLOW.format(""), SLOW.format(", timeout=10")), title=FIX)


@pytest.mark.parametrize(
    ("title", "description"),
    [
        (f'Revert "{FIX}"', ""),
        (f'Draft: Revert "{FIX} (#12)"', ""),
        ("Revert \"Merge branch 'slow' into 'main'\"", "This reverts commit {commit}."),
        ("Wait for as long as it takes", "Reverts {commit:.8}, which cut off exports."),
        ("Revert \"Merge branch 'slow' into 'main'\"", ""),
        ("Let exports finish", "Mends a regression from {commit:.8}."),
        ("Revert the gateway hang fix", ""),
        ("Revert the last change", ""),
        ("Remove the timeout", ""),
        (f'[1.2] SHOP-9 Revert "{FIX}"', ""),
        (f'Partially revert "{FIX}" because "exports" fail', ""),
        (f'Revert "Add exports" and "{FIX}"', ""),
        (f'Revert "{FIX[:24]}..."', ""),
        ("Let exports finish", f'This reverts "{FIX}".'),
        ("Let exports finish", "Removes the timeout. Exports take minutes."),
        ("Remove the request timeout", ""),
        ("Stop using a timeout", ""),
        ("payments: drop the gateway timeout because exports take minutes", ""),
    ],
)
def test_undoing_a_change_that_is_named_leaves_one_note(mind, fix, title, description):
    matches = mind.examine(UNDO, title=title, description=description.format(commit=fix.id)).matches
    assert [(m.relation, m.sure, m.precedents[0].id) for m in matches] == [
        ("reverts", False, fix.id)
    ]


@pytest.mark.parametrize(
    "title",
    [
        'Revert "Add the gateway"',
        f'Revert "Revert "{FIX}""',
        "Remove the audit log",
        "Remove the gateway",
        "Don't remove the timeout",
        "Raise the timeout",
        "Revert !99",
        "Remove the request",
    ],
)
def test_another_title_excuses_nothing(mind, fix, title):
    assert [m.precedents[0].id for m in mind.sure(UNDO, title=title)] == [fix.id]


@pytest.mark.parametrize(
    ("title", "relation"),
    [
        ("Reverts !11, !12 and !13", "reverts"),
        ("Reverts shop/pay!12", "reverts"),
        (f"Reverts {URL}.", "reverts"),
        ("Revert MR 12", "reverts"),
        ("Reverts shop/mail!12", "undoes"),
        (f"Reverts {URL}0", "undoes"),
        ("Revert 12 files", "undoes"),
    ],
)
def test_a_number_names_a_merge_request_only_of_its_own_project(mind, title, relation):
    fix = change(edit("pay.py", SLOW.format(""), SLOW.format(", timeout=10")), title=FIX)
    mind.land_all([replace(fix, source="!12", url=URL)])
    assert [match.relation for match in mind.examine(UNDO, title=title).matches] == [relation]


def test_a_title_never_excuses_a_rule_or_another_fix(mind, fix):
    other = mind.land(edit("a.py", "a = yaml.load(f)", "a = yaml.safe_load(f)"), title="Fix a hole")
    rule = mind.teach(
        "Always give a timeout", bad="requests.get(u)", good="requests.get(u, timeout=5)"
    )
    found = mind.sure(UNDO, edit("b.py", "", "b = yaml.load(g)"), title=f'Revert "{FIX}"')
    assert {p.id for match in found for p in match.precedents} == {rule.id, other.id}
