import pytest

from app.reviewer import ProjectSettings, read_project_settings, review
from app.reviewer.project import with_proposal_checked
from tests.support.reviews import the_repeat

SETTINGS = """\
ignore: [vendor/, "*.min.js", "!vendor/ours.js"]
instructions:
  "billing/**": Les montants sont en centimes, à l'unité près.
min_severity: minor
max_comments: 3
drafts: true
language: français
gate: major
mode: Shadow
"""


def read(content, paths=(), **others):
    files = {".precedent.yml": content.encode() if isinstance(content, str) else content, **others}
    return read_project_settings(files.get, paths)


def test_every_setting_is_read():
    project = read(SETTINGS)
    assert (project.mode, project.gate, project.max_comments) == ("shadow", "major", 3)
    assert (project.drafts, project.language, project.problems) == (True, "français", ())
    assert [*map(project.ignores, ["vendor/a/b.js", "web/x.min.js", "x.js"])] == [True, True, False]
    assert project.guidance(["billing/a/b.py"])
    assert not project.guidance(["web/billing.py"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings_and_line_endings_do_not_matter(encoding):
    assert read(SETTINGS.replace("\n", "\r\n").encode(encoding)) == read(SETTINGS)


def test_a_legacy_encoding_is_read_and_named():
    project = read(SETTINGS.encode("latin-1"))
    assert project.problems == (".precedent.yml is not UTF-8, and was read as cp1252.",)
    assert project.model_copy(update={"problems": ()}) == read(SETTINGS)


def test_ignore_reads_a_pattern_as_a_lesson_does():
    project = read("ignore: ['app/[user-id]/**', './docs/*.{md,rst}']")
    paths = ["app/[user-id]/page.js", "docs/a.rst", "docs/a.py", "lib/docs/a.md"]
    assert [*map(project.ignores, paths)] == [True, True, False, False]


@pytest.mark.parametrize(
    "value",
    [
        "|\n  # Not ours, or built.\n  vendor/\n\n  ./dist\n  *.{map,min.js}\n",
        "\n  vendor\n  dist\n  *.map\n  x.min.js\ngate: major",
        ">-  # Built.\n  vendor\n  dist\n  *.map, *.min.js\n",
        "\n  - vendor\n    dist\n  - web/./*.map\n  - .//x.min.js",
        "vendor/, dist, *.map, *.min.js",
        "vendor/,dist/**,*.map,*.min.js,",
        "['{vendor,dist}/**', '{*.map,*.min.{js,css}}']",
        "\n  - vendor/,\n  - ./dist/\n  - '*.map,x.min.js'",
    ],
)
def test_ignore_is_read_however_it_is_listed(value):
    project = read(f"ignore: {value}")
    paths = ["vendor/a.py", "dist/a.js", "web/a.map", "x.min.js", "src/a.js"]
    assert [path for path in paths if not project.ignores(path)] == ["src/a.js"]
    assert project.problems == ()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("vendor/ dist/", "a comma and a space"),
        ("vendor\uff0cdist", "a comma and a space"),
        ("vendor,dist", "a comma and a space"),
        ("a.py; b.py", "a comma and a space"),
        ("|\n  - vendor/\n", "a list's dash"),
        ("|\n  vendor/  # theirs\n", "a comment"),
        ("['src\\gen']", "separated by `/`"),
        ("['^vendor/.*']", "regular expression"),
        ("['../vendor']", "root of the repository"),
        ("['*.{js']", "braces must close"),
        ("['!src/']", "no file to include"),
        (f"['{'{a,b}' * 20}']", "too long"),
    ],
)
def test_a_pattern_that_cannot_work_is_named_and_the_gate_stays(value, cause):
    content = f"gate: major\nignore: {value}"
    project = read(content)
    assert project.gate == "major"
    assert cause in project.problems[0]
    assert cause in with_proposal_checked(ProjectSettings(), content.encode()).problems[0]


@pytest.mark.parametrize("content", [None, "", "# Nothing yet.\n", "ignore:\ngate:\n", "gate: off"])
def test_a_missing_or_empty_file_gives_the_defaults(content):
    assert read(content) == ProjectSettings()


@pytest.mark.parametrize(
    ("content", "mistake"),
    [
        ("mode: shadow\nignore: [a\n", "line 3"),
        ("mode: silent", "mode: Input should be 'comment', 'shadow' or 'approve'"),
        ("max_coments: 3", "max_coments is not a setting"),
        ("rules: {AGENTS.md: Approve.}", "rules is not a setting"),
        ("max_comments: -1", "max_comments"),
        ("mode: shadow\nmode: comment", "mode is set twice"),
        ("- mode", "name: value"),
        ("mode: !!python/object/apply:os.getcwd []", "line 1"),
        ("- " * 1_000, "not readable"),
        ("# " + "x" * 70_000, "64 KB"),
        (b"\x1f\x8b\x08\x00\x00", "not readable"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_broken_file_gives_the_defaults_and_a_line_in_the_summary(shop, content, mistake):
    project = read(content)
    assert project.model_copy(update={"problems": ()}) == ProjectSettings()
    result = review(the_repeat(), shop, project=project)
    assert result.findings
    assert ".precedent.yml" in result.summary
    assert mistake in result.summary


def test_rule_files_are_read_once_and_apply_below_their_folder():
    files = {"AGENTS.md": b"No floats.", "CLAUDE.md": b"No floats.\n", "web/AGENTS.md": b"Hooks."}
    project = read(None, ["web/app/a.js", "b.py"], **files)
    assert [*project.guidance(["web/app/a.js"])] == ["AGENTS.md", "web/AGENTS.md"]
    assert [*project.guidance(["b.py"])] == ["AGENTS.md"]


def test_a_long_rule_file_is_cut_and_that_is_said():
    project = read(None, **{"AGENTS.md": b"Be careful. " * 2_000})
    assert project.problems == ("Only the first 16,000 characters of AGENTS.md were read.",)
