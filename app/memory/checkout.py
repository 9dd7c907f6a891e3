"""A local repository as a review sees it: its files and its project settings."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from app.reviewer import ProjectSettings, read_project_settings
from app.reviewer.config.values import SETTINGS_FILE
from app.reviewer.project import parse_settings
from memory_engine import Change, PrecedentError
from memory_engine.code.archives import unpacked
from memory_engine.code.git import Repository
from memory_engine.code.paths import MAX_FILE_BYTES
from memory_engine.code.size import Ignores
from memory_engine.code.text import decode
from memory_engine.rules.repository import RepositoryRules, combined, repository_rules


@dataclass(frozen=True)
class CheckoutFiles:
    """The files of one revision. With none, those of the working tree that git doesn't ignore."""

    repository: Repository
    revision: str | None = None

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        """The working tree that holds the folder. None outside a repository."""
        with suppress(PrecedentError):
            return cls(Repository(folder))
        return None

    def read(self, path: str) -> str | None:
        content = self.content(path)
        text = None if content is None or len(content) > MAX_FILE_BYTES else decode(content).text
        return None if text is None or "\0" in text else text

    def search(self, text: str) -> list[tuple[str, int, str]]:
        where = self.revision or "--untracked"
        options = ["-nIzF", "--no-color", "--no-column"]
        try:
            found = self.repository.run("grep", *options, "-e", text, where, "--")
        except PrecedentError:  # git grep fails when nothing matches.
            return []
        hits = (row.split(b"\0", 2) for row in found.split(b"\n") if row.count(b"\0") >= 2)
        prefix = f"{self.revision}:"
        return [
            (os.fsdecode(p).removeprefix(prefix), int(n), decode(line).text) for p, n, line in hits
        ]

    def each(self, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
        if self.revision or self.repository.bare:
            yield from unpacked(self.repository.archive(self.revision or "HEAD"), wanted)
            return
        for path in filter(wanted, sorted(self._listed)):
            content = self.content(path)
            if content and len(content) <= MAX_FILE_BYTES:
                yield path, content

    def rules(self) -> RepositoryRules:
        def under(folder: str) -> list[str]:
            paths = self.repository.files_at(self.revision) if self.revision else self._listed
            return [path for path in paths if path.startswith(f"{folder}/".lstrip("/"))]

        return repository_rules(self.content, under)

    def review_rules(self) -> RepositoryRules:
        """For a change from these files. The working tree's also include its target branch's."""
        base = "" if self.revision else self.repository.fork_point()
        own = self.rules()
        return combined(CheckoutFiles(self.repository, base).rules(), own) if base else own

    def settings(self, change: Change) -> ProjectSettings:
        return read_project_settings(self.content, (file.path for file in change.files))

    def ignores(self) -> Ignores:
        """Known before the change is read, so that ignored files take none of its room."""
        return parse_settings(self.content(SETTINGS_FILE)).ignores

    def content(self, path: str) -> bytes | None:
        with suppress(PrecedentError, OSError, ValueError):
            if self.revision:
                return self.repository.run("cat-file", "blob", f"{self.revision}:{path}")
            file = self.repository.root / path
            # A link could lead out of the project, or to a file that git ignores.
            if file.resolve() == file and file.is_file() and path in self._listed:
                return file.read_bytes()
        return None

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.repository.files())
