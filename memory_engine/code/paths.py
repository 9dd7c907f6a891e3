"""What a file's path says about it. Every part of Precedent takes its kinds of file from here."""

import re
from functools import lru_cache

MAX_FILE_BYTES = 2_000_000
"""A larger file is never read whole."""

THIRD_PARTY_FOLDERS = frozenset(
    {".git", ".glia", ".precedent", ".tox", ".venv", "__pycache__", "__snapshots__"}
    | {"Godeps", "node_modules", "site-packages", "third_party", "vendor", "venv"}
)
"""Dependencies, and what tools keep."""

_FAMILIES = {
    "c": "h cc cpp cxx hh hpp hxx m mm",
    "js": "jsx mjs cjs ts tsx mts cts vue svelte",
    "py": "pyi pyx",
    "java": "kt kts scala groovy",
    "rb": "rake erb",
    "sh": "bash zsh",
    "yml": "yaml",
    "md": "markdown mdx rst txt adoc rdoc 1 3 po pod",
}
_FAMILY = {suffix: family for family, suffixes in _FAMILIES.items() for suffix in suffixes.split()}
_SETTINGS = frozenset("ac am cfg cmake conf gradle in ini m4 mk properties toml xml yml".split())  # noqa: SIM905
_DATA = frozenset(("json", "mod", "csv"))
_NOTES = re.compile(r"(?i)changes|changelog|release.notes|news|readme|authors|thanks|todo|licen.e")
_TEST = re.compile(r"(?i:(?:^|[/_.-])(?:test|spec)s?(?:$|[/_.-]))|[a-z]Tests?\.")
_ILLUSTRATION = re.compile(r"(?i)(?:^|[/_.-])(?:fixture|example|doc)s?(?:$|[/_.-])")
_TOOLING = re.compile(r"(?:^|/)(?:\.[^/]|ci/|tox\.ini$|appveyor)|\.config\.[cm]?[jt]s$")
_GENERATED = re.compile(
    r"(?:^|/)(?:npm-shrinkwrap\.json|go\.sum|node_modules/.*)$"
    r"|(?:\.lock|-lock\.(?:json|yaml)|[.-]min\.(?:js|css)|\.(?:js|css)\.map|\.pb\.go|_pb2\.pyi?)$"
)
_SECRETS = re.compile(
    r"(?i)(?:^|/)(?:\.git|\.precedent|\.ssh|\.envrc|\.netrc|\.npmrc|\.pypirc)(?:/|$)"
    r"|(?:^|/)\.env(?:$|/|\.(?!example$|sample$|template$|d\.ts$))"
    r"|(?:^|/)id_(?:rsa|dsa|ecdsa|ed25519)\w*$|\.(?:env|pem|key|ppk|p12|pfx|jks|tfstate|tfvars)$"
)
_SENSITIVE = re.compile(
    r"(?i)auth|login|passw|secret|token|crypt|secur|permission|session|pay|billing|sql|migrat"
)


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


@lru_cache(maxsize=2**12)
def language(path: str) -> str:
    """One name for the files that can share a mistake, such as `js` for TypeScript too."""
    stem, dot, suffix = file_name(path).rpartition(".")
    if not dot and _NOTES.match(suffix):
        return "md"
    if stem == "CMakeLists":
        return "cmake"
    return _FAMILY.get(suffix.lower(), suffix.lower())


@lru_cache(maxsize=2**12)
def is_source(path: str) -> bool:
    """Whether the team writes code in this file. Only such files hold fixes and repeats."""
    return not is_prose(path) and not is_third_party(path)


def is_prose(path: str) -> bool:
    return language(path) == "md"


def is_data(path: str) -> bool:
    return language(path) in _DATA


def is_settings(path: str) -> bool:
    """Whether a file configures or builds the project."""
    return language(path) in _SETTINGS or file_name(path).startswith(("Dockerfile", "Makefile"))


@lru_cache(maxsize=2**12)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_supporting(path: str) -> bool:
    """A test, a fixture, an example or documentation: nothing that ships."""
    return is_test(path) or bool(_ILLUSTRATION.search(path))


def is_tooling(path: str) -> bool:
    """A file that sets up CI, a linter or a bundler. It goes back and forth as tools move on."""
    return bool(_TOOLING.search(path))


def is_third_party(path: str) -> bool:
    return not THIRD_PARTY_FOLDERS.isdisjoint(path.split("/")[:-1])


@lru_cache(maxsize=2**12)
def is_generated(path: str) -> bool:
    return bool(_GENERATED.search(path))


def is_bulk(path: str) -> bool:
    """A generated file or a drawing, which no reviewer reads to its end."""
    return is_generated(path) or path.endswith(".svg")


@lru_cache(maxsize=2**12)
def may_hold_secrets(path: str) -> bool:
    """Such a file's text is never stored, shown or sent to a model."""
    return bool(_SECRETS.search(path))


def is_sensitive(path: str) -> bool:
    """Whether a mistake here is likely to cost security, money or data."""
    return bool(_SENSITIVE.search(path))
