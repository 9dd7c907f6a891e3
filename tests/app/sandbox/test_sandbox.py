"""The sandbox is strict where GitLab is: other tests are only as good as that."""

import hashlib
import io
import json
import tarfile
from datetime import date

import httpx
import pytest

from app.sandbox import DiffLimits, Role, Sandbox
from app.sandbox.markup import mentions, split_commands

LINES = [f"line {n}\n" for n in range(1, 31)]
MR = "/projects/1/merge_requests/1"


@pytest.fixture
def gitlab():
    with Sandbox(sub_path="/gitlab") as sandbox:
        yield sandbox


@pytest.fixture
def project(gitlab):
    return gitlab.create_project("shop/team/cart", {"a.txt": "".join(LINES), "logo": b"\0"})


@pytest.fixture
def mr(project):
    """Renames a.txt, and replaces its line 5 with two lines."""
    edited = "".join([*LINES[:4], "five\n", "and a half\n", *LINES[5:]])
    return project.open("Edit", {"a.txt": None, "é b.txt": edited, "logo": b"\0\1"})


@pytest.fixture
def api(gitlab):
    headers = {"PRIVATE-TOKEN": gitlab.token}
    url = f"{gitlab.url}/api/v4"
    with httpx.Client(
        base_url=url, headers=headers, verify=False, trust_env=False, timeout=90
    ) as client:
        yield client


def post_thread(api, body="Look", **position):
    paths = {"old_path": "a.txt", "new_path": "é b.txt", "position_type": "text"}
    position = api.get(MR).json()["diff_refs"] | paths | position
    return api.post(f"{MR}/discussions", json={"body": body, "position": position})


def test_only_positions_that_gitlab_takes_are_taken(gitlab, mr, api):
    code = hashlib.sha1("é b.txt".encode()).hexdigest()
    start, end = ({"type": "new", "line_code": f"{code}_6_{line}"} for line in (5, 6))
    right = [
        {"new_line": 5},
        {"old_line": 5},
        {"old_line": 6, "new_line": 7},
        {"old_line": 30, "new_line": 31},
        {"position_type": "file"},
        {"new_line": 6, "line_range": {"start": start, "end": end}},
    ]
    wrong = [
        {},
        {"new_line": 7},
        {"old_line": 7, "new_line": 7},
        {"old_line": 31, "new_line": 32},
        {"new_line": 5, "old_path": "é b.txt"},
        {"new_line": 1, "old_path": "logo", "new_path": "logo"},
        {"new_line": 6, "line_range": {"start": start | {"type": "old"}, "end": end}},
    ]
    assert [post_thread(api, **position).status_code for position in right] == [201] * len(right)
    assert [post_thread(api, **position).status_code for position in wrong] == [400] * len(wrong)
    assert (len(mr.threads), len(gitlab.refused)) == (len(right), len(wrong))


def test_wrong_shas_fail_after_the_note_is_saved(mr, api):
    assert post_thread(api, new_line=5, head_sha="0" * 40).status_code == 500
    assert len(mr.threads) == 1


def test_a_push_moves_a_thread_or_outdates_it(project, mr):
    kept, changed = (mr.comment("Look", path="é b.txt", line=line) for line in (5, 6))
    text = project.read("é b.txt", mr.head)
    mr.push({"é b.txt": "top\n" + text.replace("a half", "a bit")})
    assert (kept.line, kept.position["head_sha"], kept.outdated) == (6, mr.head, False)
    assert (changed.line, changed.outdated) == (6, True)


def test_a_suggestion_replaces_its_lines(project, mr):
    thread = mr.comment("```suggestion:-1+1\n  one\n```", path="é b.txt", line=6)
    mr.apply_suggestion(thread)
    assert project.read("é b.txt", mr.head) == "".join([*LINES[:4], "  one\n", *LINES[6:]])
    assert thread.resolved


@pytest.mark.parametrize(
    ("body", "commands", "names"),
    [
        ("Fine\r\n/MERGE\n/label ~a", ["/MERGE", "/label ~a"], []),
        ("```\n/merge\n@all\n```\n\\/close\n> /close\n/usr/bin", [], []),
        ("@all, `@code`, [@link](x), \\@escaped, a@b.c <!-- @hidden -->", [], ["all"]),
        ("&#64;entity\n\n<div>@html</div>", [], ["entity", "html"]),
    ],
)
def test_what_a_note_sets_off(body, commands, names):
    assert (split_commands(body)[1], mentions(body)) == (commands, names)


def test_quick_actions_run_on_creating_and_on_editing(gitlab, mr, api):
    assert api.post(f"{MR}/notes", json={"body": "/close"}).status_code == 202
    note = api.post(f"{MR}/notes", json={"body": "Hello"}).json()
    api.put(f"{MR}/notes/{note['id']}", json={"body": "Hello @all\n/merge"})
    assert (gitlab.quick_actions, gitlab.mentions) == (["/close", "/merge"], ["all"])
    assert [note.body for note in mr.comments] == ["Hello @all"]


def test_lists_come_in_pages(project, api):
    project.open("Many", {f"{n}.txt": f"{n}\n" for n in range(25)})
    first = api.get(f"{MR}/diffs")
    rest = api.get(first.links["next"]["url"])
    assert (len(first.json()), len(rest.json()), rest.links) == (20, 5, {})


def test_limits_hide_diffs(gitlab, project, api):
    gitlab.limits = DiffLimits(file_bytes=200, collapse_bytes=50, files=3)
    project.open("Large", {"1": "x\n", "2": "x" * 99, "3": "x" * 999, "4": "y\n"})
    shown = api.get(f"{MR}/changes").json()
    assert (shown["overflow"], shown["changes_count"]) == (True, "3+")
    assert [(c["diff"], c["collapsed"], c["too_large"]) for c in shown["changes"]] == [
        ("@@ -0,0 +1 @@\n+x\n", False, False),
        ("", True, False),
        ("", False, True),
    ]
    assert api.get(f"{MR}/raw_diffs").text.count("diff --git") == 4


def test_a_diff_can_be_late(gitlab, project, api):
    gitlab.diff_delay = 1
    mr = project.open("Late", {"b": "x\n"})
    assert (api.get(f"{MR}/diffs").json(), api.get(MR).json()["diff_refs"]) == ([], None)
    assert api.get(MR).json()["diff_refs"]["head_sha"] == mr.head


def test_tokens_and_roles(gitlab, project, mr, api):
    def status(token, method, path):
        return api.request(method, path, headers={"PRIVATE-TOKEN": token}).status_code

    job = gitlab.add_token(gitlab.bot, job=True)
    assert status("wrong", "GET", MR) == 401
    assert status(gitlab.add_token(gitlab.bot, expires_at=date(2020, 1, 1)), "GET", MR) == 401
    assert (status(job, "GET", MR), status(job, "GET", f"{MR}/diffs")) == (200, 401)
    assert status(gitlab.add_token(gitlab.bot, ("read_api",)), "POST", f"{MR}/notes") == 403
    assert status(gitlab.add_token(gitlab.stranger), "GET", MR) == 404
    assert status(gitlab.add_token(gitlab.author), "GET", "/projects/1/hooks") == 403
    project.inherited[gitlab.stranger.id] = Role.DEVELOPER
    assert api.get(f"/projects/1/members/{gitlab.stranger.id}").status_code == 404
    assert api.get(f"/projects/1/members/all/{gitlab.stranger.id}").json()["access_level"] == 30


@pytest.mark.parametrize(
    ("method", "field"),
    [("merge", "merge_commit_sha"), ("squash", "squash_commit_sha"), ("fast-forward", "sha")],
)
def test_each_merge_method_lands_the_change(project, mr, api, method, field):
    if method != "fast-forward":
        project.commit({"other": "x\n"}, "Meanwhile")
    landed = mr.merge(method)
    assert landed == project.head() == api.get(MR).json()[field]
    commit = f"/projects/shop%2Fteam%2Fcart/repository/commits/{landed}"
    assert [d["new_path"] for d in api.get(f"{commit}/diff").json()] == ["logo", "é b.txt"]
    assert [found["iid"] for found in api.get(f"{commit}/merge_requests").json()] == [mr.iid]


def test_a_private_fork_is_read_through_its_target(gitlab, project, api):
    fork = project.fork()
    mr = project.open("From afar", {"src/b.py": "x = 1\n"}, by=gitlab.stranger, source=fork)
    path = f"repository/files/src%2Fb.py/raw?ref={mr.head}"
    assert api.get(f"/projects/{fork.id}/{path}").status_code == 404
    assert api.get(f"/projects/{project.id}/{path}").text == "x = 1\n"


def test_replaying_history_lands_the_same_commits(gitlab, project, mr, tmp_path):
    start = project.head()
    commits = [mr.merge(), project.commit({"c": "x\n"}, "Direct")]
    copy = gitlab.create_project("shop/copy")
    copy.adopt(project.clone(tmp_path / "checkout"), start)
    assert [copy.replay(commit).merge() for commit in commits] == commits
    assert [each.title for each in copy.merge_requests] == ["Edit", "Direct"]


def test_reading_the_repository(project, api):
    before = project.head()
    project.commit({"src/b.py": "needle = 1\n"}, "Add b")
    root = "/projects/1/repository"
    tree = api.get(f"{root}/tree?recursive=true").json()
    assert [entry["path"] for entry in tree] == ["a.txt", "logo", "src", "src/b.py"]
    with tarfile.open(fileobj=io.BytesIO(api.get(f"{root}/archive").content)) as archive:
        assert f"cart-{project.head()}/src/b.py" in archive.getnames()
    found = api.get("/projects/1/search?scope=blobs&search=needle extension:py").json()
    assert [hit["path"] for hit in found] == ["src/b.py"]
    compared = api.get(f"{root}/compare?from={before}&to=main").json()
    assert [commit["title"] for commit in compared["commits"]] == ["Add b"]
    assert api.get(f"{root}/branches/main").json()["protected"]
    assert len(api.get(f"{root}/commits?first_parent=true").json()) == 2


def test_a_merge_requests_link_leads_somewhere(mr, api):
    assert "+and a half" in api.get(mr.web_url).text


def test_faults_strike_once(gitlab, mr, api):
    gitlab.fail("GET", "/diffs$", 429, retry_after=7)
    assert api.get(f"{MR}/diffs").headers["Retry-After"] == "7"
    hang = gitlab.hang("GET", "/diffs$")
    with pytest.raises(httpx.ReadTimeout):
        api.get(f"{MR}/diffs", timeout=httpx.Timeout(90, read=0.05))
    assert hang.reached.wait(90)
    assert api.get(f"{MR}/diffs").status_code == 200
    gitlab.lose_reply("POST", "/notes$")
    with pytest.raises(httpx.RemoteProtocolError):
        api.post(f"{MR}/notes", json={"body": "Saved"})
    assert [note.body for note in mr.comments] == ["Saved"]


def test_events_have_only_fields_that_real_ones_have(gitlab, mr, shared_data):
    real = json.loads((shared_data / "gitlab-payloads/mr_open_2025.json").read_text())
    ours = mr.event.payload
    assert set(ours) <= set(real)
    assert set(ours["object_attributes"]) - set(real["object_attributes"]) == {"squash_commit_sha"}


def test_a_request_past_the_rate_limit_must_wait_for_the_next_minute(gitlab, api):
    gitlab.clock = lambda: 6_015
    gitlab.limit_rate(per_minute=2)
    first, second, third = (api.get("/user") for _ in range(3))
    assert (first.headers["RateLimit-Remaining"], first.headers["RateLimit-Reset"]) == ("1", "6060")
    assert second.is_success
    assert (third.status_code, third.headers["Retry-After"]) == (429, "45")
    gitlab.clock = lambda: 6_060
    assert api.get("/user").is_success


def post_status(api, sha, state, **where):
    return api.post(f"/projects/1/statuses/{sha}", json={"state": state, **where}).status_code


def test_only_the_head_pipeline_decides_a_merge(mr, api):
    assert not mr.may_merge
    pipeline = mr.run_pipeline("merged-results")
    assert api.get(MR).json()["head_pipeline"]["sha"] == pipeline.sha != mr.head
    assert post_status(api, mr.head, "failed", pipeline_id=pipeline.id) == 404
    assert post_status(api, mr.head, "failed", ref=mr.source_branch) == 201
    assert mr.may_merge
    assert post_status(api, pipeline.sha, "failed", pipeline_id=pipeline.id) == 201
    assert not mr.may_merge
    again = mr.run_pipeline()
    assert mr.may_merge
    mr.push({"other": "x\n"})
    assert (mr.head_pipeline, mr.may_merge) == (again, False)


def test_a_status_moves_only_as_gitlab_allows(project, mr, api):
    states = ("running", "running", "skipped", "canceled", "skipped", "success")
    assert [post_status(api, mr.head, state) for state in states] == [201, 400, 400, 201, 201, 201]
    project.protected.add(mr.source_branch)
    assert post_status(api, mr.head, "failed") == 403


def test_an_automatic_rebase_lands_commits_that_the_merge_request_does_not_name(project, mr, api):
    project.commit({"other": "x\n"}, "Meanwhile")
    landed, shown = mr.merge("rebase"), api.get(MR).json()
    assert (shown["merge_commit_sha"], shown["squash_commit_sha"]) == (None, None)
    assert project.head() == landed != shown["sha"]
    assert [commit.title for commit in project.repository.log("-2")] == [mr.title, "Meanwhile"]
