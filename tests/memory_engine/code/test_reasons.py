import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_engine.code.reasons import quotable, reason_of, says_nothing

WHY = "Serialising blocked the event loop."
NOISE = [
    "/merge",
    '/label ~bug ~"group::runner"\r\n/assign_reviewer @ann\r\n/Milestone %17.1',
    "/cc @ann\n/fyi @bob\ncc @eve",
    "<!-- Say why.\n\nBe brief. -->/close",
    "## What does this MR do?\n\n%{first_multiline_commit}\n\n## Why? <!-- Explain -->\n\nN/A",
    "- [ ] Documented\n- Tests\n  - [x] Added\n  - [ ] Passing\n1. [ ] Released",
    "> This is a general Merge Request template. Choose another\n> if it fits better.",
    "![graph](/uploads/a.png)\n\n---\n\nCloses #",
    "Conflicts:\n\tCHANGELOG.md\n\tmain.go",
    "--HG--\nrename : a.py => b.py\nextra : convert_revision : svn%3Ab85faa78",
    "git-svn-id: https://svn.example.test/shop/trunk@12 b85faa78",
    "Signed-off-by: Ann <ann@example.test>",
]
KEPT = [
    "/metrics now answers 404.\n/tmp is full, and /close is a command.",
    "Run it so:\n\n```sh\n# As root\n/merge now\n- [ ] <!-- x -->\n```",
    "A stray <!-- hid the page, and so did `<!-- this -->`.",
    "#12 broke it:\n\n- one\n- two",
    "**Never retry a charge.**",
    "Why:\nIt crashed.",
    "See /etc/shop/shop.toml, /tmp/shop.sock, /Users/Shared and C:\\Windows\\System32\\cmd.exe.",
    "GET /users/1/orders, https://host.test/home/a/b, src/home/a/b.js and ${DIR}/tmp/a/b.",
]


@pytest.mark.parametrize("noise", NOISE)
def test_only_what_someone_wrote_is_a_reason(noise):
    assert reason_of(noise) == ""
    assert reason_of(f"{noise}\n\n{WHY}\n\n{noise}\n") == WHY


def test_a_label_goes_when_nothing_stands_under_it():
    description = f"**Summary**\n\n**Why**\n{WHY}\n\n**Screenshots:**\n\nChecklist:\n- [ ] Tests"
    assert reason_of(description) == f"**Why**\n{WHY}"


@pytest.mark.parametrize("text", KEPT)
def test_prose_and_code_that_resemble_a_template_stay(text):
    assert reason_of(text) == text


@pytest.mark.parametrize(
    "folder",
    [
        "/home/ann/shop/",
        "/Users/ann/",
        "/root/shop/",
        "/tmp/build-1/",
        "/var/folders/x1/T/",
        "file:///srv/shop/",
        "C:\\Users\\Ann Lee\\shop\\",
        "D:/work/shop/",
        "C:\\\\Users\\\\ann\\\\",
    ],
)
def test_a_local_path_keeps_only_its_last_part(folder):
    text = f'File "{folder}pay.py", and ({folder}pay.py:7).\n```\n{folder}pay.py\n```'
    assert reason_of(text) == quotable(text) == text.replace(folder, "…/")


def test_a_local_path_in_a_compilers_flag_keeps_only_its_last_part():
    flags = "cc -I{0}include -L{0}lib -I/usr/include part-A/home/a/b"
    assert reason_of(flags.format("/home/ann/shop/")) == flags.format("…/")


@pytest.mark.parametrize(
    ("reason", "empty"),
    [
        ("", True),
        ("Closes #1, #2, and group/shop#3", True),
        ("Fixes: https://host.test/g/p/issues/1\nRelated to SHOP-12 [ci skip]", True),
        ("Fixes #1 by retrying", False),
        ("修复崩溃", False),
    ],
)
def test_a_reason_that_only_points_elsewhere_says_nothing(reason, empty):
    assert says_nothing(reason) == empty


@given(st.lists(st.sampled_from([*NOISE, *KEPT, "", " ", "Note:", "/home/a/b/c"])))
def test_cleaning_twice_changes_nothing_so_stores_agree(lines):
    once = reason_of("\n".join(lines))
    assert reason_of(once) == once
