"""A running service, for the tests of routes and pages."""

import uuid

import pytest

from app.sandbox import Sandbox
from tests.support.service import RunningService


@pytest.fixture(scope="session")
def gitlab():
    with Sandbox(sub_path="/gitlab") as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def service(gitlab, tmp_path_factory):
    """One process for all the routes' tests, which keep apart by using their own projects."""
    with RunningService(
        tmp_path_factory.mktemp("service"),
        GITLAB_URL=gitlab.url,
        GITLAB_TOKEN=gitlab.token,
        PRECEDENT_CATCH_UP_SECONDS=0,
        PRECEDENT_RETRY_SECONDS=0.01,
    ) as running:
        yield running


@pytest.fixture
def project(gitlab):
    return gitlab.create_project(f"shop/{uuid.uuid4().hex}", files={"README.md": "# Shop\n"})


@pytest.fixture
def recalled(service):
    def texts(query, project=None):
        path = f"/recall?project={project}" if project else "/recall"
        reply = service.client.post(path, json={"query": query})
        return [result["text"] for result in reply.raise_for_status().json()["results"]]

    return texts
