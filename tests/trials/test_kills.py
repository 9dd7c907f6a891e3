import os
import random
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing, suppress

import httpx

from app.durability.snapshots import pack
from memory_engine import Glyph, Memory
from memory_engine.store.records import Contents, Record
from tests.trials.story import LONG, break_rule, is_reviewed_once, teach

KILLS = 50 if LONG else 3
LESSONS_PER_UPLOAD = 300
LATEST_KILL_SECONDS = 0.9


def upload_of(number):
    glyphs = (
        Glyph(f"upload-{number}-{n}", "lesson", f"Shelf {n} of aisle {number} is painted")
        for n in range(LESSONS_PER_UPLOAD)
    )
    return b"".join(pack(Contents("local", tuple(Record.written(g, 1.0) for g in glyphs))))


def query(file, statement):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(statement).fetchall()


class Traffic:
    """Reviews, merges and uploads, with a record of which were accepted."""

    def __init__(self, project):
        self.project = project
        self.reviews, self.merges, self.uploads = [], [], {}

    def prepare(self, number):
        merged = self.project.open(f"Set limit {number}", {f"{number}.py": f"limit = {number}\n"})
        merged.merge()
        opened = [break_rule(self.project, f"refund_{number}_{n}") for n in range(3)]
        return [(self.merges, merged), *((self.reviews, request) for request in opened)]

    def send(self, service, number, events):
        self.uploads[number] = False
        with suppress(httpx.TransportError):
            for record, request in events:
                assert service.send(request.event.payload).status_code == 202
                record.append(request)
            path = f"/sync-memory?project={self.project.id}"
            service.client.post(path, content=upload_of(number)).raise_for_status()
            self.uploads[number] = True


def test_kill_9_at_random_moments_loses_and_repeats_nothing(start, project):
    service, traffic, dice, struck = start(), Traffic(project), random.Random(9), Counter()
    teach(service)
    for number in range(KILLS):
        events = traffic.prepare(number)
        worker = service.worker_pid(number + 1)
        victim = ("both", "server", "worker")[number % 3]
        pid = {"both": -service.process.pid, "server": service.process.pid, "worker": worker}[
            victim
        ]
        kill = threading.Timer(dice.uniform(0, LATEST_KILL_SECONDS), os.kill, [pid, signal.SIGKILL])
        kill.start()
        traffic.send(service, number, events)
        kill.join()
        running = "SELECT 1 FROM workflow_status WHERE status = 'PENDING'"
        struck["a running job"] += bool(query(service.data_dir / "jobs.db", running))
        struck["a request"] += not traffic.uploads[number]
        if victim != "worker":
            service.process.wait()
            service.start()
    service.settle()
    print(f"{KILLS} kills struck {dict(struck)}; accepted {len(traffic.reviews)} reviews,", end=" ")
    print(f"{len(traffic.merges)} merges, {sum(traffic.uploads.values())} uploads")

    assert traffic.reviews
    assert [request.iid for request in traffic.reviews if not is_reviewed_once(request)] == []
    with Memory(service.data_dir / "memory.db") as memory:
        space = memory.space(str(project.id))
        assert all(space.get(request.landed) for request in traffic.merges)
        for number, was_accepted in traffic.uploads.items():
            held = len(space.known(f"upload-{number}-{n}" for n in range(LESSONS_PER_UPLOAD)))
            assert held == LESSONS_PER_UPLOAD or (held, was_accepted) == (0, False)
    for file in service.data_dir.glob("*.db"):
        assert query(file, "PRAGMA integrity_check") == [("ok",)]
