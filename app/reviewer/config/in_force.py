"""The values in force for a project, and where each comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from app.reviewer.config.file import SettingsFile
from app.reviewer.config.last_good import LastGood
from app.reviewer.config.values import Values


@dataclass(frozen=True)
class Layer:
    source: str
    file: SettingsFile
    good: LastGood
    """With this reading of the file taken in."""
    owner: str = ""
    """Whose it is, if not the project's."""

    @property
    def problems(self) -> list[str]:
        said = self.file.problems(self.source)
        if kept := [key for key in self.good.values if key in self.file.lost]:
            said.append(f"The last good value is kept for {', '.join(kept)}.")
        return said

    @property
    def public_problems(self) -> list[str]:
        """Those who read a merge request may not be allowed to see another's file, or its name."""
        if not self.owner:
            return self.problems
        advice = "An administrator can see it with `precedent doctor`."
        fault = f"There is a fault in the settings of {self.owner}. {advice}"
        return [] if self.file.is_sound else [fault]


class Setting(BaseModel):
    value: Any
    source: str = "default"
    is_last_good: bool = False
    """The source has a mistake now, and this is what it gave before."""
    is_known: bool = True
    """False if the source has a mistake and never gave a good value. `value` is then null."""


class InForce(BaseModel):
    settings: dict[str, Setting]
    problems: list[str]
    public_problems: list[str]
    """As a merge request may show them."""
    halted: str
    """Why nothing may be posted. Empty as a rule."""

    @property
    def values(self) -> dict[str, Any]:
        known = {key: each.value for key, each in self.settings.items() if each.is_known}
        return known | {"mode": "shadow"} if self.halted else known

    @property
    def public_halted(self) -> str:
        """As the project's members may see it."""
        return _why_halted(self.settings, self.public_problems)


def in_force(layers: Sequence[Layer]) -> InForce:
    """A later layer's key replaces an earlier one's."""
    settings = {
        key: Setting(value=value) for key, value in Values().model_dump(mode="json").items()
    }
    problems, public_problems = [], []
    for layer in layers:
        for key, value in layer.good.values.items():
            is_old = key in layer.file.lost
            settings[key] = Setting(value=value, source=layer.source, is_last_good=is_old)
        for key in layer.good.unknown:
            settings[key] = Setting(value=None, source=layer.source, is_known=False)
        problems += layer.problems
        public_problems += layer.public_problems
    halted = _why_halted(settings, problems)
    return InForce(
        settings=settings, problems=problems, public_problems=public_problems, halted=halted
    )


def _why_halted(settings: dict[str, Setting], problems: list[str]) -> str:
    unknown = [key for key, setting in settings.items() if not setting.is_known]
    if not unknown or settings["mode"].value == "shadow":
        return ""
    cause = f"Nothing is posted, because there is no good value for {' or '.join(unknown)}."
    return " ".join([cause, *problems])
