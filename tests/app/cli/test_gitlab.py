"""`precedent connect` and `doctor`, in this process, against a stand-in for the service."""

import base64
import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.sandbox import Role
from tests.support.models import Failure, ModelServer
from tests.support.team import team

__all__ = ["team"]

SIGNING = "whsec_" + base64.b64encode(b"k" * 32).decode()


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"estimate": "Estimate: 7 calls"}')

    def do_POST(self):
        self.server.posts.append(self.path)
        self.send_response(202 if self.headers["Authorization"] == "Bearer admin" else 401)
        self.end_headers()


@pytest.fixture
def service():
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.posts, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(run, team, service, monkeypatch):
    """Keyword arguments other than `status` are environment variables."""
    team.project.members[team.gitlab.bot.id] = Role.MAINTAINER
    usual = {
        "GITLAB_URL": team.gitlab.url,
        "GITLAB_TOKEN": team.gitlab.token,
        "GITLAB_WEBHOOK_SECRET": "hook-secret",
        "PRECEDENT_API_TOKEN": "admin",
        "PRECEDENT_PUBLIC_URL": service.url,
    }

    def command(*arguments, status=0, **env):
        with monkeypatch.context() as patch:
            for name, value in (usual | env).items():
                patch.setenv(name, value)
            return run(*arguments, status=status)

    return command


def checks(run, team, status=2, **env):
    result = run("doctor", team.project.path, "--json", status=status, **env)
    found = {check["name"]: check for check in json.loads(result.stdout)["checks"]}
    return {name: f"{check['status']}: {check['message']}" for name, check in found.items()}


def test_connect_makes_one_hook_and_asks_for_the_warm_start(run, team, service):
    foreign = team.project.add_hook("https://chat.example/hook", "theirs")
    assert "Created" in run("connect", team.project.path).stdout
    team.project.hooks[1].settings["url"] = "https://old.example/webhook/gitlab"
    assert "Updated" in run("connect", team.project.web_url, GITLAB_WEBHOOK_SECRET="new").stdout
    kept, hook = team.project.hooks
    assert (kept, kept.settings["token"]) == (foreign, "theirs")
    assert (hook.settings["url"], hook.settings["token"]) == (
        f"{service.url}/webhook/gitlab",
        "new",
    )
    assert [name for name, on in sorted(hook.switches.items()) if on] == [
        "emoji_events",
        "merge_requests_events",
        "note_events",
        "pipeline_events",
    ]
    assert service.posts == [f"/projects/{team.project.id}/warm-start"] * 2


def test_connect_knows_a_hook_that_was_added_with_a_trailing_slash(run, team, service):
    team.project.add_hook(f"{service.url}/webhook/gitlab/", "old")
    assert "Updated" in run("connect", team.project.path).stdout
    assert len(team.project.hooks) == 1


def test_connect_shows_an_estimate_and_asks_for_rules(run, team, service):
    assert "Estimate: 7 calls" in run("connect", team.project.path, "--distil", 7).stdout
    assert service.posts[-1] == f"/projects/{team.project.id}/distil?last=7"


@pytest.mark.parametrize(("legacy", "field"), [(False, "signing_token"), (True, "token")])
def test_a_signing_token_is_a_secret_token_where_gitlab_cannot_sign(run, team, legacy, field):
    team.gitlab.legacy = legacy
    run("connect", team.project.id, GITLAB_WEBHOOK_SECRET=SIGNING)
    (hook,) = team.project.hooks
    assert [name for name, value in hook.settings.items() if value == SIGNING] == [field]


@pytest.mark.parametrize(
    ("project", "env", "cause"),
    [
        ("shop/missing", {}, "has no project shop/missing"),
        ("https://other.example/shop/a", {}, "Set GITLAB_URL"),
        ("1", {"PRECEDENT_PUBLIC_URL": ""}, "Set PRECEDENT_PUBLIC_URL"),
        ("1", {"PRECEDENT_API_TOKEN": "wrong"}, "refused PRECEDENT_API_TOKEN"),
    ],
)
def test_connect_names_the_cause_and_leaves_no_hook(run, team, project, env, cause):
    assert cause in run("connect", project, status=2, **env).stderr
    assert not team.project.hooks


def test_connect_tells_a_developer_how_to_add_the_hook_by_hand(run, team):
    team.project.members[team.gitlab.bot.id] = Role.DEVELOPER
    said = run("connect", "1", status=2).stderr
    assert "Maintainer" in said
    assert f"{team.project.web_url}/-/hooks" in said
    assert checks(run, team, status=0)["hook"].startswith("warning")


def test_doctor_passes_a_connected_project(run, team):
    assert "precedent connect" in checks(run, team)["hook"]
    run("connect", "1")
    found = checks(run, team, status=0)
    assert "PRECEDENT_BACKUP_URL" in found.pop("storage")
    assert all(text.startswith("ok") for text in found.values())
    assert "skipped  role" in run("doctor").stdout


def test_doctor_says_how_to_mend_each_fault(run, team, checkout):
    gitlab = team.gitlab
    found = checks(run, team, GITLAB_TOKEN="revoked", GITLAB_WEBHOOK_SECRET="")
    assert "refused GITLAB_TOKEN" in found["token"]
    assert "Set GITLAB_WEBHOOK_SECRET" in found["secrets"]
    assert found["hook"].startswith("skipped")

    reader = gitlab.add_token(gitlab.bot, ("read_api",))
    assert "scope `api`" in checks(run, team, GITLAB_TOKEN=reader)["scopes"]

    run("connect", "1")
    team.project.hooks[0].settings["note_events"] = False
    team.rules("mode: loud")
    expiring = gitlab.add_token(gitlab.bot, expires_at=datetime.now(UTC).date() + timedelta(5))
    (checkout.root / "file").touch()
    with ModelServer() as model:
        model.always = Failure(403)
        env = model.environment() | {"GITLAB_TOKEN": expiring, "PRECEDENT_DATA_DIR": "file/data"}
        found = checks(run, team, **env)
    assert "Rotate" in found["scopes"]
    assert "lacks note_events" in found["hook"]
    assert "mode" in found["config"]
    assert "credentials" in found["model"]
    assert "PRECEDENT_DATA_DIR" in found["storage"]

    team.project.members[gitlab.bot.id] = Role.REPORTER
    assert "needs the Developer role" in checks(run, team)["role"]


def test_a_hook_without_pipeline_events_is_noticed_and_mended(run, team):
    run("connect", "1")
    del team.project.hooks[0].settings["pipeline_events"]
    assert checks(run, team, status=0)["hook"].startswith("warning: The hook lacks pipeline_events")
    team.rules("gate: major")
    assert checks(run, team)["hook"].startswith("failed: The hook lacks pipeline_events")
    run("connect", "1")
    found = checks(run, team, status=0)
    assert (found["hook"][:2], found["gate"][:2]) == ("ok", "ok")


def test_doctor_names_what_the_gate_cannot_hold(run, team):
    project, files = team.project, {"a.py": "a = 1\n"}
    team.rules("gate: major")
    project.members[team.gitlab.bot.id] = Role.DEVELOPER
    project.settings["only_allow_merge_if_pipeline_succeeds"] = False
    project.protected.add("release")
    fork = project.fork()
    project.open("From a fork", files, source=fork).run_pipeline()
    project.open("From a protected branch", files, branch="release")
    project.open("Tested here", files, source=fork).run_pipeline(project=project)
    project.open("Ordinary", files)
    said = checks(run, team, status=0)["gate"]
    assert said.startswith('warning: The gate blocks nothing until "Pipelines must succeed"')
    assert "set on !1. The pipeline belongs to a fork" in said
    assert "set on !2. The source branch is protected" in said
    assert said.count("!") == 2


def test_doctor_writes_to_the_bucket(run, team, bucket_variables):
    assert checks(run, team, **bucket_variables)["storage"].startswith("ok")


def test_doctor_checks_a_local_settings_file(run, checkout):
    file = checkout.root / ".precedent.yml"
    assert "No such file" in run("doctor", file.name, status=2).stdout
    file.write_text("mode: shadow\ngate: major\n")
    said = run("doctor", file.name, GITLAB_TOKEN="").stdout
    assert said.split() == ["ok", "file", ".precedent.yml", "sets", "mode,", "gate."]
    file.write_text("mode: shadow\ngaet: major\ndrafts: !!bool maybe\n")
    for arguments in ([file.name], []):
        said = run("doctor", *arguments, status=2).stdout
        assert "gaet on line 2 is not a setting (did you mean gate?)" in said
        assert "drafts on line 3 is not used" in said


def test_without_the_service_doctor_goes_by_the_layers_that_are_set_here(run, team, tmp_path):
    run("connect", "1")
    (tmp_path / "defaults.yml").write_text("mode: shadow")
    said = run("doctor", "1", PRECEDENT_DEFAULTS=str(tmp_path / "defaults.yml")).stdout
    assert "mode shadow PRECEDENT_DEFAULTS" in " ".join(said.split())
    assert "The service did not tell its settings" in said
