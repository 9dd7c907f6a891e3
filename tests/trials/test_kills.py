import os
import random
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing, suppress

import httpx
import pytest

from app.durability.packing import pack
from memory_engine import Glyph, Memory
from memory_engine.store.records import Contents, Record
from tests.support.long import LONG
from tests.trials.story import accepted, break_rule, is_reviewed_once, teach

KILLS = 50 if LONG else 3
LESSONS_PER_UPLOAD = 100


def upload_of(number):
    glyphs = (
        Glyph(f"upload-{number}-{n}", "lesson", f"Shelf {n} of aisle {number} is painted")
        for n in range(LESSONS_PER_UPLOAD)
    )
    return b"".join(pack([Contents("local", tuple(Record.written(g, 1.0) for g in glyphs))]))


def query(file, statement):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(statement).fetchall()


class Traffic:
    """Reviews, merges and uploads, with a record of which were accepted."""

    def __init__(self, service, project):
        self.service, self.project = service, project
        self.reviews, self.merges, self.uploads = [], [], {}

    def send_events(self, number):
        merged = self.project.open(f"Set limit {number}", {f"{number}.py": f"limit = {number}\n"})
        merged.merge()
        opened = [break_rule(self.project, f"refund_{number}_{n}") for n in range(2)]
        self.merges.append(accepted(self.service, merged))
        self.reviews += [accepted(self.service, request) for request in opened]

    def upload(self, number, content):
        self.uploads[number] = False
        with suppress(httpx.TransportError):
            path = f"/sync-memory?project={self.project.id}"
            reply = self.service.client.post(path, content=content).raise_for_status()
            self.uploads[number] = True
            return reply.elapsed.total_seconds()


def wait_for_calls(gitlab, count):
    """More closely than `wait_for`, or the kills would bunch at its moments."""
    deadline = time.monotonic() + 90
    while len(gitlab.requests) < count:
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.timeout(120 * KILLS)
def test_kill_9_at_random_moments_loses_and_repeats_nothing(start, gitlab, project):
    """Moments are drawn from the length of an undisturbed round, to suit any machine."""
    service, dice, struck = start(), random.Random(9), Counter()
    teach(service)
    traffic = Traffic(service, project)
    traffic.send_events(0)
    service.settle()
    calls, upload_seconds = len(gitlab.requests), traffic.upload(0, upload_of(0))
    for number in range(1, KILLS + 1):
        # The whole process group, the HTTP process, or the worker.
        victim = (-service.process.pid, service.process.pid, service.worker_pid(number))[number % 3]
        kill = threading.Timer(dice.uniform(0, upload_seconds), os.kill, [victim, signal.SIGKILL])
        content, moment = upload_of(number), len(gitlab.requests) + dice.randrange(calls * 3 // 4)
        traffic.send_events(number)
        wait_for_calls(gitlab, moment)
        kill.start()
        traffic.upload(number, content)
        kill.join()
        running = "SELECT 1 FROM workflow_status WHERE status = 'PENDING'"
        struck["a running job"] += bool(query(service.data_dir / "jobs.db", running))
        struck["an upload"] += not traffic.uploads[number]
        if abs(victim) == service.process.pid:
            service.process.wait()
            service.start()
        service.settle()
    print(f"{KILLS} kills struck {dict(struck)}; accepted {len(traffic.reviews)} reviews,", end=" ")
    print(f"{len(traffic.merges)} merges, {sum(traffic.uploads.values())} uploads")

    assert struck["a running job"]
    assert [request.iid for request in traffic.reviews if not is_reviewed_once(request)] == []
    with Memory(service.data_dir / "memory.db") as memory:
        space = memory.space(str(project.id))
        assert all(space.get(request.landed) for request in traffic.merges)
        for number, was_accepted in traffic.uploads.items():
            held = len(space.known(f"upload-{number}-{n}" for n in range(LESSONS_PER_UPLOAD)))
            assert held == LESSONS_PER_UPLOAD or (held, was_accepted) == (0, False)
    for file in service.data_dir.glob("*.db"):
        assert query(file, "PRAGMA integrity_check") == [("ok",)]
