"""One settings file: its good values, and the keys that its mistakes cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self, get_args

import yaml
from pydantic import ValidationError

from app.reviewer.config.nodes import Entry, YamlError, entries, text_of, unfold, value_of
from app.reviewer.config.values import KEYS, Mode, Values
from app.reviewer.findings import SEVERITIES
from memory_engine.code.globs import mistake
from memory_engine.code.text import clip, decode, one_line, read_as, storable

MAX_BYTES = 65_536
MAX_NAMED = 5
"""Mistakes. A file of another kind would have thousands."""

_QUIET_MODES = ("shadow", "approve")


@dataclass
class SettingsFile:
    state: Literal["read", "missing", "unavailable"] = "read"
    values: dict[str, Any] = field(default_factory=dict)
    """The keys that it sets well, with their values as JSON."""
    lost: set[str] = field(default_factory=set)
    """The keys that it may be meant to set, and does not."""
    mistakes: list[str] = field(default_factory=list)
    """Clauses, each about a key or a pattern."""
    unreadable: str = ""
    """Why none of it could be used."""
    encoding: str = ""
    """If it had to be guessed."""

    @classmethod
    def unavailable(cls, cause: str) -> Self:
        """There may be a file or none."""
        return cls("unavailable", lost=set(KEYS), unreadable=cause)

    @classmethod
    def too_large(cls) -> Self:
        return cls(lost=set(KEYS), unreadable=f"it is over {MAX_BYTES // 1024} KB")

    @property
    def is_sound(self) -> bool:
        return not (self.mistakes or self.unreadable)

    def problems(self, name: str) -> list[str]:
        """Sentences that call the file by this name."""
        said = [read_as(name, self.encoding)] if self.encoding else []
        if self.unreadable:
            said.append(f"{name} could not be read: {self.unreadable}.")
        said += [f"In {name}, {found}." for found in self.mistakes[:MAX_NAMED]]
        if len(self.mistakes) > MAX_NAMED:
            said.append(f"{name} has {len(self.mistakes):,} mistakes in all.")
        return [storable(one_line(sentence)) for sentence in said]


def read_file(path: Path) -> SettingsFile:
    """One that someone named, so it is a fault if it is not there."""
    try:
        with path.open("rb") as stream:
            return parse_file(stream.read(MAX_BYTES + 1))
    except OSError as error:
        return SettingsFile.unavailable(str(error.strerror))


def parse_file(content: bytes | None) -> SettingsFile:
    """Never raises, whatever the content. None is a missing file."""
    if content is None:
        return SettingsFile("missing")
    if len(content) > MAX_BYTES:
        return SettingsFile.too_large()
    text, encoding = decode(content)
    try:
        found = entries(text)
    except YamlError as error:
        return SettingsFile(lost=set(KEYS), unreadable=str(error))
    file = SettingsFile(encoding=encoding)
    times = Counter(text_of(key) for key, _ in found)
    for key, node in found:
        name = text_of(key)
        if name not in KEYS:
            _add_unknown(file, (key, node))
        elif times[name] == 1:
            _add_setting(file, (key, node))
    for name in KEYS:
        if times[name] > 1:
            file.lost.add(name)
            file.mistakes.append(f"{name} is set twice, so it is not used")
    file.lost -= set(file.values)
    file.mistakes += _pattern_mistakes(file.values)
    return file


def _add_setting(file: SettingsFile, entry: Entry) -> None:
    name, node = text_of(entry[0]), entry[1]
    if name == "ignore":
        unfold(node)
    try:
        value = value_of(node)
        # An empty value is unset, but an empty mode is more likely half written than `comment`.
        if value is not None or name == "mode":
            checked = Values.model_validate({name: value})
            checked.model_dump_json()  # An escape can make half of a character.
            file.values[name] = checked.model_dump(mode="json")[name]
        return
    except YamlError as error:
        cause = str(error)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].replace("tuple", "list").removeprefix("Value error, ")
    except ValueError:
        cause = "it is not valid text"
    file.lost.add(name)
    file.mistakes.append(f"{name} on line {_line(entry)} is not used: {clip(cause, 200)}")


def _add_unknown(file: SettingsFile, entry: Entry) -> None:
    name = clip(text_of(entry[0]), 60) or "the key"
    meant = _meant(entry)
    file.lost.update(meant)
    advice = f"did you mean {meant[0]}?" if meant else f"they are {', '.join(KEYS)}"
    file.mistakes.append(f"{name} on line {_line(entry)} is not a setting ({advice})")


def _meant(entry: Entry) -> list[str]:
    """The settings that an unknown key may stand for. `mdoe: shadow` must not read as no mode."""
    name, node = text_of(entry[0]), entry[1]
    if isinstance(node, yaml.MappingNode):
        inner = {text_of(key) for key, _ in node.value}
        if nested := [key for key in KEYS if key in inner]:
            return nested
    if _nearest(text_of(node), get_args(Mode), 0.8) or name.lower().startswith(_QUIET_MODES):
        return ["mode"]
    nearest = _nearest(name, KEYS, 0.7)
    if not nearest and text_of(node).lower() in SEVERITIES:
        return ["gate"]
    # `model: gemini` is no attempt at a mode.
    return [] if nearest == ["mode"] and name.lower() == "model" else nearest


def _nearest(word: str, words: Sequence[str], likeness: float) -> list[str]:
    return get_close_matches(word[:60].lower(), words, 1, likeness)


def _line(entry: Entry) -> int:
    return int(entry[0].start_mark.line) + 1


def _pattern_mistakes(values: dict[str, Any]) -> list[str]:
    """These cost one pattern, and not its key."""
    found = [mistake(tuple(values.get("ignore", ())))]
    found += [mistake((glob,)) for glob in values.get("instructions", ())]
    return list(filter(None, found))
