"""Takes out of a stored review what the team has forgotten, retired or muted since."""

from app.reviewer.findings import Review
from memory_engine import Glyph, Precedent, Space
from memory_engine.code.text import counted
from memory_engine.glyph import ERASED
from memory_engine.rules.lessons import REPOSITORY_RULE


def still_citable(precedent: Precedent, space: Space) -> Glyph | None:
    """Projects can hold the same lesson or commit, and only one of them may still be named."""
    glyph = space.get(precedent.id)
    names_a_project = "/" in precedent.source
    return None if glyph and names_a_project and glyph.source != precedent.source else glyph


def without_outdated(review: Review, space: Space) -> Review:
    def stands(precedent: Precedent) -> bool:
        if precedent.text == ERASED:
            return False  # Even if it has been taught again since.
        glyph = still_citable(precedent, space)
        if not glyph:
            # Forgotten or no longer shared, unless it is a rule file, which no space ever held.
            return precedent.id.startswith(REPOSITORY_RULE)
        return not (glyph.retired or glyph.state == "muted" or space.standing(glyph.id).muted)

    findings = [finding for finding in review.findings if all(map(stands, finding.precedents))]
    changes = {
        "findings": findings,
        "related": list(filter(stands, review.related)),
        "advice": list(filter(stands, review.advice)),
    }
    if withdrawn := len(review.findings) - len(findings):
        note = f"Withdrawn since, as memory has changed: {counted(withdrawn, 'finding')}."
        return review.model_copy(update={**changes, "summary": f"{review.summary} {note}"})
    return review.model_copy(update=changes)
