from pathlib import Path
from typing import Annotated

import typer

from benchmarks.local import questions, search, speed

cli = typer.Typer(add_completion=False)

Glia = Annotated[list[Path] | None, typer.Option(help="A folder with glia-memory installed in it.")]


@cli.command("search")
def search_quality(
    labels: Annotated[Path | None, typer.Option(help="GLIA's questions, with their files.")] = None,
    projects: Annotated[Path, typer.Option(help="A clone of GLIA, for the labels.")] = Path(),
    commits: Annotated[list[Path] | None, typer.Option(help="A repository to ask about.")] = None,
    glia: Glia = None,
    embeddings: Annotated[
        Path | None,
        typer.Option(help="Also measure all-MiniLM-L6-v2, with a cache in this folder."),
    ] = None,
) -> None:
    """How high the right file ranks, and what `context` saves."""
    if labels:
        search.report(questions.labelled(labels, projects), glia or [], embeddings)
    for repository in commits or []:
        search.report([questions.from_commits(repository)], [], embeddings)


@cli.command("speed")
def scan_speed(folder: Path, glia: Glia = None) -> None:
    """Time whole processes on a copy of a folder, such as Django's package."""
    speed.report(folder, glia or [])


cli()
