"""Findings are recorded before they are posted. These are the ones that never arrived."""

from collections.abc import Collection

from app.reviewer.places import outcome_key
from memory_engine import Outcome, Space

_MARK = "unshown:"


def note_unshown(
    space: Space, subject: str, *, missing: Collection[str] = (), shown: Collection[str] = ()
) -> None:
    """Both hold fingerprints. One that is in both was shown."""

    def change(kept: list[str] | None) -> list[str] | None:
        return sorted({*(kept or ()), *missing}.difference(shown)) or None

    space.change_mark(f"{_MARK}{subject}", change)


def shown_outcomes(space: Space) -> list[Outcome]:
    """A finding that someone dismissed was seen, whatever GitLab answered."""
    unshown = {
        outcome_key(name.removeprefix(_MARK), fingerprint)
        for name, fingerprints in space.marks(_MARK).items()
        for fingerprint in fingerprints
    }
    return [o for o in space.outcomes() if o.finding not in unshown or o.verdict == "dismissed"]
