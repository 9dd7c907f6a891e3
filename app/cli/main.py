"""The `precedent` command."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from app.cli import output
from app.cli.locales import use_utf_8
from memory_engine import PrecedentError

_CLOSED_PIPE = 141
"""As a shell reports SIGPIPE."""
_PANELS = {
    "Try it": ("demo", "backtest"),
    "Teach and ask": ("memory", "scan", "context", "review", "rules"),
    "Look after the memory": ("glyphs", "silences", "transfer", "runs"),
    "Serve": ("service", "gitlab", "mcp", "ui"),
}

cli = typer.Typer(name="precedent", no_args_is_help=True, pretty_exceptions_enable=False)

for panel, names in _PANELS.items():
    for name in names:
        commands = import_module(f"app.cli.{name}").commands
        for command in (*commands.registered_commands, *commands.registered_groups):
            command.rich_help_panel = panel
        cli.add_typer(commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        output.say(f"precedent {version('precedent-review')}")
        raise typer.Exit


@cli.callback()
def precedent(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A tech lead for GitLab that remembers what the team fixed."""


def main() -> None:
    # Most commands live for under a second, a sixth of which went to collecting and idle threads.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    use_utf_8()
    try:
        cli()
    except SystemExit as ended:
        # After `| head`, Typer and Rich exit with 1, which would read as "has findings".
        if isinstance(ended.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
    except (PrecedentError, OSError) as error:
        output.warn(f"Error: {error}", "red")
        sys.exit(2)
    except Exception:  # noqa: BLE001 (Python's own status 1 would read as "has findings")
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
