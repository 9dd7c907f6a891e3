"""The pages of a service that has a model, and keeps its memory in PostgreSQL."""

import re

import pytest
from playwright.sync_api import expect

from app.cli.demo import shop
from tests.support.models import Calls, Failure, ModelServer
from tests.support.pages import address, click, titles, words
from tests.support.repos import diff_of
from tests.support.service import READ_TOKEN, RunningService


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def service(gitlab, model, postgres_server, tmp_path_factory):
    with RunningService(
        tmp_path_factory.mktemp("service"),
        GITLAB_URL=gitlab.url,
        GITLAB_TOKEN=gitlab.token,
        PRECEDENT_CATCH_UP_SECONDS=0,
        PRECEDENT_WARM_START=0,
        PRECEDENT_DATABASE_URL=postgres_server.new_database(),
        **model.environment(),
    ) as running:
        connect = f"GITLAB_URL={gitlab.url} precedent connect group/project"
        assert connect in words(running.client.get("/"))
        yield running


def test_a_failed_review_is_retried_and_both_runs_are_shown(
    service, model, project, fixed, deliver
):
    model.script(Failure(400, message="<xss-probe>"))
    request = deliver(project.open(shop.UNRELATED_TITLE, shop.UNRELATED))

    def latest_run():
        runs = service.client.get("/reviews", params={"project": project.id})
        return service.client.get(address(runs, 'class="title" href'))

    failed = latest_run()
    assert "HTTP 400" in words(failed)
    model.script(Calls(("read_file", {"path": shop.CART})))
    model.findings = [{"path": shop.CART, "line": 3, "message": "It rounds <xss-probe> twice."}]
    service.client.post(address(failed, r'action(?=="\./review-again)'))
    service.settle()
    assert len(request.threads) == 1

    retried = latest_run()
    steps = re.findall(r"<strong>(.*?)</strong>", retried.text)
    assert steps[:5] == ["Input", "Prompt", "Reply", "Tool call", "Reply"]
    assert "It rounds <xss-probe> twice." in words(retried)
    assert "<xss-probe>" not in failed.text + retried.text
    assert "review-again" not in retried.text

    where = {"project": project.id}
    found = service.client.get("/reviews", params={**where, "q": "!2 http", "fate": "posted"})
    assert len(titles(found)) == 1
    assert re.search(r"Model cost \$0\.00[1-9]", words(service.client.get("/", params=where)))
    service.client.post("/pin", params={**where, "id": fixed.landed})
    pinned = service.client.get("/memory", params={**where, "view": "pinned"})
    assert titles(pinned) == [shop.FIX_TITLE]


def test_only_an_administrator_spends_on_a_trial(service, model):
    form = {"diff": diff_of("a.py", "", "share = total / 0\n"), "model": "yes"}
    asked = len(model.requests)
    service.client.post("/try", data=form, headers={"Authorization": f"Bearer {READ_TOKEN}"})
    assert len(model.requests) == asked
    model.findings = [{"path": "a.py", "line": 1, "message": "This divides by zero."}]
    assert "This divides by zero." in words(service.client.post("/try", data=form))
    assert "Review · Try it" in words(service.client.get("/reviews"))


def test_teaching_says_that_the_model_failed(service, model, open_page):
    model.script(Failure(400))
    page = open_page("/teach")
    page.get_by_label("Lesson", exact=True).fill("Invoices are numbered without gaps")
    click(page, "Remember")
    expect(page.get_by_role("alert")).to_contain_text("Kept, but not distilled.")
    expect(page.locator("main h2")).to_have_text("Invoices are numbered without gaps")


def test_distilling_a_taught_lesson_is_a_run(service):
    service.client.post("/teach", data={"text": "Refunds need a reason", "source": "by page"})
    service.client.post("/learn", json={"content": "Keep cents whole", "source": "by route"})
    runs = words(service.client.get("/reviews", params={"project": "shared"}))
    assert "by route" in runs
    assert "by page" in runs + words(service.client.get("/reviews"))
