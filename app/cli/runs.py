"""`precedent runs` and `precedent replay`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.options import Db, Json, Repo, find_root, store_path
from memory_engine.code.text import clip, one_line

if TYPE_CHECKING:
    from app.reviewer import Review
    from app.runs import Run, Runs, Step
    from app.settings import Settings

commands = typer.Typer()

RUNS_FILE = "runs.db"

_STYLES = {
    "critical": "bold red",
    "major": "bold yellow",
    "minor": "bold cyan",
    "info": "bold",
    "summary": "bold",
    "aside": "dim",
    "before": "red",
    "after": "green",
}

Service = Annotated[
    bool, typer.Option("--service", help="Read the runs of the service that the settings describe.")
]


@commands.command()
def runs(
    run_id: Annotated[int | None, typer.Argument(metavar="RUN", help="A run to show.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Show prompts and replies too.")] = False,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Most runs.")] = 20,
    before: Annotated[
        int | None, typer.Option(metavar="RUN", min=1, max=2**62, help="Only runs before this one.")
    ] = None,
    space: Annotated[str | None, typer.Option(metavar="NAME", help="Only this space.")] = None,
    service: Service = False,
    repo: Repo = Path(),
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List recorded runs, or show one step by step."""
    with _recorded(repo, db, service) as store:
        listed = store.page(space, before, limit) if run_id is None else [store.get(run_id)]
        steps = [] if run_id is None else store.steps(run_id)
    if as_json:
        output.print_json(
            {"runs": listed} if run_id is None else {"run": listed[0], "steps": steps}
        )
    elif not listed:
        output.say("No runs are recorded. `precedent review` makes one.")
    else:
        headings = ("Run", "Started", "Kind", "Space", "Subject", "Status", "Took", "Cost")
        output.table(headings, map(_cells, listed))
        for step in steps:
            output.say(f"{step.at - listed[0].started:7.2f} s  {_describe(step)}")
            for line in _details(step, full):
                output.say(f"{'':13}{line}", "dim")


@commands.command()
def replay(
    run_id: Annotated[int, typer.Argument(metavar="RUN", help="As `precedent runs` lists it.")],
    verbose: Annotated[bool, typer.Option("--verbose", help="Show each step.")] = False,
    service: Service = False,
    repo: Repo = Path(),
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run a recorded run again from its replies, offline. Nothing is posted or learned."""
    from app.cli import replay as replaying
    from app.reviewer import Review

    with _recorded(repo, db, service) as store:
        steps = store.steps(run_id)
    result, same = replaying.replay(steps, *([stream_step] if verbose else []))
    if as_json:
        output.print_json({**result.model_dump(mode="json"), "same_as_recorded": same})
        return
    if isinstance(result, Review):
        show_review(result)
    else:
        output.say(result.model_dump_json(indent=2, exclude_defaults=True))
    output.say(f"This {'is the same as' if same else 'differs from'} what run {run_id} recorded.")


def open_runs(repo: Path, db: Path | None, settings: "Settings") -> "Runs":
    from app.runs import Runs

    file = store_path(repo, db).with_name(RUNS_FILE)
    return Runs(file, settings.secrets(), settings.retention_days)


def open_model_runs(
    repo: Path, db: Path | None, settings: "Settings"
) -> AbstractContextManager["Runs | None"]:
    """For commands that record only a model's work, so that without one no file is made."""
    return nullcontext() if settings.provider == "none" else open_runs(repo, db, settings)


def show_review(review: "Review") -> None:
    from app.reviewer.reports import rows

    show_rows(rows(review))


def show_rows(rows: Iterable[tuple[str, str]]) -> None:
    """Lines of text, each after the role that gives its colour."""
    for role, text in rows:
        output.say(text, _STYLES.get(role))


def stream_step(step: "Step") -> None:
    output.warn("\n    ".join((_describe(step), *_details(step, full=False))), "dim")


@contextmanager
def _recorded(repo: Path, db: Path | None, service: bool) -> Iterator["Runs"]:
    """Only to read, so no file is made where there is none."""
    import sqlalchemy as sa

    from app.runs import Runs
    from app.settings import load_settings
    from memory_engine import Memory
    from memory_engine.memory import engine_of

    settings = load_settings(find_root(repo))
    file = (settings.data_dir if service else store_path(repo, db).parent) / RUNS_FILE
    if service and settings.database_url:
        with Memory(settings.database_url.get_secret_value()) as memory:
            yield Runs(engine_of(memory))
    else:
        with Runs(file if file.exists() else sa.create_engine("sqlite://")) as store:
            yield store


def _cells(run: "Run") -> tuple[object, ...]:
    started = f"{datetime.fromtimestamp(run.started).astimezone():%Y-%m-%d %H:%M}"
    cost = run.usage if run.usage.calls else ""
    return (
        run.id,
        started,
        run.kind,
        run.space,
        run.subject,
        run.status,
        f"{run.seconds:.1f} s",
        cost,
    )


def _describe(step: "Step") -> str:
    took = f" ({step.seconds:.2f} s)" if step.seconds >= 0.005 else ""
    return f"{step.kind:8}{step.name}: {step.text}{took}"


def _details(step: "Step", full: bool) -> Iterator[str]:
    if step.kind == "input":
        for name in ("lessons", "history"):
            for p in step.data.get("recollection", {}).get(name, ()):
                title = clip(one_line(p["text"]), 80)
                yield f"{name} {p['score']:5.2f}  {p['source'] or p['id']}  {title}"
    elif full and step.kind == "reply":
        for part in step.data["parts"]:
            said = part.get("content") or f"{part.get('tool_name')} {json.dumps(part.get('args'))}"
            yield from str(said).splitlines()
    elif full and step.kind in ("prompt", "tool"):
        yield from "\n\n".join(step.data.values()).splitlines()
