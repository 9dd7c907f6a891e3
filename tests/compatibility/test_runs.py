"""A run that a release recorded can still be read, and replays to what it said."""

import gzip

from tests.compatibility.stores import FOLDER


def test_a_released_run_replays_to_the_same_findings(precedent, tmp_path):
    (tmp_path / "runs.db").write_bytes(gzip.decompress((FOLDER / "1.runs.db.gz").read_bytes()))
    replayed = precedent("replay", 1, "--db", tmp_path / "memory.db", "--json").json
    assert len(replayed["findings"]) == 3
    assert replayed["same_as_recorded"]
