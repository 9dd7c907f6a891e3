import re
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from app.cli.demo import shop
from tests.support.routes import gitlab, project, recalled, service
from tests.support.servers import program
from tests.support.service import API_TOKEN

__all__ = ["gitlab", "project", "recalled", "service"]

# Without these, Chromium calls its maker at every start.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    """For one module only, because Playwright keeps an event loop running in this thread."""
    chromium = program("chromium", "usr/bin/chromium-browser", "apt-get install chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_page(browser, service):
    """Signed-in tabs. The test fails if one breaks the policy or asks another site for anything."""
    faults = []

    def note_request(request):
        if not request.url.startswith(f"{service.url}/"):
            faults.append(request.url)

    def note_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def opened(address, token=API_TOKEN, **options):
        context = stack.enter_context(browser.new_context(base_url=service.url, **options))
        if token:
            context.request.post("/sign-in", form={"token": token}, max_redirects=0)
        page = context.new_page()
        page.on("request", note_request)
        page.on("console", note_message)
        page.goto(address)
        return page

    with ExitStack() as stack:
        yield opened
    assert faults == []


@pytest.fixture
def sign_in(service):
    """A client with a session cookie and no Bearer token. `csrf` is what its forms carry."""

    def signed_in(token):
        client = stack.enter_context(
            httpx.Client(base_url=service.url, trust_env=False, timeout=90)
        )
        assert client.post("/sign-in", data={"token": token}).status_code == 303
        client.csrf = re.search(r'name="csrf" value="(.+?)"', client.get("/try").text)[1]
        return client

    with ExitStack() as stack:
        yield signed_in


@pytest.fixture
def taught(service, project):
    """Teaches the project, and gives the lesson's id."""

    def teach(content, **fields):
        lesson, where = {"content": content, **fields}, {"project": project.path}
        reply = service.client.post("/learn", params=where, json=lesson)
        return reply.raise_for_status().json()["lessons"][0]["id"]

    return teach


@pytest.fixture
def deliver(service):
    def delivered(request, failed=0):
        service.send(request.event.payload)
        service.settle(failed=failed)
        return request

    return delivered


@pytest.fixture
def fixed(project, deliver):
    """The project once Monday's fix has been merged."""
    project.commit(shop.START, "Start the shop")
    request = project.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON)
    request.merge()
    return deliver(request)
