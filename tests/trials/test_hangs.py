import os
import re
import signal

import pytest

from tests.support.long import long_only
from tests.support.servers import wait_for
from tests.trials import poisoned
from tests.trials.story import accepted, break_rule, is_reviewed_once, teach


@pytest.mark.timeout(300)
@pytest.mark.parametrize(
    ("title", "limit", "cause"),
    [
        ("Wait", 6, "longer than PRECEDENT_JOB_SECONDS, 2 times"),
        pytest.param("Hold the GIL", 900, "froze while it ran this job, 3 times", marks=long_only),
        pytest.param("Crash", 900, "while it ran this job, 6 times", marks=long_only),
    ],
)
def test_a_job_that_always_stops_its_worker_is_given_up(
    start, gitlab, project, title, limit, cause
):
    service = start(
        command=poisoned.COMMAND,
        PRECEDENT_JOB_SECONDS=limit,
        PRECEDENT_TAKEOVER_SECONDS=5,
        PRECEDENT_RETRY_SECONDS=0.001,
    )
    teach(service)
    other = gitlab.create_project("shop/other", files={"README.md": "# Other\n"})
    project.commit({".precedent.yml": "gate: major\n"}, "Add a gate")
    request = project.open(title, {"size.py": "size = 1\n"})
    pipeline = request.run_pipeline()
    accepted(service, request)
    wait_for(lambda: pipeline.jobs.get("precedent") == "running", "the review to begin")
    bystander = accepted(service, break_rule(other))

    service.settle(240, failed=1)
    (failed,) = service.failed_jobs()
    assert failed["task"]["project"] == project.id
    assert cause in failed["error"]
    assert (pipeline.jobs["precedent"], request.may_merge) == ("failed", False)
    assert is_reviewed_once(bystander)
    assert service.is_healthy()


def test_a_frozen_worker_does_not_outlive_its_parent(start, project):
    service = start(command=poisoned.COMMAND, PRECEDENT_TAKEOVER_SECONDS=5)
    frozen = service.worker_pid()
    request = accepted(service, project.open("Hold the GIL", {"size.py": "size = 1\n"}))
    wait_for(lambda: silent_seconds(service) > 2, "the worker to freeze")
    service.process.kill()
    service.process.wait()
    try:
        start()
        wait_for(lambda: request.comments, "the next service's review")
    except BaseException:
        os.kill(frozen, signal.SIGKILL)
        raise


def silent_seconds(service):
    metrics = service.client.get("/metrics").text
    return float(re.search(r"^precedent_worker_silent_seconds (.+)", metrics, re.MULTILINE)[1])


def test_health_fails_until_a_silent_worker_is_replaced(start, project):
    service = start(PRECEDENT_TAKEOVER_SECONDS=7)
    teach(service)
    first = service.worker_pid()
    os.kill(first, signal.SIGSTOP)
    wait_for(lambda: not service.is_healthy(), "/health to fail")
    reply = service.client.get("/health")
    assert (reply.status_code, "no jobs run" in reply.json()["detail"]) == (503, True)
    request = accepted(service, break_rule(project))

    service.settle()
    assert is_reviewed_once(request)
    assert service.worker_pid(2) != first
    assert service.is_healthy()
