"""Markdown for a prompt."""

import os
from pathlib import Path
from typing import Annotated

import typer

from app.cli import output
from app.cli.options import Db, Json, Repo, SpaceName, find_space, open_memory
from app.cli.workspace import embedding_settings, inside, project_folder

commands = typer.Typer()


@commands.command()
def context(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A question, or a file.")] = "",
    file: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A file, beside a question.")
    ] = None,
    tokens: Annotated[int, typer.Option(metavar="N", min=50, help="The budget.")] = 2000,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Write Markdown for a prompt: on a question, a file or, with neither, the whole project."""
    from app.memory.context import context as gather
    from memory_engine.layers import layers_of
    from memory_engine.scanner import skip_reason

    spelled_as_file = "/" in query and " " not in query and not skip_reason(query)
    # Unlike Path.is_file, this doesn't fail on a question too long to be a name.
    if not file and (spelled_as_file or os.path.isfile(repo / query)):  # noqa: PTH113
        query, file = "", Path(query)
    path = inside(project_folder(repo), repo, file) if file else ""
    with open_memory(repo, db) as memory:
        spaces = layers_of(find_space(memory, space))
        page = gather(spaces, query, path, tokens, settings=embedding_settings(repo, db))
    if as_json:
        return output.print_json(page)
    if not page.context:
        return output.warn("Nothing matches that.")
    typer.echo(output.plain(page.context))
