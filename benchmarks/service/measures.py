"""Each measure takes a scratch folder, and a store if it needs one, and gives named figures."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

from app.sandbox import Sandbox
from app.sandbox.merge_request import MergeRequest
from app.sandbox.project import Project
from benchmarks.service import stores
from benchmarks.service.sender import send_all
from tests.support.models import ModelServer
from tests.support.servers import run_postgres, run_s3, wait_for
from tests.support.service import WEBHOOK_SECRET, RunningService

Figures = dict[str, object]

RATE, SECONDS, MERGE_REQUESTS = 100, 30, 200
REVIEWS, LINES = 1_000, 100
IDLE_SECONDS, HANGING, TRIES = 20, 24, 9
QUIET = {"PRECEDENT_WARM_START": 0, "PRECEDENT_CATCH_UP_SECONDS": 0}


def webhooks(folder: Path, store: Path, **variables: str) -> Figures:
    """Every event is a job of its own, and the first for each merge request is a whole review."""
    with _reviewing(folder, store, **variables) as (service, project):
        requests = list(islice(_merge_requests(project), MERGE_REQUESTS))
        bodies = [_event(requests[n % len(requests)], n) for n in range(RATE * SECONDS)]
        address = service.url.removeprefix("http://")
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            replies = pool.submit(send_all, address, WEBHOOK_SECRET, bodies, RATE).result()
        meanwhile = sum(bool(request.comments) for request in requests)
        service.settle(1800)
        cuts = statistics.quantiles([seconds * 1000 for _, seconds in replies], n=100)
        return {
            "accepted": sum(status == 202 for status, _ in replies),
            "jobs done": service.log().count('"Job done"') - 1,
            "p50, p99 ms": [round(cuts[49], 1), round(cuts[98], 1)],
            "reviews posted meanwhile": meanwhile,
            "reviewed once": sum(len(request.comments) == 1 for request in requests),
        }


def webhooks_on_postgres(folder: Path, store: Path) -> Figures:
    with run_postgres() as postgres:
        return webhooks(folder, store, PRECEDENT_DATABASE_URL=postgres.new_database())


def reviews(folder: Path, store: Path) -> Figures:
    with _reviewing(folder, store) as (service, project):
        # The HTTP process loads an index of its own once it is asked.
        _recall(service, stores.SPACE)
        requests, megabytes = _merge_requests(project), []
        for _ in range(10):
            batch = list(islice(requests, REVIEWS // 10))
            for request in batch:
                service.send(request.event.payload).raise_for_status()
            service.settle(1800)
            assert all(request.comments for request in batch)
            megabytes.append(_megabytes(service, "VmRSS"))
        return {"MB after each tenth": megabytes, "peak MB": _megabytes(service, "VmHWM")}


def idle(folder: Path) -> Figures:
    """Percent of one core, for both processes together."""
    figures: Figures = {"% on SQLite": _idle_percent(folder / "sqlite")}
    with run_s3() as s3:
        figures["% with snapshots"] = _idle_percent(folder / "snapshots", **s3.new_place())
    with run_postgres() as postgres:
        url = postgres.new_database()
        figures["% on PostgreSQL"] = _idle_percent(folder / "postgres", PRECEDENT_DATABASE_URL=url)
    return figures


def fair_share(folder: Path) -> Figures:
    """From an event to its job's first request: alone, and while another project's jobs hang."""
    with Sandbox() as gitlab:
        stuck, other = (gitlab.create_project(name, files={"a": "a\n"}) for name in ("a/a", "b/b"))
        variables = {"GITLAB_URL": gitlab.url, "GITLAB_TOKEN": gitlab.token}
        hanging = [stuck.open(f"Add {n}", {f"{n}.py": "n = 1\n"}) for n in range(HANGING)]
        with RunningService(folder, **variables, **QUIET) as service:
            service.worker_pid()
            _start_milliseconds(service, gitlab, other)
            alone = [_start_milliseconds(service, gitlab, other) for _ in range(TRIES)]
            hang = gitlab.hang("GET", f"/projects/{stuck.id}/merge_requests/", times=None)
            for request in hanging:
                service.send(request.event.payload).raise_for_status()
            beside = [_start_milliseconds(service, gitlab, other) for _ in range(TRIES)]
            assert hang.reached.is_set()
    return {
        "median, longest ms alone": [statistics.median(alone), max(alone)],
        f"beside {HANGING} that hang": [statistics.median(beside), max(beside)],
    }


def start(folder: Path, store: Path) -> Figures:
    with run_s3() as s3:
        service = RunningService(folder, **s3.new_place(), **QUIET)
        stores.install(store, service.data_dir)
        with service:
            wait_for(lambda: service.stats()["snapshots"]["saved_at"], "the snapshot", 600)
            figures: Figures = {"glyphs": service.stats()["glyphs"]}
            figures["peak MB while saving"] = _megabytes(service, "VmHWM")
            service.stop()
            figures["from disk"] = _timed_start(service)
            shutil.rmtree(service.data_dir)
            figures["from a snapshot"] = _timed_start(service)
    return figures


def projects(folder: Path, store: Path) -> Figures:
    figures: Figures = {}
    stores.install(store, folder / "data")
    for budget in (400, 50):
        with RunningService(folder, **QUIET, PRECEDENT_MEMORY_BUDGET_MB=budget) as service:
            service.worker_pid(len(figures) + 1)
            idle = _megabytes(service, "VmRSS")
            for number in range(stores.PROJECTS):
                _recall(service, str(number + 1))
            figures[f"MB idle and used, budget {budget}"] = [idle, _megabytes(service, "VmRSS")]
            service.stop()
    return figures


def _idle_percent(folder: Path, **variables: str) -> float:
    with RunningService(folder, **variables) as service:
        pids = (service.process.pid, service.worker_pid())
        time.sleep(5)
        before = sum(map(_cpu_seconds, pids))
        time.sleep(IDLE_SECONDS)
        return round(100 * (sum(map(_cpu_seconds, pids)) - before) / IDLE_SECONDS, 2)


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = map(int, fields[11:13])
    return (user + system) / os.sysconf("SC_CLK_TCK")


def _start_milliseconds(service: RunningService, gitlab: Sandbox, project: Project) -> int:
    name = f"file_{len(gitlab.requests)}.py"
    request = project.open(f"Add {name}", {name: "n = 1\n"})
    begun = gitlab.before("GET", f"/projects/{project.id}$", lambda: None)
    sent = time.monotonic()
    service.send(request.event.payload).raise_for_status()
    assert begun.reached.wait(600)
    seconds = time.monotonic() - sent
    wait_for(lambda: request.comments, "the review")
    return round(seconds * 1000)


def _timed_start(service: RunningService) -> Figures:
    started = time.monotonic()
    service.start()
    seconds = {"healthy": time.monotonic() - started}
    wait_for(lambda: service.client.get("/stats").is_success, "the restore", 600)
    seconds["restored"] = time.monotonic() - started
    _recall(service, stores.SPACE)
    seconds["first recall"] = time.monotonic() - started
    peak = _megabytes(service, "VmHWM")
    service.stop()
    return {name: round(value, 1) for name, value in seconds.items()} | {"peak MB": peak}


@contextmanager
def _reviewing(
    folder: Path, store: Path, **variables: str
) -> Iterator[tuple[RunningService, Project]]:
    """A service that has made one review, with a loopback server as its model."""
    with Sandbox() as gitlab, ModelServer() as model:
        project = gitlab.create_project("shop/web", files={"README.md": "# Shop\n"})
        variables |= {"GITLAB_URL": gitlab.url, "GITLAB_TOKEN": gitlab.token}
        service = RunningService(folder, **variables, **QUIET, **model.environment("vertex"))
        stores.install(store, service.data_dir)
        if "PRECEDENT_DATABASE_URL" in variables:
            move = [sys.executable, "-m", "app.cli", "move-to-postgres"]
            subprocess.run(move, env=service.environment, check=True, stdout=sys.stderr)
        with service:
            service.send(next(_merge_requests(project)).event.payload)
            service.settle(600)
            yield service, project


def _merge_requests(project: Project) -> Iterator[MergeRequest]:
    for path, content in stores.python_files():
        if len(lines := content.splitlines(keepends=True)) >= 2 * LINES:
            yield project.open(f"Add {path}", {path: b"".join(lines[LINES : 2 * LINES])})


def _event(request: MergeRequest, number: int) -> bytes:
    payload = request.event.payload
    attributes = payload["object_attributes"] | {"updated_at": str(number)}
    return json.dumps(payload | {"object_attributes": attributes}).encode()


def _recall(service: RunningService, project: str) -> None:
    question = {"query": "close the connection after a timeout"}
    service.client.post(f"/recall?project={project}", json=question, timeout=600).raise_for_status()


def _megabytes(service: RunningService, field: str) -> int:
    """Of both processes. Shared libraries count twice."""
    pids = (service.process.pid, service.worker_pid())
    statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(map(int, re.findall(rf"{field}:\s+(\d+)", statuses))) // 1024
