import pytest

from tests.support.mind import edit

HEAD, TAIL = (
    "def charge(order):\n    card = order.card\n",
    "    gateway.send(card)\n    audit(order)",
)
EDITS = {
    "reworded": ("    total = order.net\n", "    total = order.net + order.tax\n"),
    "guarded": ("", "    if card is None:\n        raise NoCard(order)\n"),
    "deleted": ("    gateway.reset(card)\n", ""),
}


def version(middle):
    return HEAD + middle + TAIL


@pytest.mark.parametrize(("broken", "fixed"), EDITS.values(), ids=EDITS)
@pytest.mark.parametrize("path", ["pay.py", "billing/charges.py"])
def test_undoing_a_fix_is_sure_also_after_the_file_moved(mind, broken, fixed, path):
    fix = mind.land(edit("pay.py", version(broken), version(fixed)), title="Fix charges")
    (match,) = mind.sure(edit(path, version(fixed), version(broken)))
    assert (match.path, match.line, match.relation) == (path, 3, "undoes")
    assert match.side == ("new" if broken else "old")
    assert match.precedents[0].id == fix.id
    assert match.grave


def test_deleting_or_moving_the_fixed_code_undoes_nothing(mind):
    broken, fixed = map(version, EDITS["guarded"])
    mind.land(edit("pay.py", broken, fixed), title="Fix charges")
    assert mind.sure(edit("pay.py", fixed, "")) == []
    assert mind.sure(edit("pay.py", fixed, broken), edit("cards.py", "", EDITS["guarded"][1])) == []


def test_a_setting_is_undone_only_while_its_change_is_new(mind):
    old, new = "name: a\nversion: '1.7'", "name: a\nversion: ~"
    mind.land(edit("docs.yml", old, new), title="Follow the latest version")
    (match,) = mind.sure(edit("docs.yml", new, old))
    assert (match.relation, match.grave) == ("undoes", False)

    for number in range(10):
        mind.land(edit(f"m{number}.py", "", f"step{number}()"), title="Add a step")
    assert mind.sure(edit("docs.yml", new, old)) == []
