import time
from concurrent.futures import ThreadPoolExecutor

import psycopg

from tests.support.servers import wait_for
from tests.trials.story import (
    RULE,
    TAKEOVER,
    accepted,
    break_rule,
    is_reviewed_once,
    recalled,
    teach,
)


def test_the_other_instance_finishes_a_killed_review(start, gitlab, project, postgres_url):
    doomed = start("doomed", PRECEDENT_DATABASE_URL=postgres_url, **TAKEOVER)
    teach(doomed)
    request = break_rule(project)
    # The thread is posted by then, and the summary is not.
    hang = gitlab.hang("POST", r"/notes$")
    accepted(doomed, request)
    wait_for(hang.reached.is_set, "the review to reach its summary")
    survivor = start("survivor", PRECEDENT_DATABASE_URL=postgres_url, **TAKEOVER)
    survivor.worker_pid()
    teach(doomed, content="Ferries sail at dawn")
    assert recalled(survivor, "ferries") == {"Ferries sail at dawn"}
    assert "Taking over" not in survivor.log()

    doomed.kill()
    killed_at = time.monotonic()
    hang.release()
    survivor.settle(60)
    print(f"Finished {time.monotonic() - killed_at:.1f} s after the kill")
    assert is_reviewed_once(request)
    assert not list(survivor.data_dir.glob("*.db"))


def test_an_event_that_the_database_holds_does_not_delay_the_stop(start, project, postgres_url):
    service = start(PRECEDENT_DATABASE_URL=postgres_url)
    held = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'precedent_inbox'::regclass"
    with ThreadPoolExecutor() as pool, psycopg.connect(postgres_url) as database:
        database.execute("LOCK precedent_inbox IN SHARE MODE")
        reply = pool.submit(service.send, break_rule(project).event.payload)
        wait_for(lambda: database.execute(held).fetchone(), "the event to be held")
        service.process.terminate()
        wait_for(lambda: service.process.poll() is not None, "the stop")
        assert reply.result().is_server_error


def test_one_command_moves_an_installation(start, gitlab, project, postgres_url, precedent):
    old = start("old")
    teach(old)
    reviewed = accepted(old, break_rule(project, "refund"))
    old.settle()
    hang = gitlab.hang("GET", r"/merge_requests/2$")
    pending = accepted(old, break_rule(project, "charge"))
    places = {"PRECEDENT_DATA_DIR": str(old.data_dir), "PRECEDENT_DATABASE_URL": postgres_url}
    assert "Stop it first" in precedent("move-to-postgres", status=2, **places).stderr
    old.stop()
    hang.release()

    moved = precedent("move-to-postgres", "--json", **places).json
    assert (moved["glyphs"], moved["jobs"], moved["runs"]) == (1, 1, 1)
    new = start("new", PRECEDENT_DATABASE_URL=postgres_url)
    accepted(new, reviewed)
    new.settle()
    assert recalled(new, "payment log") == {RULE["content"]}
    assert is_reviewed_once(reviewed)
    assert is_reviewed_once(pending)
