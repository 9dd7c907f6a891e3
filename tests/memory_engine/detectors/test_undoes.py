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


def test_a_setting_that_is_undone_is_related_only_while_its_change_is_new(mind):
    old, new = "name: a\nversion: '1.7'", "name: a\nversion: ~"
    mind.land(edit("docs.yml", old, new), title="Follow the latest version")
    (match,) = mind.examine(edit("docs.yml", new, old)).matches
    assert (match.relation, match.sure) == ("undoes", False)

    for number in range(10):
        mind.land(edit(f"m{number}.py", "", f"step{number}()"), title="Add a step")
    assert mind.examine(edit("docs.yml", new, old)).matches == ()


@pytest.mark.parametrize(
    "title",
    [
        "Add user preferences panel",
        "Connect the message broker",
        "Load fixtures lazily",
        "Add a crash reporter",
        "[SHOP-12] Add a crash reporter",
        "SHOP-12 Add a warning banner",
        'Resolve "Add a crash reporter"',
        "Show failed jobs in the panel",
        "Let users stop a pipeline",
        "New incident timeline",
        "Add fixed-rate shipping",
        "Handle the failover of the gateway",
        "Show the planes in the hangar",
    ],
)
def test_removing_a_feature_undoes_no_fix(mind, title):
    without, with_it = map(version, EDITS["guarded"])
    mind.land(edit("pay.py", without, with_it), title=title)
    assert mind.examine(edit("pay.py", with_it, without)).matches == ()


@pytest.mark.parametrize(
    "title", ["[SHOP-12] Add a missing check", "[Bug] Add a check", "Show the correct error"]
)
def test_a_fix_may_open_as_a_feature_does(mind, title):
    without, with_it = map(version, EDITS["guarded"])
    mind.land(edit("pay.py", without, with_it), title=title)
    assert mind.sure(edit("pay.py", with_it, without))


@pytest.mark.parametrize(
    ("path", "opening", "member", "closing", "moved"),
    [
        ("a.py", "from shop.files import (", "    {},", ")", "from shop.media import S3FilesStore"),
        ("a.ts", "import {", "  {},", "} from './files'", "import { S3FilesStore } from './s3'"),
        ("a.py", "from shop.files import (", "    {0}, {0}Error,", ")", ""),
        ("a.py", "from shop.files import \\", "    {}, \\", "    Last", ""),
        ("a.js", "const {", "  {},", "} = require('./files')", ""),
        ("a.js", "'use strict'", "const {0} = require('./{0}');", "start()", ""),
        ("a.go", "import (", '\t"shop/files/{}"', ")", ""),
    ],
)
def test_an_import_that_moves_undoes_nothing(mind, path, opening, member, closing, moved):
    def importing(*names):
        return "\n".join((opening, *map(member.format, names), closing))

    few = importing("FilesPipelineBase", "UnusedThing")
    more = importing("FilesPipelineBase", "S3FilesStore", "UnusedThing")
    mind.land(edit(path, few, more), title="Fix uploads to S3")
    assert mind.examine(edit(path, more, f"{few}\n{moved}")).matches == ()


def test_the_name_that_closes_an_import_undoes_nothing(mind):
    few, more = (
        f"from files import (\n    Base,\n    {last})" for last in ("A", "A, S3FilesStore")
    )
    mind.land(edit("a.py", few, more), title="Fix uploads to S3")
    assert mind.examine(edit("a.py", more, f"{few}\nfrom s3 import S3FilesStore")).matches == ()


@pytest.mark.parametrize(("other_lines", "sure"), [(0, True), (6, False)])
def test_an_undoing_is_sure_only_when_the_code_around_is_not_reworked(mind, other_lines, sure):
    broken, fixed = map(version, EDITS["reworded"])
    mind.land(edit("pay.py", broken, fixed), title="chore: fix the total")
    reworked = broken + "".join(f"\n    step{n}(order)" for n in range(other_lines))
    match = mind.examine(edit("pay.py", fixed, reworked)).matches[0]
    assert (match.relation, match.sure, match.grave) == ("undoes", sure, False)


def test_a_check_that_moves_elsewhere_is_not_surely_undone(mind):
    broken, fixed = version(""), version("    require_valid_card(card)\n")
    mind.land(edit("pay.py", broken, fixed), title="Fix charges")
    moved = edit("gateway.py", "", "def send(given):\n    require_valid_card(given)")
    unrelated = edit("mail.py", "", "".join(f"greet_{n}(order)\n" for n in range(50)))
    assert mind.sure(edit("pay.py", fixed, broken), moved) == []
    assert mind.sure(edit("pay.py", fixed, broken), unrelated)


def test_a_second_try_at_the_same_fix_is_only_related(mind):
    broken, fixed = map(version, EDITS["guarded"])
    mind.land(edit("pay.py", broken, fixed), title="Fix charges with no card")
    diffs = edit("pay.py", fixed, broken), edit("orders.py", "", "assert order.card")
    assert mind.sure(*diffs, title="Fix charges with no card earlier") == []
    assert mind.sure(*diffs, title="Fix a typo in charges")
