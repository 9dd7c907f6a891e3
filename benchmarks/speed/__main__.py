from pathlib import Path
from typing import Annotated

import typer

from benchmarks.speed import history, recall


def main(
    curl: Annotated[Path | None, typer.Option(help="A clone of curl, to learn and review.")] = None,
    code: Annotated[list[Path] | None, typer.Option(help="Repositories to scan, in turn.")] = None,
    glia: Annotated[Path | None, typer.Option(help="A folder with glia-memory installed.")] = None,
) -> None:
    """Times are wall-clock, with CPU time in brackets."""
    if curl:
        history.report(curl)
    if code:
        recall.report(code, glia)


typer.run(main)
