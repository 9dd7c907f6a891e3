"""What the release learned comes out mended, by whichever way it arrives."""

import pytest

from memory_engine import Glyph, Memory
from memory_engine.store.records import Contents, Merged, Record
from memory_engine.store.transfer import read_store, write_lines
from tests.support.released import COMMIT, LANDED, PROJECT, URL, old_change, old_store
from tests.support.repos import change_of

WHY = "Serialising blocked the event loop."
OLD = old_change(f"## Why\n{WHY}\n<!-- Be brief. -->\n/cc @ann\n\nSee merge request {PROJECT}!7")
MENDED = ("!7", f"{URL}/-/merge_requests/7", WHY)


def cited(space):
    glyph = space.get(COMMIT)
    return glyph.source, glyph.url, glyph.reason


def test_a_store_is_mended_when_it_is_opened(tmp_path):
    with Memory(old_store(tmp_path / "old.db", OLD)) as memory:
        assert cited(memory.space()) == MENDED
        assert [found.reason for found in memory.space().recall("event loop")] == [WHY]
        assert memory.space().recall("see merge request") == []


@pytest.mark.parametrize("named_by", ["store", "space"])
@pytest.mark.parametrize("exported", [False, True])
def test_an_upload_is_mended_and_a_second_changes_nothing(tmp_path, space, named_by, exported):
    file = old_store(tmp_path / "old.db", OLD, url=URL if named_by == "store" else None)
    if exported:
        marks = read_store(file)[0].marks
        file.write_bytes(b"".join(write_lines([Contents("local", (OLD,), marks=marks)])))
    if named_by == "space":
        space.describe(PROJECT, URL)
    (contents,) = read_store(file)

    space.merge(contents.without_marks())

    assert cited(space) == MENDED
    assert space.merge(Contents(records=(OLD,))) == Merged(skipped=1)


@pytest.mark.parametrize(("project", "url"), [("other/shop", URL), (PROJECT, "javascript:x")])
def test_no_link_is_made_up(space, project, url):
    space.describe(project, url)
    space.merge(Contents(records=(OLD,)))
    assert cited(space) == ("!7", None, WHY)


def test_a_trailer_that_was_taken_for_the_title_names_the_merge_request(space):
    space.merge(Contents(records=(old_change("", title="See merge request !7"),)))
    assert (space.get(COMMIT).text, space.get(COMMIT).source) == ("Merge !7", "!7")


def test_edits_and_forgetting_outlive_an_old_copy(space):
    space.merge(Contents(records=(OLD,)))
    space.edit(COMMIT, source="incident 402", reason="")
    space.merge(Contents(records=(OLD,)))
    assert cited(space) == ("incident 402", None, "")
    space.forget([COMMIT])
    space.merge(Contents(records=(OLD,)))
    assert space.get(COMMIT) is None


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("best", [1, 2])
def test_a_description_beats_the_branch_which_beats_an_issue_number(space, order, best):
    reasons = [
        {"description": "Closes https://gitlab.example.test/group/shop/-/issues/1234"},
        {"description": "The branch explains it.", "from_branch": True},
        {"description": "Too slow."},
    ]
    for fields in reasons[: best + 1][::order]:
        space.learn_changes([change_of("f", "a\n", "b\n", "Fix", **fields)])
    assert [glyph.reason for glyph in space.glyphs()] == [reasons[best]["description"]]


@pytest.mark.parametrize("source", ["/srv/team notes/rules.md", "C:\\Users\\ann\\rules.md"])
def test_a_lesson_does_not_say_where_its_file_was(tmp_path, source):
    text = "Never write to /home/ci/cache"
    lesson = Glyph("lesson-1", "lesson", text, reason="# It fills up\n/close", source=source)
    with Memory(old_store(tmp_path / "old.db", Record.written(lesson, LANDED))) as memory:
        (found,) = memory.space().recall("cache")
        assert (found.text, found.reason, found.source) == (text, "# It fills up", "rules.md")
        assert memory.space().learn("Another", source=source).source == "rules.md"
