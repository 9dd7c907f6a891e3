"""The real service meets crashes, lost disks and failing peers, all on loopback."""

from contextlib import ExitStack

import pytest

from app.sandbox import Sandbox
from tests.support.service import RunningService


@pytest.fixture
def gitlab():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def project(gitlab):
    return gitlab.create_project("shop/web", files={"README.md": "# Shop\n"})


@pytest.fixture
def start(gitlab, tmp_path):
    """Starts an instance in its own folder. Catching up would hide a lost job, so it is off."""
    with ExitStack() as stack:

        def instance(name="service", **variables):
            defaults = {
                "GITLAB_URL": gitlab.url,
                "GITLAB_TOKEN": gitlab.token,
                "PRECEDENT_WARM_START": 0,
                "PRECEDENT_CATCH_UP_SECONDS": 0,
                "PRECEDENT_RETRY_SECONDS": 0.05,
            }
            return stack.enter_context(RunningService(tmp_path / name, **defaults | variables))

        yield instance
