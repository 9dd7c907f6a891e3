"""Keeping a project's code glyphs in step with its default branch."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from app.bot.tasks import ScanTask
from app.gitlab.diffs import read_change
from app.gitlab.errors import NoAccessError
from app.gitlab.files import archived_files, changed_paths
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from memory_engine import Space, TooLargeError
from memory_engine.code.text import read_as
from memory_engine.scanner import Scanned, scan_files, skip_reason

MARK = "scanned-commit"
MAX_SINGLE_FILES = 100
"""With more, one archive is cheaper than a request for each."""

log = logging.getLogger(__name__)


def on_scan(task: ScanTask, project: Project, space: Space) -> None:
    """Always reads the branch's present tip, so the order of merges does not matter."""
    tip, scanned = None, space.mark(MARK)
    with suppress(NoAccessError):
        tip = project.branch(project.default_branch).commit
    ref = tip.id if tip else project.default_branch
    if not ref or (tip and tip.id == scanned):
        return
    paths = None
    with suppress(NoAccessError, TooLargeError):
        paths = _wanted(changed_paths(project, scanned, ref)) if tip and scanned else None
    if paths is None or len(paths) > MAX_SINGLE_FILES:
        paths = [] if _scan_archive(project, ref, space) else paths or _merged_paths(task, project)
    _log_encodings(project, scan_files(space, (_read(project, ref, path) for path in paths)))
    space.set_mark(MARK, tip and tip.id)


def _read(project: Project, ref: str, path: str) -> tuple[str, bytes | None]:
    project.gitlab.leave_headroom()
    return path, project.read(ref, path)


def _scan_archive(project: Project, ref: str, space: Space) -> bool:
    try:
        files = archived_files(project, ref, lambda path: not skip_reason(path))
    except (NoAccessError, TooLargeError) as error:
        log.warning("Only the files of %s that merges touch are scanned: %s", project.path, error)
        return False
    _log_encodings(project, scan_files(space, files.items(), complete=True))
    return True


def _log_encodings(project: Project, report: Scanned) -> None:
    for path, encoding in report.encodings.items():
        log.info("%s", read_as(f"{project.path}/{path}", encoding))


def _merged_paths(task: ScanTask, project: Project) -> list[str]:
    files = read_change(MergeRequest.find(project, task.merged)).files if task.merged else ()
    return _wanted(path for file in files for path in (file.old_path, file.path))


def _wanted(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in set(paths) if not skip_reason(path))
