"""A run that a release recorded can still be read, and replays to what it said."""

import gzip

from app.runs import RunFilter, Runs
from tests.compatibility.stores import FOLDER


def test_a_released_run_replays_to_the_same_findings(precedent, tmp_path):
    (tmp_path / "runs.db").write_bytes(gzip.decompress((FOLDER / "1.runs.db.gz").read_bytes()))
    replayed = precedent("replay", 1, "--db", tmp_path / "memory.db", "--json").json
    assert len(replayed["findings"]) == 3
    assert replayed["same_as_recorded"]


def test_a_released_run_is_listed_with_no_fate_beside_new_ones(tmp_path):
    (tmp_path / "runs.db").write_bytes(gzip.decompress((FOLDER / "1.runs.db.gz").read_bytes()))
    with Runs(tmp_path / "runs.db", retention_days=100_000) as runs:
        with runs.record("review", "1", "!1", title="Größe prüfen") as recorder:
            runs.set_fate(recorder.token, "posted")
        assert [(run.title, run.fate) for run in runs.page()] == [
            ("Größe prüfen", "posted"),
            ("", None),
        ]
        assert [run.subject for run in runs.page(only=RunFilter("PRÜFEN"))] == ["!1"]
