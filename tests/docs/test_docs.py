import re

import pytest

from app.settings import Settings
from tests.docs.reference import PAGE, page

ROOT = PAGE.parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def read(file):
    return file.read_text(encoding="utf-8")


def anchors(file):
    headings = re.findall(r"^#+ (.*)", read(file), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_is_current():
    assert read(PAGE) == page(), "Run: python -m tests.docs.reference"


def test_the_readme_lists_every_page():
    unlisted = [
        p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in read(ROOT / "README.md")
    ]
    assert unlisted == []


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_a_page_names_only_what_exists(file):
    prose = re.sub(r"```.*?```", "", read(file), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = file.parent / path if path else file
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    variables = {field.alias for field in Settings.model_fields.values()}
    variables |= set(re.findall(r"\$\{(\w+)", read(ROOT / "deploy/compose.yaml")))
    assert set(re.findall(r"\bPRECEDENT_[A-Z_]+[A-Z]\b", prose)) <= variables
    for command in re.findall(r"`precedent ([a-z][a-z-]+)", prose):
        assert f"### `precedent {command}`" in read(PAGE)
