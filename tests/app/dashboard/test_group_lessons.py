"""A group's lessons on the pages: taught, promoted, corrected and uploaded."""

import pytest
from playwright.sync_api import expect

from memory_engine import Memory
from tests.support.groups import company, service_variables
from tests.support.pages import address, click, fact, titles, words
from tests.support.service import READ_TOKEN

__all__ = ["company", "service_variables"]

RULE = "Prices are whole cents"
PRIVATE = "Lessons of shop (private projects)"


@pytest.fixture
def service(company):
    company.run("connect", "shop")
    company.service.settle()
    return company.service


def teach(service, project, text, reach=""):
    form = {"project": project.id, "text": text, "reach": reach}
    return service.client.post("/teach", data=form, follow_redirects=True)


def listed(service, project):
    return titles(service.client.get("/memory", params={"project": project.id}))


def test_a_lesson_is_taught_to_a_group_and_corrected_there(company, service, open_page):
    page = open_page(f"/teach?project={company.payments.id}")
    reaches = ["This project", "The group shop/backend", "The group shop", "Every project"]
    expect(page.locator("fieldset label")).to_contain_text(reaches)
    page.get_by_label("Lesson", exact=True).fill(RULE)
    page.get_by_label("The group shop/backend").check()
    click(page, "Remember")
    readers = "very private project of shop/backend"
    expect(fact(page, "Read by")).to_have_text(f"E{readers}")
    expect(page.locator(".trail .badge")).to_have_text("Group")
    expect(page.get_by_role("link", name="Promote")).to_have_count(0)
    assert (listed(service, company.payments), listed(service, company.web)) == ([RULE], [])

    click(page, "Mute")
    expect(page.locator(".switcher summary")).to_contain_text("Lessons of shop/backend")
    expect(page.locator(".sections a")).to_have_text(["Memory", "Proposals", "Silences", "Try it"])
    expect(fact(page, "Findings raised")).to_have_count(0)
    page.goto(f"/silences?project={company.payments.id}")
    expect(page.locator(".silences li")).to_contain_text(f"Silenced in e{readers}: muted by hand")
    click(page, "Lift")
    expect(page.get_by_role("status")).to_contain_text("Lifted")

    teach(service, company.payments, "Clocks use UTC", "*")
    page.goto(f"/memory?project={company.payments.id}")
    expect(page.locator(".lead")).to_have_text("2 items, with 1 group lesson and 1 shared lesson")
    click(page, RULE)
    click(page, "Forget")
    expect(page.locator(".lead")).to_have_text(f"E{readers} reads it.")
    click(page, "Forget")
    assert listed(service, company.payments) == ["Clocks use UTC"]

    refused = teach(service, company.web, RULE, "shop/backend")
    assert "shop/web is not in a group shop/backend." in words(refused)
    assert RULE in words(refused)


def test_a_lesson_is_promoted_to_projects_no_more_visible(company, service, open_page):
    sdk = company.create("shop/sdk")
    sdk.settings["visibility"] = "public"
    company.run("connect", "shop")
    service.settle()
    taught = teach(service, company.payments, RULE)
    expect(open_page(str(taught.url), READ_TOKEN).get_by_text("Promote")).to_have_count(0)
    page = open_page(str(taught.url))
    click(page, "Promote")
    expect(page.get_by_label("shop/backend")).to_be_checked()
    page.get_by_label("shop", exact=True).check()
    again = page.locator("main form").get_attribute("action")
    click(page, "Promote")
    expect(page.get_by_role("status")).to_contain_text("Promoted")
    expect(fact(page, "Read by")).to_have_text("Every private project of shop")
    expect(fact(page, "Source")).to_have_text(company.payments.path)
    assert (listed(service, company.web), listed(service, sdk)) == ([RULE], [])
    assert "not one of this project's own lessons" in words(service.client.post(again))

    service.client.post(address(teach(service, sdk, "Clocks use UTC"), r'href(?=="\./promote)'))
    page.goto("/group?group=shop")
    spaces = page.locator(".rows .title")
    expect(spaces).to_have_text(["Lessons of shop (all projects)", PRIVATE])
    click(page, PRIVATE)
    expect(page.locator(".lead")).to_have_text("1 item that every private project of shop reads")


def test_a_groups_proposal_is_confirmed_from_a_projects_queue(company, service, open_page):
    teach(service, company.web, "Clocks use UTC", "shop")
    with Memory(service.data_dir / "memory.db") as memory:
        memory.space(f"group-{company.group.id}-private").learn(RULE, state="proposed")
    page = open_page(f"/proposals?project={company.web.id}")
    expect(page.locator(".proposal h2")).to_have_text(f"{RULE} Group")
    click(page, "Confirm")
    assert not titles(service.client.get("/proposals", params={"project": company.web.id}))


def test_an_upload_says_which_projects_would_read_a_groups_lessons(company, service):
    client, space = service.client, f"group-{company.group.id}-private"
    teach(service, company.web, RULE, "shop")
    teach(service, company.web, "Clocks use UTC")

    def upload(exported, into):
        store = {"file": client.get("/export", params={"project": exported}).content}
        return words(client.post("/upload", data={"into": into}, files=store))

    assert f'value="{space}"' in client.get("/upload", params={"project": space}).text
    assert "Store merged" in upload(space, space)
    widened = upload(space, "shared")
    assert f"This is the memory of {PRIVATE}" in widened
    assert "Every project reads these lessons" in widened
    for path in ("shop", "shop/backend"):
        preview = upload(company.web.id, path)
        assert f"Into Lessons of {path} (private projects)" in preview
        assert f"Every private project of {path} reads these lessons" in preview
