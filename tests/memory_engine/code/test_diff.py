import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_engine import PrecedentError, parse_diff
from memory_engine.code.diff import MAX_FILE_CHARACTERS, file_diff
from tests.support.encodings import LEGACY
from tests.support.repos import diff_of

SIMPLE = diff_of("café/pay ment.py", "a\n\nb\nc\n", "a\n\nbé\nc\n")
LINES = st.lists(st.sampled_from(["a", "b", "", " ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\", "-"]))


def changed(file):
    return [(line.mark, line.text, line.old, line.new) for line in file.lines() if line.mark != " "]


@given(LINES, LINES)
def test_applying_a_parsed_diff_gives_the_new_file(before, after):
    texts = ("".join(f"{line}\n" for line in side) for side in (before, after))
    lines = [line for file in parse_diff(diff_of("f", *texts) * 2)[:1] for line in file.lines()]
    removed = {line.old for line in lines if line.mark == "-"}
    result = [text for number, text in enumerate(before, 1) if number not in removed]
    for line in lines:
        if line.mark == "+":
            result.insert(line.new - 1, line.text)
    assert result == after


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [
                *SIMPLE.splitlines(),
                *(
                    "diff --git ",
                    "diff --git a/x b/x",
                    "diff --cc x",
                    "rename from ",
                    "rename to y",
                ),
                *('--- "a/\\303"', '+++ "\\"', "--- /dev/null", "+++ /dev/null", "@@ -0,0 +0,0 @@"),
            ]
        ).map(str.encode)
        | st.binary(max_size=8)
    )
)
def test_any_input_is_read_or_refused_with_a_reason(lines):
    with contextlib.suppress(PrecedentError):
        for file in parse_diff(b"\n".join(lines)):
            assert all(line.mark in "+- " for line in file.lines())


@pytest.mark.parametrize(
    "data",
    [
        SIMPLE.encode("utf-8-sig"),
        SIMPLE.encode("utf-16"),
        SIMPLE.replace("\n", "\r\n").encode(),
        SIMPLE.replace("\n", "\r").encode(),
        SIMPLE.replace(".py\n", ".py  \n").encode(),
        SIMPLE.replace("\n \n", "\n\n").rstrip().encode(),
        f"From: someone\nSubject: x\n\n---\n x | 1 +\n\n{SIMPLE}-- \n2.39.5\n".encode(),
    ],
    ids=["bom", "utf-16", "crlf", "cr", "padded", "trimmed", "mail"],
)
def test_however_a_diff_was_saved_it_reads_the_same(data):
    assert parse_diff(data) == parse_diff(SIMPLE)
    assert changed(parse_diff(data)[0]) == [("-", "b", 3, 3), ("+", "bé", 4, 3)]


@pytest.mark.parametrize("options", [[], ["--no-prefix"], ["--binary"], ["--unified=0"]])
def test_the_awkward_files_of_a_real_diff(checkout, options):
    moved = "".join(f"line {n}\n" for n in range(20))
    start = {"old name": moved, "gone": "x\n", "same": "kept\n" * 9, "run": "", "end": "no newline"}
    checkout.commit("Start", start)
    (checkout.root / "run").chmod(0o755)
    files = {"old name": None, "new näme": f"{moved}more\n", "gone": None, "same": None}
    files |= {"sub/same": start["same"], 'q"uote\t': "y\n", "a b.gz": b"\x1f\x8b\0", "end": "now\n"}
    checkout.commit("Change", {**files, "yarn.lock": "v1\n"})

    parsed = {f.path: f for f in parse_diff(checkout.git("diff", "-M", *options, "HEAD~", "HEAD"))}

    assert {p: (f.old_path, f.status, f.unreadable) for p, f in parsed.items()} == {
        "new näme": ("old name", "renamed", ""),
        "sub/same": ("same", "renamed", ""),
        "gone": ("gone", "deleted", ""),
        'q"uote\t': ('q"uote\t', "added", ""),
        "a b.gz": ("a b.gz", "added", "binary"),
        "yarn.lock": ("yarn.lock", "added", "generated"),
        "run": ("run", "modified", ""),
        "end": ("end", "modified", ""),
    }
    assert changed(parsed["new näme"]) == [("+", "more", 21, 21)]
    assert changed(parsed["end"]) == [("-", "no newline", 1, 1), ("+", "now", 2, 1)]


@pytest.mark.parametrize("header", ["", "--- a/x\n+++ b/x\n"])
def test_gitlabs_diffs_have_a_header_or_none(header):
    file = file_diff("x", "x", "modified", f"{header}@@ -1 +1 @@ def f():\n-a\n+b\n")
    assert changed(file) == [("-", "a", 1, 1), ("+", "b", 2, 1)]
    assert file.hunks[0].section == "def f():"


def test_a_file_too_large_to_review_says_so():
    assert parse_diff(diff_of("x.go", "", "x" * MAX_FILE_CHARACTERS))[0].unreadable == "too large"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("print('hello')\n", "not a unified diff"),
        ("--- a/x\n+++ b/x\n@@ -1,2 +1,9 @@\n a\n+b\n", "cut off"),
        ("diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ nonsense @@\n+b\n", "Line 4"),
        ("--- a/x\n+++ b/x\n@@ -1,3 +1,3 @@\n a\n", "cut off"),
        ("--- a/x\n+++ b/x\n@@ -0,0 +1,2 @@\n+long(\nwrapped)\n+unseen\n", "Line 5 .* wrapped"),
        ("--- a/x\n+++ b/x\n@@ -1 +1 @@\nx = [-word-]{+diff+}\n", "Line 4"),
    ],
)
def test_a_broken_diff_is_refused(text, cause):
    with pytest.raises(PrecedentError, match=cause):
        parse_diff(text)


def test_a_file_whose_hunks_are_missing_is_not_taken_for_unchanged():
    assert "cut off" in parse_diff("diff --git a/x b/x\n--- a/x\n+++ b/x\n")[0].unreadable


def test_counts_that_are_too_high_do_not_swallow_the_next_file():
    text = "--- a/x\n+++ b/x\n@@ -1,3 +1,3 @@\n-a\n+b\n--- a/y\n+++ b/y\n@@ -1 +1 @@\n-c\n+d\n"
    assert [(file.path, len(changed(file))) for file in parse_diff(text)] == [("x", 2), ("y", 2)]


def test_each_file_of_a_diff_is_read_in_its_own_encoding_and_says_which():
    files = {f"{number}.py": sample for number, sample in enumerate([*LEGACY, ("utf-8", "é 合計")])}
    diff = b"".join(diff_of(path, "", text).encode(name) for path, (name, text) in files.items())
    read = [(file.encoding or "utf-8", changed(file)[0][1]) for file in parse_diff(diff)]
    assert read == list(files.values())


def test_a_change_that_converts_a_file_to_utf_8_is_read_right_on_both_sides():
    text = "total = 0  # Don’t log card numbers"
    header = b"--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n"
    (file,) = parse_diff(header + f"-{text}\n".encode("cp1252") + f"+{text} 合計\n".encode())
    assert [line.text for line in file.lines()] == [text, f"{text} 合計"]


@pytest.mark.parametrize("path", ["bin/id_generator", ".env.example", "src/keys.py", ".env.d.ts"])
def test_a_name_that_only_resembles_a_secret_files_is_read(path):
    assert parse_diff(diff_of(path, "", "x = 1"))[0].hunks
