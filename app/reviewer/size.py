"""The most that one review reads, which bounds its time and RAM."""

from dataclasses import replace

from app.reviewer.project import ProjectSettings
from memory_engine import Change, FileDiff
from memory_engine.code.paths import is_bulk, is_data, is_source, is_supporting

MAX_CHANGED_LINES = 50_000
MAX_CHARACTERS = 5_000_000
"""Of the diff, with its unchanged lines."""
PAST_THE_LIMIT = (
    f"past the limit of {MAX_CHANGED_LINES:,} changed lines or {MAX_CHARACTERS:,} characters"
)


def within_limit(change: Change, project: ProjectSettings) -> Change:
    """Files that don't fit are marked as unread. Shipped code gets its room first."""
    lines, characters = MAX_CHANGED_LINES, MAX_CHARACTERS
    files = list(change.files)
    for index, file in sorted(enumerate(files), key=lambda pair: _rank(pair[1])):
        if project.ignores(file.path) or file.unreadable:
            files[index] = replace(file, hunks=())
            continue
        rows = [row for hunk in file.hunks for row in hunk.rows]
        changed, size = sum(row[0] != " " for row in rows), sum(map(len, rows))
        if changed <= lines and size <= characters:
            lines -= changed
            characters -= size
        else:
            files[index] = replace(file, hunks=(), unreadable=PAST_THE_LIMIT)
    return replace(change, files=tuple(files))


def _rank(file: FileDiff) -> tuple[bool, bool, bool]:
    is_code = is_source(file.path) and not (is_data(file.path) or is_bulk(file.path))
    return file.generated or not is_code, file.status == "deleted", is_supporting(file.path)
