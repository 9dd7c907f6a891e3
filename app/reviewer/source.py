"""The project's code around and behind a change, looked up within limits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from app.reviewer.briefing import quoted
from app.reviewer.project import ProjectSettings
from app.reviewer.tools import ProjectFiles, is_allowed, shown_hit
from memory_engine import Change, FileDiff, PrecedentError, Space
from memory_engine.code.paths import is_source, is_supporting, language
from memory_engine.code.secrets import redact
from memory_engine.code.text import clip
from memory_engine.code.tokens import Sort, compound_names, is_code, sort_of
from memory_engine.glyph import SCANNED
from memory_engine.scanner.definitions import definitions_in
from memory_engine.scanner.outline import Definition

MAX_READS = 100
MAX_SEARCHES = 24
"""In one review. GitLab allows a user 30 a minute."""
MAX_DEFINITION_LINES = 60
MAX_USES = 8

_MAX_HOMES = 3
"""A name that more files seem to define can't be told from its namesakes."""
_CALL = re.compile(r"\b([A-Za-z_]\w{3,})\s*\(")


class Source:
    """What can't be read or searched is left out, as the model is told to claim nothing of it."""

    def __init__(
        self, files: ProjectFiles, project: ProjectSettings, change: Change, space: Space
    ) -> None:
        self._files, self._project, self._space = files, project, space
        self._changed = [file.path for file in change.files if file.status != "deleted"]
        self._is_scanned = bool(space.counts().get("symbol"))
        self._texts: dict[str, str] = {}
        self._hits: dict[str, Sequence[tuple[str, int, str]]] = {}
        self._searches_left = MAX_SEARCHES

    def text(self, path: str) -> str:
        """Redacted. Empty if it can't be read."""
        may_read = len(self._texts) < MAX_READS and is_allowed(path, self._project)
        if path not in self._texts and may_read:
            text = None
            with suppress(PrecedentError):
                text = self._files.read(path)
            self._texts[path] = redact((text or "").replace("\r\n", "\n"))
        return self._texts.get(path, "")

    def definition(self, name: str, caller: str, search: bool) -> tuple[str, Definition] | None:
        """The path and place of the one definition that the file `caller` can mean by a name."""
        if own := self._defined(name, [caller]):
            return own[0]
        homes = self._scanned_homes(name) if self._is_scanned else []
        if search and not homes:
            homes = self._searched_homes(name)
        homes = [path for path in homes if is_supporting(caller) or not is_supporting(path)]
        read = [path for path in self._changed if path in self._texts]
        paths = chain(read, homes if len(homes) <= _MAX_HOMES else ())
        found = self._defined(name, (p for p in paths if language(p) == language(caller)))
        return found[0] if len(found) == 1 else None

    def show(self, path: str, definition: Definition) -> str:
        lines = self.text(path).split("\n")[definition.first - 1 : definition.last]
        numbered = enumerate(lines[:MAX_DEFINITION_LINES], definition.first)
        rows = [f"{number}  |{clip(line, 200)}" for number, line in numbered]
        more = ["(it goes on)"] if len(lines) > MAX_DEFINITION_LINES else []
        return "\n".join((f"In {quoted(path, 500)}", *rows, *more))

    def uses(self, name: str) -> str:
        """Some lines that have the name, those outside tests first."""
        hits = sorted(self._search(name), key=lambda hit: is_supporting(hit[0]))
        rows = [
            f"{quoted(path, 200)}:{number} |{clip(shown, 200)}"
            for path, number, line in hits[:MAX_USES]
            if (shown := shown_hit(line, name))
        ]
        more = ["(and others)"] if len(hits) > MAX_USES else []
        return "\n".join((f"Lines with {quoted(name, 100)}", *rows, *more)) if rows else ""

    def _defined(self, name: str, paths: Iterable[str]) -> list[tuple[str, Definition]]:
        return [
            (path, each)
            for path in dict.fromkeys(paths)
            if name in (text := self.text(path))
            for each in definitions_in(path, text)
            if each.name.rpartition(".")[2] == name
        ]

    def _scanned_homes(self, name: str) -> list[str]:
        symbols = self._space.recall(name, 2 * _MAX_HOMES, SCANNED)
        return [
            each.path
            for each in symbols
            if each.path and each.id.endswith((f":{name}", f".{name}"))
        ]

    def _searched_homes(self, name: str) -> list[str]:
        word = re.escape(name)
        defines = re.compile(
            rf"\b(?:def|func|function|fn|fun|class|struct|type|const)\b[^=]*?\b{word}\b"
            rf"|^(?:\w|\s*(?:public|private|protected|static) )[^=(]*\b{word}\([^;]*$|^{word}\("
        )
        hits = self._search(name)
        return list(dict.fromkeys(path for path, _, line in hits if defines.search(line[:300])))

    def _search(self, name: str) -> Sequence[tuple[str, int, str]]:
        if name not in self._hits and self._searches_left > 0:
            self._searches_left -= 1
            try:
                hits = self._files.search(name)
            except PrecedentError:
                hits, self._searches_left = (), 0
            word = re.compile(rf"\b{re.escape(name)}\b")
            self._hits[name] = [
                (path, number, line)
                for path, number, line in hits
                if word.search(line) and is_source(path) and is_allowed(path, self._project)
            ]
        return self._hits.get(name, ())


def called_names(files: Sequence[FileDiff]) -> list[tuple[str, str]]:
    """What the added lines call, each with its caller's path. Compound names come first.

    A plain name, such as `close`, is seldom the project's own.
    """
    callers: dict[str, str] = {}
    for file in (file for file in files if is_source(file.path)):
        for line in (line for line in file.lines() if line.mark == "+"):
            callers |= {name: file.path for name in calls_in(line.text) if name not in callers}
    return sorted(
        callers.items(), key=lambda call: (is_supporting(call[1]), not compound_names(call[0]))
    )


def calls_in(line: str) -> Iterator[str]:
    names = _CALL.findall(line[:1_000]) if is_code(line) else ()
    return (name for name in names if sort_of(name) != Sort.SYNTAX)
