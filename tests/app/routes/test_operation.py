import json

from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import wait_for

CART = {"cart.js": "export const cart = [];\n"}


def samples(service):
    families = text_string_to_metric_families(service.client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_a_failed_job_is_listed_and_can_be_retried(service, gitlab, project):
    request = project.open("Add a cart", CART)
    fault = gitlab.fail("GET", f"/projects/{project.id}/merge_requests", 400, times=None)
    job = service.send(request.event.payload).json()["job"]
    service.settle(failed=1)
    (failure,) = service.failed_jobs()
    assert (failure["task"]["project"], failure["attempts"]) == (project.id, 1)
    assert "400" in failure["error"]
    assert samples(service)["precedent_jobs_failed",] == service.stats()["jobs"]["failed"] == 1

    fault.times = 0
    assert service.client.post("/jobs/retry", params={"job": job}).status_code == 202
    service.settle()
    assert len(request.comments) == 1
    assert service.client.post("/jobs/retry", params={"job": job}).status_code == 404


def test_resending_an_event_retries_its_failed_job(service, gitlab, project):
    request = project.open("Add a cart", CART)
    gitlab.fail("GET", f"/projects/{project.id}/merge_requests", 400)
    for failed in (1, 0):
        service.send(request.event.payload)
        service.settle(failed=failed)
    assert len(request.comments) == 1


def test_metrics_show_the_queue_and_the_requests(service, gitlab, project):
    hang = gitlab.hang("GET", f"/projects/{project.id}/merge_requests")
    service.send(project.open("Add a cart", CART).event.payload)
    wait_for(hang.reached.is_set, "the review to start")
    # On its way from the inbox, a job counts twice for a moment.
    wait_for(lambda: service.stats()["jobs"]["pending"] == 1, "the inbox to be empty")
    waiting = samples(service)
    hang.release()
    service.settle()
    done = samples(service)
    assert waiting["precedent_jobs_pending", "live"] == 1
    assert waiting["precedent_oldest_job_seconds", "live"] > 0
    assert done["precedent_jobs_pending", "live"] == 0
    assert ("precedent_job_seconds", "0.99", "live") in done
    assert done["precedent_request_seconds_count", "/webhook/gitlab", "202"] >= 1


def test_every_log_line_is_json_for_cloud_logging(service):
    service.stats()
    wait_for(lambda: "GET /stats 200" in service.log(), "the line, which follows the reply")
    lines = [json.loads(line) for line in service.log().splitlines()]
    assert all({"severity", "time", "message"} <= line.keys() for line in lines)
    assert any(line.get("httpRequest", {}).get("requestUrl") == "/stats" for line in lines)
