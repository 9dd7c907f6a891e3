"""Silences and proposals, in Chromium, from what a team did in GitLab."""

import pytest
from playwright.sync_api import expect

from app.cli.demo import shop
from tests.support.pages import click, fact
from tests.support.service import READ_TOKEN

REMARK = "Never keep money in a float, use whole cents."
FLOAT = "total = float(price)\n"


@pytest.fixture
def settle(service, gitlab):
    """Deliver the latest event."""

    def settled():
        service.send(gitlab.take_events()[-1].payload)
        service.settle()

    return settled


@pytest.fixture
def reject(project, deliver, settle):
    def rejected(path):
        request = deliver(project.open(shop.REPEAT_TITLE, {path: shop.REPEAT[shop.REFUND]}))
        request.threads[0].reply("@precedent reject")
        settle()
        return request

    return rejected


@pytest.fixture
def proposed(project, deliver):
    """A merge request whose review thread has become a proposal."""
    project.commit({"old.py": FLOAT, ".precedent.yml": "gate: major\n"}, "Start")
    request = project.open("Add sums", {"sum.py": FLOAT})
    request.comment(REMARK, path="sum.py")
    request.push({"sum.py": "total = cents(price)\n"})
    request.merge()
    return deliver(request)


def test_rejections_are_listed_as_they_reach_and_are_lifted(
    open_page, project, fixed, reject, deliver
):
    first = reject("src/one.js")
    page = open_page(f"/glyph?project={project.id}&id={fixed.landed}")
    expect(page.locator(".notice")).to_contain_text("1 rejection silences it in some places")
    click(page, "Silences")
    row = page.locator(".silences li")
    expect(row).to_contain_text("Silenced in !2, and on similar lines of src/one.js")
    expect(row.locator("time")).to_be_visible()
    note = f"{first.web_url}#note_{first.threads[0].notes[1].id}"
    expect(row.get_by_role("link", name="The note in !2")).to_have_attribute("href", note)

    reject("src/two.js")
    page.reload()
    expect(row.locator(".badge")).to_have_text(["Whole project"] * 2)
    reader = open_page(page.url, READ_TOKEN, viewport={"width": 320, "height": 640})
    expect(reader.locator(".silences li")).to_have_count(2)
    expect(reader.get_by_role("button", name="Lift")).to_have_count(0)
    assert reader.evaluate("document.documentElement.scrollWidth") == 320

    stale = open_page(page.url)
    page.goto(f"/glyph?project={project.id}&id={fixed.landed}")
    expect(page.locator(".notice")).to_contain_text("Muted in this project")
    row.get_by_role("button", name="Lift").first.click()
    expect(page.get_by_role("status")).to_contain_text("Lifted.")
    expect(page.get_by_text("Muted in this project")).to_have_count(0)
    assert deliver(project.open("Again", {"src/three.js": shop.REPEAT[shop.REFUND]})).threads

    stale.get_by_role("button", name="Lift").first.click()
    expect(stale.get_by_role("status")).to_have_text("That silence was no longer in force.")
    click(stale, "Lift")
    expect(stale.get_by_text("Nothing is silenced")).to_be_visible()


def test_a_muted_shared_lesson_is_lifted_for_every_project(open_page, service, project, taught):
    taught("Name each currency")
    rule = f"Weigh the quinces of {project.id}"
    form = {"project": project.id, "text": rule, "everywhere": "yes"}
    page = open_page(service.client.post("/teach", data=form).headers["location"])
    click(page, "Mute")
    page.goto(f"/silences?project={project.id}")
    expect(page.locator(".silences li")).to_contain_text("Silenced in every project: muted by hand")
    click(page, "Lift")
    page.goto(f"/silences?project={project.id}")
    expect(page.get_by_text("Nothing is silenced")).to_be_visible()
    page.goto(f"/memory?project={project.id}")
    click(page, rule)
    expect(fact(page, "State")).to_have_text("Active")
    click(page, "Forget")
    click(page, "Forget")


def test_a_proposal_shows_its_evidence_and_matches_and_is_confirmed(
    open_page, project, proposed, deliver
):
    page = open_page(f"/?project={project.id}", viewport={"width": 320, "height": 640})
    click(page, "Proposals")
    card = page.locator(".proposal")
    expect(card.locator("h2")).to_have_text(REMARK)
    note = f"{proposed.web_url}#note_{proposed.threads[0].notes[0].id}"
    expect(card.get_by_role("link", name="!1")).to_have_attribute("href", note)
    expect(card.get_by_role("link", name="Add sums")).to_be_visible()
    expect(card).to_contain_text("It matches 1 place.")
    expect(card).to_contain_text("old.py:1")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert not deliver(project.open("Before", {"a.py": FLOAT})).threads

    stale = open_page(page.url)
    click(page, "Confirm")
    expect(page.get_by_text("No proposal is waiting")).to_be_visible()
    click(stale, "Drop")
    expect(stale.get_by_role("status")).to_contain_text("Not dropped")
    assert deliver(project.open("After", {"b.py": FLOAT})).threads


def test_a_proposal_is_dropped_even_if_the_code_cannot_be_read(
    open_page, gitlab, project, proposed, recalled
):
    gitlab.fail("GET", rf"/projects/{project.id}/repository/", 403, times=None)
    page = open_page(f"/proposals?project={project.id}")
    gitlab.faults.clear()
    expect(page.locator(".proposal")).to_contain_text("Today's code was not read.")
    expect(page.get_by_text("It matches")).to_have_count(0)
    click(page, "Drop")
    expect(page.get_by_role("status")).to_contain_text("Dropped")
    assert REMARK not in recalled("money float", project.id)
