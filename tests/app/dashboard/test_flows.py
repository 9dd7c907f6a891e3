"""What people do on the pages, in Chromium, against the real service."""

import re

from playwright.sync_api import expect

from app.cli.demo import shop
from tests.support.pages import click, fact
from tests.support.repos import diff_of
from tests.support.service import API_TOKEN, READ_TOKEN

RULE = "Round money only at the edge"
MARKUP = "</textarea></title></pre>\"'><xss-probe onfocus=x>{{7*7}}&amp;"


def test_signing_in_returns_to_the_page_and_signing_out_closes_it(open_page, project, taught):
    taught(RULE)
    page = open_page(f"/memory?project={project.id}&q=round+money", token=None)
    page.get_by_label("API token").fill("not the token")
    click(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not this service's")
    page.get_by_label("API token").fill(API_TOKEN)
    click(page, "Sign in")
    expect(page.get_by_role("link", name=RULE)).to_be_visible()
    assert page.evaluate("document.cookie") == ""

    click(page, "Sign out")
    page.goto("/memory")
    expect(page.get_by_role("heading")).to_have_text("Sign in to Precedent")


def test_a_lesson_is_taught_edited_pinned_retired_and_forgotten(
    open_page, project, taught, recalled
):
    taught("Name each currency")
    page = open_page(f"/memory?project={project.id}")
    click(page, "Teach")
    page.get_by_label("Lesson", exact=True).fill(RULE)
    page.get_by_label("Code to avoid").fill("total += round(price)\nreturn total")
    page.get_by_label("Code to write instead").fill("total += price\nreturn total")
    click(page, "Remember")
    expect(page.locator(".before del").first).to_have_text("round(")
    assert recalled("round money", project.id) == [RULE]

    click(page, "Edit")
    page.get_by_label("Lesson", exact=True).fill("Round money once,\nat the edge")
    click(page, "Save")
    assert recalled("round money", project.id) == ["Round money once,\nat the edge"]

    click(page, "Pin")
    expect(page.locator(".badge")).to_have_text("Pinned")
    click(page, "Retire")
    page.get_by_label("Why").fill("We count in cents now")
    click(page, "Retire")
    expect(page.get_by_text("No longer cited: We count in cents now")).to_be_visible()
    assert recalled("round money", project.id) == []

    for view in ("pinned", "retired"):
        page.goto(f"/memory?project={project.id}&view={view}")
        expect(page.locator(".rows .title")).to_have_text(["Round money once,"])
    click(page, "Round money once,")
    click(page, "Restore")
    click(page, "Unpin")
    expect(page.locator(".badge")).to_have_count(0)
    assert len(recalled("round money", project.id)) == 1

    click(page, "Forget")
    click(page, "Forget")
    expect(page.locator(".rows .title")).to_have_text(["Name each currency"])
    assert recalled("round money", project.id) == []


def test_a_fix_its_finding_and_their_outcome_can_be_followed(open_page, project, fixed, deliver):
    repeat = deliver(project.open(shop.REPEAT_TITLE, shop.REPEAT))
    repeat.push(shop.CORRECTION)
    repeat.merge()
    deliver(repeat)

    page = open_page(f"/?project={project.id}")
    expect(fact(page, "Reviews")).to_have_text("1")
    expect(fact(page, "Findings accepted")).to_have_text("1")
    expect(fact(page, "Queue")).to_have_text("Empty")
    expect(page.locator(".chart rect.accepted")).to_have_count(1)
    expect(page.locator(".chart .area.changes")).to_have_count(1)

    click(page, "Review · !2")
    expect(page.locator(".finding h3")).to_have_text(f"{shop.REFUND}:{shop.REPEAT_LINE}")
    expect(page.locator(".timeline strong")).to_have_text(["Input", "Result"])
    page.locator(".finding").get_by_role("link", name=shop.FIX_TITLE).click()

    expect(page.locator(".before")).to_contain_text("JSON.stringify(payment)")
    expect(page.locator(".after")).to_contain_text("{ id: payment.id }")
    expect(fact(page, "Source").get_by_role("link")).to_have_attribute("href", fixed.web_url)
    expect(fact(page, "Accepted")).to_have_text("1")
    neighbour = page.locator(".near a").first.inner_text()
    page.locator(".neighbours .node").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(neighbour)


def test_a_pasted_diff_is_reviewed_and_nothing_is_posted(open_page, gitlab, project, fixed):
    page = open_page(f"/try?project={project.id}", READ_TOKEN)
    asked = len(gitlab.requests)
    page.get_by_label("Diff").fill("\nnot a diff")
    click(page, "Review")
    expect(page.get_by_role("alert")).to_contain_text("not a unified diff")
    expect(page.get_by_label("Diff")).to_have_value("\nnot a diff")

    page.get_by_label("Diff").fill(diff_of(shop.REFUND, "", shop.REPEAT[shop.REFUND]))
    click(page, "Review")
    expect(page.locator(".finding")).to_contain_text(shop.FIX_TITLE)
    expect(page.locator(".finding")).to_be_in_viewport()
    assert gitlab.requests[asked:] == []


def test_held_reviews_are_released_or_discarded(open_page, service, project, fixed, deliver):
    project.commit({".precedent.yml": "mode: approve\n"}, "Hold reviews")
    released, discarded = (deliver(project.open(t, shop.REPEAT)) for t in ("Keep", "Drop"))
    page = open_page(f"/?project={project.id}")
    click(page, "Release or discard")
    click(page, "!2 Keep")
    expect(page.locator(".finding")).to_contain_text(shop.FIX_TITLE)
    click(page, "Release")
    click(page, "!3 Drop")
    click(page, "Discard")
    service.settle()
    assert (len(released.threads), discarded.notes) == (1, [])
    page.reload()
    expect(page.get_by_text("Held for approval")).to_have_count(0)


def test_a_failed_job_shows_its_cause_and_is_retried(open_page, service, gitlab, project, deliver):
    gitlab.fail("GET", rf"/projects/{project.id}/merge_requests/1$", 400, times=None)
    request = deliver(project.open(shop.REPEAT_TITLE, shop.REPEAT), failed=1)
    gitlab.faults.clear()
    page = open_page("/")
    click(page, "See why, and retry")
    expect(page.locator(".rows li")).to_contain_text("400")
    click(page, "Retry")
    expect(page.get_by_text("No failed job")).to_be_visible()
    service.settle()
    assert len(request.comments) == 1


def test_the_keyboard_alone_finds_and_pins_a_lesson(open_page, project, taught):
    taught(RULE)
    page = open_page(f"/memory?project={project.id}")

    def tab_to(target):
        for _ in range(25):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return expect(target).to_have_css("outline-style", "solid")
        raise AssertionError(f"Tab never reaches {target}")

    def enter():
        with page.expect_navigation():
            page.keyboard.press("Enter")

    tab_to(page.get_by_role("link", name="Skip to the content"))
    enter()
    tab_to(page.get_by_role("searchbox"))
    page.keyboard.type("rounding")
    enter()
    tab_to(page.get_by_role("link", name=RULE))
    enter()
    tab_to(page.get_by_role("button", name="Pin"))
    enter()
    expect(page.get_by_role("status")).to_contain_text("Pinned")


def test_the_colours_follow_the_system(open_page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    page = open_page("/try")
    assert brightness("dark") < 50 < 200 < brightness("light")


def test_markup_stays_text_and_every_page_fits_a_phone(open_page, project, taught, deliver):
    path, long = "src/<xss-probe>&\"'.js", "Unbroken" * 30
    bad, good = (f"logger.info(`{MARKUP}`, {x});\n" for x in ("JSON.stringify(order)", "order.id"))
    project.commit({path: bad, ".precedent.yml": "mode: approve\n"}, "Start")
    fix = project.open(f"Fix {MARKUP} {long}", {path: good}, f"{MARKUP} {long}")
    commit = fix.merge()
    deliver(fix)
    lesson = taught(f"{MARKUP} {long}", source=MARKUP, path=f"{path}*", bad=bad, good=good)
    deliver(project.open(f"Again {MARKUP} {long}", {path: bad}))

    page = open_page(f"/reviews?project={project.id}", viewport={"width": 320, "height": 640})

    def check():
        page.evaluate("document.querySelectorAll('main details').forEach(d => d.open = true)")
        expect(page.locator("xss-probe, script, style, [style], [onfocus]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, page.url
        fields = page.evaluate("[...document.querySelectorAll('textarea')].map(t => t.value)")
        assert MARKUP in " ".join([page.inner_text("main"), *fields]), page.url

    check()
    for name in ("Read and decide", "Review · !2"):
        click(page, name)
        check()
        page.go_back()
    pages = [f"{name}?id={i}" for name in ("glyph", "edit") for i in (commit, lesson)]
    for address in (*pages, f"retire?id={lesson}", f"forget?id={lesson}", "memory?show=all"):
        page.goto(f"/{address}&project={project.id}")
        check()
    for address in ("", "teach", "upload", "failures", "proposals", "silences", "memory"):
        page.goto(f"/{address}?project={project.id}")
        assert page.evaluate("document.documentElement.scrollWidth") == 320, page.url
    page.get_by_role("searchbox").fill(MARKUP)
    click(page, "Search")
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)
    check()
    click(page, "Try it")
    page.get_by_label("Diff").fill(diff_of(path, good, bad))
    click(page, "Review")
    expect(page.locator(".finding")).not_to_have_count(0)
    check()
    click(page, "Overview")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_teaching_shows_what_the_rule_matches_today(open_page, project, taught):
    project.commit({"read.py": "value = eval(text)\n"}, "Read")
    taught("Name each currency")
    page = open_page(f"/teach?project={project.id}")
    page.get_by_label("Lesson", exact=True).fill("Never eval input")
    page.get_by_label("Code to avoid").fill("eval(x)\n---\nexec(x)")
    click(page, "Remember")
    expect(page.get_by_text("It matches 1 place in today's code.")).to_be_visible()
    click(page, "Mute")
    expect(fact(page, "State")).to_have_text("Muted")
    click(page, "Sweep today's code")
    expect(page.get_by_text("read.py:1")).to_be_visible()
