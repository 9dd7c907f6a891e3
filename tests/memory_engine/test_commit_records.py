import subprocess

import pytest

from memory_engine import PrecedentError
from memory_engine.code.git import Repository
from memory_engine.commit_records import LONG_HISTORY, mend_known, records_of
from memory_engine.store.writes import change_record


@pytest.fixture
def repository(checkout):
    commits = (
        f"commit refs/heads/main\ncommitter author <author@example.test> {n + 1} +0000\n"
        f"data <<END\nRaise the limit to {n} für alle\nEND\n"
        f"M 644 inline limits.py\ndata <<END\nlimit = clamp({n})\nEND\n"
        for n in range(LONG_HISTORY)
    )
    importing = ["git", "-C", checkout.root, "fast-import", "--quiet"]
    subprocess.run(importing, input="".join(commits).encode(), check=True)
    return Repository(checkout.root)


def test_a_long_history_gives_the_same_records_and_runs_none_of_its_code(
    repository, checkout, monkeypatch
):
    checkout.write({"msgspec.py": "raise SystemExit('The project was imported')\n"})
    monkeypatch.chdir(checkout.root)
    found = [made.record for made in records_of(repository, repository.commits())]
    assert found == list(map(change_record, repository.changes()))
    assert found[-1].glyph.text == f"Raise the limit to {LONG_HISTORY - 1} für alle"


def test_gits_complaint_about_a_long_history_is_the_error(repository):
    with pytest.raises(PrecedentError, match=r"^git says: bad object f{40}$"):
        list(records_of(repository, [*repository.commits(), "f" * 40]))


def test_a_long_historys_messages_are_read_again_only_once(
    repository, space, monkeypatch, tmp_path
):
    commits, trace = repository.commits(), tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    for _ in range(2):
        assert mend_known(space, repository, commits, set(commits), whole=True) == 0
    assert trace.read_text().count("git log") == 1
