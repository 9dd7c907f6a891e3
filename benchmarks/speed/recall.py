"""Warm recall beside bm25s and GLIA, and one more merge, as one store grows."""

import io
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import bm25s
import Stemmer

from benchmarks.speed.timing import Took, at_the_median, middle, timed
from memory_engine import Change, Glyph, Memory, Space
from memory_engine.code.git import Repository
from memory_engine.scanner import scan_files

SIZES = (1_000, 10_000, 30_000, 100_000)
GLIA_SIZES = (10_000, 30_000)
QUERIES, MERGES, PROCESSES = 100, 30, 5
TURN = 20
"""Questions that each answers in a row, so that a change in the machine's load meets them all."""

Search = Callable[[str], object]


def report(folders: list[Path], glia: Path | None) -> None:
    """The questions are the first repository's commit titles, and each is asked once."""
    changes = list(
        Repository(folders[0]).changes(last=2 * QUERIES + len(SIZES) * (2 * MERGES + PROCESSES))
    )
    titles = [change.title for change in changes[: 2 * QUERIES]]
    merges, files = iter(changes[2 * QUERIES :]), _files(folders)
    with tempfile.TemporaryDirectory() as scratch, Memory(store := Path(scratch, "db")) as memory:
        space = memory.space()
        for size in SIZES:
            while sum(space.counts().values()) < size:
                if not (batch := list(islice(files, max(size // 500, 5)))):
                    raise SystemExit(f"The repositories have fewer than {size:,} glyphs.")
                scan_files(space, batch)
            glyphs = space.glyphs()
            searches = {"Precedent": space.recall, "bm25s": _bm25s(glyphs)}
            if glia and size in GLIA_SIZES:
                searches["GLIA"] = _glia(glia, glyphs, Path(scratch, str(size)))
            print(f"{len(glyphs):,} glyphs")
            _compare(searches, titles[:QUERIES], titles[QUERIES:])
            _merges(space, store, folders[0], merges)


def _compare(searches: dict[str, Search], warming: list[str], asked: list[str]) -> None:
    samples: dict[str, list[Took]] = {name: [] for name in searches}
    for search in searches.values():
        at_the_median(search, warming)
    for start in range(0, len(asked), TURN):
        for name, search in searches.items():
            samples[name] += (timed(partial(search, text)) for text in asked[start : start + TURN])
    ours = middle(samples["Precedent"])
    for name, own in samples.items():
        print(f"  recall, {name}: {middle(own)}, {middle(own).over(ours)} ours", flush=True)


def _merges(space: Space, store: Path, repository: Path, changes: Iterator[Change]) -> None:
    def warm(change: Change) -> None:
        space.learn_changes([change])
        space.standing(str(change.commit))  # Brings the substrate up to date.

    def cold(change: Change) -> None:
        with Memory(store) as memory:
            memory.space().learn_changes([change])

    def process(change: Change) -> None:
        command = [sys.executable, "-m", "app.cli", "history", change.commit, "--last", "1"]
        command += ["--repo", repository, "--db", store]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    for way, count in ((warm, MERGES), (cold, MERGES), (process, PROCESSES)):
        print(f"  one more merge, {way.__name__}: {at_the_median(way, islice(changes, count))}")


def _files(folders: list[Path]) -> Iterator[tuple[str, bytes]]:
    for folder in folders:
        archive = Repository(folder).run("archive", f"--prefix={folder.name}/", "HEAD")
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, file.read()


def _text(glyph: Glyph) -> str:
    return " ".join((glyph.name, glyph.path or "", glyph.text, glyph.reason))


def _bm25s(glyphs: list[Glyph]) -> Search:
    options = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25(corpus=glyphs)
    index.index(bm25s.tokenize(list(map(_text, glyphs)), **options), show_progress=False)
    return lambda query: index.retrieve(bm25s.tokenize(query, **options), show_progress=False)


def _glia(installed: Path, glyphs: list[Glyph], folder: Path) -> Search:
    """With its hash encoder, and each glyph stored under its name."""
    sys.path.append(str(installed))
    from glia.brain import GliaBrain
    from glia.encoder import encode_identifier

    folder.mkdir()
    brain = GliaBrain(folder, embedding_provider_name="deterministic")
    brain.init()
    for glyph in glyphs:
        vector = encode_identifier(glyph.name or glyph.id)
        brain.substrate.store_glyph(glyph.id, vector, glyph.text[:200], glyph.path or "")
    brain.save()
    return brain.recall
