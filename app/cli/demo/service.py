"""`precedent serve` in a process of its own, joined to a sandbox."""

import os
import secrets
import socket
import subprocess
import sys
import time
from typing import Any, Self

import httpx
from pydantic import SecretStr

from app.sandbox import Project, Sandbox
from app.settings import Settings
from memory_engine import PrecedentError

_MODEL_SETTINGS = ("provider", "model", "daily_", "google_", "vertex_")
_START_SECONDS = 60
_STOP_SECONDS = 10
_POLL_SECONDS = 0.08


class DemoService:
    """A context manager. Of `settings` it takes only those about the model."""

    def __init__(self, gitlab: Sandbox, settings: Settings) -> None:
        port = _free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.token = secrets.token_hex(16)
        self._secret = secrets.token_hex(16)
        self._log = gitlab.folder / "service.log"
        self._patience = _START_SECONDS + 5 * settings.model_timeout_seconds
        self._environment = _environment(
            **{name: value for name, value in settings if name.startswith(_MODEL_SETTINGS)},
            gitlab_url=gitlab.url,
            gitlab_token=gitlab.token,
            gitlab_webhook_secret=self._secret,
            api_token=self.token,
            data_dir=gitlab.folder / "data",
            port=port,
            settle_seconds=0,
            catch_up_seconds=0,
            warm_start=0,
        )
        headers = {"Authorization": f"Bearer {self.token}"}
        self._client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def __enter__(self) -> Self:
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "app.cli", "serve", "--host", "127.0.0.1"],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()
        self._process.terminate()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def connect(self, project: Project) -> None:
        self.settle()
        project.add_hook(f"{self.url}/webhook/gitlab", self._secret)

    def settle(self) -> None:
        """Wait until the service is up and has no job left."""
        deadline = time.monotonic() + self._patience
        while not self._is_idle():
            if self._process.poll() is not None:
                raise PrecedentError(f"The service stopped. {self._last_words()}")
            if time.monotonic() > deadline:
                raise PrecedentError(f"The service did not finish its jobs. {self._last_words()}")
            time.sleep(_POLL_SECONDS)

    def failed_jobs(self) -> list[dict[str, Any]]:
        return list(self._client.get("/jobs/failed?limit=1000").raise_for_status().json())

    def wait(self) -> None:
        self._process.wait()

    def _is_idle(self) -> bool:
        try:
            return not self._client.get("/stats").raise_for_status().json()["jobs"]["pending"]
        except httpx.HTTPError:
            return False

    def _last_words(self) -> str:
        return "Its log ends:\n" + self._log.read_text("utf-8", "replace")[-1500:]


def _environment(**values: object) -> dict[str, str]:
    environment = dict(os.environ)
    for name, field in Settings.model_fields.items():
        value = values.get(name)
        value = value.get_secret_value() if isinstance(value, SecretStr) else value
        # An empty variable also hides the one in a precedent.env, such as a real database.
        environment[str(field.alias)] = "" if value is None else str(value)
    unproxied = environment.get("no_proxy") or environment.get("NO_PROXY")
    environment["no_proxy"] = ",".join(filter(None, [unproxied, "127.0.0.1"]))
    return environment


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
