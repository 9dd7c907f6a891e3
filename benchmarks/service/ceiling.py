"""The most RAM that the service takes: the largest upload beside six of the largest reviews.

On Cloud Run files are RAM too, so the data folder and the temporary files count. Linux only.
"""

import argparse
import gzip
import io
import json
import os
import re
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from app.memory.transfer import export_file
from app.sandbox import Sandbox
from app.sandbox.project import Project
from benchmarks.service import stores
from memory_engine import Memory
from memory_engine.code.size import MAX_CHANGED_LINES, MAX_CHARACTERS
from tests.support.models import ModelServer
from tests.support.servers import run_s3
from tests.support.service import RunningService

GOAL_MB = 1_500
REVIEWS = 6
FORMS = ("db", "db.gz", "jsonl", "jsonl.gz")
NEW_PROJECT = "999"
SAMPLE_SECONDS = 0.1
_LARGEST_FILE = 150_000
"""GitLab leaves a larger file out of a diff."""


def measure(
    folder: Path, history: Path | None, upload: Path, reviews: int, bucket: bool
) -> dict[str, object]:
    """Each review is of a project of its own, whose memory is the history, if one is given."""
    with ExitStack() as stack:
        gitlab, model = stack.enter_context(Sandbox()), stack.enter_context(ModelServer())
        variables = {"GITLAB_URL": gitlab.url, "GITLAB_TOKEN": gitlab.token}
        variables |= {"PRECEDENT_WARM_START": "0", "PRECEDENT_CATCH_UP_SECONDS": "0"}
        variables |= {"TMPDIR": str(folder / "tmp"), **model.environment("vertex")}
        if bucket:
            variables |= stack.enter_context(run_s3()).new_place()
        service = RunningService(folder, **variables)
        (folder / "tmp").mkdir()
        readme = {"README.md": "# Shop\n"}
        projects = [gitlab.create_project(f"shop/{n}", files=readme) for n in range(reviews)]
        if history:
            stores.install_for(history, service.data_dir, [str(each.id) for each in projects])
        requests = [project.open("Add much", _largest_change()) for project in projects]
        stack.enter_context(service)
        service.worker_pid()
        for project in projects:
            _load_index(service, project)

        before, started = _usage(service), time.monotonic()
        with _peak(service) as peak:
            # The reviews begin when the whole file has arrived, when it takes the most room.
            def body() -> Iterator[bytes]:
                with upload.open("rb") as stream:
                    while block := stream.read(2**20):
                        yield block
                for request in requests:
                    service.send(request.event.payload).raise_for_status()

            path = f"/sync-memory?project={NEW_PROJECT}"
            reply = service.client.post(path, content=body(), timeout=3600)
            seconds = time.monotonic() - started
            service.settle(3600)
        assert reply.is_success, reply.text
        for request in requests:
            assert request.comments
            assert not any("past the limit" in note.body for note in request.comments)
        return {
            "file MB": upload.stat().st_size // 10**6,
            "changes": reply.json()["added"],
            "seconds": round(seconds),
            "MB before": before,
            "MB at the peak": peak,
            "MB after": _usage(service),
            "most MB of the HTTP process": _memory(service.process.pid, "VmHWM") // 10**6,
            "within the goal": peak["total"] < GOAL_MB,
        }


def _largest_change() -> dict[str, bytes]:
    """Real code, with comments that bring it to the limit on characters as well as on lines."""
    width = MAX_CHARACTERS // MAX_CHANGED_LINES - len("+\n")
    files, left = {}, MAX_CHANGED_LINES
    for path, content in stores.python_files():
        lines = content.splitlines()[: min(left, _LARGEST_FILE // width)]
        words = io.BytesIO(b" ".join(re.findall(rb"\w+", content)) * width)
        if lines and content.isascii():
            filled = [(line + b"  # " + words.read(width))[:width] for line in lines]
            files[path] = b"\n".join(filled) + b"\n"
            left -= len(lines)
        if not left:
            break
    return files


def _load_index(service: RunningService, project: Project) -> None:
    service.send(project.open("Add one", {"one.py": "one = 1\n"}).event.payload)
    service.settle(600)


@contextmanager
def _peak(service: RunningService) -> Iterator[dict[str, int]]:
    """The usage at the moment of its greatest total."""
    peak, done = _usage(service), threading.Event()

    def watch() -> None:
        while not done.wait(SAMPLE_SECONDS):
            usage = _usage(service)
            if usage["total"] > peak["total"]:
                peak.update(usage)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def _usage(service: RunningService) -> dict[str, int]:
    """In MB. Shared libraries count once for each process."""
    resident = {}
    files = [*service.data_dir.rglob("*"), *(service.folder / "tmp").rglob("*")]
    for pid in _process_group(service.process.pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            resident[pid] = _memory(pid, "VmRSS")
            files += Path(f"/proc/{pid}/fd").iterdir()
    sizes = {}
    for file in files:
        with suppress(FileNotFoundError, ProcessLookupError):
            found = file.stat()
            # Of the open files, only those with no name are not in the folders already.
            if stat.S_ISREG(found.st_mode) and (file.parent.name != "fd" or not found.st_nlink):
                sizes[found.st_ino] = found.st_blocks * 512
    http = resident.pop(service.process.pid)
    usage = {"http": http, "worker": sum(resident.values()), "files": sum(sizes.values())}
    usage["total"] = sum(usage.values())
    return {name: size // 10**6 for name, size in usage.items()}


def _memory(pid: int, field: str) -> int:
    """In bytes. A process that has ended but is not yet reaped has none."""
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(rf"{field}:\s+(\d+)", status))) * 1024


def _process_group(leader: int) -> Iterator[int]:
    for folder in Path("/proc").glob("[0-9]*"):
        pid = int(folder.name)
        with suppress(ProcessLookupError):
            if os.getpgid(pid) == leader:
                yield pid


def _in_form(store: Path, form: str) -> Path:
    file = store.with_name(f"{store.stem}.{form}")
    if file.exists():
        return file
    if form == "db.gz":
        partial = file.with_suffix(".partial")
        with store.open("rb") as source, gzip.open(partial, "wb", 1) as target:
            shutil.copyfileobj(source, target)
        partial.rename(file)
    else:
        with Memory(store) as memory:
            export_file(memory.spaces(), file)
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="whose history fills the stores")
    parser.add_argument("--form", choices=FORMS, action="append", help="of the upload")
    parser.add_argument("--reviews", type=int, default=REVIEWS)
    parser.add_argument("--no-history", action="store_true", help="in the reviewed projects")
    parser.add_argument("--no-bucket", action="store_true", help="where SeaweedFS is missing")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the stores between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="precedent-") as scratch:
        cache = arguments.cache or Path(scratch)
        history = None if arguments.no_history else stores.history(cache, arguments.repository)
        largest = stores.largest_upload(cache, arguments.repository)
        for form in arguments.form or FORMS:
            folder, upload = Path(scratch, form), _in_form(largest, form)
            figures = measure(folder, history, upload, arguments.reviews, not arguments.no_bucket)
            print(form, json.dumps(figures | {"load": round(os.getloadavg()[0], 1)}), flush=True)
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
