import os
import signal
import sys

import pytest

from app.durability.storage import lock_data_dir
from app.service import Service
from app.settings import Settings
from memory_engine import PrecedentError
from tests.support.servers import wait_for
from tests.support.service import RunningService

UVICORN = (sys.executable, "-m", "uvicorn", "app.main:app")


@pytest.mark.parametrize(
    "missing", ["GITLAB_TOKEN", "GITLAB_WEBHOOK_SECRET", "PRECEDENT_API_TOKEN"]
)
def test_the_service_names_a_missing_secret(missing):
    secrets = dict.fromkeys(["GITLAB_TOKEN", "GITLAB_WEBHOOK_SECRET", "PRECEDENT_API_TOKEN"], "x")
    with pytest.raises(PrecedentError, match=f"Set {missing} in"):
        Service(Settings(**secrets | {missing: None}))


@pytest.mark.parametrize(
    ("given", "limit"),
    [
        ({"model_timeout_seconds": 5}, 1200),
        ({"model_timeout_seconds": 1800}, 18_000),
        ({"model_timeout_seconds": 1800, "job_seconds": 60}, 60),
    ],
)
def test_a_slow_model_gets_a_longer_job_limit_unless_one_is_set(given, limit):
    assert Settings(**given).job_limit_seconds == limit


def test_serve_refuses_to_start_without_its_secrets(precedent):
    assert "GITLAB_TOKEN" in precedent("serve", status=2).stderr


def test_under_plain_uvicorn_the_worker_is_replaced_and_dies_with_its_parent(tmp_path):
    with RunningService(tmp_path, command=UVICORN, K_SERVICE="precedent") as service:
        assert "ALL MEMORY WILL BE LOST" in service.log()
        first = service.worker_pid()
        os.kill(first, signal.SIGKILL)
        assert service.worker_pid(2) != first
        assert "precedent_worker_restarts_total 1.0" in service.client.get("/metrics").text

        settings = Settings(data_dir=service.data_dir)
        assert lock_data_dir(settings) is None
        service.process.kill()
        wait_for(lambda: lock_data_dir(settings), "the worker to end")
