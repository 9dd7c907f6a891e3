"""A project's `.precedent.yml` and rule files, as they stand on the target branch."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from app.reviewer.findings import Severity
from memory_engine import PrecedentError
from memory_engine.code.globs import is_too_long, matches, mistake
from memory_engine.code.text import decode, read_as

SETTINGS_FILE = ".precedent.yml"
MAX_SETTINGS_BYTES = 65_536

FOLDER_RULE_FILE = "AGENTS.md"
RULE_FILES = (
    FOLDER_RULE_FILE,
    "CLAUDE.md",
    "GEMINI.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
    ".gitlab/duo/chat-rules.md",
)
MAX_RULE_FOLDERS = 12
MAX_RULE_CHARACTERS = 16_000


class _SettingsFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    ignore: tuple[str, ...] = ()
    instructions: dict[str, str] = {}
    """For the model, by the pattern of the paths they apply to."""
    min_severity: Severity = "info"
    max_comments: int = Field(default=5, ge=0, le=50)
    drafts: bool = False
    language: str = Field(default="", max_length=40)
    gate: Severity | None = None
    """If set, a commit status is posted, and fails on such a finding or an unfinished review."""
    mode: Literal["comment", "shadow", "approve"] = "comment"
    quiet: bool = False
    """Whether a whole review with nothing to say goes without a summary."""
    sweep: bool = True
    """Whether the summary of a fix says where else it may apply."""

    @field_validator("ignore", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("instructions", mode="before")
    @classmethod
    def _for_every_path(cls, value: Any) -> Any:
        return {"*": value} if isinstance(value, str) else value

    @field_validator("instructions")
    @classmethod
    def _few_enough_paths(cls, value: dict[str, str]) -> dict[str, str]:
        if is_too_long(tuple(value)):
            raise ValueError("its path patterns are too many or too long")
        return value

    @field_validator("min_severity", "gate", "mode", mode="before")
    @classmethod
    def _any_case_or_off(cls, value: Any) -> Any:
        word = value.lower() if isinstance(value, str) else value
        return None if word is False or word == "off" else word


class ProjectSettings(_SettingsFile):
    rules: dict[str, str] = {}
    """The text of each rule file, by its path."""
    problems: tuple[str, ...] = ()
    """Sentences for the review's summary."""

    def ignores(self, path: str) -> bool:
        return matches(self.ignore, path)

    def guidance(self, paths: Collection[str]) -> dict[str, str]:
        """The rule files and instructions that apply to any of these paths, by their origin."""
        rules = {
            file: text
            for file, text in self.rules.items()
            if file in RULE_FILES or file in _folder_rule_files(paths)
        }
        return rules | {
            f"{SETTINGS_FILE}, for {pattern}": text
            for pattern, text in self.instructions.items()
            if any(matches((pattern,), path) for path in paths)
        }


DEFAULT_SETTINGS = ProjectSettings()


def read_project_settings(
    read: Callable[[str], bytes | None], paths: Iterable[str] = ()
) -> ProjectSettings:
    """`read` gives None for a missing file. The folders of `paths` may hold rule files too."""
    return with_rule_files(parse_settings(read(SETTINGS_FILE)), read, paths)


def parse_settings(content: bytes | None) -> ProjectSettings:
    try:
        settings = _parse(content or b"")
    except _MistakeError as error:
        problem = f"{SETTINGS_FILE} was not used, so the defaults apply: {error}."
        return ProjectSettings(problems=(problem,))
    encoding = decode(content or b"").encoding
    problems = [read_as(SETTINGS_FILE, encoding)] if encoding else []
    problems += [f"In {SETTINGS_FILE}, {found}." for found in _pattern_mistakes(settings)]
    return ProjectSettings(**dict(settings), problems=tuple(problems))


def with_rule_files(
    settings: ProjectSettings, read: Callable[[str], bytes | None], paths: Iterable[str]
) -> ProjectSettings:
    rules: dict[str, str] = {}
    problems, room = list(settings.problems), MAX_RULE_CHARACTERS
    for file in (*RULE_FILES, *_folder_rule_files(paths)[:MAX_RULE_FOLDERS]):
        text, encoding = decode(read(file) or b"")
        text = text.strip()
        if not text or text in rules.values():
            continue
        if encoding:
            problems.append(read_as(file, encoding))
        if len(text) > room:
            problems.append(f"Only the first {room:,} characters of {file} were read.")
        rules[file] = text[:room]
        room -= len(rules[file])
    return settings.model_copy(update={"rules": rules, "problems": tuple(problems)})


def with_proposal_checked(settings: ProjectSettings, proposed: bytes | None) -> ProjectSettings:
    """Name a mistake in a change's own settings file while it can still be mended."""
    try:
        mistakes = _pattern_mistakes(_parse(proposed or b""))
    except _MistakeError as error:
        problems = [f"After this change, {SETTINGS_FILE} could not be used: {error}."]
    else:
        problems = [f"In this change's {SETTINGS_FILE}, {found}." for found in mistakes]
    return settings.model_copy(update={"problems": (*settings.problems, *problems)})


class _MistakeError(PrecedentError):
    pass


class _Loader(yaml.SafeLoader):
    """Refuses a repeated name, of which YAML would keep only the last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        if repeated := [name for name, times in names.items() if times > 1]:
            raise _MistakeError(f"{repeated[0][:60]} is set twice")
        return super().construct_mapping(node, deep)

    def construct_document(self, node: yaml.Node) -> Any:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value == "ignore":
                for patterns in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    _unfold(patterns)
        return super().construct_document(node)


def _unfold(node: yaml.Node) -> None:
    """Unless a block starts with `|`, YAML joins its lines, which would make one pattern of all."""
    start, end = node.start_mark, node.end_mark
    if isinstance(node, yaml.ScalarNode) and node.style in (None, ">") and end.line > start.line:
        lines = (start.buffer or "")[start.pointer : end.pointer].splitlines()
        node.value = "\n".join(lines[1:] if node.style else lines)


def _parse(content: bytes) -> _SettingsFile:
    if len(content) > MAX_SETTINGS_BYTES:
        raise _MistakeError(f"it is over {MAX_SETTINGS_BYTES // 1024} KB")
    try:
        values = yaml.load(decode(content).text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise _MistakeError(f"line {line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise _MistakeError("it is not readable YAML") from None
    if not isinstance(values, dict | None):
        raise _MistakeError("it must hold `name: value` lines")
    try:
        return _SettingsFile.model_validate(
            {str(name): value for name, value in (values or {}).items() if value is not None}
        )
    except ValidationError as error:
        raise _MistakeError("; ".join(map(_describe, error.errors()[:3]))) from None


def _pattern_mistakes(settings: _SettingsFile) -> list[str]:
    """These cost one pattern, so the rest of the file, and its gate, still apply."""
    found = (mistake(settings.ignore), *(mistake((glob,)) for glob in settings.instructions))
    return list(filter(None, found))[:3]


def _describe(flaw: Any) -> str:
    name = str(flaw["loc"][0])[:60]
    if flaw["type"] == "extra_forbidden":
        return f"{name} is not a setting (they are {', '.join(_SettingsFile.model_fields)})"
    return f"{name}: {flaw['msg'].replace('tuple', 'list')}"


def _folder_rule_files(paths: Iterable[str]) -> list[str]:
    """Nearest the root first."""
    folders = {folder for path in paths for folder in PurePosixPath(path).parents if folder.name}
    ordered = sorted(folders, key=lambda folder: (len(folder.parts), folder))
    return [f"{folder}/{FOLDER_RULE_FILE}" for folder in ordered]
