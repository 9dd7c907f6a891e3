"""A group with a subgroup on the sandbox, the real service, and an administrator's terminal."""

import pytest

from app.sandbox import Role, Sandbox
from tests.support.service import API_TOKEN, WEBHOOK_SECRET, RunningService

START = {"README.md": "# Start\n"}


class Company:
    """The bot is a Developer of the group, and the commands run with an Owner's token."""

    def __init__(self, gitlab, service, run, monkeypatch):
        self.gitlab, self.service, self._run, self._patch = gitlab, service, run, monkeypatch
        self.group = gitlab.group("shop")
        self.owner = gitlab.add_user("owner")
        self.group.members = {self.owner.id: Role.OWNER, gitlab.bot.id: Role.DEVELOPER}
        self.web = self.create("shop/web")
        self.payments = self.create("shop/backend/payments")
        self.variables = {
            "GITLAB_URL": gitlab.url,
            "GITLAB_TOKEN": gitlab.add_token(self.owner),
            "GITLAB_WEBHOOK_SECRET": WEBHOOK_SECRET,
            "PRECEDENT_API_TOKEN": API_TOKEN,
            "PRECEDENT_PUBLIC_URL": service.url,
        }

    def create(self, path):
        return self.gitlab.create_project(path, START)

    def run(self, *arguments, status=0, **variables):
        """Gives all that it printed, with single spaces."""
        with self._patch.context() as patch:
            for name, value in (self.variables | variables).items():
                patch.setenv(name, value)
            done = self._run(*arguments, status=status)
        return " ".join((done.stdout + done.stderr).split())

    def open(self, project):
        name = f"file{len(project.merge_requests)}.py"
        return project.open("Add a file", {name: "a = 1\n"})

    def is_reviewed(self, project):
        request = self.open(project)
        self.service.settle()
        return bool(request.comments)


@pytest.fixture
def service_variables():
    return {"PRECEDENT_WARM_START": 0}


@pytest.fixture
def company(tmp_path, run, monkeypatch, service_variables):
    with Sandbox(sub_path="/gitlab") as gitlab:
        access = {"GITLAB_URL": gitlab.url, "GITLAB_TOKEN": gitlab.token}
        with RunningService(tmp_path / "service", **access, **service_variables) as service:
            yield Company(gitlab, service, run, monkeypatch)
