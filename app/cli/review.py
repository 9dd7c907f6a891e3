"""`precedent review`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from app.cli import output
from app.cli.options import (
    Db,
    Json,
    Repo,
    SpaceName,
    Threshold,
    TopK,
    find_root,
    find_space,
    open_memory,
    store_path,
)
from app.cli.runs import open_runs, show_review, stream_step
from memory_engine import PrecedentError
from memory_engine.code.diff_roots import from_root
from memory_engine.code.git import Repository

if TYPE_CHECKING:
    from app.models import Model
    from app.reviewer import Review
    from app.runs import Recorder, Runs
    from app.settings import Settings
    from memory_engine import Change, Memory, Space

commands = typer.Typer()


class _WithBareMr(TyperCommand):
    """Lets `--mr` stand without a URL, which Typer has no way to declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], "-"], strict=False)
        given = [
            "--mr=" if arg == "--mr" and after.startswith("-") else arg for arg, after in pairs
        ]
        return super().parse_args(ctx, given)


@commands.command(cls=_WithBareMr)
def review(
    span: Annotated[
        str | None,
        typer.Argument(metavar="RANGE", help="A commit, or a range such as main..HEAD."),
    ] = None,
    diff: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A diff file, or - for standard input.")
    ] = None,
    mr: Annotated[
        str | None,
        typer.Option(metavar="[URL]", help="A merge request. In its pipeline, leave out the URL."),
    ] = None,
    post: Annotated[bool, typer.Option("--post", help="Publish on the merge request.")] = False,
    fail_on: Annotated[
        Threshold | None, typer.Option(help="Exit with 1 if a finding is this severe or worse.")
    ] = None,
    code_quality: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a GitLab Code Quality report.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show each step.")] = False,
    top_k: TopK = 10,
    repo: Repo = Path(),
    db: Db = None,
    space_name: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Review a change. With no argument, this branch and its uncommitted work."""
    from app import reviewer
    from app.models import build_model
    from app.runs import recording
    from app.settings import load_settings

    if sum(given is not None for given in (span, diff, mr)) > 1:
        raise PrecedentError("Give only one of RANGE, --diff and --mr.")
    if post and mr is None:
        raise PrecedentError("--post needs --mr.")
    settings = load_settings(find_root(repo))
    change = _read_change(repo, span, diff) if mr is None else None
    listeners = [stream_step] if verbose else []

    with _opened(repo, db, space_name, settings) as (memory, space, runs):
        model = build_model(settings, space)
        if change:
            subject = span or str(diff or "work in progress")
            with recording(
                runs, "review", space.name, subject, secrets=settings.secrets(), listeners=listeners
            ) as recorder:
                result = _review_locally(change, repo, span, space, model, top_k, recorder)
        else:
            from app.bot.context import Context
            from app.cli.merge_request import review_merge_request
            from app.gitlab.client import GitLab

            context = Context(settings, memory, GitLab(settings), model, runs, top_k, listeners)
            result = review_merge_request(mr or None, space, context, post=post)

    if code_quality:
        code_quality.write_text(json.dumps(reviewer.code_quality(result), indent=2) + "\n")
    if as_json:
        output.print_json(result)
    else:
        show_review(result)
    if fail_on and any(finding.fails(fail_on.value) for finding in result.findings):
        raise typer.Exit(1)


def _read_change(repo: Path, span: str | None, diff: Path | None) -> "Change":
    from app.memory.checkout import CheckoutFiles
    from memory_engine import Change, parse_diff

    if diff is None:
        repository = Repository(repo)
        base = _ends(repository, span)[0] if span else None
        return repository.change(span, CheckoutFiles(repository, base).ignores())
    files = parse_diff(sys.stdin.buffer.read() if str(diff) == "-" else diff.read_bytes())
    with suppress(PrecedentError):  # A diff file can be reviewed outside any repository.
        repository = Repository(repo)
        files = from_root(files, set(repository.files()), repository.root, repo.resolve())
    return Change(files)


@contextmanager
def _opened(
    repo: Path, db: Path | None, name: str, settings: "Settings"
) -> Iterator[tuple["Memory", "Space", "Runs | None"]]:
    """A model needs a store for its daily cap and its record. Memory alone can do without one."""
    from memory_engine import Memory

    missing = not db and not store_path(repo, db).exists()
    if missing:
        output.warn("Memory is empty. Teach it this repository's fixes with `precedent history`.")
    if missing and settings.provider == "none":
        with Memory(None) as memory:
            yield memory, memory.space(), None
        return
    with open_memory(repo, db, create=missing) as memory, open_runs(repo, db, settings) as runs:
        yield memory, find_space(memory, name, create=missing), runs


def _review_locally(
    change: "Change",
    repo: Path,
    span: str | None,
    space: "Space",
    model: "Model | None",
    top_k: int,
    recorder: "Recorder",
) -> "Review":
    from app import reviewer
    from app.memory.checkout import CheckoutFiles
    from memory_engine.rules.repository import NO_RULES

    files, project, rules = None, reviewer.ProjectSettings(), NO_RULES
    with suppress(PrecedentError):  # A diff file can be reviewed outside any repository.
        repository = Repository(repo)
        base, head = _ends(repository, span) if span else (None, None)
        files = CheckoutFiles(repository, head)
        target = CheckoutFiles(repository, base)
        project, rules = target.settings(change), target.review_rules()
    return reviewer.review(
        change,
        space,
        model=model,
        files=files,
        project=project,
        rules=rules,
        top_k=top_k,
        recorder=recorder,
    )


def _ends(repository: Repository, span: str) -> tuple[str, str]:
    """Settings come from before the change, so that it can't exempt itself."""
    start, dots, end = span.replace("...", "..").partition("..")
    first = repository.resolve(start or "HEAD")
    return (first, repository.resolve(end or "HEAD")) if dots else (f"{first}^", first)
