"""How findings, summaries and precedents look on a merge request."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from app.gitlab.commands import SHORT_ID
from app.gitlab.markdown import block, code, inline, is_verbatim, link, prose
from app.gitlab.markers import Marker, summary_header
from app.gitlab.merge_request import MergeRequest
from app.reviewer import Finding, ProjectSettings, Review
from app.reviewer.findings import Related, Sweep
from memory_engine import Precedent
from memory_engine.code.secrets import REDACTED
from memory_engine.code.text import clip, one_line

MAX_QUOTED_LINES = 8
MAX_LINE_CHARACTERS = 200
MAX_REASON_CHARACTERS = 300
MAX_SUGGESTED_LINES = 100
"""GitLab's limit on each side of the commented line."""
MAX_FILES = 200

_DID = {
    "reviewed": "reviewed",
    "partial": "partly reviewed",
    "skipped": "skipped",
    "failed": "failed to review",
}


def thread(finding: Finding, project_url: str) -> str:
    return paragraphs(
        str(Marker(finding.origin, finding.fingerprint)),
        _claim(finding),
        *_evidence(finding, project_url),
        _suggestion(finding),
        "<sub>Doesn't apply? React with 👎 to reject it.</sub>",
    )


def summary(
    request: MergeRequest,
    review: Review,
    settings: ProjectSettings,
    shown: set[str],
    gone: set[str],
) -> str:
    """`shown` has the fingerprints that have a thread, and `gone` those that had one."""
    without_thread = [each for each in review.findings if each.fingerprint not in shown | gone]
    raised_earlier = [_named(request, each) for each in review.findings if each.fingerprint in gone]
    return paragraphs(
        summary_header(shown | gone),
        f"**Precedent** {_DID[review.status]} {code(request.info.head[:8])}. "
        + inline(review.summary),
        _ways_past_gate(request) if settings.gate and not review.is_complete else "",
        bullets(
            "Advice for these files:", (citation(p, request.project.url) for p in review.advice)
        ),
        bullets("Raised earlier, and still standing:", raised_earlier),
        _sweep(review.sweep, request),
        _related(review.related, request.project.url),
        _not_reviewed(review),
        *(_listed(request, finding) for finding in without_thread),
    )


def citation(precedent: Precedent, project_url: str) -> str:
    """One line: what it says, and where it comes from."""
    if precedent.kind == "change":
        url = precedent.url or f"{project_url}/-/commit/{precedent.commit}"
        title = link(inline(precedent.text or "An earlier change", 120), url)
        return f"**{title}** ({code(precedent.source or precedent.id[:8])})"
    if precedent.kind != "lesson":
        return f"{code(f'{precedent.path}:{precedent.line}')} {inline(precedent.text, 120)}"
    source = precedent.source or ("source" if precedent.url else "")
    where = f" ({link(code(source), precedent.url)})" if source else ""
    return f"**{inline(precedent.text, 500)}**{where}"


def bullets(title: str, lines: Iterable[str]) -> str:
    listed = "\n".join(f"- {line}" for line in lines)
    return listed and paragraphs(title, listed)


def _listed(request: MergeRequest, finding: Finding) -> str:
    """A finding with no thread in which to reject it or apply its fix."""
    fix = finding.suggestion
    return paragraphs(
        "---",
        _place(finding),
        _claim(finding),
        *_evidence(finding, request.project.url),
        paragraphs(f"Suggested for {fix.lines}:", block(fix.code)) if fix and fix.code else "",
        _how_to_reject(request, finding),
    )


def _named(request: MergeRequest, finding: Finding) -> str:
    """Someone deleted its words, but it may still fail the gate."""
    return f"{_place(finding)}, {finding.severity}. {_how_to_reject(request, finding)}"


def _how_to_reject(request: MergeRequest, finding: Finding) -> str:
    reject = order(request, f"reject {finding.fingerprint[:SHORT_ID]}")
    return f"<sub>Doesn't apply? Say {reject}.</sub>"


def _ways_past_gate(request: MergeRequest) -> str:
    return (
        f"The merge gate fails until a review is complete. Say {order(request, 'review')} to try"
        f" again, or {order(request, 'pause')} to go on without one."
    )


def order(request: MergeRequest, words: str) -> str:
    return code(f"@{request.gitlab.bot.username} {words}")


def _claim(finding: Finding) -> str:
    message = finding.message
    for cited in finding.precedents[:1]:
        # The quotation just below says it again.
        title = re.escape(one_line(cited.text))
        message = re.sub(rf": {title}$", ".", message, count=1, flags=re.MULTILINE)
    message = prose(message)
    gap = "\n\n" if message.lstrip().startswith("```") else " "
    return f"**{finding.severity.capitalize()}:**{gap}{message}"


def _place(finding: Finding) -> str:
    place = code(f"{finding.path}:{finding.line}" if finding.line else finding.path)
    return f"{place} (removed)" if finding.side == "old" else place


def _evidence(finding: Finding, project_url: str) -> list[str]:
    parts = []
    if finding.precedents:
        first = finding.precedents[0]
        cited, *others = (citation(each, project_url) for each in finding.precedents[:3])
        reason = inline(first.reason, MAX_REASON_CHARACTERS)
        parts += ["\n>\n".join(f"> {line}" for line in (cited, reason) if line)]
        parts += [_before_and_after(first), bullets("See also:", others)]
    if finding.is_proposal:
        parts += ["That lesson is only proposed, so this fails no gate until it is active."]
    if finding.also:
        parts += [f"The same at {', '.join(map(code, finding.also[:10]))}."]
    return parts


def _before_and_after(precedent: Precedent) -> str:
    # Both sides lose the same indent, so that a change of indent still shows.
    before = precedent.before.splitlines()
    lines = textwrap.dedent("\n".join(before + precedent.after.splitlines())).split("\n")
    rows = [*_rows("-", lines[: len(before)]), *_rows("+", lines[len(before) :])]
    if not rows:
        return ""
    where = [f"@@ {one_line(precedent.path)} @@"] if precedent.path else []
    return block("\n".join(where + rows if precedent.kind == "change" else rows), "diff")


def _rows(mark: str, lines: list[str]) -> list[str]:
    if not any(lines):
        return []
    shown = lines[:MAX_QUOTED_LINES] + ["…"] * (len(lines) > MAX_QUOTED_LINES)
    return [f"{mark} {clip(line, MAX_LINE_CHARACTERS)}".rstrip() for line in shown]


def _suggestion(finding: Finding) -> str:
    """Left out unless applying it gives exactly the intended lines."""
    fix = finding.suggestion
    if not (fix and finding.line and finding.side == "new"):
        return ""
    above, below = finding.line - fix.first, fix.last - finding.line
    text = fix.code.removesuffix("\n")
    in_reach = 0 <= above <= MAX_SUGGESTED_LINES and 0 <= below <= MAX_SUGGESTED_LINES
    if not in_reach or REDACTED in text or not is_verbatim(text):
        return ""
    tag = f"suggestion:-{above}+{below}"
    return block(text, tag) if text else f"```{tag}\n```"


def _related(related: Sequence[Related], project_url: str) -> str:
    rows = []
    for each in related:
        where = f" {code(each.place)}: {inline(each.note, 400)}" if each.place else ""
        rows.append(f"- {citation(each, project_url)}{where}")
    return _collapsed(f"Related ({len(related)})", "\n".join(rows)) if related else ""


def _collapsed(title: str, *parts: str) -> str:
    return paragraphs(f"<details><summary>{title}</summary>", *parts, "</details>")


def _sweep(sweep: Sweep | None, request: MergeRequest) -> str:
    if not sweep:
        return ""
    rows = []
    for place in sweep.places:
        file = quote(place.path, errors="replace")
        url = f"{request.project.url}/-/blob/{request.info.head}/{file}#L{place.line}"
        where = link(code(f"{place.path}:{place.line}"), url)
        rows.append(f"{where} {code(place.code)} {inline(place.why, 300)}".rstrip())
    return bullets(f"**This fix may also apply here.** {inline(sweep.lesson, 400)}", rows)


def _not_reviewed(review: Review) -> str:
    files = review.not_reviewed
    if not files:
        return ""
    return _collapsed(
        f"Not reviewed ({len(files)})",
        "\n".join(f"- {code(file.path)}: {inline(file.reason)}" for file in files[:MAX_FILES]),
        f"And {len(files) - MAX_FILES} more files." if len(files) > MAX_FILES else "",
    )


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
