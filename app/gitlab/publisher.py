"""Publishing as reconciliation: make the merge request show the review, whatever it shows now.

Each step looks before it writes, so a job that is cut off anywhere can simply run again.
"""

from app.gitlab import comments
from app.gitlab.diffs import OVERFLOW
from app.gitlab.markers import SUMMARY, Marker
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion
from app.reviewer import Finding, ProjectSettings, Review
from memory_engine import Change


def publish(
    request: MergeRequest, change: Change, review: Review, settings: ProjectSettings
) -> None:
    discussions = request.discussions()
    marked = {marker: d for d in reversed(discussions) if (marker := request.marker(d.notes[0]))}
    threads = {marker: thread for marker, thread in marked.items() if marker.is_finding}

    shown = _settle_threads(request, threads, change, review, settings)
    known = {marker.key for marker in threads}
    without_thread = []
    for finding in review.findings:
        if finding.fingerprint in known:
            continue
        known.add(finding.fingerprint)
        position = _position(request, change, finding) if shown < settings.max_comments else None
        if position and request.start_thread(
            comments.thread(finding, request.project.url), position
        ):
            shown += 1
        else:
            without_thread.append(finding)

    summary = comments.summary(review, request.info.head, without_thread, request.project.url)
    if SUMMARY in marked:
        request.edit(marked[SUMMARY].notes[0], summary)
    else:
        request.comment(summary)
    if gate := settings.gate:
        passed = review.status != "failed" and not any(f.reaches(gate) for f in review.findings)
        request.set_status("success" if passed else "failed", review.summary)


def _settle_threads(
    request: MergeRequest,
    threads: dict[Marker, Discussion],
    change: Change,
    review: Review,
    settings: ProjectSettings,
) -> int:
    """Resolve what is fixed and reopen what is back. Gives the number that still stand."""
    found = {finding.fingerprint for finding in review.findings}
    standing = 0
    for marker, thread in threads.items():
        note = thread.notes[0]
        if marker.key in found:
            standing += 1
            # A person who resolved the thread has had the last word.
            if note.resolved and note.resolved_by and note.resolved_by.id == note.author.id:
                request.resolve(thread, False)
        elif not note.resolved and _looked(marker, thread, change, review, settings):
            request.resolve(thread, True)
        else:
            standing += not note.resolved
    return standing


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
