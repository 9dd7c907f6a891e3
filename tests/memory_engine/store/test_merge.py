"""Stores that have seen the same writes agree, whatever the order."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_engine import Glyph, Memory, Outcome, PrecedentError
from memory_engine.memory import engine_of
from memory_engine.scanner.stored import replace_files, scanned
from memory_engine.store.bulk import merge_staged
from memory_engine.store.records import PARTS, Contents, Merged
from memory_engine.store.staging import staging
from tests.support.repos import change_of

names = (f"space-{number}" for number in itertools.count())
ACTS = ["learn", "forget", "pin", "edit", "scan", "delete", "land", "judge", "mark", "reset"]
STORIES = st.lists(
    st.tuples(st.integers(0, 2), st.sampled_from(ACTS), st.sampled_from("ab"), st.integers(1, 3)),
    max_size=14,
)


@pytest.fixture(scope="module")
def store():
    with Memory() as opened:
        yield opened


def act(space, action, word, time):
    space.clock = lambda: float(time)  # Clocks disagree, and often tie.
    ids = sorted(glyph.id for glyph in space.glyphs())
    chosen = ids[:1] if word == "a" else ids[-1:]
    if action == "learn":
        space.learn(f"Rule {word}", source=f"source {time}")
    elif action == "forget":
        space.forget(chosen)
    elif action in ("pin", "edit") and chosen:
        space.edit(*chosen, **({"pinned": time > 1} if action == "pin" else {"text": word}))
    elif action == "scan":
        replace_files(space, {"f": (word, [Glyph(f"f::{word}", "symbol", word * time)])})
    elif action == "delete":
        replace_files(space, {"f": ("", [])})
    elif action == "land":
        url = "https://gitlab.example.test/1" if time > 1 else None
        space.learn_changes([change_of("f", "x\n", f"{word}\n", "Fix", url=url)])
    elif action == "judge":
        space.record([Outcome("finding", ["raised", "accepted", "dismissed"][time - 1], time)])
    elif action == "reset":
        kept = (Outcome("finding", "raised", time),) if word == "a" else ()
        space.merge(Contents(outcomes=kept), replace=True)
    elif action == "mark":
        space.set_mark("mark", word)


def state(space):
    held = space.contents()
    records = {record.glyph.id: record for record in held.records}
    return records, held.files, held.outcomes, held.marks


def pieces(contents):
    """One value in each."""
    return [Contents(contents.space, **{p: (v,)}) for p in PARTS for v in getattr(contents, p)]


@settings(max_examples=40)
@given(STORIES, st.permutations(range(3)))
def test_any_order_grouping_and_repetition_gives_the_same_store(store, story, order):
    spaces = [store.space(next(names)) for _ in range(3)]
    for who, *step in story:
        act(spaces[who], *step)
    parts = [space.contents() for space in spaces]
    plain, grouped, inner = (store.space(next(names)) for _ in range(3))

    for part in parts:
        plain.merge(part)
    for index in order[:2]:
        inner.merge(parts[index])
    for piece in reversed(pieces(parts[order[2]])):
        grouped.merge(piece)
    grouped.merge(inner.contents())

    assert state(grouped) == state(plain)
    revision = plain.revision()
    for part in parts:
        assert plain.merge(part) == Merged(skipped=len(part.records))
    assert plain.revision() == revision


@settings(max_examples=40)
@given(STORIES, st.booleans())
def test_a_store_merged_in_parts_gives_what_it_gives_whole(store, story, replace):
    whole, upload, streamed = (store.space(next(names)) for _ in range(3))
    for who, *step in story:
        act(upload if who else whole, *step)
    streamed.merge(whole.contents())
    whole.clock = lambda: 2.0

    expected = whole.merge(upload.contents(), replace=replace)
    with staging(pieces(upload.contents())) as staged:
        targets = {streamed.name: staged.spaces}
        now = 2.0 if replace else None
        done = merge_staged(engine_of(store), staged, targets, lambda _, part: part, now)

    assert streamed.glyphs() == whole.glyphs()
    assert (scanned(streamed), streamed.outcomes()) == (scanned(whole), whole.outcomes())
    assert done[streamed.name] == expected
    assert state(streamed)[0].keys() == state(whole)[0].keys()


def test_a_forgotten_lesson_stays_forgotten_until_it_is_taught_again(memory):
    laptop, service = memory.space("laptop"), memory.space("service")
    lesson = laptop.learn("Keep money in cents")
    service.merge(laptop.contents())
    service.forget([lesson.id])

    service.merge(laptop.contents())
    service.learn("Keep money in cents", at=lesson.created)
    assert service.recall("money") == []
    assert "cents" not in str(service.contents())

    laptop.learn("Keep money in cents")
    assert service.merge(laptop.contents()).added == 1
    assert [found.id for found in service.recall("money")] == [lesson.id]


def test_edits_to_different_fields_both_survive(memory):
    one, other = memory.space("one"), memory.space("other")
    lesson = one.learn("Keep money in cents")
    other.merge(one.contents())
    one.edit(lesson.id, pinned=True)
    other.edit(lesson.id, reason="Floats lose a cent")

    assert one.merge(other.contents()) == Merged(updated=1)
    assert (one.get(lesson.id).pinned, one.get(lesson.id).reason) == (True, "Floats lose a cent")


def test_the_later_scan_of_a_file_wins_and_spares_lessons(memory):
    old, new = memory.space("old"), memory.space("new")
    old.clock = lambda: 1000.0
    replace_files(
        old, {p: ("1", [Glyph(f"{p}::gone", "symbol", "gone")]) for p in ("a.py", "b.py")}
    )
    lesson = old.learn("Mind a.py", source="a.py", path="a.py")
    replace_files(new, {"a.py": ("2", [Glyph("a.py::fresh", "symbol", "fresh")])})

    new.merge(old.contents())

    assert {glyph.id for glyph in new.glyphs()} == {"a.py::fresh", "b.py::gone", lesson.id}
    assert scanned(new) == {"a.py": "2", "b.py": "1"}


def test_replacing_leaves_tombstones_and_a_backup_undoes_it(memory):
    service, upload = memory.space("service"), memory.space("upload")
    service.learn("The old rule")
    replace_files(service, {"a.py": ("1", [Glyph("a.py::f", "symbol", "f")])})
    backup, glyphs = service.contents(), service.glyphs()
    upload.learn("The new rule")

    service.merge(upload.contents(), replace=True)
    service.merge(backup)
    assert [glyph.text for glyph in service.glyphs()] == ["The new rule"]

    service.merge(backup, replace=True)
    assert (service.glyphs(), scanned(service)) == (glyphs, {"a.py": "1"})


def test_replacing_takes_back_later_verdicts_until_there_is_a_newer_one(memory, space):
    lesson = space.learn("The old rule")
    raised = Outcome("!1:a", "raised", 10, (lesson.id,), message="It breaks the old rule")
    space.record([raised])
    backup = space.contents()
    dismissed = [Outcome(key, "dismissed", 20, (lesson.id,)) for key in ("!1:a", "!2:b")]
    space.record(dismissed)
    later = space.contents()
    assert space.standing(lesson.id).muted

    assert space.merge(Contents(), replace=True) == Merged(erased=1)
    assert space.merge(backup, replace=True) == Merged(added=1)
    space.merge(later)
    assert space.outcomes() == [raised]
    assert (space.standing(lesson.id).raised, space.standing(lesson.id).muted) == (1, False)

    space.record([Outcome("!2:b", "raised", 30)])
    space.merge(Contents(outcomes=(Outcome("!1:a", "accepted", memory.clock() + 1),)))
    assert sorted(outcome.verdict for outcome in space.outcomes()) == ["accepted", "raised"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_commit_learned_from_git_and_gitlab_keeps_its_merge_request(space, order):
    link = {"url": "https://gitlab.example.test/g/p/-/merge_requests/7", "source": "!7"}
    for fields in [{}, link][::order]:
        space.learn_changes([change_of("f", "a\n", "b\n", "Fix", **fields)])
    assert [(glyph.url, glyph.source) for glyph in space.glyphs()] == [tuple(link.values())]


def test_the_shared_space_takes_only_lessons(memory, space):
    change = change_of("f", "a\n", "b\n", "Fix")
    space.learn_changes([change])
    space.learn("A rule")
    assert memory.space("shared").merge(space.contents()) == Merged(added=1, skipped=1)
    with pytest.raises(PrecedentError, match="only lessons"):
        memory.space("shared").learn_changes([change])
