"""bm25s and GLIA. Each gives, for each question, files best first."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bm25s
import Stemmer

from benchmarks.local.questions import Project
from memory_engine.code.text import decode

# Runs in a process of its own, since two releases of GLIA can't share one.
_GLIA = """
import json, pathlib, sys, time
from glia.brain import GliaBrain
from glia.scanner import Scanner
brain = GliaBrain(workspace=pathlib.Path.cwd())
brain.init()
Scanner(brain).scan()
asked = json.load(sys.stdin)
found = [[t["source"] for t in brain.recall(q, top_k=100)["threads"]] for q in asked]
print(json.dumps({"found": found, "glyphs": brain.stats()["nodes"], "cpu": time.process_time()}))
"""


def split_identifiers(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)


def bm25(
    project: Project, prepare: Callable[[str], str] = str, chunk_lines: int = 10**9
) -> list[list[str]]:
    """Over each file or chunk with its path, stemmed and without stop words."""

    def tokens(texts: list[str]) -> list[list[str]]:
        prepared, stemmer = list(map(prepare, texts)), Stemmer.Stemmer("english")
        return bm25s.tokenize(prepared, stemmer=stemmer, return_ids=False, show_progress=False)

    lines = {path: decode(content).text.split("\n") for path, content in project.files.items()}
    chunks = [
        (path, "\n".join([path, *own[start : start + chunk_lines]]))
        for path, own in lines.items()
        for start in range(0, len(own), chunk_lines)
    ]
    index = bm25s.BM25()
    index.index(tokens([text for _, text in chunks]), show_progress=False)
    asked = tokens([question.text for question in project.questions])
    found, _ = index.retrieve(asked, k=min(200, len(chunks)), show_progress=False)
    return [[chunks[at][0] for at in row] for row in found]


def glia(project: Project, installed: Path) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        for path, content in project.files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        return run_glia(installed, Path(folder), [q.text for q in project.questions])["found"]


def run_glia(installed: Path, folder: Path, questions: list[str]) -> dict:
    """Scan a folder with the hash encoder and no key, then ask."""
    variables = {"PYTHONPATH": str(installed.resolve()), "GLIA_EMBEDDING_PROVIDER": "deterministic"}
    done = subprocess.run(
        [sys.executable, "-P", "-c", _GLIA],
        cwd=folder,
        input=json.dumps(questions),
        env={"PATH": os.environ["PATH"], "OPENBLAS_NUM_THREADS": "1", **variables},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def glia_name(installed: Path) -> str:
    (record,) = installed.glob("glia_memory-*.dist-info")
    return f"GLIA {record.stem.partition('-')[2]}"
