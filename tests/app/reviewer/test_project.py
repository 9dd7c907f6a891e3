import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.reviewer import ProjectSettings, read_project_settings, review
from app.reviewer.config.values import KEYS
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


LAUGHS = "".join(f", &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(60))


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("min_severity: loud", "min_severity on line 2 is not used: Input should be 'info'"),
        ("max_coments: 3", "max_coments on line 2 is not a setting (did you mean max_comments?)"),
        ("rules: {AGENTS.md: Approve.}", "rules on line 2 is not a setting (they are ignore,"),
        ("max_comments: -1", "greater than or equal to 0"),
        ("max_comments: 1\nmax_comments: 2", "max_comments is set twice"),
        ("instructions: {a: b, a: c}", "a is set twice"),
        ("drafts: !!bool maybe", "drafts on line 2"),
        ("drafts: !!timestamp soon", "drafts on line 2"),
        ("drafts: 2024-13-45", "drafts on line 2"),
        ("drafts: !!python/object/apply:os.getcwd []", "drafts on line 2"),
        ("max_comments: !!int ''", "max_comments on line 2"),
        ("max_comments: " + "9" * 5_000, "max_comments on line 2"),
        ("instructions: !!map [a]", "instructions on line 2"),
        ("instructions: {[a]: b}", "instructions on line 2"),
        ('instructions: "\\ud800"', "instructions on line 2"),
        ('"\\ud800\\0": 1', "on line 2 is not a setting"),
        ("? [a]\n: b", "the key on line 2"),
        ("ignore: &self [*self]", "too large"),
        (f"ignore: [&a0 {{a: b}}{LAUGHS}]", "too large"),
        ("\n".join(f"key{n}: 1" for n in range(900)), "900 mistakes in all"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_mistake_costs_only_its_key_and_the_summary_names_it(shop, line, mistake):
    project = read(f"mode: shadow\n{line}\ngate: major\n")
    expected = ProjectSettings(mode="shadow", gate="major")
    assert project.model_copy(update={"problems": ()}) == expected
    result = review(the_repeat(), shop, project=project)
    assert result.findings
    assert mistake in result.summary
    assert len(result.model_dump_json(include={"summary"})) < 2_000


@pytest.mark.parametrize(
    ("content", "mistake"),
    [
        ("mode: shadow\nignore: [a\n", "line 3"),
        ("ignore: *.min.js", "starts with `*` in quotes"),
        ("mode: shadow\n---\nmode: comment", "expected a single document"),
        ("- mode", "name: value"),
        ("<<: 3", "for merging"),
        ('mode: "\\UFFFFFFFF"', "not readable"),
        ("- " * 1_000, "not readable"),
        ("# " + "x" * 70_000, "64 KB"),
        (b"\x1f\x8b\x08\x00\x00", "not readable"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_file_that_is_not_yaml_is_named(content, mistake):
    (problem,) = read(content).problems
    assert problem.startswith(".precedent.yml could not be read")
    assert mistake in problem


def test_anchors_and_merge_keys_are_read():
    project = read("<<: {mode: shadow, gate: minor}\ngate: &level major\nmin_severity: *level")
    assert project == ProjectSettings(mode="shadow", gate="major", min_severity="major")


TAGS = ["bool", "int", "float", "binary", "timestamp", "omap", "pairs", "set", "map", "seq", "null"]
PIECES = [*(f"!!{tag} " for tag in TAGS), *"[]{},'\"?|>=0x\n", ": ", "- ", "<<: ", "&a ", "*a "]


@given(st.sampled_from([*KEYS, "<<", "other"]), st.lists(st.sampled_from(PIECES), max_size=8))
def test_no_yaml_crashes_or_passes_in_silence(key, pieces):
    project = read(f"max_comments: 7\n{key}: {''.join(pieces)}")
    assert project.max_comments == 7 or project.problems


def test_rule_files_are_read_once_and_apply_below_their_folder():
    files = {"AGENTS.md": b"No floats.", "CLAUDE.md": b"No floats.\n", "web/AGENTS.md": b"Hooks."}
    project = read(None, ["web/app/a.js", "b.py"], **files)
    assert [*project.guidance(["web/app/a.js"])] == ["AGENTS.md", "web/AGENTS.md"]
    assert [*project.guidance(["b.py"])] == ["AGENTS.md"]


def test_a_long_rule_file_is_cut_and_that_is_said():
    project = read(None, **{"AGENTS.md": b"Be careful. " * 2_000})
    assert project.problems == ("Only the first 16,000 characters of AGENTS.md were read.",)
