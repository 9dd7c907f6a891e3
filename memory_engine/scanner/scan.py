"""Keeps a space's scanned glyphs in step with the files."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import Literal, NamedTuple

from memory_engine.code.paths import MAX_FILE_BYTES
from memory_engine.code.text import Decoded, decode
from memory_engine.errors import PrecedentError
from memory_engine.glyph import Glyph
from memory_engine.scanner import formats, outline
from memory_engine.scanner.folder import Folder
from memory_engine.scanner.formats import skip_reason
from memory_engine.scanner.outline import UnreadableError
from memory_engine.scanner.references import Resolver, module_name
from memory_engine.scanner.stored import replace_files, scanned
from memory_engine.space import Space
from memory_engine.store.validation import MAX_KEY_BYTES

VERSION = b"1"
"""Part of each file's hash, so that raising it has every file read again."""
BATCH_GLYPHS = 2000
"""Written at a time: an interrupted scan keeps its work, and other writers get their turn."""
MAX_FILE_GLYPHS = 10_000
MINIFIED_LINE_CHARS = 500

Read = Callable[[str], bytes]
Track = Callable[[Sequence[str]], Iterable[str]]
State = Literal["added", "modified", "deleted"]


@dataclass
class Scanned:
    """Counts of files, and of the glyphs that the `scanned` ones gave."""

    scanned: int = 0
    unchanged: int = 0
    removed: int = 0
    glyphs: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each path."""
    encodings: dict[str, str] = field(default_factory=dict)
    """What each of the `scanned` files that are not Unicode was read as."""


class _File(NamedTuple):
    digest: str
    """Of a file that can't be parsed whole, the reason follows, so that it is not tried again."""
    glyphs: Sequence[Glyph] = ()


def scan_files(
    space: Space, files: Iterable[tuple[str, bytes | None]], *, complete: bool = False
) -> Scanned:
    """Scan contents from anywhere. `None` is a deleted file; `complete` drops all unnamed ones."""
    given = dict(files)
    present = {path: data for path, data in given.items() if data is not None}
    covers = (lambda _: True) if complete else given.__contains__
    return _Scan(space, list(present), covers).run(present.__getitem__)


def scan_folder(
    space: Space,
    folder: Folder,
    under: Collection[str] = (),
    *,
    force: bool = False,
    track: Track = iter,
) -> Scanned:
    """Scan the whole folder, or only the files and folders `under` it."""
    prefixes = tuple(f"{path}/" if path else "" for path in under or [""])

    def covers(path: str) -> bool:
        return f"{path}/".startswith(prefixes)

    report = _Scan(space, list(filter(covers, folder.paths())), covers).run(
        folder.read, force, track
    )
    if under and report == Scanned():
        missing = [path for path in under if not folder.exists(path)]
        if missing:
            raise PrecedentError(f"There is no {missing[0]} in {folder.root}.")
        report.skipped = dict.fromkeys(filter(None, under), "ignored or empty")
    return report


def pending(space: Space, folder: Folder) -> dict[str, State]:
    """What a scan would change. Changes nothing."""
    known = scanned(space)
    states: dict[str, State] = dict.fromkeys(known, "deleted")
    for path in filterfalse(skip_reason, folder.paths()):
        try:
            digest = _digest(_text(path, folder.read).text)
        except UnreadableError:
            continue
        states[path] = "modified" if path in known else "added"
        if known.get(path, "").startswith(digest):
            del states[path]
    return dict(sorted(states.items()))


class _Scan:
    """One run. `paths` are the files that exist now, of those that it `covers`."""

    def __init__(self, space: Space, paths: list[str], covers: Callable[[str], bool]) -> None:
        self._space = space
        self._known = scanned(space)
        self._covered = set(filter(covers, self._known))
        self._report = Scanned(skipped={path: why for path in paths if (why := skip_reason(path))})
        self._wanted = [path for path in paths if path not in self._report.skipped]
        # An unchanged file may import one that came or went.
        self._moved = {module_name(path) for path in set(self._wanted) ^ self._covered}

    def run(self, read: Read, force: bool = False, track: Track = iter) -> Scanned:
        gone = self._covered - set(self._wanted)
        batch: dict[str, _File] = {}
        waiting = 0
        for path in track(self._wanted):
            try:
                text, encoding = _text(path, read)
                file = self._update(path, text, force)
            except UnreadableError as error:
                self._report.skipped[path] = str(error)
                gone |= self._covered & {path}
                continue
            if file:
                batch[path] = file
                waiting += len(file.glyphs)
            if file and encoding:
                self._report.encodings[path] = encoding
            if waiting >= BATCH_GLYPHS:
                replace_files(self._space, batch)
                batch, waiting = {}, 0
        self._report.removed = len(gone)
        if batch := batch | dict.fromkeys(gone, _File("")):
            replace_files(self._space, batch)
        return self._report

    def _update(self, path: str, text: str, force: bool) -> _File | None:
        """What to store for a file, if anything."""
        digest = _digest(text)
        known, _, refusal = self._known.get(path, "").partition(" ")
        if force or digest != known:
            return self._read_anew(path, text, digest)
        if refusal:
            self._report.skipped[path] = refusal
            return None
        self._report.unchanged += 1
        if any(name in text for name in self._moved) and (stored := self._space.get(path)):
            glyphs, _ = self._glyphs(path, text)
            return _File(digest, glyphs) if glyphs[0].links != stored.links else None
        return None

    def _read_anew(self, path: str, text: str, digest: str) -> _File:
        try:
            glyphs, gap = self._glyphs(path, text)
        except UnreadableError as error:
            self._report.skipped[path] = str(error)
            return _File(f"{digest} {error}")
        self._report.scanned += 1
        self._report.glyphs += len(glyphs)
        if gap:
            self._report.skipped[path] = gap
        return _File(f"{digest} {gap}".rstrip(), glyphs)

    def _glyphs(self, path: str, text: str) -> tuple[list[Glyph], str]:
        form = formats.format_of(path)
        assert form is not None
        parts, references, gap = formats.read(form, text)
        if len(parts) > MAX_FILE_GLYPHS:
            raise UnreadableError(f"over {MAX_FILE_GLYPHS:,} definitions")
        links = self._resolver.links(path, references)
        glyphs = list(outline.glyphs(path, form.kind, parts, links))
        if any(len(glyph.id.encode()) > MAX_KEY_BYTES for glyph in glyphs):
            raise UnreadableError(formats.LONG_PATH)
        return glyphs, gap

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver([*self._wanted, *(self._known.keys() - self._covered)])


def _text(path: str, read: Read) -> Decoded:
    """The same for a file in any encoding and with any line endings."""
    data = read(path)
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableError(f"over {MAX_FILE_BYTES // 1_000_000} MB")
    text, encoding = decode(data)
    text = text.replace("\r", "\n")
    if "\0" in text:
        raise UnreadableError("binary")
    if path.endswith("js") and len(text) > MINIFIED_LINE_CHARS * (text.count("\n") + 5):
        raise UnreadableError("minified")
    return Decoded(text, encoding)


def _digest(text: str) -> str:
    return hashlib.sha256(VERSION + text.encode()).hexdigest()[:32]
