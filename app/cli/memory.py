"""Making a store, teaching it and asking it."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from app.cli import output
from app.cli.options import (
    Db,
    Json,
    Repo,
    SpaceName,
    TopK,
    open_memory,
    open_space,
    record_origin,
    store_path,
)
from memory_engine.code.git import Repository

commands = typer.Typer()


@commands.command()
def init(repo: Repo = Path(), db: Db = None, as_json: Json = False) -> None:
    """Make a store for this repository."""
    with open_space(repo, db, create=True) as space:
        record_origin(space, repo)
        path, project = store_path(repo, db), space.project
    if as_json:
        return output.print_json({"store": str(path), "project": project})
    output.say(f"The store is at {path}" + (f", for {project}." if project else "."))
    output.say("Next: `precedent history` learns past fixes, and `precedent scan` the code.")


@commands.command()
def history(
    revision: Annotated[str, typer.Argument(metavar="[REV]")] = "HEAD",
    last: Annotated[int | None, typer.Option(min=1, help="Only the last N commits.")] = None,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Learn first-parent commits. Those already learned are passed over."""
    repository = Repository(repo)
    commits = repository.commits(revision, last)
    with open_space(repo, db, space, create=True) as opened:
        known = opened.known(commits)
        new = [commit for commit in commits if commit not in known]
        changes = output.progress(repository.changes_of(new), "Learning", len(new))
        learned = opened.learn_changes(changes).added
    if as_json:
        return output.print_json({"learned": learned, "known": len(known)})
    output.say(f"Learned {output.count(learned, 'change')}; {len(known):,} already known.")


@commands.command()
def learn(
    text: str,
    source: Annotated[str, typer.Option(help="Where it comes from, such as an incident.")] = "",
    path: Annotated[str | None, typer.Option(metavar="GLOB", help="Where it applies.")] = None,
    bad: Annotated[str, typer.Option(metavar="CODE", help="Code that breaks it.")] = "",
    good: Annotated[str, typer.Option(metavar="CODE", help="Code that keeps it.")] = "",
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Add a lesson."""
    from memory_engine import Precedent

    with open_space(repo, db, space, create=True) as opened:
        lesson = opened.learn(text, source=source, path=path, bad=bad, good=good)
    if as_json:
        return output.print_json({"space": opened.name, "lessons": [Precedent.of(lesson)]})
    output.say(f"Learned {lesson.id}.")


@commands.command()
def recall(
    query: str,
    top_k: TopK = 10,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Find the lessons, changes and code that resonate with a question."""
    with open_space(repo, db, space) as opened:
        results = opened.recall(query, top_k)
    if as_json:
        return output.print_json({"results": results})
    if not results:
        return output.say("Nothing resonates with that.")
    output.table(["Kind", "Source", "Text"], ((p.kind, p.source, p.text) for p in results))


@commands.command()
def stats(repo: Repo = Path(), db: Db = None, as_json: Json = False) -> None:
    """Count what the store holds."""
    with open_memory(repo, db) as memory:
        spaces = memory.spaces()
        kinds = sum((Counter(space.counts()) for space in spaces), Counter[str]())
    if as_json:
        return output.print_json({"glyphs": kinds.total(), "spaces": len(spaces), "kinds": kinds})
    output.table(["Kind", "Glyphs"], [*kinds.items(), ("all", kinds.total())])
