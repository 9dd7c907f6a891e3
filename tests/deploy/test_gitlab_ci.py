"""The job template: its script against the sandbox, and its place in a project's pipelines."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.support.team import AFTER, CORRECT, MISTAKE, TITLE, payment, refund, team

__all__ = ["team"]

TEMPLATE = (Path(__file__).parents[2] / "deploy" / "gitlab-ci.yml").read_text()
JOB = yaml.safe_load(TEMPLATE)["precedent"]


@pytest.fixture
def run_job(team, tmp_path):
    """Runs the job as a runner would, with a `pip` that finds the package installed."""
    team.project.open(TITLE, {"pay.js": payment(AFTER)}).merge()
    (tmp_path / "pip").write_text("#!/bin/sh\n")
    (tmp_path / "pip").chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(branch, **given):
        folder = tmp_path / "build"
        clone = ["git", "clone", "-q", "-b", branch, team.project.repository.folder, folder]
        subprocess.run(clone, check=True)
        variables = {
            "PATH": path,
            "GITLAB_URL": team.gitlab.url,
            "GITLAB_TOKEN": team.gitlab.token,
            "PRECEDENT_PACKAGE": "precedent.whl",
            "CI_DEFAULT_BRANCH": "main",
            "CI_COMMIT_BRANCH": branch,
        }
        command = ["sh", "-ec", "\n".join(JOB["before_script"] + JOB["script"])]
        env = os.environ | variables | given
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        report = folder / JOB["artifacts"]["reports"]["codequality"]
        issues = json.loads(report.read_text()) if report.exists() else None
        return SimpleNamespace(
            status=done.returncode,
            log=done.stdout + done.stderr,
            paths=issues and [issue["location"]["path"] for issue in issues],
            is_cached=(folder / JOB["cache"]["paths"][0] / "memory.db").exists(),
        )

    return run


def pipeline_of(request, kind):
    if kind == "branch":
        return {"CI_OPEN_MERGE_REQUESTS": f"{request.project.path}!{request.iid}"}
    return {
        "CI_COMMIT_BRANCH": "",
        "CI_MERGE_REQUEST_PROJECT_ID": str(request.project.id),
        "CI_MERGE_REQUEST_IID": str(request.iid),
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    }


@pytest.mark.parametrize("kind", ["branch", "merge request"])
def test_a_repeated_mistake_is_posted_and_fails_the_job(team, run_job, kind):
    request = team.project.open("Log refunds", {"refund.js": refund(MISTAKE)})
    job = run_job(request.source_branch, **pipeline_of(request, kind))
    assert (job.status, job.paths, job.is_cached) == (1, ["refund.js"], True), job.log
    assert TITLE in request.threads[0].body


@pytest.mark.parametrize(("line", "status"), [(MISTAKE, 1), (CORRECT, 0)])
def test_a_branch_is_reviewed_before_its_merge_request_is_opened(team, run_job, line, status):
    request = team.project.open("Log refunds", {"refund.js": refund(line)})
    team.project.commit({"later.js": "later();\n"}, "Move on")
    job = run_job(request.source_branch)
    assert (job.status, job.paths, request.notes) == (status, ["refund.js"] * status, []), job.log


def test_a_draft_gets_no_comment_and_no_free_pass(team, run_job):
    draft = team.project.open("Log refunds", {"refund.js": refund(MISTAKE)}, draft=True)
    job = run_job(draft.source_branch, **pipeline_of(draft, "branch"))
    assert (job.status, job.paths, draft.notes) == (1, ["refund.js"], []), job.log
    assert "is a draft" in job.log


@pytest.mark.parametrize(
    "variables",
    [{}, {"CI_COMMIT_BRANCH": ""}, {"CI_COMMIT_BRANCH": "v2", "CI_COMMIT_REF_PROTECTED": "true"}],
    ids=["default branch", "tag", "protected branch"],
)
def test_a_target_gets_the_base_report_with_no_token(run_job, variables):
    job = run_job("main", GITLAB_TOKEN="", **variables)
    assert (job.status, job.paths) == (0, [])


@pytest.mark.parametrize("missing", ["GITLAB_TOKEN", "PRECEDENT_PACKAGE"])
def test_a_fork_or_a_protected_variable_gives_a_warning_and_no_report(team, run_job, missing):
    request = team.project.open("Log refunds", {"refund.js": refund(MISTAKE)})
    job = run_job(request.source_branch, **pipeline_of(request, "branch"), **{missing: ""})
    assert ([job.status], job.paths) == (JOB["allow_failure"]["exit_codes"], None)
    assert all(words in job.log for words in ("NOT REVIEWED", "Protect variable", "fork"))


def test_it_changes_nothing_about_which_pipelines_a_project_has():
    assert list(yaml.safe_load(TEMPLATE)) == ["precedent"]
    assert not {"rules", "only", "except"} & set(JOB)


@pytest.mark.skipif("GITLAB_CI_LOCAL" not in os.environ, reason="GITLAB_CI_LOCAL names no program")
@pytest.mark.parametrize(
    "own",
    [
        "",
        "stages: [verify]\n.job: {stage: verify}",
        "default: {image: node, before_script: [npm ci], services: [postgres]}",
        "workflow: {rules: [{if: $CI_MERGE_REQUEST_IID}, {if: $CI_COMMIT_BRANCH}]}",
    ],
)
def test_gitlab_ci_local_accepts_it_beside_a_projects_tests(checkout, own):
    own += "" if ".job" in own else "\n.job: {stage: test}"
    tests = "unit: {extends: .job, script: [make test]}"
    (checkout.root / ".gitlab-ci.yml").write_text(f"{own}\n{tests}\n{TEMPLATE}")
    command = [os.environ["GITLAB_CI_LOCAL"], "--list-json"]
    done = subprocess.run(command, cwd=checkout.root, capture_output=True, text=True, check=True)
    assert {job["name"]: job["when"] for job in json.loads(done.stdout)} == {
        "unit": "on_success",
        "precedent": "on_success",
    }
