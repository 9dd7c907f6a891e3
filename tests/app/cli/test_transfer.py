import pytest

from app.cli.sync import Service
from app.durability.packing import unpack
from memory_engine import Memory
from memory_engine.scanner import scan_files
from memory_engine.scanner.stored import scanned
from tests.support.service import API_TOKEN, READ_TOKEN, RunningService


def lines(run, *options):
    return sorted(run("export", *options).stdout.splitlines())


@pytest.mark.parametrize("name", ["mémoire 1.jsonl", "out.jsonl.gz", ".precedent/memory.db", "-"])
def test_an_import_loses_nothing_and_can_be_repeated(run, checkout, tmp_path, name):
    checkout.commit("Add", {"a.py": "def f(): ..."})
    run("history")
    run("scan")
    run("learn", "Für alle", "--space", "shared")
    run("pin", "a.py::f")
    run("forget", run("learn", "Gone", "--json").json["lessons"][0]["id"])
    exported = run("export").stdout.replace("\n", "\r\n").encode("utf-16")
    if "jsonl" in name:
        run("export", name)
    other = ("--db", tmp_path / "other.db")
    run("import", name, *other, stdin=exported)
    again = run("import", name, *other, "--json", stdin=exported).json["spaces"]
    assert [(done["added"], done["updated"]) for done in again] == [(0, 0), (0, 0)]
    assert lines(run, *other) == lines(run)
    assert [s["name"] for s in run("spaces", *other, "--json").json["spaces"]] == [
        "local",
        "shared",
    ]


def test_bad_files_leave_the_store_as_it_was(run, checkout):
    run("learn", "Keep me")
    before = lines(run)
    checkout.write({"cut.jsonl": run("export").stdout[:-20], "junk": b"\x89PNG" * 9})
    assert "damaged" in run("import", "cut.jsonl", status=2).stderr
    assert "neither" in run("import", "junk", status=2).stderr
    assert "is no export" in run("export", ".precedent/memory.db", status=2).stderr
    assert lines(run) == before


def test_an_export_replaces_only_an_export(run, checkout):
    run("learn", "Keep me")
    kept = {"package.json": "{}", "rules.jsonl": '{"content": "Mine"}', "notes.gz": "text"}
    checkout.write(kept)
    for name, text in kept.items():
        assert "is no export" in run("export", name, status=2).stderr
        assert (checkout.root / name).read_text() == text
    for name in ("backup", "backup.gz") * 2:
        run("export", name)


def test_an_import_does_not_rename_the_project(run, checkout, tmp_path):
    checkout.git("remote", "add", "origin", "git@gitlab.example.test:group/shop.git")
    run("init")
    with Memory(tmp_path / "other.db") as other:
        other.space().describe("group/other", None)
    run("import", tmp_path / "other.db")
    assert run("spaces", "--json").json["spaces"][0]["project"] == "group/shop"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with Memory(folder / "data" / "memory.db") as memory:
        memory.space("7").describe("group/shop", None)
        memory.space("8").describe("group/large", None)
    with RunningService(folder) as running:
        yield running


def test_sync_exchanges_lessons_and_is_safe_to_repeat(run, checkout, service, monkeypatch):
    def known_there():
        found = service.client.post("/recall?project=7", json={"query": "cents"}).json()
        return [each["text"] for each in found["results"]]

    checkout.git("remote", "add", "origin", "git@gitlab.example.test:group/shop.git")
    lesson = run("learn", "Amounts are cents", "--json").json["lessons"][0]["id"]
    service.client.post("/learn?project=7", json={"content": "Refunds need a reason"})
    service.client.post("/learn", json={"content": "Refunds are audited"})
    assert "PRECEDENT_API_TOKEN" in run("sync", service.url, status=2).stderr

    monkeypatch.setenv("PRECEDENT_READ_TOKEN", READ_TOKEN)
    run("sync", service.url)
    assert len(run("recall", "refunds", "--json").json["results"]) == 2
    assert known_there() == []

    monkeypatch.setenv("PRECEDENT_API_TOKEN", API_TOKEN)
    assert "Pushed to `7`: 1 added" in run("sync", service.url).stdout
    assert known_there() == ["Amounts are cents"]
    again = run("sync", service.url, "--json").json
    assert {(done["added"], done["updated"]) for done in again["pushed"] + again["pulled"]} == {
        (0, 0)
    }

    run("forget", lesson)
    run("sync", service.url, "--pull")
    run("sync", service.url, "--push")
    assert known_there() == []


def test_a_push_in_parts_arrives_whole(space, service, monkeypatch):
    monkeypatch.setattr("memory_engine.store.records.PART_RECORDS", 3)
    monkeypatch.setattr("app.cli.sync.BODY_BYTES", 2000)
    scan_files(space, [(f"{n}.py", b"def f(): ...\ndef g(): ...") for n in range(10)])
    sent = []
    remote = Service(service.url, API_TOKEN)
    done = remote.push(space, "group/large", lambda parts: sent.extend(parts) or parts)
    assert len(sent) > 3
    assert done["added"] == 30
    with Memory() as elsewhere:
        remote.pull(elsewhere.space(), "group/large")
        assert scanned(elsewhere.space()) == scanned(space)
        assert elsewhere.space().counts() == {"symbol": 30}


def test_with_no_project_only_lessons_leave_the_machine(space, service):
    scan_files(space, [("a.py", b"def f(): ...")])
    space.forget([space.learn("A lesson that was taken back").id])
    sent = []
    Service(service.url, API_TOKEN).push(space, None, lambda parts: sent.extend(parts) or parts)
    (part,) = unpack(*sent)
    assert [record.glyph.kind for record in part.records] == ["lesson"]


def test_a_failed_sync_names_the_cause(run, service, monkeypatch):
    monkeypatch.setenv("PRECEDENT_API_TOKEN", "wrong")
    assert "401" in run("sync", service.url, status=2).stderr
    assert "Can't reach" in run("sync", "http://127.0.0.1:1", status=2).stderr
    assert "not an address" in run("sync", "example.test", status=2).stderr


def test_an_import_brings_the_projects_name_and_fading_but_no_service_state(run, tmp_path):
    with Memory(tmp_path / "service.db") as service:
        space = service.space("7")
        space.describe("shop/web", "https://gitlab.example.test/shop/web")
        space.decay(0.5)
        space.set_mark("held:1", {"iid": 1})
    run("export", tmp_path / "service.jsonl", "--db", tmp_path / "service.db")
    run("import", tmp_path / "service.jsonl", "--db", tmp_path / "laptop.db")
    with Memory(tmp_path / "laptop.db") as laptop:
        marks = laptop.find("shop/web").marks("")
    assert sorted(name.partition(":")[0] for name in marks) == ["decay", "project", "url"]
