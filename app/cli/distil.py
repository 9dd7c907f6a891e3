"""`history --distil`: rules for a repository's latest fixes."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import typer

from app.cli import output
from app.cli.runs import open_model_runs
from app.cli.workspace import local_settings
from app.learner.estimate import estimate
from app.learner.fix_rules import fixing_part, input_tokens, is_tried, keep_rule, rule_of_fix
from app.memory.checkout import CheckoutFiles
from app.models import ModelError, build_model
from app.runs import recording
from memory_engine import Change, Space
from memory_engine.code.git import Repository
from memory_engine.code.text import clip, counted

_PAGE = 200
_NO_ACCESS = re.compile(r"HTTP 40[134]")


def distil_fixes(
    space: Space, repo: Path, db: Path | None, commits: Sequence[str], last: int
) -> dict[str, int]:
    """Counts what it did. Run again, it goes on where it stopped."""
    settings, repository = local_settings(repo, db), Repository(repo)
    latest = islice(_fixes(repository, commits), last)
    fixes = [fix for fix in latest if not is_tried(space, fix.commit)]
    output.warn(estimate([*map(input_tokens, fixes)], settings, space), "bold")
    if fixes and sys.stdin.isatty():
        typer.confirm("Go on?", default=True, abort=True, err=True)
    model, tried, rules = build_model(settings, space), 0, 0
    assert model
    with open_model_runs(repo, db, settings) as runs:
        for fix in output.progress(fixes, "Writing rules", len(fixes)):
            files, tree = (
                CheckoutFiles(repository, fix.commit),
                CheckoutFiles(repository, commits[-1]),
            )
            name = clip(fix.title, 80)
            try:
                with recording(runs, "distil", space.name, name, secrets=model.secrets) as recorder:
                    found = rule_of_fix(fix, files, tree, model, recorder)
            except ModelError as error:
                output.warn(f"{name}: {error}")
                if error.cause in ("capped", "unavailable") or _NO_ACCESS.search(error.reason):
                    break
                if error.cause == "refused":
                    continue
                found = None  # Asking again would cost as much, and give the same.
            rules += bool(keep_rule(found.lesson if found else None, fix, space))
            tried += 1
    return {"fixes": tried, "rules": rules, "left": len(fixes) - tried}


def report(done: dict[str, int]) -> str:
    rules, fixes = counted(done["rules"], "rule"), counted(done["fixes"], "change")
    said = f"Wrote {rules} from {fixes}. `precedent rules` lists them, as proposed."
    return said + (
        f" {done['left']:,} left: run this again to go on, once the model answers."
        if done["left"]
        else ""
    )


def _fixes(repository: Repository, commits: Sequence[str]) -> Iterator[Change]:
    """Newest first."""
    for end in range(len(commits), 0, -_PAGE):
        changes = list(repository.changes_of(commits[max(end - _PAGE, 0) : end]))
        yield from filter(None, map(fixing_part, reversed(changes)))
