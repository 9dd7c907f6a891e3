"""What a model may look up. Each tool only reads, and only within the project."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Protocol

from app.reviewer.briefing import handle, offer, show_precedent
from app.reviewer.project import ProjectSettings
from memory_engine import Precedent
from memory_engine.code.paths import may_hold_secrets
from memory_engine.code.secrets import redact
from memory_engine.code.text import clip

READ_LINES = 150
MAX_HITS = 20
MAX_QUERY_CHARACTERS = 200

Tool = Callable[..., str]


class ProjectFiles(Protocol):
    """The project as the change leaves it. Either method may raise PrecedentError."""

    def read(self, path: str, /) -> str | None:
        """None for a file that is missing or binary."""

    def search(self, text: str, /) -> Sequence[tuple[str, int, str]]:
        """The path, number and text of lines that contain `text`."""


def is_allowed(path: str, project: ProjectSettings) -> bool:
    inside = not path.startswith("/") and ".." not in path.split("/") and "\\" not in path
    return inside and path.isprintable() and not (may_hold_secrets(path) or project.ignores(path))


def file_tools(files: ProjectFiles, project: ProjectSettings) -> list[Tool]:
    def read_file(path: str, first_line: int = 1) -> str:
        """Read up to 150 lines of a file as this change leaves it. The path is from the root."""
        path = str(PurePosixPath(path))
        if not is_allowed(path, project):
            return "That path is outside the project, or private."
        if (text := files.read(path)) is None:
            return "There is no such text file."
        # Redacted whole, as a key's lines are only known by the header above them.
        lines = redact(text.replace("\r\n", "\n")).removesuffix("\n").split("\n")
        first = max(first_line, 1)
        wanted = enumerate(lines[first - 1 : first - 1 + READ_LINES], first)
        rows = (f"{number} |{clip(line, 300)}" for number, line in wanted)
        return "\n".join((f"The file has {len(lines)} lines.", *rows))

    def search_project(text: str) -> str:
        """Find the lines of the project that contain this exact text."""
        if not 3 <= len(text) <= MAX_QUERY_CHARACTERS or not text.isprintable():
            return f"Search for 3 to {MAX_QUERY_CHARACTERS} characters of one line."
        hits = [
            f"{path}:{number} |{clip(shown, 200)}"
            for path, number, line in files.search(text)
            if is_allowed(path, project) and (shown := shown_hit(line, text))
        ]
        more = [f"and {len(hits) - MAX_HITS} more"] if len(hits) > MAX_HITS else []
        return "\n".join(hits[:MAX_HITS] + more) or "Nothing was found."

    return [read_file, search_project]


def recall_tool(
    search: Callable[[str], Sequence[Precedent]], shown: Callable[[list[Precedent]], None]
) -> Tool:
    def recall(query: str) -> str:
        """Search the team's memory of earlier fixes, lessons and code."""
        precedents, text = offer(search(query[:MAX_QUERY_CHARACTERS]) if query.strip() else [])
        shown(precedents)
        return text or "Nothing was found."

    return recall


def opening_tool(listed: Sequence[Precedent]) -> Tool:
    def open_precedent(id: str) -> str:  # noqa: A002
        """Show a listed precedent in full: its file, its reason and its code."""
        found = (each for each in listed if handle(each) == id.strip("[] "))
        return next(map(show_precedent, found), "No precedent has that id.")

    return open_precedent


def shown_hit(line: str, text: str) -> str:
    """Nothing if the text lies in a secret, which could else be guessed a character at a time."""
    # A key's lines are only known by the header above them, so any line might be under one.
    shown = redact(f"PRIVATE KEY\n{line}").partition("\n")[2]
    sought = text.casefold()  # GitLab's search ignores case.
    return shown.strip() if shown.casefold().count(sought) == line.casefold().count(sought) else ""
