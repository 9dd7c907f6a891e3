"""The model stays unavailable for longer than a call waits. Catch-up is off."""

import pytest

from tests.support.long import LONG
from tests.support.models import Failure, ModelServer
from tests.support.servers import wait_for
from tests.trials.story import accepted, is_reviewed_once

# The long form has the real waits.
WAITS = {"PRECEDENT_RETRY_SECONDS": 2} if LONG else {"PRECEDENT_MODEL_RETRY_SECONDS": 1}
RATIO = {"ratio.py": "ratio = total / 0\n"}


@pytest.fixture
def model():
    with ModelServer() as server:
        server.findings = [{"path": "ratio.py", "line": 1, "message": "This divides by zero."}]
        yield server


def partly_reviewed(service, project):
    request = accepted(service, project.open("Add a ratio", RATIO))
    wait_for(lambda: request.comments, "the first summary", 120)
    wait_for(lambda: "Job done" in service.log(), "the first review's end")
    assert "partly reviewed" in request.comments[0].body
    return request


@pytest.mark.timeout(300)
def test_the_review_is_requeued_and_completed_even_after_a_crash(start, project, model):
    model.always = Failure(429)
    service = start(**model.environment(), **WAITS)
    request = partly_reviewed(service, project)
    service.kill()
    model.always = None
    service.start()
    service.settle()
    assert is_reviewed_once(request)
    assert "partly reviewed" not in request.comments[0].body


def test_a_push_does_not_wait_for_the_requeued_review(start, project, model):
    model.always = Failure(429, retry_after=600)
    service = start(**model.environment())
    request = partly_reviewed(service, project)
    model.always = None
    request.push({"more.py": "more = 1\n"})
    accepted(service, request)
    wait_for(lambda: request.threads, "the review of the push")
    assert '"requeue-' not in service.log()
