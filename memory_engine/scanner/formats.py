"""Which files are scanned, and by which reader."""

import posixpath
import re
from typing import NamedTuple

from memory_engine.code.paths import is_generated, is_third_party, may_hold_secrets
from memory_engine.code.secrets import SECRET_FILE
from memory_engine.glyph import Kind
from memory_engine.scanner.outline import Outline
from memory_engine.store.validation import MAX_KEY_BYTES

LONG_PATH = "path too long"


class Format(NamedTuple):
    name: str
    kind: Kind


_ENDINGS = {
    Format("python", "symbol"): ".py .pyi",
    Format("javascript", "symbol"): ".js .jsx .mjs .cjs",
    Format("typescript", "symbol"): ".ts .mts .cts",
    Format("tsx", "symbol"): ".tsx",
    Format("java", "symbol"): ".java",
    Format("go", "symbol"): ".go",
    Format("rust", "symbol"): ".rs",
    Format("csharp", "symbol"): ".cs",
    Format("c", "symbol"): ".c",
    # The C++ grammar also reads C, and a header may be either.
    Format("cpp", "symbol"): ".cc .cpp .cxx .h .hh .hpp .hxx",
    Format("ruby", "symbol"): ".rb .rake",
    Format("php", "symbol"): ".php",
    Format("kotlin", "symbol"): ".kt .kts",
    Format("swift", "symbol"): ".swift",
    Format("plain", "symbol"): ".sh .bash .sql .vue .svelte .scala .dart .lua .ex .exs .pl .pm "
    ".proto .graphql .tf .dockerfile dockerfile containerfile makefile gnumakefile",
    Format("markdown", "doc"): ".md .markdown .mdx",
    Format("gherkin", "doc"): ".feature",
    Format("rst", "doc"): ".rst",
    Format("json", "doc"): ".json .jsonc",
    Format("yaml", "doc"): ".yaml .yml",
    Format("toml", "doc"): ".toml",
}
_FORMATS = {ending: form for form, endings in _ENDINGS.items() for ending in endings.split()}

_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")


def format_of(path: str) -> Format | None:
    name = posixpath.basename(path).lower()
    stem, ending = posixpath.splitext(name)
    return _FORMATS.get(ending) or _FORMATS.get(stem)  # As in `Dockerfile.prod`.


def skip_reason(path: str) -> str:
    """Why a file is not scanned, as far as its path tells. Empty if it is."""
    if is_third_party(path):
        return "in a folder of dependencies"
    if may_hold_secrets(path):
        return SECRET_FILE
    if is_generated(path):
        return "generated"
    if _UNPRINTABLE.search(path):
        return "name is not printable UTF-8"
    if len(path.encode()) > MAX_KEY_BYTES:
        return LONG_PATH
    return "" if format_of(path) else "not a known file type"


def read(form: Format, text: str) -> Outline:
    # Imported here, so that a scan that finds no change loads no parser.
    from memory_engine.scanner import documents, keys, source

    match form.name:
        case "markdown":
            return documents.read_markdown(text)
        case "rst":
            return documents.read_rst(text)
        case "gherkin":
            return documents.read_gherkin(text)
        case "plain":
            return documents.read_plain(text)
        case "json" | "yaml" | "toml":
            return keys.read_keys(form.name, text)
    return source.read_source(form.name, text)
