"""Making a store, teaching it and asking it."""

import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.glyphs import KindOption
from app.cli.options import (
    STANDARD_STREAM,
    Db,
    Distil,
    Json,
    Repo,
    SpaceName,
    Threshold,
    TopK,
    find_root,
    find_space,
    open_memory,
    open_space,
    read_text,
    record_origin,
    store_path,
)
from app.cli.runs import open_model_runs
from app.cli.transfer import merged
from app.cli.workspace import (
    embed_new,
    embedding_settings,
    lesson_glob,
    local_settings,
    working_tree,
)
from memory_engine import PrecedentError
from memory_engine.code.git import Repository
from memory_engine.code.text import clip, counted

if TYPE_CHECKING:
    from app.memory.learn import Draft
    from memory_engine import Precedent
    from memory_engine.store.records import Record

commands = typer.Typer()

GLIA_STORE = Path(".glia", "memory.db")


@commands.command()
def init(
    glia: Annotated[
        bool | None,
        typer.Option("--glia/--no-glia", help=f"Import {GLIA_STORE}, or don't, without asking."),
    ] = None,
    repo: Repo = Path(),
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Make a store for this repository."""
    from app.memory.transfer import import_file

    path, earlier = store_path(repo, db), find_root(repo) / GLIA_STORE
    if glia is None and earlier.is_file() and sys.stdin.isatty() and not as_json:
        glia = typer.confirm(f"Import {GLIA_STORE}?", default=True)
    with open_memory(repo, db, create=True) as memory:
        record_origin(memory.space(), repo)
        project = memory.space().project
        imported = import_file(memory, earlier) if glia else []
    if glia is None and earlier.is_file():
        output.warn(f"Found {GLIA_STORE}. `precedent init --glia` imports it.")
    if as_json:
        return output.print_json({"store": str(path), "project": project, "imported": imported})
    output.say(f"The store is at {path}" + (f", for {project}." if project else "."))
    for done in imported:
        output.say(merged("Imported into", done))
    output.say("Next: `precedent history` learns past fixes, and `precedent scan` the code.")


@commands.command()
def history(
    revision: Annotated[str, typer.Argument(metavar="REV")] = "HEAD",
    last: Annotated[int | None, typer.Option(min=1, help="Only the last N commits.")] = None,
    distil: Distil = None,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Learn first-parent commits. Those already learned gain only a missing link or reason."""
    from memory_engine.commit_records import mend_known, records_of
    from memory_engine.space import learn_records

    repository = Repository(repo)
    commits = repository.commits(revision, last)
    encodings: dict[str, str] = {}

    def records(new: list[str]) -> Iterator["Record"]:
        for made in output.progress(records_of(repository, new), "Learning", len(new)):
            encodings.update(made.encodings)
            yield made.record

    with open_space(repo, db, space, create=True) as opened:
        known = opened.known(commits)
        new = [commit for commit in commits if commit not in known]
        learned = learn_records(opened, records(new)).added
        whole = not last and ".." not in revision
        mended = mend_known(opened, repository, commits, known, whole=whole)
        embed_new(opened, repo, db)
        output.warn_of_encodings(encodings)
        done: dict[str, object] = {"learned": learned, "known": len(known)}
        if not as_json:
            output.say(f"Learned {counted(learned, 'change')}; {len(known):,} already known.")
        if mended:
            done["mended"] = mended
            if not as_json:
                output.say(f"Added a missing link or reason to {counted(mended, 'change')}.")
        if distil:
            from app.cli.distil import distil_fixes, report

            done["distilled"] = distilled = distil_fixes(opened, repo, db, commits, distil)
            output.warn(report(distilled), "none")
    if as_json:
        output.print_json(done)


@commands.command()
def learn(
    text: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="The rule and why; - is standard input.")
    ] = None,
    file: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Take the text from a file. May be repeated."),
    ] = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Each line or list item is a lesson. Or JSON Lines.")
    ] = False,
    error: Annotated[
        str | None,
        typer.Option(metavar="MESSAGE", help="An error that TEXT solves; - is standard input."),
    ] = None,
    source: Annotated[str, typer.Option(help="Where it comes from, such as an incident.")] = "",
    path: Annotated[str | None, typer.Option(metavar="GLOB", help="Where it applies.")] = None,
    bad: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Code that breaks it. May be repeated.")
    ] = None,
    good: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Code that keeps it. May be repeated.")
    ] = None,
    language: Annotated[str, typer.Option(help="The only language that it is about.")] = "",
    severity: Annotated[
        Threshold | None, typer.Option(help="Of its findings. Major if not given.")
    ] = None,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Add lessons, and show what their rules match today. The original text is always kept."""
    from msgspec.structs import replace

    from app.memory import learn as learning

    drafts: list[Draft] = []
    for name, content in _texts(text, file or [], repo):
        glob = lesson_glob(path, repo)
        draft = learning.Draft(content, source or name, glob, bad or [], good or [], language)
        draft = replace(draft, severity=severity and severity.value)
        many = lines or name.endswith(".jsonl")
        drafts += learning.each_line(content, draft) if many else [draft]
    if not drafts:
        raise PrecedentError("The input holds no lesson.")
    if error is not None:
        error = read_text(STANDARD_STREAM) if error == "-" else error
        drafts = [replace(draft, content=learning.solved(error, draft.content)) for draft in drafts]
    settings = local_settings(repo, db)
    with (
        open_space(repo, db, space, create=True) as opened,
        open_model_runs(repo, db, settings) as runs,
    ):
        each = output.progress(drafts, "Learning", len(drafts))
        learned = learning.learn(
            opened, each, tree=working_tree(repo), settings=settings, runs=runs
        )
    if learned.note:
        output.warn(learned.note)
    if as_json:
        return output.print_json(learned)
    for lesson, check, effect in zip(learned.lessons, learned.checks, learned.effects, strict=True):
        output.say(f"Learned {lesson.id}: {_first_line(lesson.text)}")
        if effect.message:
            output.say(f"  {effect.message}", "yellow")
        output.say(f"  {check.message}", None if check.has_rule else "yellow")
        for place in check.places:
            output.say(f"    {place.path}:{place.line}  {clip(place.code, 100)}")


@commands.command()
def recall(
    query: Annotated[
        str,
        typer.Argument(help="Words, code, an error, '!12' or a commit id; - is standard input."),
    ],
    top_k: TopK = 10,
    kind: KindOption = None,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Find the lessons, changes and code that answer a question."""
    from app.memory import recall as recalling
    from memory_engine.layers import layers_of

    query = read_text(STANDARD_STREAM) if query == "-" else query
    settings = embedding_settings(repo, db)
    with open_memory(repo, db) as memory:
        asked = find_space(memory, space)
        # Recall by words sees the shared space by itself, and embeddings only when given it.
        spaces = layers_of(asked) if settings else [asked]
        found = recalling.recall(
            spaces, query, top_k, kinds=[kind] if kind else [], settings=settings
        )
        recalling.reinforce(asked, found.results)
    if found.note:
        output.warn(found.note)
    if as_json:
        caveat = {"caveat": found.caveat} if found.caveat else {}
        return output.print_json({"results": found.results, **caveat})
    if found.caveat:
        output.say(found.caveat, "yellow")
    elif not found.results:
        output.say("Nothing matches that.")
    for precedent in found.results:
        _print_precedent(precedent, query)


@commands.command()
def stats(repo: Repo = Path(), db: Db = None, as_json: Json = False) -> None:
    """Count what the store holds."""
    from app.memory.stats import stats as count

    with open_memory(repo, db) as memory:
        totals = count(memory.spaces())
    path = store_path(repo, db)
    size = path.stat().st_size
    if as_json:
        return output.print_json({**totals, "store": str(path), "bytes": size})
    kinds = [*sorted(totals["kinds"].items()), ("all", totals["glyphs"])]
    output.table(["Kind", "Items"], ((kind, f"{number:,}") for kind, number in kinds))
    output.say(f"{counted(totals['spaces'], 'space')}, {size / 1e6:.1f} MB in {path}", "dim")


def _texts(text: str | None, files: list[Path], repo: Path) -> list[tuple[str, str]]:
    """Each text to learn, after the name of the file that it came from."""
    if text is None and not files and sys.stdin.isatty():
        raise PrecedentError('Give the lesson, as in `precedent learn "Never log card numbers"`.')
    if text == "-" or (text is None and not files):
        text = read_text(STANDARD_STREAM)
    texts = [] if text is None else [("", text)]
    for file in files:
        content = read_text(file)
        if "\0" in content or not content.strip():
            raise PrecedentError(f"{file} holds no text.")
        texts.append((_source_name(file, repo), content))
    return texts


def _source_name(file: Path, repo: Path) -> str:
    """Reviews quote it, so it is the path within the project, or else only the name."""
    folder, root = file.parent.resolve(), find_root(repo)
    if folder.is_relative_to(root):
        return (folder.relative_to(root) / file.name).as_posix()
    return file.name


def _print_precedent(precedent: "Precedent", query: str) -> None:
    """The first line is where it is, in a form that terminals and editors follow."""
    from app.memory.markdown import labelled_code, passage, title

    width = max(output.console().width - 2, 40)
    text = precedent.text
    if precedent.kind in ("symbol", "doc"):
        text = passage(text, query, 2 * width)
    output.say(title(precedent), "bold")
    for line in textwrap.wrap(" ".join(text.split()), width, max_lines=3, placeholder=" …"):
        output.say(f"  {line}")
    if precedent.kind == "change" and precedent.match == "exact":
        if reason := passage(precedent.reason, query, 2 * width):
            output.say(textwrap.indent(reason, "  "), "dim")
        for label, code in labelled_code(precedent):
            output.say(f"  {label}: {code}", "dim")


def _first_line(text: str) -> str:
    return clip(text.strip().partition("\n")[0], 70)
