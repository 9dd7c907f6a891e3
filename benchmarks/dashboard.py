"""Time the dashboard's pages on a large project, beside the same pages on a small one (Linux)."""

import argparse
import os
import tempfile
from pathlib import Path

from app.runs import Runs
from benchmarks.service import stores
from memory_engine import Memory, Outcome
from memory_engine.store.records import Contents
from tests.support.service import RunningService

SMALL_SPACE, SMALL_GLYPHS = "2", 1_000
GROUP_PROJECTS, FINDINGS, REVIEWS = 60, 500, 100
ROUNDS = 10
PAGES = {
    "overview": "/?",
    "changes and lessons": "/memory?",
    "all kinds": "/memory?show=all",
    "all kinds, last page": "/memory?show=all&page={last}",
    "strongest": "/memory?show=all&view=strongest",
    "pinned": "/memory?show=all&view=pinned",
    "search": "/memory?q=close+the+connection+after+a+timeout",
    "one glyph": "/glyph?id={glyph}",
}


def prepare(data_dir: Path) -> tuple[dict[str, int], str]:
    """Add a sample as a second project. Gives each project's size, and a change that both have."""
    with Memory(data_dir / "memory.db") as memory:
        records = memory.space(stores.SPACE).contents().records
        sample = records[:: len(records) // SMALL_GLYPHS]
        small = memory.space(SMALL_SPACE)
        small.merge(Contents(records=sample))
        sizes = {stores.SPACE: len(records), SMALL_SPACE: len(sample)}
        return sizes, small.glyphs(kinds=["change"], limit=1)[0].id


def add_group(data_dir: Path) -> None:
    """The two projects, and copies of the small one, each with a month's findings and reviews."""
    with Memory(data_dir / "memory.db") as memory, Runs(data_dir / "runs.db") as runs:
        sample, now = memory.space(SMALL_SPACE).contents().records, memory.clock()
        for number in range(1, GROUP_PROJECTS + 1):
            space = memory.space(str(number))
            space.describe(f"shop/project-{number}", None)
            space.merge(Contents(records=sample))
            space.record(Outcome(f"!{n}:0", "accepted", now - 5_000 * n) for n in range(FINDINGS))
            for iid in range(REVIEWS):
                with runs.record("review", space.name, f"!{iid}"):
                    pass


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def milliseconds(service: RunningService, address: str, rounds: int = ROUNDS) -> float:
    """The service's processor time for a page, which other work on the machine changes little."""
    before = processor_seconds(service.process.pid)
    for _ in range(rounds):
        service.client.get(address).raise_for_status()
    return 1000 * (processor_seconds(service.process.pid) - before) / rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="whose history fills the memory")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the store between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="precedent-") as scratch:
        service = RunningService(Path(scratch), PRECEDENT_CATCH_UP_SECONDS=0)
        store = stores.one_project(arguments.cache or Path(scratch), arguments.repository)
        stores.install(store, service.data_dir)
        sizes, glyph = prepare(service.data_dir)
        add_group(service.data_dir)
        with service:
            service.worker_pid()
            service.client.get("/group?group=shop")
            group = milliseconds(service, "/group?group=shop")
            print(f"The overview of {GROUP_PROJECTS} projects: {group:.0f} ms")
            first = milliseconds(service, f"/memory?project={stores.SPACE}", rounds=1)
            print(f"Glyphs: {[*sizes.values()]}. The first list, which loads them: {first:.0f} ms")
            for name, page in PAGES.items():
                addresses = [
                    f"{page.format(last=size // 25, glyph=glyph)}&project={space}"
                    for space, size in sizes.items()
                ]
                for address in addresses:
                    service.client.get(address)
                large, small = (milliseconds(service, address) for address in addresses)
                print(f"{name:22}{large:6.0f} ms{small:6.0f} ms{large / small:6.1f} times")


if __name__ == "__main__":
    main()
