"""Exporting, uploading and undoing, in Chromium."""

import gzip

import pytest
from playwright.sync_api import expect

from app.cli.demo import shop
from memory_engine import Memory, Outcome
from tests.support.pages import click, fact
from tests.support.repos import change_of

RULE = "Round money only at the edge"
THEIRS = "Prune the pergolas in March"


@pytest.fixture
def store(tmp_path):
    """A local store with a lesson and a change in each space."""

    def make(**projects):
        file = tmp_path / f"{len(list(tmp_path.iterdir()))}.db"
        with Memory(file) as memory:
            for name, project in projects.items():
                space = memory.space(name)
                space.describe(project, None)
                space.learn(THEIRS)
                space.learn_changes([change_of("a.py", "x = 1\n", "x = 2\n", "Raise the ceiling")])
        return file

    return make


def export(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    return download.value


def upload(page, project, file, into=None, replace=False):
    page.goto(f"/upload?project={project.id}")
    page.get_by_label("Store", exact=True).set_input_files(file)
    if into is not None:
        page.get_by_role("textbox", name="Project").fill(into)
    page.get_by_label("Replace instead").set_checked(replace)
    click(page, "Upload")


def expect_counts(page, added, updated, erased, skipped):
    counts = [str(count) for count in (added, updated, erased, skipped)]
    expect(page.locator(".figures dd")).to_have_text(counts)


def test_an_export_goes_into_another_project_only_when_confirmed(
    open_page, gitlab, project, taught, recalled
):
    taught(RULE)
    other = gitlab.create_project(f"{project.path}-copy", files={"README.md": "# Copy\n"})
    page = open_page(f"/memory?project={project.id}")
    download = export(page)
    assert download.suggested_filename == f"{project.path.replace('/', '-')}.jsonl.gz"

    upload(page, project, download.path(), other.path)
    expect(page.locator(".notice")).to_contain_text(f"This is the memory of {project.path} (")
    expect(page.locator(".notice")).to_contain_text(f"would go into {other.path}.")
    expect_counts(page, 1, 0, 0, 0)
    assert RULE not in recalled("round money", other.id)
    click(page, "Merge")
    expect(fact(page, "Items added")).to_have_text("1")
    assert RULE in recalled("round money", other.id)
    click(page, "Undo")
    expect_counts(page, 0, 0, 1, 0)
    assert RULE not in recalled("round money", other.id)


def test_a_store_that_names_no_project_asks_before_it_reaches_all(
    open_page, service, project, taught, store, recalled
):
    taught(RULE)
    page = open_page("/")
    upload(page, project, store(local=None), into="")
    expect(page.locator("main h2")).to_have_text("Into Shared lessons")
    expect(page.locator("main")).to_contain_text("Every project reads these lessons")
    expect(page.locator("main")).to_contain_text("leaves out 1 other item")
    confirm = page.locator("form[action*=confirm]").get_attribute("action")
    click(page, "Cancel")
    assert "no longer open" in service.client.post(confirm).text
    assert THEIRS not in recalled("pergolas")

    upload(page, project, store(local=None))
    expect(page.locator(".notice")).to_contain_text("names no project")
    upload(page, project, store(local=f"gitlab/{project.path}"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Store merged")
    click(page, "Undo")


def test_a_replacement_is_counted_truly_and_undone_with_its_dismissals(
    open_page, service, project, fixed, deliver, taught, store
):
    taught(RULE)
    deliver(project.open(shop.REPEAT_TITLE, shop.REPEAT))
    with Memory(service.data_dir / "memory.db") as memory:
        space, page = memory.space(str(project.id)), open_page("/")
        glyphs, outcomes = space.glyphs(), space.outcomes()
        upload(page, project, store(local=project.path), replace=True)
        expect_counts(page, 2, 0, len(glyphs), 0)
        assert space.glyphs() == glyphs
        click(page, "Replace")
        expect_counts(page, 2, 0, len(glyphs), 0)

        space.record([Outcome("!9:a", "dismissed", memory.clock(), (fixed.landed,))])
        click(page, "Undo")
        expect_counts(page, len(glyphs), 0, 2, 0)
        assert (space.glyphs(), space.outcomes()) == (glyphs, outcomes)
        assert not space.standing(fixed.landed).muted

        click(page, "upload page")
        page.get_by_role("button", name="Restore…").first.click()
        expect_counts(page, 2, 0, len(glyphs), 0)
        click(page, "Replace")
        assert [lesson.text for lesson in space.glyphs(kinds=["lesson"])] == [THEIRS]
        click(page, "Undo")


def test_a_forgotten_lesson_is_not_in_the_export(open_page, project, taught, deliver):
    lesson = taught("Never evaluate marmalade", bad="eval(x)")
    assert deliver(project.open("Read", {"read.py": "value = eval(text)\n"})).threads
    page = open_page(f"/memory?project={project.id}")
    older = export(page).path()
    page.goto(f"/forget?project={project.id}&id={lesson}")
    click(page, "Forget")
    upload(page, project, older)
    expect(page.get_by_text("changed or forgotten here later")).to_be_visible()
    click(page, "Open its memory")
    text = gzip.decompress(export(page).path().read_bytes()).decode()
    assert "read.py" in text
    assert "marmalade" not in text


def test_a_refused_upload_speaks_of_the_form(open_page, project, taught, store, tmp_path):
    taught(RULE)
    (garbage := tmp_path / "notes.txt").write_text("Buy milk")
    page = open_page("/")
    for file, into, cause in (
        (garbage, None, "neither a SQLite database nor an export"),
        (store(local="elsewhere/garden"), "", "no project 'elsewhere/garden'. Give a"),
        (store(one="a/one", two="a/two"), None, "Upload it with no project named"),
    ):
        upload(page, project, file, into)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        assert not any(word in page.inner_text("main") for word in ("?project", "precedent-up"))
