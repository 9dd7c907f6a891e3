import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memory_engine import Glyph, Memory
from memory_engine.store.records import Contents, Mark, Record
from memory_engine.store.transfer import read_store, write_lines
from tests.support.repos import change_of


@pytest.fixture
def store(tmp_path):
    """The bytes of a local store with one lesson and one change."""

    def make(lesson, origin=None, marks=()):
        file = tmp_path / f"{len(list(tmp_path.iterdir()))}.db"
        with Memory(file) as memory:
            space = memory.space()
            space.describe(origin, None)
            space.learn(lesson)
            space.learn_changes(
                [change_of("a.py", "x = 1\n", "x = 2\n", title="Raise the ceiling")]
            )
            for name, value in marks:
                space.set_mark(name, value)
        return file.read_bytes()

    return make


def upload(service, content, **parameters):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    return service.client.post("/sync-memory", content=content, params=parameters, headers=headers)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("multipart", [False, True])
def test_an_upload_joins_the_project_that_it_names(
    service, project, store, recalled, pack, multipart
):
    service.client.post(f"/learn?project={project.id}", json={"content": "Refunds need a receipt"})
    content = pack(store("Refunds take a week", origin=f"gitlab/{project.path}"))
    options = {"files": {"file": content}} if multipart else {"content": content}
    first, again = (service.client.post("/sync-memory", **options).json() for _ in range(2))
    assert (first["space"], first["added"], first["skipped"]) == (str(project.id), 2, 0)
    assert (again["added"], again["updated"], again["skipped"]) == (0, 0, 2)
    assert set(recalled("refunds", project.id)) == {"Refunds need a receipt", "Refunds take a week"}


def test_a_store_that_names_no_project_gives_only_its_lessons(service, store, recalled):
    reply = upload(service, store("Parcels weigh in grams")).json()
    assert (reply["space"], reply["added"], reply["skipped"]) == ("shared", 1, 1)
    assert "?project=" in reply["note"]
    assert recalled("parcels ceiling", "shared") == ["Parcels weigh in grams"]


def test_a_store_of_an_unknown_project_is_not_shared_with_all(service, store, recalled):
    reply = upload(service, store("Gazebos are private", origin="elsewhere/garden"))
    assert reply.status_code == 404
    assert "?project=" in reply.json()["detail"]
    assert recalled("gazebos") == []


def test_service_state_travels_in_neither_direction(service, project, store, tmp_path):
    content = store("Coupons expire", origin="other/name", marks=[("catch-up", 9e9)])
    upload(service, content, project=project.path).raise_for_status()
    with Memory(service.data_dir / "memory.db") as memory:
        space = memory.space(str(project.id))
        assert (space.project, space.mark("catch-up")) == (project.path, None)
    file = tmp_path / "download"
    file.write_bytes(service.client.get(f"/sync-memory?project={project.id}").content)
    (contents,) = read_store(file)
    assert (len(contents.records), contents.marks) == (2, ())


def test_replacing_keeps_a_backup_that_undoes_it(service, project, store, recalled):
    upload(service, store("Baskets hold ten"), project=project.id)
    reply = upload(service, store("Baskets hold five"), project=project.id, mode="replace").json()
    assert recalled("baskets", project.id) == ["Baskets hold five"]
    upload(service, Path(reply["backups"][0]).read_bytes(), project=project.id, mode="replace")
    assert recalled("baskets", project.id) == ["Baskets hold ten"]


def altered(content, statement):
    with closing(sqlite3.connect(":memory:")) as database:
        # Bytes 18 and 19 mark a write-ahead log, which a database in RAM cannot have.
        database.deserialize(content[:18] + b"\1\1" + content[20:])
        database.executescript(statement)
        return database.serialize()


@pytest.mark.parametrize(
    ("spoil", "status", "cause"),
    [
        (lambda _: b"", 422, "empty"),
        (lambda _: b"garbage" * 99, 422, "neither"),
        (lambda content: content[: len(content) // 2], 422, "truncated"),
        (lambda content: gzip.compress(content)[:-20], 422, "truncated"),
        (lambda content: altered(content, "PRAGMA user_version = 999"), 422, "newer"),
        (lambda _: gzip.compress(bytes(2**20), 1) * 257, 413, "after gunzip"),
        (lambda content: altered(content, "UPDATE marks SET record = zeroblob(3e6)"), 413, "limit"),
    ],
    ids=["empty", "garbage", "truncated", "truncated gzip", "newer", "too large", "huge mark"],
)
def test_a_bad_upload_names_its_cause_and_replaces_nothing(
    service, project, store, recalled, spoil, status, cause
):
    upload(service, store("Shelves are oak"), project=project.id)
    reply = upload(
        service,
        spoil(store("Shelves are pine", marks=[("held", 1)])),
        project=project.id,
        mode="replace",
    )
    assert reply.status_code == status
    assert cause in reply.json()["detail"]
    assert recalled("shelves", project.id) == ["Shelves are oak"]


def test_a_small_gzip_with_one_huge_mark_is_refused(service, project):
    contents = Contents("local", marks=(Mark("held", [[]] * 7_000_000, 1.0),))
    packed = gzip.compress(b"".join(write_lines([contents])))
    assert len(packed) < 21_000
    reply = upload(service, packed, project=project.id)
    assert reply.status_code == 413
    assert "Line 3 is over the limit of 2,097,152 bytes" in reply.json()["detail"]


def test_a_store_with_one_unknown_project_changes_no_other(service, project):
    lesson = Record.written(Glyph("one", "lesson", "Kiosks close at six"), 1.0)
    paths = {"known": project.path, "unknown": "elsewhere/garden"}
    spaces = [Contents(n, (lesson,), marks=(Mark("project", p, 1.0),)) for n, p in paths.items()]
    assert upload(service, b"".join(write_lines(spaces))).status_code == 404
    with Memory(service.data_dir / "memory.db") as memory:
        assert str(project.id) not in memory.revisions()


def test_a_form_of_several_megabytes_arrives_whole(service, project):
    glyphs = [Glyph(str(number), "lesson", f"{number} " * 10_000) for number in range(100)]
    records = tuple(Record.written(glyph, 1.0) for glyph in glyphs)
    files = {"file": b"".join(write_lines([Contents("local", records)]))}
    service.client.post(f"/sync-memory?project={project.id}", files=files).raise_for_status()
    with Memory(service.data_dir / "memory.db") as memory:
        assert set(memory.space(str(project.id)).glyphs()) == set(glyphs)
        memory.space(str(project.id)).forget(glyph.id for glyph in glyphs)


def test_a_form_without_the_file_says_where_it_belongs(service):
    reply = service.client.post("/sync-memory", files={"store": b"x"})
    assert reply.status_code == 400
    assert "`file`" in reply.json()["detail"]


def test_glia_stores_bring_their_learned_texts_once(service, project, shared_data):
    for number, file in enumerate(sorted((shared_data / "glia-stores").rglob("*.db"))):
        name = str(project.id * 1000 + number)
        for _ in range(2):
            upload(service, file.read_bytes(), project=name).raise_for_status()
        with Memory(service.data_dir / "memory.db") as memory:
            assert memory.space(name).counts()["lesson"] == 5
    assert number == 1
