import resource
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.servers import wait_for
from tests.trials.story import RULE, accepted, break_rule, is_reviewed_once, recalled, teach


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_is_a_clear_error_and_damages_nothing(start, gitlab, project):
    service = start(PRECEDENT_TAKEOVER_SECONDS=2)
    teach(service)
    processes = (service.process.pid, service.worker_pid())
    hang = gitlab.hang("POST", r"/notes$")
    interrupted = accepted(service, break_rule(project, "refund"))
    wait_for(hang.reached.is_set, "the review to reach its summary")

    def allow_files_of(size):
        for pid in processes:
            with suppress(ProcessLookupError):  # A worker that can't record a job ends itself.
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    allow_files_of(0)
    hang.release()
    refused = break_rule(project, "charge")
    replies = [
        service.send(refused.event.payload),
        service.client.post("/learn", json={"content": "Ferries sail at dawn"}),
        service.client.post("/sync-memory", content=b"a store"),
    ]
    assert [reply.status_code for reply in replies] == [503] * 3
    assert all("disk" in reply.json()["detail"] for reply in replies), [r.text for r in replies]
    assert service.is_healthy()

    allow_files_of(resource.RLIM_INFINITY)
    accepted(service, refused)
    service.settle()
    assert is_reviewed_once(interrupted)
    assert is_reviewed_once(refused)
    assert recalled(service, "ferries payment log") == {RULE["content"]}


@pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("pending-jobs").iterdir()), ids=lambda f: f.name
)
def test_jobs_that_an_earlier_release_left_are_run(start, project, tmp_path, release):
    """A running review of !1, its merge behind it, a retry for !2, and !3 in the inbox."""
    requests = [break_rule(project, name) for name in ("refund", "charge", "payout")]
    requests[0].merge()
    data_dir = tmp_path / "service" / "data"
    data_dir.mkdir(parents=True)
    for dump in release.glob("*.sql"):
        with closing(sqlite3.connect(data_dir / f"{dump.stem}.db")) as database:
            database.executescript(dump.read_text())
    service = start()
    service.settle()
    assert "Add refund" in recalled(service, "add refund")
    assert [len(request.comments) for request in requests[1:]] == [1, 1]
