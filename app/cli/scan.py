"""Learning the code, and keeping up with it."""

import time
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.options import Db, Json, Repo, SpaceName, open_space
from app.cli.workspace import embed_new, inside, project_folder
from memory_engine import PrecedentError
from memory_engine.code.text import counted

if TYPE_CHECKING:
    from memory_engine.scanner import Scanned

commands = typer.Typer()


@commands.command()
def scan(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Only these files or folders.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Also read unchanged files.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Name every skipped file.")] = False,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Learn the code and documents that changed since the last scan."""
    from memory_engine.scanner import scan_folder

    folder = project_folder(repo)
    under = [inside(folder, repo, path) for path in paths or ()]
    with open_space(repo, db, space, create=True) as opened:
        report = scan_folder(
            opened,
            folder,
            under,
            force=force,
            track=lambda files: output.progress(files, "Scanning", len(files)),
        )
        embed_new(opened, repo, db)
    if as_json:
        return output.print_json(report)
    output.say(_summary(report))
    _print_skipped(report.skipped, verbose)
    output.warn_of_encodings(report.encodings)


@commands.command()
def changes(
    repo: Repo = Path(), db: Db = None, space: SpaceName = "local", as_json: Json = False
) -> None:
    """List the files that changed since the last scan."""
    from memory_engine.scanner import pending

    with open_space(repo, db, space) as opened:
        states = pending(opened, project_folder(repo))
    if as_json:
        return output.print_json({"changes": [{"path": p, "state": s} for p, s in states.items()]})
    if not states:
        return output.say("The memory is up to date.")
    output.table(["State", "File"], ((state, path) for path, state in states.items()))
    output.say("`precedent scan` learns them.", "dim")


@commands.command()
def watch(repo: Repo = Path(), db: Db = None, space: SpaceName = "local") -> None:
    """Scan each file as it is saved, until interrupted."""
    from app.cli.watch import saved_files
    from memory_engine.scanner import scan_folder
    from memory_engine.scanner.stored import scanned

    folder = project_folder(repo)
    with open_space(repo, db, space, create=True) as opened:
        output.say(f"Watching {folder.root}. Ctrl-C stops.")
        for number, paths in enumerate(saved_files(folder)):
            # A file that came or went may change what the others import.
            edited = paths <= scanned(opened).keys() and all(map(folder.exists, paths))
            try:
                report = scan_folder(opened, folder, paths if edited else ())
            except PrecedentError as error:
                output.warn(f"{error} The next save tries again.")
                continue
            if report.scanned or report.removed or not number:
                output.say(f"{time.strftime('%H:%M:%S')} {_summary(report)}")
                output.warn_of_encodings(report.encodings)
                embed_new(opened, repo, db)


@commands.command()
def hook(
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
    repo: Repo = Path(),
    db: Db = None,
) -> None:
    """Have git update the memory after each commit. An existing hook keeps running."""
    from app.cli import hook as hooks
    from memory_engine.code.git import Repository

    repository = Repository(repo)
    if remove:
        removed = hooks.remove(repository)
        return output.say("Removed the hook." if removed else "The hook is not installed.")
    file = hooks.install(repository, db and db.resolve())
    output.say(f"Installed {file}. Each commit now updates the memory in the background.")


def _summary(report: "Scanned") -> str:
    return (
        f"Scanned {counted(report.scanned, 'file')} into "
        f"{counted(report.glyphs, 'item')}; "
        f"{report.unchanged:,} unchanged, {report.removed:,} removed."
    )


def _print_skipped(skipped: dict[str, str], verbose: bool) -> None:
    by_reason = defaultdict(list)
    for path, reason in sorted(skipped.items()):
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        if verbose:
            named = "".join(f"\n  {path}" for path in paths)
        else:
            named = " " + ", ".join(paths[:3]) + (", …" if paths[3:] else "")
        output.say(f"Skipped {len(paths):,}, {reason}:{named}", "dim")
