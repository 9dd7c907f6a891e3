"""The languages that ast-grep has a grammar for, and which files are in each."""

from memory_engine.code.paths import file_name, language
from memory_engine.errors import PrecedentError

# As ast-grep itself reads the endings, so that `ast-grep scan` finds what we do.
_ENDINGS = {
    "python": "py py3 pyi bzl",
    "javascript": "js cjs mjs jsx",
    "typescript": "ts cts mts",
    "tsx": "tsx",
    "go": "go",
    "java": "java",
    "kotlin": "kt ktm kts",
    "csharp": "cs",
    "ruby": "rb rbw gemspec",
    "php": "php",
    "rust": "rs",
    "c": "c h",
    "cpp": "cc hpp cpp c++ hh cxx cu ino",
    "swift": "swift",
    "scala": "scala sc sbt",
    "dart": "dart",
    "lua": "lua",
    "elixir": "ex exs",
    "bash": "sh bash bats ksh zsh",
    "hcl": "hcl tf",
    "css": "css scss",
    "html": "html htm xhtml",
    "yaml": "yml yaml",
    "json": "json",
}
_GRAMMAR_OF = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_ALIASES = {
    "c#": "csharp",
    "golang": "go",
    "shell": "bash",
    "terraform": "hcl",
    "node": "javascript",
}
_WITHOUT_GRAMMAR = "dockerfile sql makefile cmake toml ini xml vue svelte perl groovy proto graphql"
_RELATED = (("javascript", "typescript", "tsx"), ("c", "cpp"))
_OTHER_NAMES = {"pl": "perl", "pm": "perl", "gradle": "groovy", "mk": "makefile"}

GRAMMARS = tuple(_ENDINGS)
DATA_GRAMMARS = ("yaml", "json", "html", "css")
LANGUAGES = (*GRAMMARS, *_WITHOUT_GRAMMAR.split())


def language_of(path: str) -> str:
    """One of `GRAMMARS` if the file has a grammar. Otherwise its kind, such as `dockerfile`."""
    name = file_name(path).lower()
    ending = name.rpartition(".")[2]
    if ending in _GRAMMAR_OF and "." in name:
        return _GRAMMAR_OF[ending]
    if name.startswith(("dockerfile", "containerfile")):
        return "dockerfile"
    return "cmake" if language(path) == "cmake" else _OTHER_NAMES.get(ending, ending)


def named(name: str) -> str | None:
    """The language that a person means, as by `Python`, `ts` or `C#`."""
    name = name.strip().lower()
    return name if name in LANGUAGES else _ALIASES.get(name) or _GRAMMAR_OF.get(name)


def known_language(name: str) -> str:
    if language := named(name):
        return language
    raise PrecedentError(f"{name[:40]!r} is not a language. They are {', '.join(LANGUAGES)}.")


def family(name: str) -> tuple[str, ...]:
    """The languages in which a lesson about this one also holds."""
    return next((related for related in _RELATED if name in related), (name,))
