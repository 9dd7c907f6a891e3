"""`precedent rules` and `precedent sweep`."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.options import Db, Json, Repo, SpaceName, find_space, open_memory, store_path
from app.cli.workspace import working_tree
from memory_engine.code.git import Repository
from memory_engine.code.text import clip, counted, one_line

if TYPE_CHECKING:
    from app.memory.rules import Described, Swept
    from memory_engine import Memory

commands = typer.Typer()
rules = typer.Typer(invoke_without_command=True)
commands.add_typer(rules, name="rules")

Lesson = Annotated[str, typer.Argument(metavar="LESSON_ID", help="Its id, or the start of it.")]

_MATCHING = {
    "written": "a written rule",
    "examples": "a rule from its examples",
    "tokens": "matched by tokens",
    "advice": "advice",
}
_MAX_LANGUAGES = 4


@commands.command()
def sweep(
    lesson: Lesson = "",
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Run one lesson's rule, or all the active ones, over the working tree."""
    from app.memory import rules as ruling
    from app.memory.checkout import CheckoutFiles
    from memory_engine.layers import layers_of

    tree = CheckoutFiles(Repository(repo))
    own = tree.rules()
    with _opened(repo, db, may_be_missing=any(own)) as memory:
        spaces = layers_of(find_space(memory, space))
        swept = ruling.sweep(spaces, tree, lesson, own.lessons)
    problems = [*own.problems, *swept.problems]
    for problem in problems:
        output.warn(problem)
    if as_json:
        return output.print_json({"findings": swept.findings, "problems": problems})
    _print_sweep(swept)


@rules.callback()
def list_rules(
    context: typer.Context,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """List lessons with their state, rule and record."""
    from app.memory import rules as ruling
    from memory_engine.layers import layers_of
    from memory_engine.rules.repository import NO_RULES

    if context.invoked_subcommand:
        return None
    tree = working_tree(repo)
    own = tree.rules() if tree else NO_RULES
    with _opened(repo, db, may_be_missing=any(own)) as memory:
        opened = find_space(memory, space)
        lessons = [*ruling.lessons_of(layers_of(opened)), *own.lessons]
        described = [ruling.describe(opened, lesson) for lesson in lessons]
    for problem in own.problems:
        output.warn(problem)
    if as_json:
        return output.print_json({"rules": described})
    for each in described:
        _print_lesson(each)
    if not described:
        output.say("There are no lessons yet. `precedent learn` teaches one.")


@rules.command()
def show(lesson: Lesson, repo: Repo = Path(), db: Db = None, space: SpaceName = "local") -> None:
    """Show a lesson's rule."""
    from app.memory.rules import describe

    with open_memory(repo, db) as memory:
        opened = find_space(memory, space)
        described = describe(opened, opened.find(lesson))
    _print_lesson(described)
    output.say(described.rule)


@rules.command()
def confirm(lesson: Lesson, repo: Repo = Path(), db: Db = None, space: SpaceName = "local") -> None:
    """Make a proposed or muted lesson active, so that its matches are findings."""
    from app.memory import rules as ruling

    with open_memory(repo, db) as memory:
        kept = ruling.confirm(find_space(memory, space), lesson)
    output.say(" ".join((f"{kept.lesson.id} is active.", *kept.remarks)))


@rules.command()
def mute(lesson: Lesson, repo: Repo = Path(), db: Db = None, space: SpaceName = "local") -> None:
    """Turn a lesson off."""
    from app.memory import glyphs

    with open_memory(repo, db) as memory:
        muted = glyphs.edit(find_space(memory, space), lesson, state="muted")
    output.say(f"{muted['id']} is muted.")
    if "note" in muted:
        output.say(muted["note"], "yellow")


@rules.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Write the active rules as ast-grep files. Name DIR under `ruleDirs` in sgconfig.yml."""
    from app.memory import rules as ruling
    from memory_engine.layers import layers_of

    with open_memory(repo, db) as memory:
        lessons = ruling.active_rules(layers_of(find_space(memory, space)))
    files, left = ruling.export(lessons, folder)
    for lesson in left:
        output.warn(f"{lesson.id} is left out, as it is matched by tokens and not by syntax.")
    if as_json:
        return output.print_json({"files": files, "left_out": [lesson.id for lesson in left]})
    output.say(f"Wrote {counted(len(files), 'file')} of rules to {folder}.")


def _opened(repo: Path, db: Path | None, may_be_missing: bool) -> AbstractContextManager["Memory"]:
    from memory_engine import Memory

    if may_be_missing and not db and not store_path(repo, db).exists():
        return Memory(None)
    return open_memory(repo, db)


def _print_lesson(lesson: "Described") -> None:
    languages = lesson.languages
    where = (
        ", ".join(languages) if len(languages) <= _MAX_LANGUAGES else f"{len(languages)} languages"
    )
    matching = _MATCHING[lesson.matching] + (f" in {where}" if where else "")
    record = f"{lesson.raised} raised, {lesson.accepted} accepted, {lesson.dismissed} dismissed"
    facts = filter(None, (lesson.state, lesson.severity, matching, lesson.path, record))
    output.say(f"{lesson.id}  {clip(one_line(lesson.text), 100)}", "bold")
    output.say(f"  {' · '.join(facts)}")
    if lesson.note:
        output.say(f"  {lesson.note}", "yellow")


def _print_sweep(swept: "Swept") -> None:
    if not swept.rules:
        return output.say("No active lesson has a rule. `precedent rules` lists the lessons.")
    cited = None
    for finding in sorted(swept.findings, key=lambda finding: finding.precedents[0].id):
        if finding.precedents[0] != cited:
            cited = finding.precedents[0]
            output.say(f"{cited.id}  {clip(one_line(cited.text), 100)}", "bold")
        output.say(f"  {finding.place}  {clip(finding.code, 100)}")
    places, files = counted(len(swept.findings), "place"), counted(swept.files, "file")
    output.say(f"{counted(swept.rules, 'rule')} matched {places} in {files} read.")
