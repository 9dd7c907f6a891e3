import pytest

from app.gitlab import diffs
from app.gitlab.diffs import OVERFLOW, read_change
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.sandbox import DiffLimits
from memory_engine.code import diff_stream, size
from memory_engine.code.git import Repository
from tests.support.team import AFTER, MISTAKE, REASON, TITLE, numbered, payment, refund

FILES = {
    "a.py": numbered(3, "a"),
    "big ünï.py": numbered(300),
    "c.py": numbered(3, "c"),
    "pay.js": payment(AFTER),
}


def read(team, request):
    project = Project.find(team.context.gitlab, team.project.path)
    return read_change(MergeRequest.find(project, request.iid)).files


def forbid(team, *endings):
    for ending in endings:
        team.gitlab.fail("GET", rf"{ending}(\?|$)", 403, times=None)


@pytest.mark.parametrize(
    ("limits", "legacy", "forbidden"),
    [
        (DiffLimits(collapse_bytes=500), False, []),
        (DiffLimits(collapse_bytes=500), False, ["raw_diffs"]),
        (DiffLimits(file_bytes=500), False, ["raw_diffs", "changes"]),
        (DiffLimits(file_bytes=500), True, []),
        (DiffLimits(files=2), False, []),
        (DiffLimits(lines=50), True, []),
        (DiffLimits(), False, ["/diffs"]),
    ],
)
def test_what_gitlab_withholds_is_fetched_another_way(team, limits, legacy, forbidden):
    request = team.project.open("Large", FILES)
    whole = read(team, request)
    assert [len(list(file.lines())) for file in whole] == [3, 300, 3, 6]
    team.gitlab.limits, team.gitlab.legacy = limits, legacy
    forbid(team, *forbidden)
    assert read(team, request) == whole


def test_what_cannot_be_fetched_is_named_and_the_review_is_partial(team):
    team.gitlab.limits = DiffLimits(file_bytes=500, files=3)
    forbid(team, "raw_diffs", "changes", r"\.py/raw")
    summary = team.summary(team.open(FILES))
    assert "partly reviewed" in summary
    assert "`big ünï.py`: too large" in summary
    assert OVERFLOW.unreadable in summary


@pytest.mark.parametrize("legacy", [False, True])
def test_every_page_is_read(team, legacy):
    team.gitlab.legacy = legacy
    request = team.project.open("Many", {f"m{n}.py": f"x = {n}\n" for n in range(65)})
    assert len(read(team, request)) == 65
    assert not [asked for asked in team.gitlab.requests if "changes" in asked or "raw" in asked]


@pytest.mark.parametrize("legacy", [False, True])
def test_awkward_files_do_not_spoil_the_rest(team, legacy):
    team.gitlab.legacy = legacy
    files = {
        "data.gz": b"\x1f\x8b\x08\0\0\0",
        "empty.py": "",
        "latin.py": "café = 1\n".encode("latin-1"),
        "moved.js": team.project.read("pay.js"),
        "pay.js": None,
        "package-lock.json": "{}\n",
    }
    found = read(team, team.project.open("Awkward", files))
    assert {file.path: (file.status, file.unreadable, len(file.hunks)) for file in found} == {
        "data.gz": ("added", "binary", 0),
        "empty.py": ("added", "", 0),
        "latin.py": ("added", "", 1),
        "moved.js": ("renamed", "", 0),
        "package-lock.json": ("added", "generated", 0),
    }


@pytest.mark.parametrize("returns", [False, True])
@pytest.mark.parametrize(
    ("limits", "endpoint"),
    [(DiffLimits(), "/diffs$"), (DiffLimits(collapse_bytes=500), "/raw_diffs$")],
)
def test_a_push_during_the_read_does_not_get_into_it(team, limits, endpoint, returns):
    request = team.project.open("Large", FILES)
    first, whole = request.head, read(team, request)
    team.gitlab.limits = limits
    team.gitlab.before("GET", endpoint, lambda: request.push({"big ünï.py": numbered(200, "b")}))
    if returns:
        team.gitlab.before("GET", "/versions$", lambda: request.force_push(first))
    assert read(team, request) == whole


@pytest.fixture
def hundred_lines(monkeypatch):
    monkeypatch.setattr(size, "MAX_CHANGED_LINES", 100)


@pytest.mark.parametrize(
    ("limits", "legacy"),
    [
        (DiffLimits(), False),
        (DiffLimits(files=1), False),
        (DiffLimits(lines=70), True),
        (DiffLimits(collapse_bytes=50), False),
    ],
)
def test_files_past_the_limit_of_lines_are_named_and_not_read(team, hundred_lines, limits, legacy):
    team.gitlab.limits, team.gitlab.legacy = limits, legacy
    team.rules("gate: major")
    request = team.open({f"{name}.py": numbered(60, name) for name in "abc"})
    assert [len(list(file.lines())) for file in read(team, request)] == [60, 0, 0]
    summary = team.summary(request)
    assert all(said in summary for said in ("partly reviewed", "`b.py`: past the", "`c.py`: "))
    assert not request.may_merge


@pytest.mark.parametrize("limits", [DiffLimits(), DiffLimits(file_bytes=2_000)])
def test_nothing_withheld_is_fetched_once_the_limit_is_reached(team, hundred_lines, limits):
    team.gitlab.limits = limits
    request = team.project.open("Large", {"a.py": numbered(101), "b.py": numbered(999)})
    assert all(file.unreadable for file in read(team, request))
    assert not [asked for asked in team.gitlab.requests if "changes" in asked or "raw" in asked]


def test_ignored_and_generated_files_leave_room_for_the_rest(team, hundred_lines):
    team.fix()
    team.rules("ignore: [a/**]")
    large = dict.fromkeys(["a/big.py", "package-lock.json"], numbered(99))
    request = team.open(large | {"refund.js": refund(MISTAKE)})
    assert (len(request.threads), "partly" in team.summary(request)) == (1, False)


def test_shipped_code_takes_the_room_of_tests_that_came_before_it(team, hundred_lines):
    team.fix()
    request = team.open({"a/tests/test_big.py": numbered(99), "refund.js": refund(MISTAKE)})
    assert len(request.threads) == 1
    assert "`a/tests/test_big.py`: past the limit" in team.summary(request)


def test_git_and_gitlab_leave_out_the_same_files(team, hundred_lines):
    files = {name: numbered(40) for name in ("a.json", "a_test.py", "b.py", "c.py", "d.py")}
    request = team.project.open("Large", files)
    by_git = Repository(team.project.repository.folder).change(f"main..{request.source_branch}")
    assert [file.path for file in by_git.files if file.hunks] == ["b.py", "c.py"]
    assert [file.unreadable for file in read(team, request)] == [f.unreadable for f in by_git.files]


def test_long_lines_have_a_limit_of_their_own(team, monkeypatch):
    monkeypatch.setattr(size, "MAX_CHARACTERS", 500)
    request = team.project.open("Wide", {"a.py": "a" * 300, "b.py": "b" * 300, "c.py": "c"})
    assert [file.unreadable for file in read(team, request)] == ["", size.PAST_THE_LIMIT, ""]


@pytest.mark.parametrize("limits", [DiffLimits(), DiffLimits(files=1)])
def test_files_past_the_most_that_are_named_leave_a_sign(team, monkeypatch, limits):
    monkeypatch.setattr(diffs, "MAX_FILES", 2)
    team.gitlab.limits = limits
    found = read(team, team.project.open("Many", FILES))
    assert [file.path for file in found] == ["a.py", "big ünï.py", OVERFLOW.path]


def test_a_huge_file_in_the_raw_diff_does_not_hide_those_after_it(team, monkeypatch):
    monkeypatch.setattr(diff_stream, "MAX_FILE_BYTES", 100_000)
    team.gitlab.limits = DiffLimits(files=1)
    found = read(team, team.project.open("Huge", FILES | {"big ünï.py": numbered(20_000)}))
    assert {file.path: file.unreadable for file in found} == dict.fromkeys(FILES, "") | {
        "big ünï.py": "too large"
    }


def test_a_raw_diff_past_its_limit_keeps_the_files_that_came_first(team, monkeypatch):
    monkeypatch.setattr(diffs, "MAX_RAW_BYTES", 100_000)
    monkeypatch.setattr(diffs, "MAX_UNPAGED_BYTES", 1_000)
    team.gitlab.limits = DiffLimits(files=1)
    found = read(team, team.project.open("Huge", FILES | {"d.py": numbered(10_000)}))
    assert [file.path for file in found] == ["a.py", "big ünï.py", "c.py", OVERFLOW.path]


def test_a_merge_past_the_limit_teaches_what_fits(team, hundred_lines):
    files = {"big.py": numbered(101), "pay.js": payment(AFTER)}
    team.project.open(TITLE, files, REASON).merge()
    team.work()
    assert len(team.open().threads) == 1


def test_a_large_rebuilt_diff_is_the_one_that_git_makes(team):
    team.project.commit({"big.py": numbered(8_000)}, "Add")
    edited = numbered(8_000).replace("0\n", "0 + 1\n").replace("line_77 = 77\n", "")
    request = team.project.open("Edit", {"big.py": edited})
    (by_git,) = read(team, request)
    team.gitlab.limits = DiffLimits(file_bytes=500)
    forbid(team, "raw_diffs", "changes")
    (rebuilt,) = read(team, request)
    assert list(rebuilt.lines()) == list(by_git.lines()) != []
