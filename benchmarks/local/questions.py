"""Projects, and questions whose right files are known."""

import io
import json
import tarfile
from pathlib import Path
from typing import NamedTuple

from memory_engine.code.git import Repository
from memory_engine.code.text import decode
from memory_engine.scanner import skip_reason

LATER_COMMITS = 400
MOST_FILES = 5


class Question(NamedTuple):
    text: str
    files: set[str]
    group: str = ""


class Project(NamedTuple):
    name: str
    files: dict[str, bytes]
    questions: list[Question]


def labelled(labels: Path, clone: Path) -> list[Project]:
    projects = []
    for project in json.loads(labels.read_text())["projects"]:
        files = _files(Repository(clone), f"{project['commit']}:{project['folder']}")
        for answers in project["exclude_from_index"]:
            del files[answers]
        asked = [
            Question(query["query"], set(query["relevant_files"]), query["label_origin"])
            for query in project["queries"]
        ]
        projects.append(Project(project["name"], files, asked))
    return projects


def from_commits(clone: Path) -> Project:
    """The tree as it was, and for each later small commit its subject and the files it changed."""
    repository = Repository(clone)
    base = repository.resolve(f"HEAD~{LATER_COMMITS}")
    files = _files(repository, base)
    options = ("--no-merges", "--no-renames", "--name-only", "--format=%x00%s")
    asked = []
    for entry in repository.run("log", *options, f"{base}..HEAD").split(b"\0")[1:]:
        subject, _, listed = decode(entry).text.partition("\n")
        changed = set(filter(None, listed.split("\n")))
        if len(changed) <= MOST_FILES and changed & files.keys():
            asked.append(Question(subject, changed & files.keys()))
    return Project(f"{clone.name}@{base[:8]}", files, asked[-300:])


def _files(repository: Repository, tree: str) -> dict[str, bytes]:
    """Only files that the scanner reads, so that all rankers choose among the same ones."""
    with tarfile.open(fileobj=io.BytesIO(repository.run("archive", tree))) as archive:
        wanted = (member for member in archive if member.isfile() and not skip_reason(member.name))
        return {m.name: stream.read() for m in wanted if (stream := archive.extractfile(m))}
