"""The smallest parts of inferred rules. A shape is an ast-grep rule, as plain data."""

import re
from functools import cache
from typing import Any, NamedTuple

from ast_grep_py import SgNode, SgRoot

from memory_engine.index.terms import parts
from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.tokens import Role, Token

Shape = dict[str, Any]

_SPECIAL_IN_REGEX = re.compile(r"[\\.+*?()|\[\]{}^$#]")
_NOTHING: Shape = {"regex": r"^\b\B$"}


class Candidate(NamedTuple):
    """A rule that may be what the lesson means."""

    node: SgNode
    """What the shape matches in the bad example."""
    shape: Shape
    renaming: tuple[str, str] | None = None
    """A function's old name and its new one, if that is the whole correction."""
    needs_call: bool = False
    """The shape says too little without the call around it."""


@cache
def has_kind(kind: str, language: str) -> bool:
    try:
        SgRoot("", language).root().find(kind=kind)
    except RuntimeError:
        return False
    return True


def kinds(names: nodes.Kinds, language: str) -> Shape:
    """Any of these kinds of node. ast-grep refuses those that the language lacks."""
    known = [{"kind": name} for name in names if has_kind(name, language)]
    return {"any": known or [_NOTHING]}


def escaped(text: str) -> str:
    """For Rust's regexes and RE2, which refuse some of Python's escapes."""
    return _SPECIAL_IN_REGEX.sub(r"\\\g<0>", text)


def word(text: str) -> str:
    """A regex for the text, but not as a part of a longer name."""
    before = r"\b" if re.match(r"\w", text) else ""
    after = r"\b" if re.search(r"\w$", text) else ""
    return before + escaped(text) + after


def is_distinctive(name: str) -> bool:
    """A name of several words, such as `findUnique`, seldom means two things in one project."""
    return len(parts(name)) > 1


def name_like(name: str, part: str) -> str:
    """A regex for names with this part: `new_password` is a password, `password_age` is not."""
    ending = "s?" if name.lower().endswith(part) else r"\w*"
    return f"(?i){escaped(part)}{ending}"


def mention(token: Token) -> Shape:
    """The token, bare or in any quotes, but not as a part of a longer string or a comment."""
    content = escaped(token.text.strip("\"'`:"))
    return {"regex": f"^[\"'`:]?{content}[\"'`]?$"}


def exactly(token: Token) -> Shape:
    if token.role in (Role.TEXT, Role.LABEL):
        return mention(token)
    return {"regex": f"^{escaped(token.text)}$"}


def every(*shapes: Shape) -> Shape:
    """All of them. An empty shape asks for nothing."""
    present = [shape for shape in shapes if shape]
    if len(present) > 1:
        return {"all": present}
    return present[0] if present else {}


def either(*shapes: Shape) -> Shape:
    return {"any": list(shapes)}


def anywhere_in(shape: Shape) -> Shape:
    """A node that has this among its descendants."""
    return {"has": {**shape, "stopBy": "end"}}


def is_or_has(shape: Shape) -> Shape:
    return either(shape, anywhere_in(shape))


def lacking(shape: Shape) -> Shape:
    return {"not": anywhere_in(shape)}


def within(shape: Shape, stop: Shape | str = "end") -> Shape:
    """A node that has this among its ancestors, up to and including the first that is `stop`."""
    return {"inside": {**shape, "stopBy": stop}}


def function_has(shape: Shape, language: str) -> Shape:
    """A node whose function has this anywhere. Outside any function, its file."""
    return within(anywhere_in(shape), stop=kinds(nodes.FUNCTIONS, language))


def unquoted_variable() -> Shape:
    """A shell command with an argument such as `$DIR` or `${DIR}/cache`."""
    variable = kinds(nodes.EXPANSIONS, "bash")
    return {"has": either(variable, {"kind": "concatenation", "has": variable})}
