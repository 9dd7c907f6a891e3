"""The Cloud Run script, against a `gcloud` that only remembers what it was told."""

import ast
import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from app.settings import Settings

ROOT = Path(__file__).parents[2]
GLOBAL_FLAGS = "--project=acme --quiet"

GCLOUD = r"""#!/usr/bin/env bash
echo "$*" >>calls.log
case "$*" in
  "run deploy "*) touch deployed ;;
  "run services list "*) [[ ! -e unreachable ]] && { [[ ! -e deployed ]] || echo precedent; } ;;
  "run services describe "*) echo https://precedent.example ;;
  "secrets create "*) cat >"$3" ;;
  "secrets versions add "*) cat >"$4" ;;
  "secrets versions access "*) cat "${5#*=}" ;;
  "secrets describe "*) [[ -e $3 ]] ;;
  *" describe "*) [[ -e $(basename "${4%@*}") ]] ;;
  *" create "*) touch "$(basename "$4")" ;;
esac
"""


@pytest.fixture
def cloud(tmp_path):
    """The folder in which the stand-in keeps a file for each thing that exists."""
    (tmp_path / "gcloud").write_text(GCLOUD.replace("\n", '\ncd "$(dirname "$0")"\n', 1))
    (tmp_path / "gcloud").chmod(0o755)
    return tmp_path


def deploy(cloud, *arguments, status=0, **variables):
    """The script's output, and the calls that it made."""
    log = cloud / "calls.log"
    log.write_text("")
    done = subprocess.run(
        [ROOT / "deploy/cloud-run.sh", "acme", *arguments],
        env={"PATH": f"{cloud}{os.pathsep}{os.defpath}", **variables},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr, log.read_text()


def commands(output):
    return [line for line in output.splitlines() if line.startswith("gcloud ")]


def test_a_dry_run_calls_nothing_and_prints_what_a_first_run_does(cloud):
    planned, calls = deploy(cloud, "--dry-run")
    assert calls == ""
    output, calls = deploy(cloud, GITLAB_TOKEN="glpat-first")
    assert commands(output) == commands(planned)
    assert all(command.removeprefix("gcloud ") in calls for command in commands(planned))
    assert "https://precedent.example/webhook/gitlab" in output
    assert (cloud / "precedent-gitlab-token").read_text() == "glpat-first"
    for secret in ("glpat-first", (cloud / "precedent-api-token").read_text()):
        assert secret not in output + calls


def test_a_second_run_keeps_secrets_and_settings(cloud):
    first = {"GITLAB_URL": "https://git.example", "PRECEDENT_PROVIDER": "none"}
    deploy(cloud, GITLAB_TOKEN="glpat-first", **first)
    _, calls = deploy(cloud)
    assert "run deploy" in calls
    for change in (" create ", "versions add", *first, "--memory"):
        assert change not in calls
    assert "versions add" not in deploy(cloud, GITLAB_TOKEN="glpat-first")[1]
    deploy(cloud, GITLAB_TOKEN="glpat-second")
    assert (cloud / "precedent-gitlab-token").read_text() == "glpat-second"


def connect(cloud, output, **variables):
    """Run the printed command in a new shell, and give the instance that it would call."""
    (cloud / "uv").write_text('#!/bin/sh\necho "${GITLAB_URL:-the default}"\n')
    (cloud / "uv").chmod(0o755)
    env = {"PATH": f"{cloud}{os.pathsep}{os.defpath}", **variables}
    command = ["bash", "-c", output.splitlines()[-1]]
    return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()


@pytest.mark.parametrize("given", [{}, {"GITLAB_URL": "https://git.example/sub"}])
def test_the_printed_command_sends_the_token_only_to_its_instance(cloud, given):
    first, _ = deploy(cloud, GITLAB_TOKEN="glpat-first", **given)
    assert connect(cloud, first) == given.get("GITLAB_URL", "https://gitlab.com")
    upgrade, _ = deploy(cloud)
    assert connect(cloud, upgrade) == ""
    assert connect(cloud, upgrade, GITLAB_URL="https://git.example") == "https://git.example"


def test_it_stops_when_it_cannot_tell_whether_the_service_exists(cloud):
    (cloud / "unreachable").touch()
    assert "run deploy" not in deploy(cloud, status=1, GITLAB_TOKEN="glpat-first")[1]


def test_a_first_run_without_the_token_changes_nothing(cloud):
    output, calls = deploy(cloud, status=2)
    assert "GITLAB_TOKEN" in output
    assert calls == f"secrets describe precedent-gitlab-token {GLOBAL_FLAGS}\n"


def test_it_sets_only_variables_that_the_service_reads(cloud):
    words = commands(deploy(cloud, "--dry-run", GITLAB_URL="https://git.example")[0])[-1].split()
    lists = (word.partition("=")[2] for word in words if word.startswith("--update-"))
    names = {pair.partition("=")[0] for pairs in lists for pair in pairs.split(",")}
    known = {field.alias for field in Settings.model_fields.values()}
    assert {"GITLAB_TOKEN", "PRECEDENT_BACKUP_URL"} <= names <= known


@pytest.mark.skipif("GCLOUD_SDK" not in os.environ, reason="GCLOUD_SDK names no Google Cloud SDK")
def test_the_sdk_defines_every_command_and_flag(cloud):
    source = (Path(os.environ["GCLOUD_SDK"]) / "data/cli/gcloud_completions.py").read_text()
    tree = ast.literal_eval(source[source.index("{") :])
    calls = deploy(cloud, GITLAB_TOKEN="first")[1] + deploy(cloud, GITLAB_TOKEN="second")[1]
    rollout = yaml.safe_load((ROOT / "cloudbuild.yaml").read_text())["steps"][-1]["args"]
    manual = "".join((ROOT / page).read_text() for page in ("README.md", "docs/deployment.md"))
    documented = [line.removeprefix("gcloud ") for line in commands(manual.replace("\\\n", ""))]

    for words in [rollout, *map(shlex.split, calls.splitlines() + documented)]:
        command, defined = tree, dict(tree["flags"])
        for word in words:
            if word in command["commands"]:
                command = command["commands"][word]
                defined |= command["flags"]
        assert not command["commands"], f"{words} is no command"
        defined |= {f"--no-{flag[2:]}": "bool" for flag in defined if defined[flag] == "bool"}
        for flag, _, value in (word.partition("=") for word in words if word.startswith("--")):
            assert flag in defined, f"{words} has no {flag}"
            assert isinstance(defined[flag], str) or not value or value in defined[flag], flag
