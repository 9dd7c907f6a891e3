import pytest

from memory_engine.code.globs import applies


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("src/*.py", ["src/a.py"], ["src/billing/a.py", "a.py"]),
        ("src/billing/", ["src/billing/tax/a.py"], ["src/billing.py"]),
        ("./src/**", ["src/a/b.py"], ["lib/src/b.py"]),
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
