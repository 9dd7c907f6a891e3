import shutil

from memory_engine import Memory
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


def merge(project, title):
    request = project.open(title, {f"{title.split()[-1]}.py": "size = 1\n"})
    request.merge()
    return request


def test_memory_outlives_the_data_folder_and_gains_what_was_missed(
    start, project, bucket_variables
):
    service = start(**bucket_variables, **TAKEOVER, PRECEDENT_CATCH_UP_SECONDS=600)
    accepted(service, merge(project, "Widen the harbour"))
    service.settle()
    teach(service)
    service.kill()
    shutil.rmtree(service.data_dir)
    merge(project, "Deepen the canal")
    missed = break_rule(project)

    service.start()
    assert RULE["content"] in recalled(service, "payment log")
    assert "Widen the harbour" in recalled(service, "harbour")
    wait_for(lambda: "Deepen the canal" in recalled(service, "canal"), "the missed merge")
    wait_for(lambda: missed.comments, "the missed review")
    service.settle()
    assert is_reviewed_once(missed)


def test_two_instances_on_one_bucket_take_turns_and_lose_nothing(start, project, bucket_variables):
    old = start("old", **bucket_variables)
    old.worker_pid()
    teach(old)
    doomed = teach(old, content="Ferries sail at dawn")["lessons"][0]["id"]
    new = start("new", **bucket_variables)
    request = accepted(new, break_rule(project))
    teach(new, content="Ferries sail at noon")
    teach(old, content="Ferries sail at dusk")
    with Memory(new.data_dir / "memory.db") as memory:
        assert memory.space("shared").forget([doomed]) == 1
    assert "Running jobs" not in new.log()
    assert request.notes == []

    old.stop()
    new.settle()
    assert is_reviewed_once(request)
    new.stop()
    third = start("third", **bucket_variables)
    assert recalled(third, "ferries") == {"Ferries sail at noon", "Ferries sail at dusk"}
    assert third.stats()["snapshots"]["error"] is None


def test_nothing_is_acknowledged_without_the_bucket(start, project, bucket_variables):
    service = start(**bucket_variables)
    teach(service)
    service.stop()
    service.environment["AWS_ENDPOINT_URL"] = "http://127.0.0.1:1"
    service.start()
    reply = service.client.post("/learn", json={"content": "Ferries sail at dawn"})
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
    assert "this instance only" in reply.json()["detail"]
    assert "precedent_snapshots_failing 1.0" in service.client.get("/metrics").text
    assert RULE["content"] in recalled(service, "payment log")
