"""The memory as tools for a coding agent."""

import re
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import Db, Repo, SpaceName, open_memory
from app.cli.runs import open_model_runs
from app.cli.workspace import local_settings, project_folder
from memory_engine import PrecedentError

commands = typer.Typer()


@commands.command()
def mcp(
    tool_prefix: Annotated[
        str, typer.Option(help="Starts each tool's name. `glia_` also gives GLIA's arguments.")
    ] = "",
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Offer no tool that writes.")
    ] = False,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
) -> None:
    """Serve MCP on standard input and output, for an editor or a coding agent."""
    from app.mcp.server import build_server
    from app.mcp.workspace import GliaTools, WorkspaceTools

    if not re.fullmatch(r"[A-Za-z0-9_-]{0,40}", tool_prefix):
        raise PrecedentError("A tool prefix has at most 40 letters, digits, `_` and `-`.")
    folder = project_folder(repo)
    # Editors start a server there when they don't know the project, and it would scan everything.
    if folder.root in (Path.home().resolve(), Path(folder.root.anchor)) and repo == Path():
        raise PrecedentError(f"{folder.root} is no project. Name one with `--repo DIR`.")
    toolset = GliaTools if tool_prefix == "glia_" else WorkspaceTools
    settings = local_settings(repo, db)
    with (
        open_memory(repo, db, create=True) as memory,
        open_model_runs(repo, db, settings) as runs,
    ):
        tools = toolset(memory, settings, folder, space, runs)
        build_server(tools, prefix=tool_prefix, read_only=read_only).run()
