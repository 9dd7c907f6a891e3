"""Publishing as reconciliation: make the merge request show the review, whatever it shows now.

Each step looks before it writes, so a job that is cut off anywhere can simply run again.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from app.gitlab import comments
from app.gitlab.diffs import OVERFLOW
from app.gitlab.errors import UnavailableError
from app.gitlab.markers import Marker, threads_in_header
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion
from app.reviewer import Finding, ProjectSettings, Review
from memory_engine import Change


def reconcile(
    request: MergeRequest, change: Change, review: Review, settings: ProjectSettings
) -> list[UnavailableError]:
    """Gives GitLab's failures on single threads, which do not hold up the rest."""
    discussions = request.discussions()
    marked = {marker: d for d in reversed(discussions) if (marker := request.marker(d.notes[0]))}
    threads = {marker: thread for marker, thread in marked.items() if marker.is_finding}
    posted = request.summary(discussions)
    ledger = request.project.ledger
    # A thread that someone deleted is not started again.
    shown = {marker.key for marker in threads}
    gone = (ledger.threads(request.iid) | threads_in_header(posted.body if posted else "")) - shown
    failures: list[UnavailableError] = []

    found, room = {finding.fingerprint for finding in review.findings}, settings.max_comments
    for marker, thread in threads.items():
        stands = marker.key in found
        is_fixed = not stands and _looked(marker, thread, change, review, settings)
        room -= stands or not (is_fixed or thread.notes[0].resolved)
        with _noting(failures):
            _settle(request, thread, stands, is_fixed)

    for finding in review.findings:
        if room > 0 and finding.fingerprint not in shown | gone:
            room -= 1  # A thread that fails keeps its room for the next attempt.
            with _noting(failures):
                if _start_thread(request, change, finding):
                    shown.add(finding.fingerprint)
                    ledger.record_threads(request.iid, shown)  # The next request may fail.
                else:
                    room += 1

    ledger.record_threads(request.iid, shown | gone)
    summary = comments.summary(request, review, settings, shown, gone)
    if posted:
        request.edit(posted, summary)
    elif not (settings.quiet and review.has_nothing_to_say):
        request.comment(summary)
    return failures


@contextmanager
def _noting(failures: list[UnavailableError]) -> Iterator[None]:
    """Silence and a rate limit would strike the next request too, so they end the attempt."""
    try:
        yield
    except UnavailableError as error:
        if not error.is_server_error:
            raise
        failures.append(error)


def _settle(request: MergeRequest, thread: Discussion, stands: bool, is_fixed: bool) -> None:
    """Resolve what is fixed, and reopen what is back unless a person resolved it."""
    note = thread.notes[0]
    if is_fixed and not note.resolved:
        request.resolve(thread, True)
    elif stands and note.resolved and request.is_resolved_by_bot(note):
        request.resolve(thread, False)


def _start_thread(request: MergeRequest, change: Change, finding: Finding) -> bool:
    """False if it has no position that GitLab accepts."""
    if not (position := _position(request, change, finding)):
        return False
    try:
        return request.start_thread(comments.thread(finding, request.project.url), position)
    except UnavailableError as error:
        # GitLab can save a note and then fail.
        if error.is_server_error and finding.fingerprint in request.finding_threads():
            return True
        raise


def _looked(
    marker: Marker, thread: Discussion, change: Change, review: Review, settings: ProjectSettings
) -> bool:
    """Whether the review would have made the thread's finding again, were it still there."""
    place = thread.notes[0].position
    paths = {place.old_path, place.new_path} if place else {file.path for file in change.files}
    files = [file for file in change.files if paths & {file.old_path, file.path}]
    if review.status == "failed" or any(f.unreadable or settings.ignores(f.path) for f in files):
        return False
    if not files:
        return OVERFLOW not in change.files
    unjudged = {file.path for file in review.not_reviewed} & {file.path for file in files}
    return marker.kind == "memory" or (bool(review.judged) and not unjudged)


def _position(request: MergeRequest, change: Change, finding: Finding) -> dict[str, object] | None:
    """An added line has only a new number, a removed one only an old one, any other both."""
    lacking = "+" if finding.side == "old" else "-"
    for file in change.files:
        if finding.path not in (file.path, file.old_path if finding.side == "old" else None):
            continue
        for line in file.lines():
            if line.mark != lacking and getattr(line, finding.side) == finding.line:
                return {
                    "position_type": "text",
                    **request.info.diff_refs.model_dump(),
                    "old_path": file.old_path,
                    "new_path": file.path,
                    **({} if line.mark == "+" else {"old_line": line.old}),
                    **({} if line.mark == "-" else {"new_line": line.new}),
                }
    return None
