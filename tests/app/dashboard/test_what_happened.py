"""What the pages report, in Chromium, against what GitLab and the model really received."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.models import Failure, ModelServer, Silence
from tests.support.pages import click, fact
from tests.support.servers import wait_for
from tests.support.service import API_TOKEN, RunningService

EVAL = {"read.py": "value = eval(text)\n"}
SHELL = {"run.py": "handle = os.popen(text)\n"}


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
        PRECEDENT_CATCH_UP_SECONDS=0,
        PRECEDENT_WARM_START=0,
        PRECEDENT_RETRY_SECONDS=0.01,
        **model.environment(),
    ) as running:
        yield running


@pytest.fixture
def work(service, gitlab):
    """Delivers the events since its last call."""

    def worked(failed=0):
        for event in gitlab.take_events():
            service.send(event.payload)
        service.settle(failed=failed)

    gitlab.take_events()
    yield worked
    gitlab.faults.clear()


@pytest.fixture
def held(project, taught, work, open_page):
    """A merge request with one finding, and a tab that shows its held review."""
    project.commit({".precedent.yml": "mode: approve\n"}, "Hold reviews")
    taught("Never eval input", bad="eval(text)")
    request = project.open("Read values", EVAL)
    work()
    return request, open_page(f"/held?project={project.id}&iid={request.iid}")


def detail(page, name):
    return page.locator(f"dt:text-is('{name}') + dd + dd")


def card(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading))


def latest_run(page, project):
    page.goto(f"/reviews?project={project.id}&kind=review")
    return page.locator(".runs li").first


def test_the_overview_agrees_with_gitlab_and_the_model(open_page, model, project, taught, work):
    asked_before = len(model.requests)
    taught("Never eval input", bad="eval(text)")
    taught("Start no shell", bad="os.popen(text)")
    mended, wavering = project.open("Read values", EVAL), project.open("Read more", EVAL)
    rejected = project.open("Run commands", SHELL)
    work()
    mended.threads[0].reply("Good catch, thanks.")
    mended.push({"read.py": "value = int(text)\n"})
    work()
    mended.merge()
    rejected.threads[0].reply("False positive.")
    thumb = wavering.threads[0].notes[0].award("thumbsdown")
    work()
    wavering.threads[0].notes[0].revoke(thumb)
    work()

    asked = model.requests[asked_before:]
    assert "rejects" in [request.asks_for for request in asked]
    threads = [thread for request in project.merge_requests for thread in request.threads]
    page = open_page(f"/?project={project.id}")
    expect(detail(page, "Model cost")).to_have_text(f"{len(asked)} calls")
    expect(detail(page, "Reviews")).to_have_text(f"{len(threads)} findings posted")
    expect(fact(page, "Findings accepted")).to_have_text("1")
    expect(detail(page, "Findings accepted")).to_have_text("1 dismissed, 1 undecided")
    expect(card(page, "Findings acted on").get_by_role("link")).to_have_attribute(
        "href", mended.web_url
    )
    expect(card(page, "Rules that earn").locator("li")).to_have_text(
        re.compile(r"Never eval input\s+1 accepted 0 dismissed 1 undecided")
    )
    expect(card(page, "Rules that waste").locator(".title")).to_have_text("Start no shell")

    click(page, "Reviews")
    page.get_by_role("searchbox").fill("READ values")
    page.get_by_label("Fate").select_option(label="Posted")
    click(page, "Search")
    expect(page.locator(".runs .title")).to_have_text(["Review · !1"] * 2)
    page.locator(".runs .title").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Review · !1 Read values")
    expect(card(page, "Other runs of !1")).to_contain_text("Reading of a reply")
    click(page, "See all")
    page.get_by_label("Fate").select_option(label="Shadow")
    click(page, "Search")
    expect(page.get_by_text("No run matches")).to_be_visible()


def test_a_refused_key_is_a_notice_until_a_call_works(open_page, model, project, work):
    model.script(Failure(401, message="The key has expired."))
    request = project.open("Read values", EVAL)
    work()
    page = open_page(f"/?project={project.id}")
    expect(page.locator(".notice.bad")).to_contain_text("said: The key has expired.")
    expect(fact(page, "Failures")).to_have_text("1 problem")
    card(page, "Reviews that went wrong").get_by_role("link", name="Review · !1").click()

    request.edit(title="Draft: Read values")
    click(page, "Retry")
    expect(page.get_by_role("alert")).to_contain_text("No review was started. !1 is a draft")
    request.edit(title="Read values")
    page.go_back()
    click(page, "Retry")
    work()
    click(page, "Overview")
    expect(fact(page, "Failures")).to_have_text("None")
    expect(page.locator(".notice.bad").or_(card(page, "went wrong"))).to_have_count(0)


def test_lost_access_is_a_notice_and_its_job_waits(open_page, service, gitlab, project, work):
    project.open("Read values", EVAL)
    work()
    role = project.members.pop(gitlab.bot.id)
    request = project.open("Run commands", SHELL)
    work(failed=1)
    page = open_page("/")
    expect(page.locator(".problem")).to_contain_text(f"lost access to {project.path}")
    click(page, "Dismiss")
    expect(page.locator(".problem")).to_have_count(0)
    click(page, "See why, and retry")
    click(page, "Retry")
    expect(page.get_by_role("alert")).to_contain_text("that GITLAB_TOKEN may see")
    assert "Retried 0 of 1." in service.client.post("/retry").text
    service.client.post("/jobs/retry")
    work(failed=1)

    project.members[gitlab.bot.id] = role
    page.goto("/failures")
    click(page, "Retry")
    work()
    assert len(request.comments) == 1


def test_a_review_that_gitlab_refused_is_not_retried_once_closed(open_page, gitlab, project, work):
    gitlab.fail("POST", rf"/projects/{project.id}/.*/notes$", 403, times=None)
    request = project.open("Read values", EVAL)
    work(failed=1)
    page = open_page("/failures")
    expect(latest_run(page, project)).to_contain_text("Refused by GitLab")
    expect(page.locator(".runs")).to_contain_text("answered a comment with 403 Forbidden")
    request.close()
    page.goto("/failures")
    click(page, "Retry")
    expect(page.get_by_role("alert")).to_contain_text("!1 was closed.")
    page.go_back()
    click(page, "Give up")
    expect(page.get_by_text("No failed job")).to_be_visible()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda request: request.close(), "!1 was closed."),
        (lambda request: request.merge(), "!1 was merged."),
        (lambda request: request.edit(title="Draft: Read values"), "!1 is a draft"),
    ],
)
def test_a_release_that_cannot_be_posted_is_refused(service, project, held, work, change, reason):
    request, page = held
    change(request)
    by_route = service.client.post(f"/projects/{project.id}/held/1/release")
    assert (by_route.status_code, reason in by_route.text) == (422, True)
    work()
    click(page, "Release")
    expect(page.get_by_role("alert")).to_contain_text(reason)
    work()
    assert request.notes == []


def test_a_posted_review_cannot_be_discarded_from_an_old_tab(service, project, held, work):
    request, page = held
    service.client.post(f"/projects/{project.id}/held/1/release")
    work()
    click(page, "Discard")
    expect(page.get_by_role("alert")).to_contain_text("It was released and posted.")
    expect(latest_run(page, project).locator(".badge")).to_have_text("Posted")
    assert len(request.threads) == 1


def test_discarding_a_partly_posted_review_says_so(service, gitlab, project, held, work):
    request, page = held
    gitlab.fail("POST", rf"/projects/{project.id}/.*/notes$", 403)
    click(page, "Release")
    work(failed=1)
    click(page, "Read and decide")
    click(page, "Discard")
    expect(page.get_by_role("status")).to_contain_text("posting had begun")
    expect(latest_run(page, project).locator(".badge")).to_have_text("Partly posted")
    service.client.post("/jobs/retry")
    work()
    assert (len(request.threads), request.comments) == (1, [])


def test_a_review_killed_with_the_service_is_interrupted(open_page, service, model, project, work):
    asked_before = len(model.requests)
    model.script(Silence)
    request = project.open("Read values", EVAL)
    service.send(request.event.payload)
    wait_for(lambda: model.requests[asked_before:], "the model's call")
    page = open_page("/")
    expect(latest_run(page, project).locator(".badge")).to_have_text("Running")
    service.kill()
    request.close()
    service.start()
    work()
    expect(latest_run(page, project).locator(".badge")).to_have_text("Interrupted")


def test_an_unknown_address_gets_a_page(open_page, service):
    for address in ("/nowhere", "/memory/a/b/", "/release"):
        page = open_page(address)
        expect(page.locator("main")).to_have_css("text-align", "center")
        click(page, "Go to the overview")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    assert service.client.get("/nowhere").json() == {"detail": "Not Found"}


def test_an_error_speaks_of_the_page_and_not_of_the_api(open_page, project, taught):
    taught("Close every cursor")
    page = open_page(f"/memory?project={project.id}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    click(page, "Upload")
    page.get_by_label("Store", exact=True).set_input_files(download.value.path())
    page.get_by_role("textbox", name="Project").fill("no/such-project")
    click(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text("Give a project's id or path")


def test_a_tab_of_an_earlier_session_signs_out(open_page):
    old_tab = open_page("/try")
    new_tab = old_tab.context.new_page()
    new_tab.goto("/try")
    click(new_tab, "Sign out")
    new_tab.get_by_label("API token").fill(API_TOKEN)
    click(new_tab, "Sign in")
    click(old_tab, "Sign out")
    new_tab.reload()
    expect(new_tab.get_by_role("heading")).to_have_text("Sign in to Precedent")
