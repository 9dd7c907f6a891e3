"""Moving a memory: to and from files, and to and from the service."""

import shutil
import sys
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import output
from app.cli.options import (
    STANDARD_STREAM,
    Db,
    Json,
    Repo,
    SpaceName,
    find_space,
    open_memory,
    open_space,
)
from app.cli.workspace import local_settings
from memory_engine import PrecedentError
from memory_engine.code.text import counted

if TYPE_CHECKING:
    from app.cli.sync import Service
    from memory_engine import Space

commands = typer.Typer()


@commands.command()
def export(
    file: Annotated[
        Path, typer.Argument(help="Gzipped if it ends in .gz; - is standard output.")
    ] = STANDARD_STREAM,
    space: Annotated[str | None, typer.Option(metavar="NAME", help="Only this space.")] = None,
    repo: Repo = Path(),
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write the store as JSON Lines, with nothing lost."""
    from app.memory.transfer import export_file, space_parts
    from memory_engine.store.transfer import write_lines

    with open_memory(repo, db) as memory:
        chosen = [find_space(memory, space)] if space else memory.spaces()
        if file == STANDARD_STREAM:
            sys.stdout.buffer.writelines(write_lines(space_parts(chosen)))
            return None
        with _busy("Exporting"):
            done = export_file(chosen, file)
    if as_json:
        return output.print_json(done)
    output.say(f"Wrote {counted(done['glyphs'], 'item')} to {file}.")


@commands.command("import")
def import_store(
    file: Annotated[
        Path,
        typer.Argument(help="An export, or a Precedent or GLIA memory.db; - is standard input."),
    ],
    space: Annotated[
        str | None, typer.Option(metavar="NAME", help="Into this space, not the one it names.")
    ] = None,
    repo: Repo = Path(),
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Merge another store into this one. Doing it twice changes nothing."""
    from app.memory.transfer import import_file

    with open_memory(repo, db, create=True) as memory, tempfile.TemporaryDirectory() as folder:
        if file == STANDARD_STREAM:
            file = Path(folder, "input")
            with file.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        into = find_space(memory, space, create=True) if space else None
        with _busy("Importing"):
            merges = import_file(memory, file, into)
    if as_json:
        return output.print_json({"spaces": merges})
    output.say("\n".join(merged("Imported into", done) for done in merges) or "It holds nothing.")


@commands.command()
def spaces(repo: Repo = Path(), db: Db = None, as_json: Json = False) -> None:
    """List the store's spaces. Commands choose one with --space."""
    from app.memory import stats

    with open_memory(repo, db) as memory:
        rows = stats.spaces(memory.spaces())
    if as_json:
        return output.print_json({"spaces": rows})
    output.table(
        ["Space", "Project", "Items", "Lessons"],
        ((r["name"], r["project"] or "", r["glyphs"], r["kinds"].get("lesson", 0)) for r in rows),
    )


@commands.command()
def sync(
    url: Annotated[str, typer.Argument(help="The service's address.")],
    push: Annotated[bool, typer.Option("--push", help="Only send.")] = False,
    pull: Annotated[bool, typer.Option("--pull", help="Only fetch.")] = False,
    project: Annotated[
        str | None, typer.Option(metavar="ID|PATH", help="Instead of the origin remote's.")
    ] = None,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Send this memory to the service, and fetch what the service has learned."""
    service, may_push = _connect(url, repo, db)
    if push and not may_push:
        raise PrecedentError("A push needs PRECEDENT_API_TOKEN; the read token can only pull.")
    done: dict[str, list[dict[str, Any]]] = {"pushed": [], "pulled": []}
    with open_space(repo, db, space, create=not push) as opened:
        project = project or opened.project
        if push or (may_push and not pull):
            done["pushed"] += _push(service, opened, project, must=push)
        if pull or not push:
            with _busy("Fetching"), open_space(repo, db, "shared") as shared:
                done["pulled"] += service.pull(opened, project) if project else []
                done["pulled"] += service.pull(shared, None)
    if as_json:
        return output.print_json(done)
    for verb, merges in (("Pushed to", done["pushed"]), ("Pulled into", done["pulled"])):
        for each in merges:
            output.say(merged(verb, each))
    if not project and space != "shared":
        output.warn("This store names no project, so only lessons travel. Give --project.")


def _push(
    service: "Service", space: "Space", project: str | None, *, must: bool
) -> list[dict[str, Any]]:
    """Only the service knows a person's role, and a Reporter still pulls."""
    from app.cli.sync import NotAllowedError

    try:
        done = service.push(space, project, lambda p: output.progress(p, "Sending", len(p)))
    except NotAllowedError as error:
        if must:
            raise
        output.warn(f"Nothing was pushed. {error}")
        return []
    if project and done["note"]:
        output.warn(done["note"])
    return [done]


def merged(verb: str, done: dict[str, Any]) -> str:
    counts = "{added:,} added, {updated:,} updated, {skipped:,} skipped".format_map(done)
    erased = f", {done['erased']:,} erased" if done["erased"] else ""
    return f"{verb} `{done['space']}`: {counts}{erased}."


def _busy(doing: str) -> AbstractContextManager[object]:
    """A spinner on a terminal, for work whose size isn't known."""
    return output.console(stderr=True).status(doing) if sys.stderr.isatty() else nullcontext()


def _connect(url: str, repo: Path, db: Path | None) -> tuple["Service", bool]:
    """The service, and whether the token may write."""
    from app.cli.sync import Service

    settings = local_settings(repo, db)
    token = settings.api_token or settings.read_token
    if not token:
        raise PrecedentError(
            "Set PRECEDENT_API_TOKEN, or PRECEDENT_READ_TOKEN to pull, in the environment or in "
            "precedent.env."
        )
    return Service(url, token.get_secret_value()), bool(settings.api_token)
