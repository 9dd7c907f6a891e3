"""What stands in for the keys that a mistake costs."""

from typing import Any, Self

from pydantic import BaseModel

from app.reviewer.config.file import SettingsFile

GUARDED = ("mode", "gate")
"""Their defaults are no safe guess: they post in public, and let any merge through."""


class LastGood(BaseModel):
    """Of one file, over all the times that it was read."""

    values: dict[str, Any] = {}
    unknown: tuple[str, ...] = GUARDED
    """The guarded keys with no good value. To leave a key out of a file is a good value."""
    is_missing: bool = False

    def after(self, file: SettingsFile) -> Self:
        if file.state == "unavailable":
            return self
        # A project's first file is there to change something, so the defaults can't stand in.
        unknown = GUARDED if self.is_missing else self.unknown
        kept = {key: value for key, value in self.values.items() if key in file.lost}
        return type(self)(
            values=kept | file.values,
            unknown=tuple(key for key in unknown if key in file.lost),
            is_missing=file.state == "missing",
        )
