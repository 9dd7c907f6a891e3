"""Reads the definitions and imports of a source file with tree-sitter."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import cast

from tree_sitter import Language, Node, Parser, Query, QueryCursor
from tree_sitter_language_pack import SupportedLanguage, get_language

from memory_engine.scanner.grammars import QUERIES
from memory_engine.scanner.outline import Definition, Outline, Part, UnreadableError

Captures = dict[str, list[Node]]

MAX_DEPTH = 20
MAX_PARSE_SECONDS = 10
"""Of CPU. Recovering from some syntax errors takes quadratic time."""
MAX_PARSE_STEPS = 25_000
"""Of 100 operations each. They bound the tree's memory; 2 MB of ordinary JSON take 15,000."""
_MAX_YAML_STEPS = 10_000
"""Each token of YAML also keeps the state of the grammar's scanner."""
MAX_QUERY_SECONDS = 2
"""Of CPU. Searching a very wide or deep tree takes quadratic time; 2 MB of Python take 0.05 s."""
_UNTIMED_BYTES = 50_000
"""A smaller file can't take long, and is spared the cost of watching the clock."""

_FIRST_COMMENT = re.compile(
    rb"\A(?:#!.*\n|<\?php|#ifndef.*\n#define.*\n)?\s*"
    rb"(?:/\*(?s:.*?)\*/|(?:(?://|#(?![a-z])).*\n)+)"
)
_LEGAL_WORDS = re.compile(rb"copyright|licen[sc]e", re.IGNORECASE)
_TYPE_ARGUMENTS = re.compile(r"^[*&]+|(?<=\w)(?<!operator)(?:<.*>|\[.*\])", re.DOTALL)
_DEEP_YAML = re.compile(rb"^(?:[ \t]|[-?:](?=[ \t])){120}", re.MULTILINE)
_KOTLIN_TEMPLATES = 400
_MAX_OPEN_BRACKETS = 10_000
_OPEN_TYPES = re.compile(rb"(?:<[\w\s.]++){20,}+")
_MAX_OPEN_TYPES = 500
"""As in `a<b<c<`. The parser's memory grows with their square, where no callback stops it."""
_TOO_SLOW = "too slow to parse"


@dataclass(slots=True)
class _Definition:
    name: str
    line: int
    start: int
    end: int
    is_scope: bool = True
    inner: list["_Definition"] = field(default_factory=list)


def read_source(language: str, text: str) -> Outline:
    """Each line goes to one part: the innermost definition around it, or else the file."""
    code = text.encode()
    found = _captures(language, code)
    module = _Definition("", 1, _after_licence(code), len(code))
    _nest(module, found, code)
    references = [_reference(captures) for captures in found if "import" in captures]
    return Outline(list(_parts(module, "", code)), references)


def definitions(language: str, text: str) -> list[Definition]:
    """Functions and types, outer ones first."""
    found = []
    for captures in _captures(language, text.encode(errors="replace")):
        if "name" not in captures:
            continue
        node, name = (captures.get("scope") or captures["function"])[0], _definition(captures).name
        last = node.end_point.row + bool(node.end_point.column)
        found.append(Definition(name, node.start_point.row + 1, last, "scope" not in captures))
    return sorted(found, key=lambda each: (each.first, -each.last))


def parse(language: str, code: bytes) -> Node:
    """A syntax error becomes a node like any other, so the rest of the file is still read."""
    code = _shallow(language, code)
    parser = Parser(_grammar(language))
    if len(code) < _UNTIMED_BYTES:
        return parser.parse(code).root_node
    is_late, steps = _deadline(MAX_PARSE_SECONDS), count()
    most = _MAX_YAML_STEPS if language == "yaml" else MAX_PARSE_STEPS
    try:
        tree = parser.parse(
            lambda at, _: code[at : at + 4096],
            progress_callback=lambda *_: next(steps) > most or is_late(),
        )
    except ValueError:
        raise UnreadableError(_TOO_SLOW if is_late() else "too dense to parse") from None
    return tree.root_node


def _captures(language: str, code: bytes) -> list[Captures]:
    cursor, root = QueryCursor(_query(language)), parse(language, code)
    is_late = _deadline(MAX_QUERY_SECONDS)
    matches = cursor.matches(root, progress_callback=lambda _: is_late())
    if is_late():
        raise UnreadableError(_TOO_SLOW)
    return [captures for _, captures in matches]


def _deadline(seconds: float) -> Callable[[], bool]:
    wall, cpu = time.monotonic() + seconds, time.thread_time() + seconds
    # The wall clock is never behind the CPU's, and far cheaper to read.
    return lambda: time.monotonic() > wall and time.thread_time() > cpu


def _shallow(language: str, code: bytes) -> bytes:
    """Deep nesting is slow, and overflows a buffer in two grammars, which kills the process."""
    unclosed = sum(map(code.count, b"([{")) - sum(map(code.count, b")]}"))
    if unclosed > _MAX_OPEN_BRACKETS or (language == "yaml" and _DEEP_YAML.search(code)):
        raise UnreadableError("nested too deeply")
    if sum(run.count(b"<") for run in _OPEN_TYPES.findall(code)) > _MAX_OPEN_TYPES:
        raise UnreadableError("nested too deeply")
    if language == "kotlin" and code.count(b"${") > _KOTLIN_TEMPLATES:
        return code.replace(b"${", b"_{")
    return code


def spelling(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _grammar(language: str) -> Language:
    return get_language(cast(SupportedLanguage, language))


@cache
def _query(language: str) -> Query:
    return Query(_grammar(language), QUERIES[language])


def _after_licence(code: bytes) -> int:
    header = _FIRST_COMMENT.match(code)
    return header.end() if header and _LEGAL_WORDS.search(header[0]) else 0


def _reference(captures: Captures) -> str:
    module, *member = (spelling(n) for n in captures["import"] + captures.get("member", []))
    return ".".join([module.removesuffix("."), *member]) if member else module.strip('"<>`')


def _nest(module: _Definition, found: list[Captures], code: bytes) -> None:
    leads = {
        node.start_byte + len(code[node.start_byte : node.end_byte].rstrip()): node.start_byte
        for captures in found
        for node in captures.get("lead", ())
    }
    definitions = [_definition(captures) for captures in found if "name" in captures]
    around = [module]
    for definition in sorted(definitions, key=lambda d: (d.start, -d.end)):
        while around[-1] is not module and around[-1].end <= definition.start:
            around.pop()
        parent = around[-1]
        if parent.is_scope and definition.name and len(around) < MAX_DEPTH:
            floor = parent.inner[-1].end if parent.inner else parent.start
            definition.start = _start_with_leads(definition.start, floor, leads, code)
            parent.inner.append(definition)
            around.append(definition)


def _definition(captures: Captures) -> _Definition:
    node = (captures.get("scope") or captures["function"])[0]
    names = captures.get("owner", []) + captures["name"][:1]
    name = ".".join(_TYPE_ARGUMENTS.sub("", spelling(n)) for n in names).replace("::", ".")
    line = names[-1].start_point.row + 1
    return _Definition(name, line, node.start_byte, node.end_byte, "scope" in captures)


def _start_with_leads(start: int, floor: int, leads: dict[int, int], code: bytes) -> int:
    """Move back to the start of the line, then over the comments and decorators right above."""
    line = code.rfind(b"\n", 0, start) + 1
    if line < floor:
        return start
    while line > floor:
        above = code.rfind(b"\n", 0, line - 1) + 1
        lead = leads.get(above + len(code[above:line].rstrip()))
        if lead is None:
            break
        above = code.rfind(b"\n", 0, lead) + 1
        if above < floor or code[above:lead].strip() not in (b"", b"template"):
            break
        line = above
    return line


def _parts(definition: _Definition, name: str, code: bytes) -> Iterator[Part]:
    starts = [definition.start, *(inner.end for inner in definition.inner)]
    ends = [*(inner.start for inner in definition.inner), definition.end]
    own = b"".join(code[start:end] for start, end in zip(starts, ends, strict=True))
    text = _tidied(own.decode(errors="replace"))
    # Such as Ruby's `module A` and `end` around every class.
    only_wraps = name and text.count("\n") < 2 and [d.is_scope for d in definition.inner] == [True]
    if definition.inner:
        text += "\nDefines: " + ", ".join(dict.fromkeys(inner.name for inner in definition.inner))
    if not only_wraps:
        yield Part(name, definition.line, text)
    for inner in definition.inner:
        yield from _parts(inner, f"{name}.{inner.name}" if name else inner.name, code)


def _tidied(text: str) -> str:
    """Without blank lines, and without the first line's indentation."""
    lines = list(filter(None, map(str.rstrip, text.split("\n")))) or [""]
    margin = lines[0].removesuffix(lines[0].lstrip())
    return "\n".join(lines).replace(f"\n{margin}", "\n").lstrip()
