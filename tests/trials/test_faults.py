import time

import pytest

from app.jobs.workflow import MAX_ATTEMPTS
from app.sandbox import Sandbox
from tests.support.models import Failure, ModelServer, Silence
from tests.support.servers import wait_for
from tests.support.service import RunningService
from tests.trials.story import accepted, break_rule, is_reviewed_once, teach


@pytest.fixture(scope="module")
def gitlab():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def service(gitlab, model, tmp_path_factory):
    with RunningService(
        tmp_path_factory.mktemp("service"),
        GITLAB_URL=gitlab.url,
        GITLAB_TOKEN=gitlab.token,
        PRECEDENT_WARM_START=0,
        PRECEDENT_RETRY_SECONDS=0.001,
        PRECEDENT_MODEL_TIMEOUT_SECONDS=2,
        **model.environment("vertex"),
    ) as running:
        teach(running)
        yield running


@pytest.fixture
def project(gitlab, request):
    name = request.node.name.replace("[", "-").strip("]")
    return gitlab.create_project(f"shop/{name}", files={"README.md": "# Shop\n"})


@pytest.mark.parametrize("endpoint", ["discussions", "notes"])
def test_a_post_whose_reply_is_lost_is_not_repeated(service, gitlab, project, endpoint):
    fault = gitlab.lose_reply("POST", f"/{endpoint}$")
    request = accepted(service, break_rule(project))
    service.settle()
    assert fault.reached.is_set()
    assert is_reviewed_once(request)


def test_a_retry_keeps_its_place_before_later_events(service, gitlab, project):
    gitlab.fail("POST", "/discussions$", 500, times=2)
    request = break_rule(project)
    question = request.comment(f"@{gitlab.bot.username} help", by=gitlab.maintainer)
    assert [service.send(event.payload).status_code for event in gitlab.events[-2:]] == [202, 202]
    service.settle()
    answer = question.notes[1]
    assert len(request.threads) == 1
    assert answer.id == max(note.id for note in request.notes)


def test_a_review_waits_for_a_merge_that_came_before_it(service, gitlab, project):
    merged = project.open("Set a limit", {"limit.py": "limit = 1\n"})
    merged.merge()
    hang = gitlab.hang("GET", f"/projects/{project.id}/merge_requests/1$")
    accepted(service, merged)
    request = accepted(service, break_rule(project))
    elsewhere = gitlab.create_project("shop/elsewhere", files={"README.md": "# Other\n"})
    later = accepted(service, break_rule(elsewhere))
    wait_for(lambda: later.comments, "a later review in another project")
    was_begun = f"GET /projects/{project.id}/merge_requests/2" in gitlab.requests
    hang.release()
    service.settle()
    assert not was_begun
    assert is_reviewed_once(request)


def test_a_rate_limited_project_waits_as_told_and_holds_up_no_other(service, gitlab, project):
    other = gitlab.create_project("shop/other", files={"README.md": "# Other\n"})
    limited = [break_rule(project, f"refund_{number}") for number in range(8)]
    fault = gitlab.fail("GET", f"/projects/{project.id}\\b", 429, retry_after=4, times=None)
    started = time.monotonic()
    for request in limited:
        accepted(service, request)
    free = accepted(service, break_rule(other))
    wait_for(lambda: free.comments and service.log().count("Retrying in 4 s") >= 8, "the other")

    fault.times = 0
    wait_for(lambda: any(request.notes for request in limited), "a retry")
    assert time.monotonic() - started >= 4
    service.settle()
    assert all(map(is_reviewed_once, [*limited, free]))


def test_silent_projects_hold_up_no_other(service, gitlab, project):
    second, other = (
        gitlab.create_project(f"shop/{name}", files={"README.md": "# Other\n"})
        for name in ("second", "another")
    )
    stuck = [break_rule(each, f"refund_{n}") for each in (project, second) for n in range(7)]
    hang = gitlab.hang("GET", f"/projects/({project.id}|{second.id})$", times=100)
    for request in stuck:
        accepted(service, request)
    wait_for(lambda: hang.times == 94, "the usual places to fill")
    free = accepted(service, break_rule(other))
    wait_for(lambda: free.comments, "the other project's review")
    assert hang.times == 94
    hang.release()
    service.settle()
    assert all(map(is_reviewed_once, stuck))


@pytest.mark.parametrize(
    "fault", [Failure(429, 1), Failure(500), Silence], ids=["429", "500", "no"]
)
def test_a_failing_model_is_asked_again(service, model, project, fault):
    model.script(fault)
    model.findings = [{"path": "ratio.py", "line": 1, "message": "This divides by zero."}]
    request = accepted(service, project.open("Add a ratio", {"ratio.py": "ratio = total / 0\n"}))
    service.settle()
    assert is_reviewed_once(request)


def test_retries_are_bounded(service, gitlab, project):
    fault = gitlab.fail("GET", f"/projects/{project.id}\\b", 500, times=None)
    request = accepted(service, break_rule(project))
    service.settle(failed=1)
    assert service.failed_jobs()[0]["attempts"] == MAX_ATTEMPTS
    fault.times = 0
    service.client.post("/jobs/retry").raise_for_status()
    service.settle()
    assert is_reviewed_once(request)
