"""The memory's pages say what a correction did, in Chromium."""

import pytest
from playwright.sync_api import expect

from memory_engine import Glyph, Memory
from memory_engine.scanner.stored import replace_files
from tests.support.pages import click, fact

RULE = "Never round money early"


@pytest.fixture
def stored(service):
    with Memory(service.data_dir / "memory.db") as memory:
        yield memory


@pytest.fixture
def shared(stored):
    """Other tests' projects read this space too, so it is left as it was."""
    space = stored.space("shared")
    before = {lesson.id for lesson in space.glyphs()}
    yield space
    space.forget({lesson.id for lesson in space.glyphs()} - before)


def teach(page, project, text, bad=""):
    page.goto(f"/teach?project={project.id}")
    page.get_by_label("Lesson", exact=True).fill(text)
    page.get_by_label("Code to avoid").fill(bad)
    click(page, "Remember")


@pytest.mark.parametrize(
    ("label", "edit"),
    [("Lesson", "Round at the edge"), ("Code to avoid", ""), ("Applies to", "src/**")],
)
def test_teaching_the_first_words_again_keeps_an_edit(open_page, project, taught, label, edit):
    form = f"/edit?project={project.id}&id={taught(RULE, bad='round(price)')}"
    page = open_page(form)
    page.get_by_label(label, exact=True).fill(edit)
    click(page, "Save")
    teach(page, project, RULE, "round(price)")
    expect(page.locator(".notice")).to_contain_text("and then edited. The edit is kept.")
    page.goto(form)
    expect(page.get_by_label(label, exact=True)).to_have_value(edit)


def test_teaching_says_that_it_merged_or_retired(open_page, project, taught):
    old = taught(RULE)
    page = open_page("/")
    teach(page, project, "Never round money early!")
    expect(page.locator(".notice")).to_contain_text("merged with this lesson")
    teach(page, project, "Always round money early")
    expect(page.locator(".notice")).to_have_text(f"It retired {old} (“{RULE}”).")
    click(page, f"Open {old}")
    expect(fact(page, "State")).to_have_text("Retired")


def test_two_edits_are_both_kept_or_their_conflict_is_shown(open_page, project, taught):
    form = f"/edit?project={project.id}&id={taught(RULE)}"
    first, second, third = (open_page(form) for _ in range(3))
    first.get_by_label("Lesson", exact=True).fill("Round once,\nat the edge")
    click(first, "Save")
    second.get_by_label("Why").fill("Cents get lost")
    click(second, "Save")
    expect(second.get_by_role("status")).to_contain_text("their changes are kept too")
    expect(second.locator("main")).to_contain_text("Round once, at the edge")

    third.get_by_label("Lesson", exact=True).fill("Never round")
    click(third, "Save")
    expect(third.get_by_role("alert")).to_contain_text("Not saved")
    expect(third.locator(".theirs pre")).to_have_text("Round once, at the edge")
    expect(third.get_by_label("Lesson", exact=True)).to_have_value("Never round")
    click(third, "Save")
    expect(third.get_by_role("heading", level=1)).to_have_text("Never round")
    expect(third.locator("main")).to_contain_text("Cents get lost")


@pytest.mark.parametrize("action", ["Retire", "Forget"])
@pytest.mark.parametrize("both", [False, True])
def test_the_shared_copy_is_covered_or_named(
    open_page, project, stored, shared, recalled, action, both
):
    own = stored.space(str(project.id))
    lesson = own.learn(f"Weigh quinces in {project.id}")
    shared.merge(own.contents().only_lessons())
    page = open_page(f"/glyph?project={project.id}&id={lesson.id}")
    click(page, action)
    expect(page.locator(".notice")).to_contain_text("also in Shared lessons")
    page.get_by_label(f"{action} it there too").set_checked(both)
    click(page, action)

    assert not any(each.id == lesson.id and not each.retired for each in own.glyphs())
    assert (lesson.text in recalled("quinces", project.id)) != both
    said = "and reviews still cite it" if action == "Retire" else "This one remains"
    expect(page.get_by_text(said)).to_have_count(0 if both else 1)


def test_the_list_has_shared_lessons_and_the_pinned_have_symbols(
    open_page, project, taught, stored, shared
):
    taught(RULE)
    own, symbol = stored.space(str(project.id)), Glyph("a.py::total", "symbol", "def f", "total")
    replace_files(own, {"a.py": ("1", [symbol])})
    own.edit(symbol.id, pinned=True)
    shared.edit(shared.learn("Weigh quinces").id, pinned=True)
    page = open_page(f"/memory?project={project.id}")
    expect(page.locator(".rows li").first).to_contain_text("Weigh quinces Shared")
    click(page, "Pinned")
    expect(page.locator(".rows .title")).to_have_text(["Weigh quinces", "total"])


def test_a_fix_says_that_its_long_edit_is_missing(open_page, project, deliver):
    middle = "".join(f"keep_{number} = {number}\n" for number in range(9))
    project.commit({"a.py": f"limit = 1\n{middle}", "b.py": "size = 1\n"}, "Start")
    long = "".join(f"check_{number}(order)\n" for number in range(12))
    fixes = [
        project.open("Fix the limit", {"a.py": f"limit = 2\n{middle}{long}"}),
        project.open("Fix the size", {"b.py": "size = 2\n"}),
    ]
    for fix in fixes:
        fix.merge()
        deliver(fix)
    page = open_page(f"/glyph?project={project.id}&id={fixes[0].landed}")
    expect(page.locator(".notice")).to_contain_text("lacks at least 12 changed lines")
    whole = page.get_by_role("link", name="See the whole change")
    expect(whole).to_have_attribute("href", fixes[0].web_url)
    expect(page.locator(".trace")).to_contain_text("Not shown: at least 12 more changed lines")
    page.goto(f"/glyph?project={project.id}&id={fixes[1].landed}")
    expect(page.locator(".after")).to_contain_text("size = 2")
    expect(page.locator(".notice")).to_have_count(0)


def test_an_address_is_a_link_and_code_is_typed_as_it_is(open_page, project, taught):
    address = "https://wiki.example.test/incidents/7"
    page = open_page(f"/glyph?project={project.id}&id={taught(RULE, source=address)}")
    expect(fact(page, "Source").get_by_role("link")).to_have_attribute("href", address)
    fields = {"teach": "bad good path source language", "try": "diff", "memory": "q"}
    for name, each in fields.items():
        page.goto(f"/{name}?project={project.id}")
        for field in each.split():
            expect(page.locator(f"[name={field}]")).to_have_attribute("autocapitalize", "off")
