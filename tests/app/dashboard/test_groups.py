"""The pages of a group: its overview, its projects' settings, and what siblings cite."""

import json
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from app.cli.demo import shop
from app.runs import Runs, Usage
from memory_engine import Memory, Outcome
from tests.support.groups import company
from tests.support.pages import click, fact, titles, words
from tests.support.repos import diff_of
from tests.support.servers import wait_for
from tests.support.service import READ_TOKEN, RunningService

__all__ = ["company"]

GROUPS = {
    "shop": {"settings": "shop/precedent", "share_fixes": True},
    "shop/legal": {"share_fixes": False},
}
PHONE = {"width": 320, "height": 640}


@pytest.fixture
def service_variables():
    return {
        "PRECEDENT_WARM_START": 0,
        "PRECEDENT_CATCH_UP_SECONDS": 0,
        "PRECEDENT_RETRY_SECONDS": 0.01,
        "PRECEDENT_GROUPS": json.dumps(GROUPS),
    }


@pytest.fixture
def service(company):
    return company.service


@pytest.fixture
def group_settings(company):
    return company.gitlab.create_project("shop/precedent", {".precedent.yml": "mode: shadow\n"})


def configure(project, text):
    project.commit({".precedent.yml": text}, "Configure reviews")


def cells(page, name):
    return page.get_by_role("row").filter(has=page.get_by_text(name, exact=True)).locator("td")


def test_a_groups_overview_leads_with_what_needs_attention(company, group_settings, open_page):
    checkout = company.gitlab.create_project("shop/backend/checkout", shop.START)
    broken = company.create("shop/zoo")
    company.create("shopping/list")
    company.gitlab.group("shopping").members = company.group.members
    configure(checkout, "mode: comment\n")
    configure(company.web, "mode: approve\n")
    configure(broken, "mode: loud\n")
    company.run("connect", "shop", "shopping")
    company.run("disconnect", "shop/precedent")
    checkout.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON).merge()
    company.service.settle()
    repeat = checkout.open(shop.REPEAT_TITLE, shop.REPEAT)
    company.service.settle()
    repeat.push(shop.CORRECTION)
    repeat.merge()
    for project in (company.web, company.payments, broken):
        company.open(project)
    company.service.settle(failed=1)

    page = open_page(f"/?project={checkout.id}", READ_TOKEN, viewport=PHONE)
    click(page, "All of shop")
    in_order = ["zoo", "web", "backend/checkout", "backend/payments", "precedent"]
    expect(page.locator("tbody .title")).to_have_text(in_order)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    expect(fact(page, "Need attention")).to_have_text("2")
    expect(fact(page, "Findings accepted")).to_have_text("1")
    expect(cells(page, "zoo")).to_contain_text(["Stopped by its settings 1 failed job", "Stopped"])
    expect(cells(page, "web")).to_have_text(["1 review held", "Approve", "1", "0 of 0", "$0"])
    expect(cells(page, "backend/checkout")).to_contain_text(["No fault", "Comment", "1 of 1"])
    expect(cells(page, "backend/payments")).to_contain_text(["No fault", "Shadow"])
    expect(cells(page, "precedent")).to_contain_text(["Disconnected", "Not read"])
    click(page, "Stopped by its settings")
    expect(cells(page, "mode")).to_have_text(["No good value", ".precedent.yml"])
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.locator(".switcher summary").click()
    click(page, "shop/backend")
    expect(page.locator("tbody .title")).to_have_text(["checkout", "payments"])
    missing = company.service.client.get("/group", params={"group": "sho"})
    assert missing.status_code == 404
    assert "No project of a group 'sho' is known." in words(missing)


def test_sixty_projects_are_summed_without_reading_an_item(tmp_path):
    with RunningService(tmp_path) as service, Memory(service.data_dir / "memory.db") as memory:
        now, price = memory.clock(), Usage(calls=1, dollars=0.25)
        with Runs(service.data_dir / "runs.db") as runs:
            for number in range(1, 62):
                space = memory.space(str(number))
                space.describe(f"{'shop' if number <= 60 else 'market'}/p{number:02}", None)
                space.learn("Close every cursor")
                space.record([Outcome("!1:new", "accepted", now), Outcome("!1:old", "accepted", 1)])
                with runs.record("review", space.name, "!1") as recorder:
                    recorder.add("reply", "judge", usage=price)
            runs.problems.report("access", "GitLab answered 404.", "60")
            runs.problems.report("access", "GitLab answered 404.", "61")
        with closing(sqlite3.connect(service.data_dir / "memory.db")) as database:
            database.execute("ALTER TABLE glyphs RENAME TO out_of_reach")
        page = service.client.get("/group", params={"group": "SHOP"}).raise_for_status()
    assert titles(page) == [f"p{number:02}" for number in (60, *range(1, 60))]
    for figure in ("Need attention 1 ", "Findings accepted 60 ", "Reviews 60 ", "cost $15.00"):
        assert figure in words(page)


def test_a_failed_round_is_named_for_its_group(company, group_settings):
    service, gitlab = company.service, company.gitlab
    company.create("market/stalls")
    gitlab.group("market").members = company.group.members
    company.run("connect", "shop", "market")
    service.settle()
    service.stop()
    gitlab.fail("GET", f"^/groups/{company.group.id}/projects", times=None)
    service.environment["PRECEDENT_CATCH_UP_SECONDS"] = "600"
    service.start()
    wait_for(service.failed_jobs, "the round to fail")
    failures = words(service.client.get("/failures"))
    assert "Search for new projects" in failures
    assert "Group shop" in failures
    assert "Project 0" not in failures
    assert "1 job failed" in words(service.client.get("/group?group=shop/backend"))
    assert "failed" not in words(service.client.get("/group?group=market"))


def test_each_setting_is_shown_with_its_source(company, group_settings, open_page):
    web, legal = company.web, company.create("shop/legal/terms")
    configure(web, "max_comments: 0\nignore: [<xss-probe>/**]\ninstructions: Be <b>brief</b>\n")
    company.run("connect", "shop")
    company.is_reviewed(web)
    page = open_page(f"/?project={web.id}")
    click(page, "Settings")
    of_group = ".precedent.yml of project shop/precedent (for group shop)"
    expect(cells(page, "mode")).to_have_text(["shadow", of_group])
    expect(cells(page, "max_comments")).to_have_text(["0", ".precedent.yml"])
    expect(cells(page, "ignore").first).to_have_text("<xss-probe>/**")
    expect(cells(page, "instructions").first).to_have_text("*: Be <b>brief</b>")
    expect(cells(page, "gate")).to_have_text(["off", "Default"])
    expect(page.locator("aside")).to_contain_text("shares fixes and rules within the group shop")

    configure(group_settings, "mode: loud\n")
    click(page, "Read them now")
    expect(cells(page, "mode")).to_have_text(["shadow", f"{of_group} Last good value"])
    expect(page.locator(".notice")).to_contain_text("mode on line 1 is not used")

    page.goto(f"/settings?project={legal.id}")
    expect(page.locator(".lead")).to_contain_text("as GitLab has them now")
    expect(page.locator("aside h2")).to_have_text("Shared fixes Off")

    company.gitlab.fail("GET", "^/projects/", 503, times=None)
    page.goto(f"/settings?project={web.id}&now=yes")
    expect(page.get_by_role("alert")).to_contain_text("could not be read just now")
    expect(page.locator(".lead")).to_contain_text("when a job last read them")


def test_a_siblings_fix_and_rule_name_their_project_and_lead_to_gitlab(
    company, group_settings, open_page
):
    checkout = company.gitlab.create_project("shop/backend/checkout", shop.START)
    configure(company.web, "mode: approve\n")
    company.run("connect", "shop")
    fix = checkout.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON)
    fix.merge()
    rule = {"content": "Prices are whole cents", "bad": "parseFloat(row.price)"}
    company.service.client.post(f"/learn?project={checkout.id}", json=rule).raise_for_status()
    company.service.settle()
    files = shop.REPEAT | {"import.js": "export const read = (row) => parseFloat(row.price);\n"}
    company.web.open(shop.REPEAT_TITLE, files)
    company.service.settle()

    def check():
        cited = page.locator(".finding .cited")
        for name, url in ((shop.FIX_TITLE, fix.web_url), (rule["content"], checkout.web_url)):
            expect(cited.get_by_role("link", name=name)).to_have_attribute("href", url)
            expect(cited.filter(has_text=name)).to_contain_text(checkout.path)
        expect(page.locator("a[href*='glyph?']")).to_have_count(0)

    page = open_page(f"/try?project={company.web.id}")
    page.get_by_label("Diff").fill("".join(diff_of(path, "", files[path]) for path in files))
    click(page, "Review")
    check()
    for name in ("Reviews", "Review · !1", "Read and decide"):
        click(page, name)
        if name != "Reviews":
            check()
    company.gitlab.fail("GET", "^/groups/", 503, times=None)
    page.reload()
    expect(page.locator(".notice")).to_contain_text("the review as it was held")
    check()
