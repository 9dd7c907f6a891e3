"""The real service, as `precedent serve` in a process of its own on loopback."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import httpx

from tests.support.servers import free_ports, wait_for

API_TOKEN = "api-token-for-tests"
READ_TOKEN = "read-token-for-tests"
WEBHOOK_SECRET = "webhook-secret-for-tests"
GITLAB_TOKEN = "gitlab-token-for-tests"

INHERITED = ("PATH", "PYTHONPATH", "TEST_NETWORK_ESCAPES")
SERVE = (sys.executable, "-m", "app.cli", "serve")


class RunningService:
    """A context manager. Keyword arguments are environment variables.

    `client` carries the administrator's token. The address stays the same over restarts.
    """

    def __init__(self, folder, *, command=SERVE, **variables):
        folder.mkdir(parents=True, exist_ok=True)
        (port,) = free_ports(1)
        self.folder = folder
        self.data_dir = folder / "data"
        self.url = f"http://127.0.0.1:{port}"
        self.webhook_url = f"{self.url}/webhook/gitlab"
        self.command = [*command, "--host", "127.0.0.1", "--port", str(port)]
        self.environment = {
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            # Nothing listens on port 1, so without a sandbox GitLab is simply down.
            "GITLAB_URL": "http://127.0.0.1:1",
            "GITLAB_TOKEN": GITLAB_TOKEN,
            "GITLAB_WEBHOOK_SECRET": WEBHOOK_SECRET,
            "PRECEDENT_API_TOKEN": API_TOKEN,
            "PRECEDENT_READ_TOKEN": READ_TOKEN,
            "PRECEDENT_DATA_DIR": str(self.data_dir),
            "PRECEDENT_SETTLE_SECONDS": "0",
            **{name: str(value) for name, value in variables.items()},
        }
        headers = {"Authorization": f"Bearer {self.environment['PRECEDENT_API_TOKEN']}"}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, error_type, *_):
        self.kill()
        self.client.close()
        if error_type:
            print(self.log()[-20_000:])

    def spawn(self):
        with (self.folder / "service.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def start(self):
        self.spawn()
        wait_for(lambda: self.process.poll() is not None or self.is_healthy(), "/health")
        assert self.process.poll() is None, self.log()

    def is_healthy(self):
        try:
            return self.client.get("/health").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        """SIGTERM, with the 10 seconds that Cloud Run allows."""
        self.process.terminate()
        self.process.wait(10)

    def kill(self):
        """`kill -9` of the service and its worker."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def send(self, event):
        secret = self.environment["GITLAB_WEBHOOK_SECRET"]
        return self.client.post("/webhook/gitlab", json=event, headers={"X-Gitlab-Token": secret})

    def stats(self):
        return self.client.get("/stats").raise_for_status().json()

    def failed_jobs(self):
        return self.client.get("/jobs/failed").raise_for_status().json()

    def settle(self, seconds=90, *, failed=0):
        """Wait until no job is left, and check how many have failed."""
        wait_for(lambda: self.stats()["jobs"]["pending"] == 0, "the jobs to finish", seconds)
        assert len(self.failed_jobs()) == failed, self.failed_jobs()

    def log(self):
        return (self.folder / "service.log").read_text(errors="replace")

    def worker_pid(self, count=1):
        """Wait until that many workers have begun to run jobs, and give the last one's id."""

        def started():
            return re.findall(r'"pid": (\d+)', self.log())[count - 1 :]

        return int(wait_for(started, "the worker")[-1])
