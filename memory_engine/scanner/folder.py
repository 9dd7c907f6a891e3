"""The files of a checkout or a plain folder, under git's ignore rules."""

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

from memory_engine.code.git import Repository
from memory_engine.code.globs import gitignore
from memory_engine.code.paths import MAX_FILE_BYTES, THIRD_PARTY_FOLDERS
from memory_engine.code.text import decode, storable
from memory_engine.errors import PrecedentError
from memory_engine.scanner.outline import UnreadableError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Folder:
    """Paths are relative to `root` and use forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def relative(self, path: str | Path) -> str:
        """Empty for the root itself. Refuses a path that leads outside, also through a link."""
        real = Path(os.path.realpath(self.root / path)) if "\0" not in str(path) else None
        if real is None or not real.is_relative_to(self.root):
            raise PrecedentError(f"{str(path)!r} is outside the project, {self.root}.")
        inside = "" if real == self.root else real.relative_to(self.root).as_posix()
        return inside if inside.isascii() else self._as_listed(inside)

    def glob(self, typed: str) -> str:
        """One that starts with the folder's own path would match nothing."""
        is_anchored = self.exists(typed.lstrip("/").partition("/")[0])  # As `/app/**` in `/app`.
        if is_anchored or not Path(typed).is_absolute():
            return typed
        real = Path(os.path.realpath(typed))
        return f"/{real.relative_to(self.root).as_posix()}" if self.root in real.parents else typed

    def _as_listed(self, typed: str) -> str:
        """`é` is one character or two, and a keyboard, git and macOS may each choose another."""
        if storable(typed) != typed:
            raise PrecedentError(f"The name {typed!r} is not UTF-8, so memory can't hold it.")
        wanted, depth = normalize("NFC", typed), typed.count("/") + 1
        listed = {"/".join(path.split("/")[:depth]) for path in self.paths()}
        alike = sorted(path for path in listed if normalize("NFC", path) == wanted)
        return alike[0] if alike and typed not in alike else typed

    def paths(self) -> list[str]:
        if not (self.root / ".git").exists():
            return sorted(self._walk())
        # Git still lists a tracked file after it is deleted.
        return list(filter(self.exists, Repository(self.root).files()))

    def exists(self, path: str) -> bool:
        return os.path.lexists(f"{self.root}/{path}")

    def read(self, path: str) -> bytes:
        file = f"{self.root}/{path}"
        try:
            status = os.lstat(file)
            folders = accumulate(path.split("/")[:-1], posixpath.join)
            if stat.S_ISLNK(status.st_mode) or any(map(self._is_link, folders)):
                raise UnreadableError("symbolic link")
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("not a regular file")
            with Path(file).open("rb") as stream:
                return stream.read(min(status.st_size, MAX_FILE_BYTES) + 1)
        except OSError as error:
            raise UnreadableError((error.strerror or "unreadable").lower()) from error

    def _is_link(self, path: str) -> bool:
        return stat.S_ISLNK(os.lstat(f"{self.root}/{path}").st_mode)

    def _walk(self) -> Iterator[str]:
        rules: dict[str, GitIgnoreSpec] = {}

        def ignored(path: str) -> bool:
            # The deepest file with a matching rule decides.
            for prefix in sorted(filter(path.startswith, rules), reverse=True):
                verdict = rules[prefix].check_file(storable(path.removeprefix(prefix))).include
                if verdict is not None:
                    return verdict
            return False

        for here, folders, files in os.walk(self.root):
            prefix = f"{here.removeprefix(str(self.root))}/".replace(os.sep, "/").lstrip("/")
            if ".gitignore" in files:
                rules[prefix] = self._rules(f"{prefix}.gitignore")
            folders[:] = [
                name
                for name in folders
                if name not in THIRD_PARTY_FOLDERS and not ignored(f"{prefix}{name}/")
            ]
            yield from (prefix + name for name in files if not ignored(prefix + name))

    def _rules(self, path: str) -> "GitIgnoreSpec":
        """As in git, an unreadable file and a malformed pattern match nothing."""
        with suppress(UnreadableError):
            return gitignore(decode(self.read(path)).text.split("\n"))
        return gitignore([])
