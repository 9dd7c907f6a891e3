import pytest

from memory_engine.code.globs import applies, matches, mistake


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("src/*.py", ["src/a.py"], ["src/billing/a.py", "a.py"]),
        ("src/billing/", ["src/billing/tax/a.py"], ["src/billing.py"]),
        ("./src/**", ["src/a/b.py"], ["lib/src/b.py"]),
        ("././src//a/./.b", ["src/a/.b"], ["src/a/b"]),
        ("., !./tests/./**", ["a.py", "src/a.py"], ["tests/a.py"]),
        ("app/[id]/**, *.[ch]", ["app/[id]/page.js", "a.c"], ["app/id/page.js"]),
        ("app/**, !app/[id]/**", ["app/a.js"], ["app/[id]/page.js"]),
        ("*.{py,pyi}", ["a/b.py", "b.pyi"], ["b.pyc"]),
        ("a/**, b/*.{c, h}", ["a/x.py", "b/x.h"], ["c/x.h", "b/x.py"]),
        ("data/a,b/*.py", ["data/a,b/c.py"], ["b/c.py"]),
        (" src/** ", ["src/a.py"], ["a.py"]),
        ("*.py, !tests/**", ["src/a.py"], ["tests/a.py"]),
        ("{{cookiecutter.name}}/**", ["{{cookiecutter.name}}/a.py"], ["a.py"]),
    ],
)
def test_a_glob_covers_what_its_writer_meant(glob, inside, outside):
    assert [path for path in inside + outside if applies(glob, path)] == inside


def test_braces_that_multiply_without_end_are_cut_short():
    assert applies("{a,b}" * 200, "a" * 200)


@pytest.mark.parametrize("unit", ["*a", "?", "[^é]", "**/a/", "{a,b}", ", "])
@pytest.mark.parametrize("times", [8, 400, 20_000])
def test_no_pattern_ties_up_or_breaks_the_matcher(unit, times):
    globs = ("*.py", *(f"{unit * times}b{number}" for number in range(60_000 // times // 5)))
    assert matches(globs, "a" * 250 + ".py")
    assert not matches(globs, "a/" * 500 + "a" * 250)


def test_a_name_matches_however_its_accents_are_written():
    assert applies("caf\u00e9/**", "cafe\u0301/a.py")
    assert applies("cafe\u0301/**", "caf\u00e9/a.py")
    assert applies("*.py", "caf\udce9.py")


@pytest.mark.parametrize(
    ("glob", "cause"),
    [
        ("docs; gen", "a comma and a space"),
        ("docs/**:gen/**", "a comma and a space"),
        ("[docs/**, gen/**]", "bracket"),
        ("-docs/**", "dash"),
        ("\u201cdocs/**\u201d", "quote"),
        ("`docs/**`", "quote"),
        ("gen/.+", "regular expression"),
        (".*/gen/.*", "regular expression"),
        (r".\docs", "separated by `/`"),
        (r"docs\\a.md", "separated by `/`"),
        ("$CI_PROJECT_DIR/docs", "root"),
        ("https://gitlab.example/shop/-/tree/main/docs", "root"),
        (":!docs", "another tool"),
        ("./docs/...", "another tool"),
        ("\u200bdocs/**", "invisible"),
    ],
)
def test_a_pattern_that_would_ignore_nothing_is_named(glob, cause):
    assert cause in mistake((glob,))


@pytest.mark.parametrize(
    "glob", ["app/[...slug]/**", "[Bb]in/", "routes/$id.tsx", "src/+page.ts", "(shop)/**", ".*/"]
)
def test_an_unusual_name_is_no_mistake(glob):
    assert not mistake((glob,))
