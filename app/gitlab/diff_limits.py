"""How much of one change is read. Files past a limit keep their names and lose their lines."""

from collections.abc import Callable
from dataclasses import replace

from app.reviewer.case import IGNORED
from memory_engine import FileDiff

MAX_CHANGED_LINES = 50_000
MAX_CHARACTERS = 20_000_000
MAX_FILES = 10_000

WITHHELD = "too large for GitLab to show"
TOO_MANY_LINES = f"past the limit of {MAX_CHANGED_LINES:,} changed lines"
TOO_MUCH_TEXT = f"past the limit of {MAX_CHARACTERS:,} characters of diff"

Ignores = Callable[[str], bool]


class LimitedFiles:
    """The files of a change, taken in one at a time so that the whole is never in memory."""

    def __init__(self, ignores: Ignores | None = None) -> None:
        self.files: dict[str, FileDiff] = {}
        self.is_full = False
        """A file did not fit, so no withheld one is worth a request."""
        self.has_too_many = False
        """A file could not even be named."""
        self._ignores = ignores
        self._lines = 0
        self._characters = 0

    def add(self, file: FileDiff) -> None:
        if file.path not in self.files and len(self.files) >= MAX_FILES:
            self.has_too_many = self.is_full = True
        elif reason := self._reason_to_leave_out(file):
            self.files[file.path] = replace(file, hunks=(), unreadable=reason, encoding="")
        else:
            self.files[file.path] = file

    def wanted(self) -> list[FileDiff]:
        """The withheld files, while there is room for them."""
        if self.is_full:
            return []
        return [file for file in self.files.values() if file.unreadable == WITHHELD]

    def _reason_to_leave_out(self, file: FileDiff) -> str:
        """If there is none, the file is counted. An ignored one must not crowd out the rest."""
        if self._ignores and self._ignores(file.path):
            return IGNORED
        lines, characters = self._lines, self._characters
        for hunk in file.hunks:
            lines += sum(row[0] != " " for row in hunk.rows)
            characters += sum(map(len, hunk.rows))
        if lines > MAX_CHANGED_LINES or characters > MAX_CHARACTERS:
            self.is_full = True
            return TOO_MANY_LINES if lines > MAX_CHANGED_LINES else TOO_MUCH_TEXT
        self._lines, self._characters = lines, characters
        return ""
