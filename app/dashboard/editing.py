"""Edit a glyph. It is a three-way merge by field, since someone else may have the form open."""

import hashlib
import re
from contextlib import suppress

from fastapi import Response

from app.dashboard.glyphs import wanted_glyph
from app.dashboard.guard import get, post
from app.dashboard.visit import Visit
from app.memory import glyphs
from memory_engine import Glyph, PrecedentError
from memory_engine.errors import ConflictError

EDITABLE = {
    "lesson": ("text", "reason", "bad", "good", "path", "source"),
    "change": ("text", "reason", "source"),
}

Values = dict[str, str]


def edit_form(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    return _form(visit, 200, glyph, _values(glyph), _seen(glyph))


def edit(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    typed = {name: visit.text(name) for name in _values(glyph) if name in visit.form}
    seen = visit.text("seen") or _seen(glyph)
    digests = dict(zip(_values(glyph), seen.split(), strict=False))
    mine = {name: text for name, text in typed.items() if _digest(text) != digests.get(name)}
    if not _conflicts(glyph, mine, digests):
        try:
            with suppress(ConflictError):  # The other edit came just now.
                return _save(visit, glyph, mine, was_changed=seen != _seen(glyph))
        except PrecedentError as error:
            status, cause = visit.explain(error)
            return _form(visit, status, glyph, typed, seen, error=cause)
        glyph = wanted_glyph(visit)
    theirs = _conflicts(glyph, mine, digests)
    return _form(visit, 409, glyph, _values(glyph) | mine, _seen(glyph), theirs=theirs)


def _save(visit: Visit, glyph: Glyph, fields: Values, *, was_changed: bool) -> Response:
    if not fields:
        return visit.go("glyph", id=glyph.id, done="unchanged")
    details = glyphs.edit(visit.space, glyph.id, visit.site.tree(visit.space), glyph, **fields)
    visit.site.save()
    if glyph.bad and not details.get("check", {}).get("has_rule", True):
        return visit.go("glyph", id=glyph.id, done="advice")
    return visit.go("glyph", id=glyph.id, done="combined" if was_changed else "edited")


def _form(
    visit: Visit,
    status: int,
    glyph: Glyph,
    values: Values,
    seen: str,
    error: str = "",
    theirs: Values | None = None,
) -> Response:
    return visit.show(
        "edit.html", status, glyph=glyph, values=values, seen=seen, error=error, theirs=theirs
    )


def _conflicts(glyph: Glyph, mine: Values, digests: Values) -> Values:
    """What someone else has made of the fields that this edit changes too."""
    stored = _values(glyph)
    return {
        name: stored[name]
        for name, text in mine.items()
        if _digest(stored[name]) not in (digests.get(name), _digest(text))
    }


def _values(glyph: Glyph) -> Values:
    if glyph.kind not in EDITABLE:
        raise PrecedentError(f"The next scan would undo an edit. Change {glyph.path} instead.")
    return {name: getattr(glyph, name) or "" for name in EDITABLE[glyph.kind]}


def _seen(glyph: Glyph) -> str:
    return " ".join(map(_digest, _values(glyph).values()))


def _digest(text: str) -> str:
    """A browser rewrites the ends of lines."""
    return hashlib.sha256(re.sub(r"\r\n?", "\n", text).encode(errors="replace")).hexdigest()[:16]


routes = [get("/edit", edit_form, "writer"), post("/edit", edit)]
