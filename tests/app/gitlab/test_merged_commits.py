from app.gitlab import merged_commits as landed
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from tests.support.team import AFTER, REASON, TITLE, payment


def changes_of(team, request):
    project = Project.find(team.context.gitlab, team.project.id)
    return landed.merged_changes(MergeRequest.find(project, request.iid))


def test_a_fast_forward_keeps_what_only_the_merge_request_says(team):
    request = team.project.open("wip", {"pay.js": payment(AFTER)}, REASON)
    request.push({"a.py": "a = 1\n"}, "More\n\nAs discussed.")
    request.edit(title=TITLE)
    request.merge("fast-forward")
    assert [(change.title, change.description) for change in changes_of(team, request)] == [
        ("wip", f"{TITLE}\n\n{REASON}"),
        ("More", f"{TITLE}\n\nAs discussed.\n\n{REASON}"),
    ]


def test_a_commit_with_no_diff_gives_way_to_the_merge_requests_diff(team, monkeypatch):
    request = team.project.open(TITLE, {"pay.js": payment(AFTER)}, REASON)
    request.merge()
    monkeypatch.setattr(landed, "commit_files", lambda *_: ())
    (change,) = changes_of(team, request)
    assert (change.commit, [file.path for file in change.files]) == (request.landed, ["pay.js"])
