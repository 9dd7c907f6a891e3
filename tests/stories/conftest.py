"""One sandbox and one real service for all stories. Each story has a project of its own."""

import base64

import pytest

from app.cli.demo import shop
from app.sandbox import Sandbox
from tests.support.service import RunningService

SIGNING_TOKEN = "whsec_" + base64.b64encode(b"a signing token for the stories!").decode()


@pytest.fixture(scope="package")
def gitlab():
    with Sandbox(sub_path="/gitlab") as sandbox:
        yield sandbox


@pytest.fixture(scope="package")
def service(gitlab, tmp_path_factory):
    with RunningService(
        tmp_path_factory.mktemp("service"),
        GITLAB_URL=gitlab.url,
        GITLAB_TOKEN=gitlab.token,
        GITLAB_WEBHOOK_SECRET=SIGNING_TOKEN,
        PRECEDENT_WARM_START=0,
    ) as running:
        yield running


@pytest.fixture
def project(gitlab, service):
    created = gitlab.create_project(f"shop/team/checkout-{len(gitlab.projects)}", shop.START)
    created.add_hook(service.webhook_url, SIGNING_TOKEN)
    yield created
    assert (gitlab.quick_actions, gitlab.mentions, gitlab.refused) == ([], [], [])
    assert {status for event in gitlab.take_events() for status in event.statuses} <= {200, 202}
