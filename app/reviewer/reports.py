"""A review for other programs: plain text, and GitLab's Code Quality report."""

from collections.abc import Iterator
from typing import Any

from app.reviewer.findings import Finding, Related, Review
from memory_engine import Precedent
from memory_engine.code.text import clip, one_line

_QUOTED_LINES = 6


def code_quality(review: Review) -> list[dict[str, Any]]:
    return [
        {
            "description": " ".join(
                [finding.message, *(p.url for p in finding.precedents if p.url)]
            ),
            "check_name": f"precedent/{finding.origin}",
            "fingerprint": finding.fingerprint,
            "severity": finding.severity,
            "location": {"path": finding.path, "lines": {"begin": finding.line or 1}},
        }
        for finding in review.findings
    ]


def as_text(review: Review) -> str:
    return "\n".join(text for _, text in rows(review))


def rows(review: Review) -> Iterator[tuple[str, str]]:
    """The text line by line, each with its role, by which a terminal may colour it."""
    for finding in review.findings:
        yield from _finding_rows(finding)
        yield "prose", ""
    for title, lessons in (("Related", review.related), ("Advice for these files", review.advice)):
        yield from [("prose", f"{title}:")] if lessons else []
        for each in lessons:
            yield "aside", f"  {_citation(each)}"
            if isinstance(each, Related) and each.place:
                yield "aside", f"    {each.place}: {one_line(each.note)}"
    for gap in review.not_reviewed:
        yield "aside", f"Not reviewed: {gap.path} ({gap.reason})"
    yield "summary", f"{review.status.capitalize()}: {review.summary}"
    if review.usage.calls:
        yield "aside", str(review.usage)


def _finding_rows(finding: Finding) -> Iterator[tuple[str, str]]:
    removed = " (removed line)" if finding.side == "old" else ""
    yield finding.severity, f"{finding.place}{removed}: {finding.severity}, from {finding.origin}"
    yield "aside", f"  > {finding.code}"
    yield from (("prose", f"  {line}") for line in finding.message.splitlines() if line)
    for precedent in finding.precedents:
        yield from _precedent_rows(precedent, finding.message)
    if fix := finding.suggestion:
        advice = f"Suggested for {fix.lines}:" if fix.code else f"Suggested: remove {fix.lines}."
        yield "prose", f"  {advice}"
        yield from (("after", f"    + {line}") for line in fix.code.splitlines())
    if finding.also:
        yield "aside", f"  Also at {', '.join(finding.also)}"


def _citation(precedent: Precedent, message: str = "") -> str:
    """Without the title, if the message has it."""
    title = one_line(precedent.text)
    said = (precedent.source, "" if title[:200] in message else clip(title, 200), precedent.url)
    return "  ".join(filter(None, said)) or precedent.id[:12]


def _precedent_rows(precedent: Precedent, message: str) -> Iterator[tuple[str, str]]:
    yield "aside", f"  Precedent: {_citation(precedent, message)}"
    if precedent.reason:
        yield "aside", f"    {clip(one_line(precedent.reason), 300)}"
    for role, mark, code in (("before", "-", precedent.before), ("after", "+", precedent.after)):
        yield from ((role, f"    {mark} {line}") for line in code.splitlines()[:_QUOTED_LINES])
