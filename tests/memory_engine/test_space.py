from dataclasses import replace

import pytest

import memory_engine
from memory_engine import Glyph, Link, Memory, PrecedentError
from memory_engine.scanner.stored import replace_files
from tests.support.repos import change_of

SECRET = "glpat-" + "a1" * 10


def test_a_project_sees_shared_lessons_and_no_other_projects(memory):
    for name in ("1", "2", "shared"):
        memory.space(name).learn(f"Refunds follow rule {name}")
    assert {found.space for found in memory.space("1").recall("refunds")} == {"1", "shared"}


def test_no_secret_is_stored(space):
    space.learn(f"Use {SECRET}", reason=SECRET, bad=SECRET, source=SECRET)
    space.learn_changes([change_of("a.py", f"login('{SECRET}')\n", "login(token)\n", SECRET)])
    replace_files(space, {"a.py": ("1", [Glyph("a.py", "symbol", SECRET)])})
    assert len(space.glyphs()) == 3
    assert "a1a1" not in str(space.contents())


def test_learning_a_change_again_changes_nothing(space):
    change = change_of("a.py", "x = 1\n", "x = 2\n", "Fix")
    space.learn_changes([change])
    revision = space.revision()
    assert space.learn_changes([change]).skipped == 1
    assert space.revision() == revision


@pytest.mark.parametrize("batch", [1, 8])
def test_changes_of_one_second_keep_their_order(space, batch):
    changes = [change_of("a.py", "", f"x = {n}\n", f"Change {n}") for n in range(8)]
    for _ in range(2):
        for start in range(0, 8, batch):
            space.learn_changes(changes[start : start + batch])
        assert [glyph.id for glyph in space.glyphs()] == [c.commit for c in reversed(changes)]
    assert space.revision() == 8 // batch


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("named", [False, True])
def test_a_revert_retires_the_change_and_its_unpinned_lessons(space, named, together):
    fix = change_of("a.py", "total = net\n", "total = net + tax\n", "Fix", time=100)
    revert = change_of(
        "a.py", "total = net + tax\n", "total = net\n", "Undo", source="!2", time=200
    )
    if named:
        revert = replace(revert, files=(), description=f"This reverts commit {fix.commit}")
    drawn, pinned = (space.learn(text, commit=fix.commit, at=100) for text in ("Tax", "Add tax"))
    space.edit(pinned.id, pinned=True)
    space.learn("Another rule")

    for batch in [[fix, revert]] if together else [[fix], [revert]]:
        space.learn_changes(batch)
    retired = {glyph.id: glyph.retired for glyph in space.glyphs(only="retired")}
    assert retired == dict.fromkeys([fix.commit, drawn.id], "Reverted by !2")
    assert [glyph.id for glyph in space.glyphs(only="pinned")] == [pinned.id]


def test_an_older_change_learned_late_reverts_nothing(space):
    space.learn_changes([change_of("a.py", "x = 1\n", "x = 2\n", "Raise", time=200)])
    space.learn_changes([change_of("a.py", "x = 2\n", "x = 1\n", "Lower", time=100)])
    assert "Raise" not in [glyph.text for glyph in space.glyphs(only="retired")]


def test_a_review_after_a_recall_sees_every_change(space):
    fix = change_of("a.py", "log(JSON.stringify(payment))\n", "log(payment.id)\n", "Fix the spike")
    space.learn_changes([fix])
    assert space.recall("spike")
    undone = change_of("a.py", "log(payment.id)\n", "log(JSON.stringify(payment))\n")
    assert space.examine(undone).matches[0].precedents[0].id == fix.commit


def test_a_rescan_keeps_what_people_added(space):
    def scan(digest, imported):
        module = Glyph("a.py", "symbol", digest, links=(Link("imports", imported),))
        replace_files(space, {"a.py": (digest, [module])})

    scan("1", "old.py")
    space.edit("a.py", pinned=True)
    space.relate("a.py", "see", "b.py")
    scan("2", "new.py")

    glyph = space.get("a.py")
    assert (glyph.text, glyph.pinned) == ("2", True)
    assert glyph.links == (Link("imports", "new.py"), Link("see", "b.py"))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": " "}, "needs some text"),
        ({"text": "x" * 100_001}, "limit is 100,000"),
        ({"url": "javascript:alert(1)"}, "http or https"),
        ({"pinned": "yes"}, "pinned"),
        ({"kind": "doc"}, "kind of a lesson can't change"),
    ],
)
def test_a_bad_edit_is_refused(space, fields, cause):
    lesson = space.learn("A rule")
    with pytest.raises(PrecedentError, match=cause):
        space.edit(lesson.id, **fields)
    assert space.glyphs() == [lesson]


def test_spaces_that_left_ram_still_answer():
    with Memory(budget_mb=0) as memory:
        for name in ("apples", "pears"):
            memory.space(name).learn(f"Weigh the {name}")
        for name in ("apples", "pears") * 2:
            assert [p.text for p in memory.space(name).recall("weigh")] == [f"Weigh the {name}"]


def test_every_public_name_can_be_imported():
    for name in memory_engine.__all__:
        assert getattr(memory_engine, name).__name__ == name
