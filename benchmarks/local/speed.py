"""The time of whole processes, and the size of the store."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.local import peers

REPEATS = 5
QUESTION = "how are database connections closed after a request"


def report(source: Path, glias: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(source, Path(scratch, "project"), symlinks=True))
        store = folder / ".precedent" / "memory.db"

        def precedent(*arguments: str) -> bytes:
            command = [sys.executable, "-m", "app.cli", *arguments, "--repo", str(folder)]
            return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout

        def first_scan() -> None:
            shutil.rmtree(store.parent, ignore_errors=True)
            precedent("scan")

        ours = _timed("scan", first_scan, 3)
        glyphs = json.loads(precedent("stats", "--json"))["glyphs"]
        print(f"  {glyphs:,} glyphs, {store.stat().st_size / glyphs:,.0f} bytes each")
        _timed("scan, with no change", partial(precedent, "scan"))
        _timed("recall", partial(precedent, "recall", QUESTION))
        command = [sys.executable, "-m", "app.cli", "--help"]
        _timed("--help", partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True))
        shutil.rmtree(store.parent)
        for installed in glias:
            _beside_glia(installed, folder, ours)


def _beside_glia(installed: Path, folder: Path, ours: float) -> None:
    done: dict = {}
    name = f"{peers.glia_name(installed)} scan"
    theirs = _timed(name, lambda: done.update(peers.run_glia(installed, folder, [])), 1)
    size = sum(file.stat().st_size for file in (folder / ".glia").glob("memory.db*"))
    print(f"  {done['glyphs']:,} glyphs, {size / done['glyphs']:,.0f} bytes each")
    print(f"  Precedent takes {theirs / ours:.1f} times less CPU")
    shutil.rmtree(folder / ".glia")


def _timed(name: str, run: Callable[[], object], repeats: int = REPEATS) -> float:
    """Prints the least of each time, and returns that of the CPU."""
    samples = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), _children_cpu()
        run()
        samples.append((time.perf_counter() - wall, _children_cpu() - cpu))
    wall, cpu = map(min, zip(*samples, strict=True))
    print(f"{name:<24}{wall:7.2f} s wall {cpu:7.2f} s CPU", flush=True)
    return cpu


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system
