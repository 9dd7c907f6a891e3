"""Which glyphs are muted in a project. Its substrate comes first, and then those above it."""

from collections.abc import Sequence

from memory_engine.glyph import is_protected
from memory_engine.holographic.substrate import Substrate
from memory_engine.rules.lessons import REPOSITORY_RULE


def is_muted(substrates: Sequence[Substrate], glyph_id: str) -> bool:
    tally = substrates[0].tally
    holder = next((each for each in substrates if glyph_id in each.rows), None)
    if holder is None:
        # A rule file of the repository, which a person wrote, or else another project's glyph.
        is_rule_file = glyph_id.startswith(REPOSITORY_RULE)
        return tally.is_muted(glyph_id, pinned=False, protected=is_rule_file)
    pinned = holder.is_pinned(glyph_id)
    lesson = holder.lessons().get(holder.rows[glyph_id])
    if lesson and lesson.state == "muted":
        return True
    protected = is_protected(lesson) if lesson else pinned
    return tally.is_muted(glyph_id, pinned=pinned, protected=protected)


def muted_by_dismissals(substrates: Sequence[Substrate]) -> set[str]:
    return {glyph_id for glyph_id in substrates[0].tally.causes if is_muted(substrates, glyph_id)}
