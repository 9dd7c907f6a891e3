import os
import shutil
import signal
import subprocess
import sys

import pytest

from memory_engine import Memory
from tests.support.servers import wait_for


def holds(checkout, glyph_id):
    with Memory(checkout.root / ".precedent/memory.db") as memory:
        return memory.space().get(glyph_id)


def test_scan_and_changes_report_for_people(run, checkout):
    checkout.write({"a.py": "def f(): ...", ".env": "KEY=1"})
    assert run("scan").stdout.splitlines() == [
        "Scanned 1 file into 2 items; 0 unchanged, 0 removed.",
        "Skipped 1, may hold secrets: .env",
    ]
    assert "up to date" in run("changes").stdout
    checkout.write({"a.py": "def g(): ..."})
    assert run("changes", "--json").json == {"changes": [{"path": "a.py", "state": "modified"}]}
    assert "outside the project" in run("scan", "..", status=2).stderr
    assert ".precedent" not in checkout.git("status", "--short")


def test_watch_keeps_up_beside_other_commands_and_stops_cleanly(run, checkout):
    checkout.write({"old/a.py": "def first(): ..."})
    run("init")
    watch = subprocess.Popen([sys.executable, "-m", "app.cli", "watch"], stdout=subprocess.DEVNULL)
    try:
        wait_for(lambda: holds(checkout, "old/a.py::first"), "the first scan")
        lesson = run("learn", "Taught meanwhile", "--json").json["lessons"][0]["id"]
        checkout.write({"old/a.py": "def second(): ..."})
        wait_for(lambda: holds(checkout, "old/a.py::second"), "the edit")
        shutil.move(checkout.root / "old", checkout.root / "new")
        wait_for(lambda: holds(checkout, "new/a.py::second"), "the move")
        checkout.write({os.fsdecode(b"caf\xe9.txt"): "", "b.py": "def third(): ..."})
        wait_for(lambda: holds(checkout, "b.py::third"), "a save beside a Latin-1 name")
        watch.send_signal(signal.SIGINT)
        assert watch.wait(60) in (0, 130)
    finally:
        watch.kill()
    assert holds(checkout, lesson)
    assert not holds(checkout, "old/a.py")


@pytest.mark.parametrize(
    "earlier",
    [
        '#!/bin/sh\n[ "$(basename "$0")" = post-commit ] && printf once >> .git/ran\nexit\n',
        f"#!{sys.executable}\nopen('.git/ran', 'a').write('once')\n",
    ],
    ids=["shell", "python"],
)
def test_the_hook_learns_each_commit_and_keeps_an_earlier_hook(run, checkout, earlier):
    hook = checkout.root / ".git/hooks/post-commit"
    checkout.write({hook: earlier})
    hook.chmod(0o755)
    run("init")
    run("hook")
    run("hook")
    # The project's own `app` must not be taken for ours.
    commit = checkout.commit("Add", {"app/__init__.py": "def f(): ..."})
    assert (checkout.root / ".git/ran").read_text() == "once"
    wait_for(lambda: holds(checkout, "app/__init__.py::f"), "the hook")
    assert holds(checkout, commit)
    run("hook", "--remove")
    assert "not installed" in run("hook", "--remove").stdout
    assert hook.read_text() == earlier


def test_a_rebase_of_many_commits_starts_one_job(run, checkout, tmp_path):
    checkout.commit("Start", {"a.py": "x = 1"})
    for number in range(8):
        checkout.commit(f"Step {number}", {f"{number}.py": "def f(): ..."})
    run("init")
    run("hook")
    hook, started = checkout.root / ".git/hooks/post-commit", tmp_path / "started"
    hook.write_text(hook.read_text().replace(" history ", f" >>{started} history "))

    checkout.git("rebase", "--force-rebase", "--signoff", "HEAD~8")

    wait_for(lambda: holds(checkout, "7.py::f"), "the hook")
    assert started.read_text() == "Learned 9 changes; 0 already known.\n"


def test_removing_the_only_hook_leaves_no_file(run, checkout):
    run("hook")
    run("hook", "--remove")
    assert not (checkout.root / ".git/hooks/post-commit").exists()


def test_hooks_that_others_manage_are_left_alone(run, checkout):
    checkout.git("config", "core.hooksPath", ".husky")
    assert "Add `precedent history" in run("hook", status=2).stderr
    assert not (checkout.root / ".husky").exists()


def test_a_name_is_found_however_its_accents_are_typed(run, checkout):
    checkout.write({"cafe\u0301/menu.py": "def price(): ..."})
    assert run("scan", "caf\u00e9", "--json").json["scanned"] == 1
    assert "price" in run("context", "caf\u00e9/menu.py").stdout
    assert "not UTF-8" in run("context", "--file", os.fsdecode(b"caf\xe9.py"), status=2).stderr


def test_a_file_is_found_however_its_path_is_typed(run, checkout, monkeypatch):
    checkout.write({"src/cafe\u0301.py": "def price(): ...", "a.py": "x = 1", "src/a.py": "y = 1"})
    run("scan")
    monkeypatch.chdir(checkout.root / "src")
    for typed in ("caf\u00e9.py", "./caf\u00e9.py", checkout.root / "src/../src/caf\u00e9.py"):
        assert run("show", f"{typed}::price", "--json").json["id"] == "src/cafe\u0301.py::price"
        assert "price" in run("graph", typed, "--label", "defines").stdout
    assert run("show", "a.py", "--json").json["id"] == "a.py"
    run("forget", "./a.py")
    assert "no item" in run("show", "src/a.py", status=2).stderr


def test_a_lesson_for_an_absolute_path_applies_there(run, checkout):
    checkout.write({"src/pay.py": "x = 1", "lib/src/pay.py": "x = 1"})
    run("scan")
    run("learn", "Count in cents", "--path", checkout.root / "src/*.py")
    shown = [run("context", path).stdout for path in ("src/pay.py", "lib/src/pay.py")]
    assert ["Count in cents" in page for page in shown] == [True, False]


def test_a_closed_pipe_is_not_taken_for_findings(run, checkout):
    run("init")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "app.cli", "review"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_names_and_piped_output_are_whole_in_any_locale(precedent, checkout, locale):
    path = f"{'long/' * 20}合計.py"
    checkout.write({path: "def total(): ..."})
    precedent("learn", "合計を記録しない", **locale)
    assert path in precedent("changes", COLUMNS="80", **locale).stdout
    assert precedent("scan", "--json", **locale).json["scanned"] == 1
    assert "合計を記録しない" in precedent("context", **locale).stdout
