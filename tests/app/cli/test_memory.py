import shutil
import subprocess

import pytest

from tests.support.encodings import LEGACY
from tests.support.models import Failure, ModelServer
from tests.support.released import PROJECT, URL, old_change, old_store

RULE = "Never log a whole payment; log its id"


def texts(run, query, *options):
    return [found["text"] for found in run("recall", query, "--json", *options).json["results"]]


def test_a_lesson_is_recalled_with_its_source(run):
    run("learn", RULE, "--source", "incident 402")
    shown = run("recall", "logging payments").stdout
    assert RULE in shown
    assert "from incident 402" in shown
    assert texts(run, "zxqv wkjh") == []
    assert texts(run, "payment", "--kind", "symbol") == []


def test_asking_before_there_is_a_store_says_what_to_do(run):
    assert "precedent init" in run("recall", "x", status=2).stderr


def test_an_empty_repository_and_a_shallow_clone_stop_nothing(run, checkout, tmp_path):
    assert run("history", "--json").json["learned"] == run("scan", "--json").json["scanned"] == 0
    for number in range(4):
        checkout.commit(f"Step {number}", {"a.py": f"x = {number}\n"})
    clone = ["git", "clone", "-q", "--depth=3", checkout.root.as_uri(), tmp_path / "shallow"]
    subprocess.run(clone, check=True)
    assert run("history", "--repo", tmp_path / "shallow", "--json").json["learned"] == 2
    assert run("scan", "--repo", tmp_path / "shallow", "--json").json["scanned"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_lessons_come_from_files_and_standard_input(run, checkout, encoding):
    checkout.write(
        {"règles 1.md": "# Rules\r\n- Café is free\r\n\r\n2. Tea too\r\n".encode(encoding)}
    )
    lessons = run("learn", "--file", "règles 1.md", "--lines", "--json").json["lessons"]
    assert [(each["text"], each["source"]) for each in lessons] == [
        ("Café is free", "règles 1.md"),
        ("Tea too", "règles 1.md"),
    ]
    run("learn", stdin="Crème\r\nis extra".encode(encoding))
    assert texts(run, "creme") == ["Crème\nis extra"]


def test_a_bad_line_of_json_is_named_and_nothing_is_learned(run, checkout):
    good = '{"content": "No eval", "bad": "eval(x)"}\n'
    checkout.write({"bad.jsonl": good + '{"contnet": "x"}\n', "good.jsonl": good})
    assert "Line 2" in run("learn", "--file", "bad.jsonl", status=2).stderr
    assert not (checkout.root / ".precedent").exists()
    assert run("learn", "--file", "good.jsonl", "--json").json["lessons"][0]["before"] == "eval(x)"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--file", "none.md"], "Can't read none.md"),
        ([" "], "text"),
        (["--error", "E"], "solution"),
    ],
)
def test_no_lesson_is_an_error(run, arguments, cause):
    assert cause in run("learn", *arguments, status=2).stderr


def test_an_error_recalls_its_solution(run):
    run("learn", "Raise the pool size", "--error", "-", stdin=b"QueuePool limit of 5 reached")
    found = run("recall", "-", "--json", stdin=b"TimeoutError: QueuePool limit of 9 reached")
    assert found.json["results"][0]["text"].startswith("Raise the pool size")


def test_a_provider_distils_and_the_original_stays_even_if_it_fails(run, monkeypatch):
    story = "On Monday the CPU spiked because we logged whole payments."
    with ModelServer() as server:
        for name, value in server.environment("openai").items():
            monkeypatch.setenv(name, value)
        server.lessons = [{"rule": RULE, "evidence": "we logged whole payments"}]
        assert [each["text"] for each in run("learn", story, "--json").json["lessons"]] == [
            story,
            RULE,
        ]
        server.always = Failure(400)
        assert "not distilled" in run("learn", "Refunds need a reason").stderr
    assert texts(run, "refunds") == ["Refunds need a reason"]
    failed, distilled = run("runs", "--json").json["runs"]
    assert (distilled["kind"], distilled["usage"]["calls"]) == ("distil", 2)
    assert "HTTP 400" in run("runs", failed["id"]).stdout


def test_init_offers_to_import_glia(run, checkout, shared_data):
    (checkout.root / ".glia").mkdir()
    shutil.copy(shared_data / "glia-stores/glia-0.6.2.db", checkout.root / ".glia/memory.db")
    assert "--glia" in run("init").stderr
    assert run("stats", "--json").json["glyphs"] == 0
    run("init", "--glia")
    assert run("stats", "--json").json["kinds"]["lesson"] == 5


def test_quick_commands_load_no_model_service_or_migration(precedent):
    precedent("init")
    heavy = {"alembic", "fastapi", "mcp", "app.settings", "tree_sitter", "httpx"}
    for arguments, unwanted in ((["recall", "a b c"], heavy), (["--help"], heavy | {"numpy"})):
        report = precedent(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
        loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
        assert "typer" in loaded
        assert not loaded & unwanted


@pytest.mark.parametrize(("encoding", "text"), LEGACY[:4])
def test_legacy_text_is_read_right_and_each_command_says_as_what(run, checkout, encoding, text):
    checkout.commit("Start", {"a.py": "total = 1\n"})
    checkout.commit("Fix the total", {"a.py": f"{text}\n".encode(encoding)})
    told = f"a.py is not UTF-8, and was read as {encoding}."
    for command in (["history"], ["scan"], ["learn", "--file", "a.py"]):
        assert told in run(*command).stderr
    assert told in run("review", "HEAD", "--json").json["summary"]
    assert run("export").stdout.count(text) >= 3


@pytest.mark.parametrize("name", [".env", "deploy/prod.env", "certs/site.key", "id_rsa", ".netrc"])
def test_a_file_of_secrets_is_never_stored_and_is_named_as_unread(run, checkout, name):
    checkout.commit("Start", {name: "MAILER=firstplainword\n", "a.py": "total = 1\n"})
    checkout.commit("Fix the mailer", {name: "MAILER=secondplainword\n", "a.py": "total = 2\n"})
    run("history")
    run("scan")
    review = run("review", "HEAD", "--json").json
    assert review["not_reviewed"] == [{"path": name, "reason": "may hold secrets"}]
    stored = run("export").stdout + run("runs", 1, "--json").stdout
    assert "total = 2" in stored
    assert "plainword" not in stored


def test_a_lessons_file_is_named_from_the_project(run, checkout, tmp_path):
    checkout.write({"docs/rules.md": "Keep cents"})
    (tmp_path / "mine.md").write_text("Use UTC")
    files = ("--file", checkout.root / "docs/rules.md", "--file", tmp_path / "mine.md")
    lessons = run("learn", *files, "--json").json["lessons"]
    assert [lesson["source"] for lesson in lessons] == ["docs/rules.md", "mine.md"]


def test_history_again_adds_the_links_and_reasons_that_the_store_lacks(run, checkout, tmp_path):
    checkout.commit("Start", {"pay.js": "log(payment)\n"})
    checkout.git("checkout", "-b", "topic")
    checkout.commit("Log only ids\n\nIt blocked the event loop.", {"pay.js": "log(id)\n"})
    checkout.git("checkout", "main")
    reason = f"Closes #3\n\nSee merge request {PROJECT}!7"
    checkout.git("merge", "--no-ff", "topic", "-m", f"Merge branch 'a'\n\nLog only ids\n\n{reason}")
    commit, at = checkout.git("log", "-1", "--format=%H %ct").split()
    old = old_change(reason, commit=commit, at=float(at))
    store = ("--db", old_store(tmp_path / "old.db", old, url=None), "--json")

    assert run("history", *store).json == {"learned": 1, "known": 1, "mended": 1}
    checkout.git("remote", "add", "origin", URL)
    assert run("history", *store).json == {"learned": 0, "known": 2, "mended": 1}

    shown = run("show", commit, *store).json
    assert (shown["source"], shown["url"]) == ("!7", f"{URL}/-/merge_requests/7")
    assert (shown["reason"], shown["paths"]) == (
        "It blocked the event loop.\n\nCloses #3",
        ["pay.js"],
    )
    assert run("history", *store).json == {"learned": 0, "known": 2}
