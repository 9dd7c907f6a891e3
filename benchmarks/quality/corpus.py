"""A public project, and the commits of it that are scored."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memory_engine import Change
from memory_engine.code.git import Repository

WINDOW = 8000
ORDINARY, CITING, SAME_SIZED = 200, 300, 5
YOUNG = 200
"""The latest commits are also replayed from an empty memory, as a new user would see them."""

_LABELS = [json.loads(line) for line in Path(__file__).with_name("repeats.jsonl").open()]
LABELLED = {label["repo"].rpartition("/")[2]: label["head"] for label in _LABELS}
"""Each labelled project's folder name, and the commit where its window ends."""
_SIZES = sorted({label["offender"]: label["added"] for label in _LABELS}.values())


class Repeat(NamedTuple):
    offender: str
    path: str
    line: int
    fixes: set[str]

    def is_at(self, path: str, line: int | None) -> bool:
        return path == self.path and abs((line or 0) - self.line) <= 3


@dataclass
class Corpus:
    folder: Path

    @cached_property
    def name(self) -> str:
        return self.folder.name.removesuffix(".git")

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.folder)

    @cached_property
    def head(self) -> str:
        return LABELLED.get(self.name) or self.repository.resolve("HEAD")

    @cached_property
    def commits(self) -> list[str]:
        return self.repository.commits(self.head, WINDOW)

    @cached_property
    def changes(self) -> list[Change]:
        return list(self.repository.changes_of(self.commits))

    @cached_property
    def repeats(self) -> list[Repeat]:
        return [
            Repeat(x["offender"], x["path"], x["line"], {x["lesson"], *x["also_lessons"]})
            for x in _LABELS
            if x["head"] == self.head
        ]

    @cached_property
    def ordinary(self) -> list[str]:
        """Every tenth of the latest commits."""
        return self.commits[-10 * ORDINARY :: 10]

    @cached_property
    def earlier(self) -> list[str]:
        """As many commits from before those, when memory was smaller."""
        before = self.commits[YOUNG : -10 * ORDINARY]
        return before[:: max(len(before) // ORDINARY, 1)][:ORDINARY]

    @cached_property
    def large(self) -> set[str]:
        """For each offender, the commits of the later half that are nearest in added lines.

        A project with no labels takes every third size among the other projects' offenders.
        """
        stats = self._log("", "-m", "-M", "--shortstat")
        added = {c: int(next(iter(re.findall(r"(\d+) insert", s)), 0)) for c, s in stats.items()}
        offenders = {repeat.offender for repeat in self.repeats}
        sizes = [added[commit] for commit in offenders] or _SIZES[1::3]
        others = [c for c in self.commits[len(self.commits) // 2 :] if c not in offenders]
        nearest = (sorted(others, key=lambda c: abs(added[c] - size)) for size in sizes)
        return {commit for ranked in nearest for commit in ranked[:SAME_SIZED]}

    @property
    def samples(self) -> dict[str, Collection[str]]:
        """The changes whose alarms are counted."""
        return {"ordinary": self.ordinary, "earlier": self.earlier, "large": self.large}

    @cached_property
    def citations(self) -> dict[str, set[str]]:
        """The earlier commits that each message names. Reverts are left out as too easy."""
        seen: dict[str, str] = {}
        found = []
        for commit, message in self._log("%B").items():
            names = re.findall(r"\b[0-9a-f]{7,40}\b", message)
            named = {seen[n[:7]] for n in names if n[:7] in seen and seen[n[:7]].startswith(n)}
            if named and "revert" not in message.lower():
                found.append((commit, named))
            seen[commit[:7]] = commit
        return dict(found[-CITING:])

    @cached_property
    def scored(self) -> set[str]:
        offenders = (repeat.offender for repeat in self.repeats)
        return {*self.ordinary, *self.earlier, *self.large, *self.citations, *offenders}

    def _log(self, shown: str, *options: str) -> dict[str, str]:
        walk = ("log", "--first-parent", "--reverse", f"-{WINDOW}", f"--format=%x00%H{shown}")
        entries = self.repository.run(*walk, *options, self.head).decode(errors="replace")
        return {entry[:40]: entry[40:] for entry in entries.split("\0")[1:]}
