import uuid

import pytest

from app.sandbox import Role, Sandbox
from tests.support.people import Caller, service_with_sign_in
from tests.support.service import API_TOKEN


@pytest.fixture(scope="module")
def gitlab():
    with Sandbox(sub_path="/gitlab") as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def service(gitlab, tmp_path_factory):
    """It asks GitLab at every request."""
    service = service_with_sign_in(
        tmp_path_factory.mktemp("service"), gitlab, PRECEDENT_MEMBERSHIP_SECONDS=0
    )
    application = gitlab.oauth.register(f"{service.url}/sign-in-callback")
    service.environment |= {
        "PRECEDENT_PUBLIC_URL": service.url,
        "PRECEDENT_GITLAB_CLIENT_ID": application.id,
        "PRECEDENT_GITLAB_CLIENT_SECRET": application.secret,
    }
    with service:
        yield service


@pytest.fixture
def admin(service):
    return Caller(service, API_TOKEN)


@pytest.fixture
def project(gitlab):
    """In a group of its own."""
    made = gitlab.create_project(f"g{uuid.uuid4().hex}/web", {"README.md": "# Shop\n"})
    made.group.members[gitlab.bot.id] = Role.DEVELOPER
    yield made
    gitlab.faults.clear()
    gitlab.take_events()


@pytest.fixture
def member(gitlab, service, project):
    return lambda role, place=project: Caller.member(gitlab, service, {place: role})
