"""`precedent silences`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.options import Db, Json, Repo, SpaceName, find_space, open_memory
from memory_engine import PrecedentError
from memory_engine.code.text import clip, one_line

if TYPE_CHECKING:
    from app.learner.silences import Silenced

commands = typer.Typer()
silences = typer.Typer(invoke_without_command=True)
commands.add_typer(silences, name="silences")


@silences.callback()
def list_silences(
    context: typer.Context,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """List the rejections in force and the muted lessons, latest first."""
    from app.learner import silences as silencing

    if context.invoked_subcommand:
        return None
    with open_memory(repo, db) as memory:
        found = silencing.silences(find_space(memory, space))
    if as_json:
        return output.print_json({"silences": found})
    for each in found:
        _print(each)
    output.say("`precedent silences lift ID` takes one back." if found else "Nothing is silenced.")


@silences.command()
def lift(
    name: Annotated[
        str,
        typer.Argument(metavar="ID", help="Of a silence, or of the lesson or fix that it cites."),
    ],
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Take a silence back. `precedent sync` carries that to the service."""
    from app.learner import silences as silencing

    with open_memory(repo, db) as memory:
        opened = find_space(memory, space)
        lifted = silencing.find_silences(opened, name)
        if not lifted:
            raise PrecedentError(f"No silence has the id {name}. `precedent silences` lists them.")
        silencing.lift(opened, lifted)
        others = silencing.still_muted(opened, lifted)
    if as_json:
        return output.print_json({"lifted": lifted, "still_muted_by": others})
    for title, group in (("Lifted:", lifted), ("These still mute it for the project:", others)):
        if group:
            output.say(title)
        for each in group:
            _print(each)


def _print(silence: "Silenced") -> None:
    day = datetime.fromtimestamp(silence.at, UTC).date()
    output.say(f"{silence.id}  {clip(one_line(silence.advice), 100)}", "bold")
    output.say(f"  {day} · {silence.why} · silenced {silence.extent}")
    if silence.url:
        output.say(f"  {silence.url}", "dim")
