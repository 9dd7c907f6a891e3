"""Read lines of code in any language, without a parser: a diff rarely holds a whole construct."""

import re
import zlib
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

TOKEN = re.compile(r"\n|%[a-z]{1,3}\b|\w+|->|::|=>|[=!<>:+-]=+|&&|\|\||\+\+|--|<<|>>|[^\w\s]")
_CODE = re.compile(r"\s*+(?!//|/\*|\*(?:\s|/|$)|#(?:\s|#|$)|--\s|<!--)\W*+\w")
_REMARK = re.compile(r"""[ \t](?://|/\*|#[ \t])[^\n"]*$""", re.MULTILINE)
_STRING = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")
_WORD = re.compile(r"\w")
_COMPOUND = re.compile(r"\b(?=\w*?(?:[A-Za-z\d]_[A-Za-z]|[a-z][A-Z]))\w{6,}")

ACCESSORS = frozenset((".", "->", "::"))
_MARKS = frozenset("()[]{},;:=\"'`$\\\n")
_KEYWORDS = frozenset(
    """and any as assert async auto await bool boolean break byte case catch chan char class const
    continue def default defer defined del delete dict do double elif else elsif end endif ensure
    enum except export extends extern false final finally float fn for foreach from fun func
    function global go goto if ifdef ifndef impl import in include instanceof int interface is
    lambda let list long mut new nil none not null number or override package pass private
    protected pub public raise range readonly require rescue return self short sizeof static str
    string struct super switch synchronized this throw throws true try tuple typeof undefined unless
    unsafe unsigned use using val var virtual void volatile when while with yield""".split()  # noqa: SIM905
)
# Before a dot these name a library, not a variable: `yaml.load` is not `json.load`.
LIBRARIES = frozenset(
    """ast asyncio axios base64 bytes console context copy crypto datetime document errors exec
    filepath fmt fs hashlib http io ioutil json logging marshal math md5 moment np numpy os pd
    pickle process rand random re reflect regexp requests secrets shutil six socket sql ssl std
    strconv strings subprocess sync sys tempfile threading time torch urllib uuid window
    yaml""".split()  # noqa: SIM905
)
_IMPORT = re.compile(
    r"\s*(?:(?:pub |static )?(?:import|use|using|require\w*|package)\s+[^\s(=]|import \("
    r"|(?:} )?from\s+(?:\S+\s+import|['\"])|#\s*(?:include|import)\b|export [{*])"
)


class Sort(IntEnum):
    """What a token is, as far as its spelling tells."""

    NAME = 0
    """In lower case: a variable, unless it is called or is a member."""
    CONSTANT = 1
    SYNTAX = 2
    MARK = 3
    ACCESSOR = 4


class Token(NamedTuple):
    text: str
    variable: bool
    quoted: bool


@lru_cache(maxsize=2**14)
def sort_of(token: str) -> Sort:
    if token in ACCESSORS:
        return Sort.ACCESSOR
    if token in _MARKS:
        return Sort.MARK
    if token in _KEYWORDS or not _WORD.match(token[-1]) or (token.isdigit() and len(token) == 1):
        return Sort.SYNTAX
    first = token.lstrip("_")[:1]
    return Sort.CONSTANT if first.isupper() or first.isdigit() or first == "%" else Sort.NAME


def without_remarks(code: str) -> str:
    """Without the comments that end its lines."""
    return _REMARK.sub("", code)


def read(line: str) -> list[Token]:
    """A line's tokens, with every kind of quote as `"`."""
    texts, quoted = [], []
    for index, part in enumerate(_STRING.split(without_remarks(line))):
        found = ['"' if text in "'`" else text for text in TOKEN.findall(part) if text != "\n"]
        texts += found
        quoted += [index % 2 == 1 and text != '"' for text in found]
    around = zip(["", *texts], texts, [*texts[1:], ""], quoted, strict=False)
    return [Token(text, _is_variable(last, text, then, q), q) for last, text, then, q in around]


def _is_variable(last: str, text: str, then: str, quoted: bool) -> bool:
    if sort_of(text) != Sort.NAME or then == "(" or last in ACCESSORS:
        return False
    keyword_argument = then == "=" and last in ("(", ",")
    library = text in LIBRARIES and then in ACCESSORS
    prefix_or_macro = then in ('"', "!") and not quoted
    return not (keyword_argument or library or prefix_or_macro)


def checksum(text: str) -> int:
    """A 32-bit hash that is the same on every machine."""
    return zlib.crc32(text.encode(errors="replace"))


def squeeze(line: str) -> str:
    """The line without its layout."""
    return "".join(line.split())


def is_code(line: str) -> bool:
    """False for a comment, a blank line or bare brackets."""
    return _CODE.match(line) is not None


def is_import(line: str) -> bool:
    return bool(_IMPORT.match(line))


def compound_names(text: str) -> list[str]:
    """Names such as `max_size` and `readAll`, which seldom mean two things in one project."""
    return _COMPOUND.findall(text)
