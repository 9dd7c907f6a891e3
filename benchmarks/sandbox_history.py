"""Serve a repository's history to the real service as merge requests, each opened and then merged.

    python -m benchmarks.sandbox_history REPOSITORY [--last 200] [--transcript FILE]

Exits with 1 if a job failed, an event or a position was refused, a merge request got no summary, or
a note set off a quick action or a mention.
"""

import argparse
import re
import sys
import time
from collections import Counter
from pathlib import Path

from app.cli import output
from app.cli.demo.service import DemoService
from app.sandbox import MergeRequest, Project, Sandbox
from app.settings import load_settings
from memory_engine.code.git import Repository


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--last", type=int, default=200, help="first-parent commits to serve")
    parser.add_argument("--transcript", type=Path, help="write every note here, as Markdown")
    options = parser.parse_args()

    with Sandbox() as gitlab, DemoService(gitlab, load_settings()) as service:
        project = gitlab.create_project(f"history/{options.repository.resolve().stem}")
        start, *commits = Repository(options.repository).commits("HEAD", options.last + 1)
        project.adopt(options.repository, start)
        service.connect(project)
        began = time.monotonic()
        for commit in output.progress(commits, "Merge requests"):
            serve(project, service, commit)
        seconds = time.monotonic() - began
        faults = count_faults(gitlab, service, project)
        rows = count_work(gitlab, project) | {"seconds": round(seconds)} | faults
        output.table(("Measure", "Count"), rows.items())
        for job in service.failed_jobs():
            output.warn(f"{job['task']}: {job['error']}")
        if options.transcript:
            notes = "".join(map(transcript, project.merge_requests))
            options.transcript.write_text(notes, encoding="utf-8")
    return int(any(faults.values()))


def serve(project: Project, service: DemoService, commit: str) -> None:
    request = project.replay(commit)
    service.settle()
    request.merge()
    service.settle()


def count_work(gitlab: Sandbox, project: Project) -> dict[str, int]:
    requests = project.merge_requests
    summaries = (note.body for request in requests for note in request.comments)
    verdicts = Counter(re.findall(r"^\*\*Precedent\*\* (.+) `", "\n".join(summaries), re.MULTILINE))
    return {
        "merge requests": len(requests),
        **verdicts,
        "with a thread": sum(bool(request.threads) for request in requests),
        "threads": sum(len(request.threads) for request in requests),
        "API calls": len(gitlab.requests),
    }


def count_faults(gitlab: Sandbox, service: DemoService, project: Project) -> dict[str, int]:
    statuses = [status for event in gitlab.events for status in event.statuses]
    return {
        "failed jobs": len(service.failed_jobs()),
        "refused events": sum(status not in (200, 202) for status in statuses),
        "refused positions": len(gitlab.refused),
        "without one summary": sum(len(r.comments) != 1 for r in project.merge_requests),
        "quick actions": len(gitlab.quick_actions),
        "mentions": len(gitlab.mentions),
    }


def transcript(request: MergeRequest) -> str:
    parts = [f"# !{request.iid} {request.title} ({request.landed})"]
    for thread in request.threads:
        version = request.versions[-1]
        revision = version.head if thread.side == "new" else version.base
        lines = (request.project.read(thread.path or "", revision) or "").split("\n")
        code = lines[thread.line - 1 : thread.line] if thread.line else []
        parts.append(f"## {thread.path}:{thread.line} ({thread.side})")
        parts += [*(f"    {line}" for line in code), thread.body]
    return "\n\n".join([*parts, *(note.body for note in request.comments), ""])


if __name__ == "__main__":
    sys.exit(main())
