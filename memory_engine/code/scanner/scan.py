"""Keeps a space's scanned glyphs in step with the files."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from memory_engine.code.scanner import formats, outline
from memory_engine.code.scanner.folder import Folder
from memory_engine.code.scanner.formats import MAX_FILE_BYTES, skip_reason
from memory_engine.code.scanner.outline import UnreadableError
from memory_engine.code.scanner.references import Resolver, module_name
from memory_engine.code.text import decode
from memory_engine.errors import PrecedentError
from memory_engine.glyph import Glyph
from memory_engine.space import Space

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


def scan_files(
    space: Space, files: Iterable[tuple[str, bytes | None]], *, complete: bool = False
) -> Scanned:
    """Scan contents from anywhere. `None` is a deleted file; `complete` drops all unnamed ones."""
    given = {path: b"" if data and skip_reason(path) else data for path, data in files}
    present = {path: data for path, data in given.items() if data is not None}
    covers = (lambda _: True) if complete else given.__contains__
    return _scan(space, list(present), present.__getitem__, covers)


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

    report = _scan(space, list(filter(covers, folder.paths())), folder.read, covers, force, track)
    if under and report == Scanned():
        missing = [path for path in under if not folder.exists(path)]
        if missing:
            raise PrecedentError(f"There is no {missing[0]} in {folder.root}.")
        report.skipped = dict.fromkeys(filter(None, under), "ignored or empty")
    return report


def pending(space: Space, folder: Folder) -> dict[str, State]:
    """What a scan would change. Changes nothing."""
    known = space.scanned()
    states: dict[str, State] = dict.fromkeys(known, "deleted")
    for path in folder.paths():
        try:
            digest = _digest(_text(path, folder.read))
        except UnreadableError:
            continue
        states[path] = "modified" if path in known else "added"
        if digest == known.get(path):
            del states[path]
    return dict(sorted(states.items()))


def _scan(
    space: Space,
    paths: list[str],
    read: Read,
    covers: Callable[[str], bool],
    force: bool = False,
    track: Track = iter,
) -> Scanned:
    report = Scanned(skipped={path: why for path in paths if (why := skip_reason(path))})
    wanted = [path for path in paths if path not in report.skipped]
    known = space.scanned()
    resolver = Resolver([*wanted, *(path for path in known if not covers(path))])
    # An unchanged file may import one that came or went.
    moved = {module_name(path) for path in set(wanted) ^ set(filter(covers, known))}
    batch: dict[str, tuple[str, Sequence[Glyph]]] = {}
    written = 0
    for path in track(wanted):
        try:
            text = _text(path, read)
            digest = _digest(text)
            changed = force or digest != known.get(path)
            to_read = changed or any(name in text for name in moved)
            glyphs = _glyphs(path, text, resolver) if to_read else []
        except UnreadableError as error:
            report.skipped[path] = str(error)
            continue
        if changed:
            report.scanned += 1
            report.glyphs += len(glyphs)
        else:
            report.unchanged += 1
        if changed or (glyphs and glyphs[0].links != getattr(space.get(path), "links", ())):
            batch[path] = (digest, glyphs)
            written += len(glyphs)
        if written >= BATCH_GLYPHS:
            space.replace_files(batch)
            batch, written = {}, 0
    gone = set(filter(covers, known)) - (set(wanted) - set(report.skipped))
    report.removed = len(gone)
    if batch := batch | dict.fromkeys(gone, ("", ())):
        space.replace_files(batch)
    return report


def _text(path: str, read: Read) -> str:
    """The same for a file in any encoding and with any line endings."""
    if reason := skip_reason(path):
        raise UnreadableError(reason)
    data = read(path)
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableError(f"over {MAX_FILE_BYTES // 1_000_000} MB")
    text = decode(data).replace("\r", "\n")
    if "\0" in text:
        raise UnreadableError("binary")
    lines = text.count("\n") + 1
    if path.endswith("js") and len(text) > MINIFIED_LINE_CHARS * (lines + 4):
        raise UnreadableError("minified")
    return text


def _digest(text: str) -> str:
    return hashlib.sha256(VERSION + text.encode()).hexdigest()[:32]


def _glyphs(path: str, text: str, resolver: Resolver) -> list[Glyph]:
    form = formats.format_of(path)
    assert form is not None
    parts, references = formats.read(form, text)
    if len(parts) > MAX_FILE_GLYPHS:
        raise UnreadableError(f"over {MAX_FILE_GLYPHS:,} definitions")
    return list(outline.glyphs(path, form.kind, parts, resolver.links(path, references)))
