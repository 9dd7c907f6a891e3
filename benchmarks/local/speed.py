"""The time of whole processes, and the size of the store."""

import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.local import peers
from benchmarks.speed.timing import Took, middle, timed

REPEATS = 5
QUESTION = "how are database connections closed after a request"


def report(source: Path, glias: list[Path]) -> None:
    """Times are medians: wall-clock, with CPU time in brackets."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(source, Path(scratch, "project"), symlinks=True))
        print(f"scan: {middle([_first_scan(folder) for _ in range(REPEATS)])}")
        glyphs = json.loads(_precedent("stats", "--json", "--repo", folder))["glyphs"]
        _print_size(glyphs, folder / ".precedent")
        commands = {
            "scan, with no change": ("scan", "--repo", folder),
            "recall": ("recall", QUESTION, "--repo", folder),
            "--help": ("--help",),
        }
        for name, arguments in commands.items():
            took = middle([timed(partial(_precedent, *arguments)) for _ in range(REPEATS)])
            print(f"{name}: {took}", flush=True)
        for number, installed in enumerate(glias):
            copy = shutil.copytree(source, Path(scratch, str(number)), symlinks=True)
            _beside_glia(installed, Path(copy), folder)


def _precedent(*arguments: str | Path) -> bytes:
    command = [sys.executable, "-m", "app.cli", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def _first_scan(folder: Path) -> Took:
    shutil.rmtree(folder / ".precedent", ignore_errors=True)
    return timed(partial(_precedent, "scan", "--repo", folder))


def _beside_glia(installed: Path, theirs: Path, ours: Path) -> None:
    """We scan again and again while GLIA scans once, since a machine's speed drifts."""
    samples, done = [], {}
    with ThreadPoolExecutor(1) as pool:
        glia = pool.submit(timed, lambda: done.update(peers.run_glia(installed, theirs, [])))
        while not glia.done():
            samples.append(_first_scan(ours))
    # Here the CPU time of children is that of both, so GLIA gives its own and our last is dropped.
    took, own = Took(glia.result().wall, done["cpu"]), middle(samples[:-1] or samples)
    print(f"{peers.glia_name(installed)} scan: {took}, {took.over(own)} ours meanwhile, {own}")
    _print_size(done["glyphs"], theirs / ".glia")


def _print_size(glyphs: int, folder: Path) -> None:
    size = sum(file.stat().st_size for file in folder.glob("memory.db*"))
    print(f"  {glyphs:,} glyphs, {size / glyphs:,.0f} bytes each", flush=True)
