import pytest

from app.gitlab.diffs import OVERFLOW, read_change
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.sandbox import DiffLimits
from tests.support.team import AFTER, numbered, payment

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
    forbid(team, "raw_diffs", "changes", "/raw")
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
