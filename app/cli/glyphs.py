"""Looking at items and correcting them."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli import output
from app.cli.options import Db, Json, Repo, SpaceName, open_space
from app.cli.workspace import item_id, lesson_glob, working_tree
from memory_engine import PrecedentError
from memory_engine.code.text import counted

commands = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="An item's id, or the start of it.")]
KindOption = Annotated[
    Literal["lesson", "change", "symbol", "doc"] | None, typer.Option("--kind", help="Only these.")
]


@commands.command("list")
def list_glyphs(
    kind: KindOption = None,
    order: Annotated[
        Literal["recent", "strongest"], typer.Option(help="Which come first.")
    ] = "recent",
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="Most rows.")] = 20,
    offset: Annotated[int, typer.Option(metavar="N", min=0, max=10**9, help="Rows to skip.")] = 0,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """List the most recent or the strongest items."""
    from app.memory.glyphs import listing
    from app.memory.markdown import short_id

    with open_space(repo, db, space) as opened:
        rows = listing(opened, [kind] if kind else [], order, limit, offset)
    if as_json:
        return output.print_json({"glyphs": rows})
    if not rows:
        return output.say("No items. `precedent learn`, `history` and `scan` add some.")
    output.table(
        ["Id", "Kind", "Date", "Strength", "Text"],
        (
            (short_id(r["id"], r["kind"]), r["kind"], _day(r["created"]), _strength(r), r["text"])
            for r in rows
        ),
    )


@commands.command()
def show(
    glyph_id: Annotated[
        str,
        typer.Argument(
            metavar="ID", help="An item's id or the start of it, '!12', or an exact error."
        ),
    ],
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Show an item whole, with its origin, content hash and links."""
    from app.memory import glyphs

    with open_space(repo, db, space) as opened:
        details = glyphs.show(opened, item_id(glyph_id, opened, repo))
    if as_json:
        return output.print_json(details)
    _print_details(details)


@commands.command()
def edit(
    glyph_id: Id,
    text: Annotated[str | None, typer.Option(help="The rule, or a change's title.")] = None,
    reason: Annotated[str | None, typer.Option(help="Why.")] = None,
    source: Annotated[str | None, typer.Option(help="Where it comes from.")] = None,
    path: Annotated[str | None, typer.Option(metavar="GLOB", help="Where it applies.")] = None,
    bad: Annotated[str | None, typer.Option(metavar="CODE", help="Code that breaks it.")] = None,
    good: Annotated[str | None, typer.Option(metavar="CODE", help="Code that keeps it.")] = None,
    retire: Annotated[
        str | None, typer.Option(metavar="WHY", help="Keep it, but stop citing it.")
    ] = None,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Correct a lesson or a change. An empty value clears a field."""
    from app.memory import glyphs

    fields = {"text": text, "reason": reason, "source": source, "path": lesson_glob(path, repo)}
    with open_space(repo, db, space) as opened:
        details = glyphs.edit(
            opened,
            item_id(glyph_id, opened, repo),
            working_tree(repo),
            **fields,
            bad=bad,
            good=good,
            retired=retire,
        )
    if as_json:
        return output.print_json(details)
    checked = details.pop("check", None)
    _print_details(details)
    if checked:
        output.say(checked["message"], None if checked["has_rule"] else "yellow")
    if "note" in details:
        output.say(details["note"], "yellow")


@commands.command()
def pin(
    glyph_id: Id,
    remove: Annotated[bool, typer.Option("--remove", help="Let it fade again.")] = False,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Keep an item from fading."""
    from app.memory import glyphs

    with open_space(repo, db, space) as opened:
        details = glyphs.edit(opened, item_id(glyph_id, opened, repo), pinned=not remove)
    if as_json:
        return output.print_json(details)
    output.say(f"{'Unpinned' if remove else 'Pinned'} {details['id']}.")


@commands.command()
def forget(
    glyph_ids: Annotated[list[str] | None, typer.Argument(metavar="ID")] = None,
    decay: Annotated[
        float, typer.Option(metavar="RATE", help="Weaken all that are not pinned, as time would.")
    ] = 0.0,
    faded: Annotated[bool, typer.Option("--faded", help="Erase the changes that faded.")] = False,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Erase items, or let them decay. No later import or sync brings an erased one back."""
    from app.memory import glyphs

    if not (glyph_ids or decay or faded):
        raise PrecedentError("Give the ids of items, `--decay RATE` or `--faded`.")
    with open_space(repo, db, space) as opened:
        ids = [item_id(typed, opened, repo) for typed in glyph_ids or ()]
        done = glyphs.forget(opened, ids, decay, faded)
    if as_json:
        return output.print_json(done)
    if decay:
        output.say("Weakened every item that is not pinned.")
    if glyph_ids or faded:
        output.say(f"Forgot {counted(done['forgotten'], 'item')}.")
    if "note" in done:
        output.say(done["note"], "yellow")
    if done["faded"]:
        output.say(f"`--faded` would erase {counted(done['faded'], 'change')}.", "dim")


@commands.command()
def relate(
    glyph_id: Id,
    label: Annotated[str, typer.Argument(help="Such as applies-to, caused-by or see-also.")],
    target: Annotated[str, typer.Argument(help="The other item's id.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take the link away.")] = False,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Link one item to another."""
    from app.memory import glyphs

    with open_space(repo, db, space) as opened:
        glyph_id, target = item_id(glyph_id, opened, repo), item_id(target, opened, repo)
        details = glyphs.relate(opened, glyph_id, label, target, remove)
    if as_json:
        return output.print_json(details)
    output.say(f"{'Unlinked' if remove else 'Linked'}: {details['id']} {label} {target}.")


@commands.command()
def graph(
    glyph_id: Id,
    label: Annotated[str | None, typer.Option(help="Only these links, such as imports.")] = None,
    direction: Annotated[
        Literal["out", "in", "both"], typer.Option(help="From the item, or to it.")
    ] = "both",
    depth: Annotated[int, typer.Option(metavar="N", min=1, help="Most steps away.")] = 1,
    repo: Repo = Path(),
    db: Db = None,
    space: SpaceName = "local",
    as_json: Json = False,
) -> None:
    """Draw an item's neighbours, as Mermaid. A file's id is its path."""
    from app.memory.graph import graph as draw

    with open_space(repo, db, space) as opened:
        drawn = draw(opened, item_id(glyph_id, opened, repo), label, direction, depth)
    if as_json:
        return output.print_json(drawn)
    output.say(drawn.mermaid)
    if drawn.truncated:
        output.warn(f"Cut at {len(drawn.edges)} links. Narrow it with --label or --direction.")


def _print_details(glyph: dict[str, Any]) -> None:
    findings = "{raised} raised, {accepted} accepted, {dismissed} dismissed".format_map(glyph)
    facts = {
        "Kind": glyph["kind"],
        "Origin": glyph["origin"],
        "Link": glyph["url"],
        "Applies to": glyph["kind"] == "lesson" and glyph["path"],
        "Files": ", ".join(glyph["paths"][:10]) + (", …" if glyph["paths"][10:] else ""),
        "Date": _day(glyph["created"]),
        "Last used": _day(glyph["used"]),
        "Strength": _strength(glyph) + (" muted" if glyph["muted"] else ""),
        "Retired": glyph["retired"],
        "Findings": glyph["raised"] and findings,
        "Hash": glyph["hash"],
        "See also": ", ".join(glyph["others"]),
    }
    output.say(glyph["id"], "bold")
    for name, fact in facts.items():
        if fact:
            output.say(f"{name:<11}{fact}")
    output.say(f"\n{glyph['text']}")
    arrows = {"out": "→", "in": "←"}
    links = "\n".join(
        f"{n['label']} {arrows[n['direction']]} {n['id']}" for n in glyph["neighbours"]
    )
    texts = {"Why": glyph["reason"], "Bad": glyph["bad"], "Good": glyph["good"], "Links": links}
    for name, text in texts.items():
        if text:
            output.say(f"\n{name}", "bold")
            output.say(text)


def _strength(glyph: dict[str, Any]) -> str:
    return (
        "retired" if glyph["retired"] else f"{glyph['strength']:.2f}" + " pinned" * glyph["pinned"]
    )


def _day(moment: str | None) -> str:
    return (moment or "")[:10]
