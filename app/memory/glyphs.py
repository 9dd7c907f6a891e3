"""Look at single glyphs, correct them, and forget them."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from app.learner.copies import Copy, copies_of, name_copies
from app.memory.markdown import headline, short_id
from memory_engine import Glyph, PrecedentError, Space
from memory_engine.code.globs import refuse_if_unmatchable
from memory_engine.glyph import SCANNED, Kind
from memory_engine.layers import holds, layers_of
from memory_engine.search.references import as_reference
from memory_engine.space import changes_named, edit_as_seen

if TYPE_CHECKING:
    from memory_engine.rules.sweeping import Tree

Order = Literal["recent", "strongest"]

_MAX_OTHERS = 10


def listing(
    space: Space,
    kinds: Collection[Kind] = (),
    order: Order = "recent",
    limit: int = 20,
    offset: int = 0,
) -> list[dict[str, Any]]:
    return [
        {**_summary(space, glyph), "text": headline(glyph)}
        for glyph in space.glyphs(kinds=kinds, order=order, limit=limit, offset=offset)
    ]


def show(space: Space, glyph_id: str) -> dict[str, Any]:
    """All that is known of a glyph: what it says, its origin, its standing and its neighbours."""
    glyph, others = _sought(space, glyph_id)
    own = ("name", "text", "reason", "bad", "good", "url", "commit", "line")
    return {
        **asdict(space.standing(glyph.id)),
        **_summary(space, glyph),
        **{field: getattr(glyph, field) for field in own},
        "origin": _origin(glyph),
        "hash": f"sha256:{glyph.digest}",
        "used": _date(glyph.used),
        "paths": list(glyph.footprint.paths) if glyph.footprint else [],
        "neighbours": [asdict(neighbour) for neighbour in space.neighbours(glyph.id)],
        "others": others,
    }


def _sought(space: Space, name: str) -> tuple[Glyph, list[str]]:
    """By its id, its merge request or a string that it has; and the ids of others that fit too."""
    reference = as_reference(name)
    if reference and reference.name.startswith("!") and (landed := changes_named(space, name)):
        return landed[-1], [change.id for change in landed[:-1]]
    try:
        return space.find(name), []
    except PrecedentError as error:
        if reference:
            raise
        found = space.recall(name, _MAX_OTHERS, thorough=True)
        exact = [precedent.id for precedent in found if precedent.match == "exact"]
        if exact:
            return space.find(exact[0]), exact[1:]
        if found and " " in name.strip():
            closest = short_id(found[0].id, found[0].kind)
            how = "a weak match" if found[0].match == "weak" else "not an exact match"
            raise PrecedentError(f"{error} The closest is {closest}, which is {how}.") from None
        raise


def edit(
    space: Space,
    glyph_id: str,
    tree: "Tree | None" = None,
    seen: Glyph | None = None,
    /,
    **fields: str | bool | None,
) -> dict[str, Any]:
    """Set the fields that are not None. A rule that they change is checked again, as `check`.

    `note` names the copies that stay in force when a lesson is retired or muted.
    With `seen`, it raises ConflictError if one of the fields has changed since.
    """
    glyph = own_glyph(space, glyph_id)
    given = {name: value for name, value in fields.items() if value is not None}
    if not given:
        raise PrecedentError("Name something to change, such as the text or the reason.")
    if glyph.kind in SCANNED and given.keys() - {"pinned", "retired"}:
        raise PrecedentError(f"The next scan would undo this. Edit {glyph.path}, or add a lesson.")
    if "path" in given and glyph.kind == "lesson" and given["path"] != glyph.path:
        refuse_if_unmatchable(str(given["path"]).strip())
    changes = given | ({"path": None} if given.get("path") == "" else {})
    edited = edit_as_seen(space, seen, changes) if seen else space.edit(glyph.id, **changes)
    is_turned_off = given.get("retired") or given.get("state") == "muted"
    copies = copies_of(space, glyph) if is_turned_off else []
    note = _note([copy for copy in copies if copy.is_in_force])
    if glyph.kind != "lesson" or _rule_basis(edited) == _rule_basis(glyph):
        return show(space, glyph.id) | note

    from app.learner.teaching import check

    (checked,) = check([space.edit(glyph.id, no_rule="")], space, tree)
    return show(space, glyph.id) | note | {"check": asdict(checked)}


def _note(copies: Sequence[Copy]) -> dict[str, Any]:
    advice = "Name that space to change it too."
    return {"note": f"{name_copies(copies)} {advice}"} if copies else {}


def _rule_basis(lesson: Glyph) -> tuple[str | None, ...]:
    return lesson.bad, lesson.good, lesson.path, lesson.bad and lesson.text


def relate(
    space: Space, glyph_id: str, label: str, target: str, remove: bool = False
) -> dict[str, Any]:
    glyph = own_glyph(space, glyph_id)
    if not remove:
        space.relate(glyph.id, label, space.find(target).id)
        return show(space, glyph.id)
    named = {link for link in glyph.links if link.label == label and link.target.startswith(target)}
    if len(named) != 1:
        raise PrecedentError(f"{glyph.id} has {len(named)} `{label}` links to {target}.")
    space.edit(glyph.id, links=tuple(link for link in glyph.links if link not in named))
    return show(space, glyph.id)


def forget(
    space: Space, glyph_ids: Sequence[str] = (), decay: float = 0.0, faded: bool = False
) -> dict[str, Any]:
    """Forget some glyphs, weaken all that are not pinned, or forget the changes that have faded.

    `note` names the copies of a forgotten lesson in other spaces.
    """
    if not (glyph_ids or decay or faded):
        raise PrecedentError("Name the items to forget, a rate of decay, or the faded ones.")
    meant = [own_glyph(space, glyph_id) for glyph_id in glyph_ids]
    named = [part for glyph in meant for part in _with_parts(space, glyph)]
    copies = [copy for glyph in meant for copy in copies_of(space, glyph)]
    if decay:
        space.decay(decay)
    forgotten = space.forget(named + space.faded() if faded else named)
    return {"forgotten": forgotten, "faded": len(space.faded())} | _note(copies)


def own_glyph(space: Space, glyph_id: str) -> Glyph:
    """A space also finds the shared lessons, but can't change them."""
    glyph = space.find(glyph_id)
    if glyph.kind == "lesson" and not holds(space, glyph.id):
        holder = next(each.name for each in layers_of(space) if holds(each, glyph.id))
        raise PrecedentError(
            f"{glyph.id} is in the space `{holder}`. Name that space to change it."
        )
    return glyph


def _with_parts(space: Space, glyph: Glyph) -> list[str]:
    """A file stands for its definitions and sections too."""
    if glyph.kind in SCANNED and glyph.id == glyph.path:
        return [part.id for part in space.glyphs(kinds=SCANNED, path=glyph.path)]
    return [glyph.id]


def _summary(space: Space, glyph: Glyph) -> dict[str, Any]:
    return {
        "id": glyph.id,
        "kind": glyph.kind,
        "source": glyph.source,
        "path": glyph.path,
        "created": _date(glyph.created),
        "strength": round(space.standing(glyph.id).strength, 3),
        "pinned": glyph.pinned,
        "retired": glyph.retired,
    }


def _origin(glyph: Glyph) -> str:
    if glyph.kind in SCANNED:
        return f"scanned from {glyph.path}:{glyph.line}"
    if glyph.kind == "change":
        named = glyph.source and not glyph.id.startswith(glyph.source)
        return f"commit {glyph.commit}" + (f", from {glyph.source}" if named else "")
    return f"taught, from {glyph.source}" if glyph.source else "taught"


def _date(seconds: float) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else None
