"""`precedent backtest`."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.options import (
    Json,
    Repo,
    SpaceName,
    TopK,
    find_space,
    open_memory,
    read_text,
    store_path,
)
from app.cli.runs import show_rows
from memory_engine import PrecedentError
from memory_engine.code.git import Repository
from memory_engine.code.text import counted

if TYPE_CHECKING:
    from app.backtest.lessons import StoredLessons
    from app.backtest.results import Results
    from app.backtest.walk import Backtest
    from app.models import Model

commands = typer.Typer()


@commands.command()
def backtest(
    revision: Annotated[str, typer.Argument(metavar="[REV]")] = "HEAD",
    last: Annotated[int, typer.Option(metavar="N", min=1, help="How many commits.")] = 1000,
    learn_before: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=10**9, help="First learn the N commits before those."),
    ] = 0,
    only: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Review only the commits listed here.")
    ] = None,
    diff_only: Annotated[
        bool, typer.Option("--diff-only", help="Hide each commit's message from its review.")
    ] = False,
    no_memory: Annotated[
        bool, typer.Option("--no-memory", help="Learn nothing, to see the model alone.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results as one page.")
    ] = None,
    db: Annotated[
        Path | None,
        typer.Option("--db", metavar="FILE", help="A store whose lessons to use. It is only read."),
    ] = None,
    space_name: SpaceName = "local",
    top_k: TopK = 10,
    repo: Repo = Path(),
    as_json: Json = False,
) -> None:
    """Replay first-parent history in a throw-away store: review each commit, then learn it."""
    from app.backtest.fates import Follower
    from app.backtest.results import Results
    from app.backtest.trails import History
    from app.backtest.walk import Backtest

    if no_memory and (learn_before or db):
        raise PrecedentError("--no-memory can't go with --learn-before or --db.")
    repository = Repository(repo)
    commits, wanted = _chosen(repository, revision, last, learn_before, only)
    _check_writable(html)
    results = Results(learned=0 if no_memory else len(commits) - len(wanted))
    lessons = _stored_lessons(repository, db, space_name)
    with _configured_model(repository.root, db, required=no_memory) as model:
        if model:
            reviews = counted(len(wanted), "commit")
            output.warn(f"{model.name} will review {reviews}, within the daily cap.")
        follower = Follower(History(repository, revision))
        test = Backtest(
            repository, follower, wanted, diff_only, top_k, model, not no_memory, lessons
        )
        try:
            _replay(test, commits, results, as_json)
        except (KeyboardInterrupt, PrecedentError):
            if results.reviewed:  # Those reviews may have cost hours, or money.
                results.learned = 0
                results.notes.append(f"It stopped before reviewing all {len(wanted):,}.")
                _report(test, results, html, as_json)
            raise
    _report(test, results, html, as_json)


def _replay(test: "Backtest", commits: Sequence[str], results: "Results", as_json: bool) -> None:
    changes = output.progress(test.repository.changes_of(commits), "Replaying", len(commits))
    for reviewed in test.walk(changes):
        results.add(reviewed)
        if as_json:
            fields = reviewed.review.model_dump(mode="json")
            output.print_json({"commit": reviewed.change.commit, **fields})


def _report(test: "Backtest", results: "Results", html: Path | None, as_json: bool) -> None:
    results.notes += test.notes()
    if as_json:
        for note in results.notes:
            output.warn(note)
    else:
        show_rows(results.rows())
    if html:
        origin = test.repository.origin()
        project = origin.project if origin else test.repository.root.name
        page = results.html(project, test.model.name if test.model else None)
        html.write_text(page, encoding="utf-8", errors="replace")
        if not as_json:
            output.say(f"Wrote {html}.")


def _check_writable(html: Path | None) -> None:
    if html and not html.parent.is_dir():
        raise PrecedentError(f"Can't write {html}: its folder doesn't exist.")


def _chosen(
    repository: Repository, revision: str, last: int, learn_before: int, only: Path | None
) -> tuple[list[str], set[str]]:
    """The commits to walk, and those of them to review."""
    commits = repository.commits(revision, last)
    wanted = _listed(only, commits) if only else set(commits)
    while commits and commits[-1] not in wanted:
        commits.pop()
    if commits and learn_before:
        commits[:1] = repository.commits(commits[0], learn_before + 1)
    return commits, wanted


def _listed(file: Path, commits: Sequence[str]) -> set[str]:
    """The commits that a file names, one a line, by their ids or the starts of them."""
    wanted, known = set(), set(commits)
    for line in filter(str.strip, read_text(file).splitlines()):
        name = line.split()[0].lower()
        found = [name] if name in known else [c for c in commits if c.startswith(name)]
        if len(found) == 1:
            wanted.add(found[0])
        elif not name.startswith("#"):
            problem = "is ambiguous" if found else f"is not among the last {len(commits):,} commits"
            output.warn(f"Not reviewed: {name[:64]} {problem}.")
    if not wanted:
        raise PrecedentError(f"{file} names none of the commits to replay. Check REV and --last.")
    return wanted


def _stored_lessons(repository: Repository, db: Path | None, space: str) -> "StoredLessons | None":
    from app.backtest.lessons import StoredLessons, copy_of_store

    if not db:
        if space != "local":
            raise PrecedentError("--space needs --db.")
        return None
    with copy_of_store(db) as store:
        return StoredLessons(repository, find_space(store, space), store.space("shared"))


@contextmanager
def _configured_model(root: Path, db: Path | None, *, required: bool) -> Iterator["Model | None"]:
    """Its spending counts towards today's cap in the local store, where there is one."""
    from app.backtest.lessons import copy_of_store
    from app.models import build_model
    from app.settings import load_settings
    from memory_engine import Memory

    settings, local = load_settings(root), store_path(root, None)
    if settings.provider == "none":
        if required:
            raise PrecedentError("--no-memory needs a model. Set PRECEDENT_PROVIDER.")
        yield None
        return
    ledger: AbstractContextManager[Memory]
    if not local.exists():
        ledger = Memory()
    elif db and db.samefile(local):  # The cap holds, but what this run spends is not kept.
        ledger = copy_of_store(local)
    else:
        ledger = open_memory(root, None)
    with ledger as memory:
        yield build_model(settings, memory.space())
