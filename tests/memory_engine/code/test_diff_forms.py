"""Each way in which git or `diff` writes a change gives the range's lines, or names the file."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_engine import PrecedentError, parse_diff
from memory_engine.code.git import Repository
from memory_engine.code.series import OUT_OF_STEP
from tests.support.repos import Checkout, diff_of

LONG = "".join(f"line {number}\n" for number in range(40))
MOVED = LONG.replace("line", "moved")


def read(files):
    return {
        file.path: file.unreadable
        or (file.old_path, file.status, [line for line in file.lines() if line.mark != " "])
        for file in files
    }


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Checkout(tmp_path_factory.mktemp("forms") / "shop")
    start = {"c/pay.py": LONG, "a/gone é.py": "gone\n", "b/a b.png": b"\0a", "w/old.py": MOVED}
    shop.commit("Start", start)
    shutil.copytree(shop.root, shop.root.with_name("old"), ignore=shutil.ignore_patterns(".git"))
    shop.git("switch", "--create", "topic")
    first = LONG.replace("line 30\n", "mistake\nkept\n").replace("line 20\n", "")
    shop.commit("One\n\n- a list", {"c/pay.py": first, "i/new.py": "one\n", "brief.py": "x\n"})
    shop.commit("Two", {"w/old.py": None, "w/new.py": MOVED, "b/a b.png": b"\0b", "brief.py": None})
    last = "top\n" + LONG.replace("line 30\n", "kept\n")
    files = {"c/pay.py": last, "i/new.py": "one\ntwo\n", "w/new.py": f"{MOVED}more\n"}
    shop.commit("Three", {**files, "a/gone é.py": None})
    shutil.copytree(shop.root, shop.root.with_name("newer"), ignore=shutil.ignore_patterns(".git"))
    return shop


def written(shop, command):
    return subprocess.run(command, shell=True, cwd=shop.root, capture_output=True).stdout


@pytest.mark.parametrize(
    "command",
    [
        "git -c diff.noprefix=true diff main",
        "git -c diff.mnemonicPrefix=true -c core.quotePath=false diff main",
        "git diff --src-prefix=before/ --dst-prefix=now/ main",
        "git diff --src-prefix= --dst-prefix=b/ main",
        "git diff -R topic main",
        "git diff --stat --summary --binary --patch main",
        "git format-patch --stdout main",
        "git format-patch --stdout --cover-letter --no-prefix -U0 main",
        "git log -p main..",
        "git log -p --oneline --reverse main..",
        "git diff main; git diff main",
        "cd ..; git diff --no-index old newer",
        "cd ..; git diff --no-index --no-prefix old newer",
    ],
)
def test_gits_forms_read_as_the_range(shop, command):
    expected = read(Repository(shop.root).change("main..topic").files)
    assert len(expected) == 5
    assert read(parse_diff(written(shop, command))) == expected


@pytest.mark.parametrize(
    "command",
    [
        "cd ..; diff -ruN old newer",
        "cd ..; TZ=America/Lima diff -Nurp $PWD/old/ ./newer",
        "diff -r -U 5 -N -x .git ../old .",
    ],
)
def test_two_folders_read_as_the_range(shop, command):
    expected = read(parse_diff(written(shop, "git diff --no-renames main")))
    assert read(parse_diff(written(shop, command))) == expected


def test_files_on_one_side_only_are_named(shop):
    files = read(parse_diff(written(shop, "cd ..; diff -ru old newer")))
    assert files.pop("c/pay.py")[1] == "modified"
    assert files.pop("b/a b.png") == "binary"
    assert sorted(files) == ["a/gone é.py", "i", "w/new.py", "w/old.py"]
    assert all("diff -ruN" in reason for reason in files.values())


def test_a_note_in_another_language_is_named(shop):
    text = written(shop, "cd ..; diff -ru old newer").replace(b"Only in", b"Nur in")
    assert "Nur in newer/w: new.py" in read(parse_diff(text))


@pytest.mark.parametrize(
    ("command", "path", "cause"),
    [
        ("git diff -D main", "a/gone é.py", "`-D`"),
        ("cd ..; diff -rq old newer", "c/pay.py", "only that it differs"),
        ("git show topic~; cd ..; diff -r old newer", "c/pay.py", "not unified"),
        ("git show topic~; cd ..; diff -rc old newer", "c/pay.py", "not unified"),
        ("cd ..; diff -u old newer", "c", "not compared"),
        ("git show topic~2; git diff main", "c/pay.py", OUT_OF_STEP),
    ],
)
def test_a_file_whose_lines_are_not_there_is_named(shop, command, path, cause):
    assert cause in read(parse_diff(written(shop, command)))[path]


def test_a_copy_is_not_taken_for_an_empty_file(checkout):
    checkout.commit("Start", {"a.py": LONG})
    checkout.commit("Copy", {"b.py": LONG})
    assert "a copy" in read(parse_diff(checkout.git("show", "-C", "-C")))["b.py"]


@pytest.mark.parametrize("option", ["--color", "--word-diff", "--stat", "--line-prefix=x"])
def test_a_form_for_the_eye_is_refused(shop, option):
    with pytest.raises(PrecedentError, match="git diff --no-color"):
        parse_diff(written(shop, f"git diff {option} main"))


@pytest.mark.parametrize("old", ["c/x.py", "c/x.py.orig", "/tmp/x.py", "../old/c/x.py"])
def test_one_file_compared_with_its_copy_keeps_its_path(old):
    assert parse_diff(f"--- {old}\n+++ c/x.py\n@@ -1 +1 @@\n-a\n+b\n")[0].path == "c/x.py"


def test_a_folder_named_like_a_prefix_stays_in_a_new_files_path():
    text = diff_of("a/x", "1", "2") + "--- /dev/null\n+++ b/b/y\n@@ -0,0 +1 @@\n+new\n"
    assert [file.path for file in parse_diff(text)] == ["a/x", "b/y"]


def test_a_name_in_utf_8_survives_lines_in_another_encoding():
    diff = "--- a/é.py\n+++ b/é.py\n@@ -0,0 +1 @@\n".encode() + "+# café crème\n".encode("cp1252")
    (file,) = parse_diff(diff)
    assert (file.path, file.hunks[0].rows) == ("é.py", ("+# café crème",))


EDITS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 3), st.text("abc", max_size=3)))


@settings(max_examples=200)
@given(st.lists(EDITS, min_size=2, max_size=5))
def test_a_series_applies_as_its_patches_do(steps):
    lines, series = LONG.splitlines(), []
    for edits in steps:
        before = "\n".join(lines)
        for at, removed, added in edits[:3]:
            lines[at : at + removed] = added
        if patch := diff_of("f", before, "\n".join(lines)):
            series.append(f"diff --git a/f b/f\nindex {len(series)}..{len(series) + 1}\n{patch}")
    for text in ("".join(series), "".join(reversed(series))):
        result = LONG.splitlines()
        for file in parse_diff(text):
            assert not file.unreadable
            for line in file.lines():
                if line.mark == "+":
                    result.insert(line.new - 1, line.text)
                else:
                    assert result[line.new - 1] == LONG.splitlines()[line.old - 1] == line.text
                if line.mark == "-":
                    del result[line.new - 1]
        assert result == lines


def test_a_file_that_diff_calls_identical_is_not_named_as_unread(checkout):
    checkout.write({"old/a": "1\n", "old/b": "1\n", "new/a": "1\n", "new/b": "2\n"})
    assert list(read(parse_diff(written(checkout, "LC_ALL=C diff -rsu old new")))) == ["b"]
