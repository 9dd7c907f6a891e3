"""A project's `.precedent.yml` and rule files, as they stand on the target branch."""

from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath

from pydantic import Field

from app.reviewer.config.file import parse_file
from app.reviewer.config.values import SETTINGS_FILE, Values
from memory_engine.code.globs import matches
from memory_engine.code.text import decode, read_as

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


class ProjectSettings(Values):
    rules: dict[str, str] = Field(default={})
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
    """The file alone, so a key with a mistake has its default. Not for deciding what to post."""
    file = parse_file(content)
    return ProjectSettings(**file.values, problems=tuple(file.problems(SETTINGS_FILE)))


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
    file = parse_file(proposed)
    problems = [] if file.is_sound else file.problems(f"the proposed {SETTINGS_FILE}")
    sentences = (problem[0].upper() + problem[1:] for problem in problems)
    return settings.model_copy(update={"problems": (*settings.problems, *sentences)})


def _folder_rule_files(paths: Iterable[str]) -> list[str]:
    """Nearest the root first."""
    folders = {folder for path in paths for folder in PurePosixPath(path).parents if folder.name}
    ordered = sorted(folders, key=lambda folder: (len(folder.parts), folder))
    return [f"{folder}/{FOLDER_RULE_FILE}" for folder in ordered]
