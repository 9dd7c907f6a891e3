"""The loop, handler, function or class in which a mistake must stand to be one."""

import re

from ast_grep_py import SgNode

from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Shape,
    every,
    is_distinctive,
    kinds,
    within,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token, having, inside, outside

_ABOUT_ASYNC = r"async|await|coroutine|suspend|event loop"
_INSIDE = r"\b(?:in|inside|within) (?:\w+ ){0,2}"
_ABOUT_HANDLERS = _INSIDE + "handler"
_CONSTRUCTORS = ("__init__", "__construct", "initialize", "constructor", "init")

_DECORATORS = r"^(?:\s*[@\[#].*\n)*"
_CONSTRUCT_KIND = re.compile(
    r"class(?!_body)|^(?:synchronized|lock|defer|go|unsafe|with_statement)"
)


def surroundings(node: SgNode, difference: Difference) -> list[Shape]:
    """The constructs around the mistake that the example shows on purpose."""
    found = []
    for above in difference.bad.ancestors(node):
        if above.kind() in nodes.LOOPS:
            found.append(_in_loop(above, node, difference.language))
        elif above.kind() in nodes.HANDLERS:
            found.append(_in_handler(above, node, difference))
        elif above.kind() in nodes.FUNCTIONS:
            found.append(_in_function(above, difference))
        elif _CONSTRUCT_KIND.search(above.kind()):
            found.append(_in_named_construct(above, node, difference))
    return found


def _in_handler(handler: SgNode, node: SgNode, difference: Difference) -> Shape:
    """In what a `catch` catches, or else in its body, for an exception that the lesson names."""
    language = difference.language
    shape: Shape = {"kind": handler.kind()}
    body = handler.children()[-1]
    if not nodes.contains(body, node) and body.kind() in nodes.BLOCKS:
        return within(shape, stop=kinds(nodes.BLOCKS, language))
    caught = outside(body, inside(handler, difference.bad.having(Role.NAME)))
    for exception in difference.named(caught):
        if is_distinctive(exception.text):
            shape["regex"] = rf"^[^\n{{]*{word(exception.text)}"
    return within(shape, stop=kinds(nodes.FUNCTIONS, language))


def _in_loop(loop: SgNode, node: SgNode, language: str) -> Shape:
    any_loop, function = kinds(nodes.LOOPS, language), kinds(nodes.FUNCTIONS, language)
    body = loop.field("body")
    if not body:
        return within(any_loop, function)
    if not nodes.contains(body, node):  # What a loop runs over is worked out only once.
        return {}
    return within({"inside": {**any_loop, "field": "body"}}, function)


def _in_function(function: SgNode, difference: Difference) -> Shape:
    """The example's function counts by its `async`, a name in the lesson, or a handler's types."""
    any_function = kinds(nodes.FUNCTIONS, difference.language)
    if function.kind() == "constructor_declaration":
        return within({"kind": function.kind()}, any_function)
    body = function.field("body") or function.children()[-1]
    header = outside(body, inside(function, difference.bad.tokens))
    for token in header:
        if token.text in ("async", "suspend") and difference.sentence.says(_ABOUT_ASYNC):
            # A closure may be handed to another thread, which is the usual cure.
            stop = kinds(nodes.FUNCTIONS + nodes.CLOSURES, difference.language)
            return within(every(any_function, _header_has(token)), stop)
    for token in difference.named(header):
        if token.role != Role.SYNTAX and not _is_parameter(token, function):
            return within(every(any_function, _header_has(token)), any_function)
    if mark := _role_in_name(header, function, difference):
        return within(every(any_function, {"regex": rf"{_DECORATORS}[^(\n]*{mark}"}), any_function)
    types = [token for token in having(header, Role.NAME) if _is_parameter(token, function)]
    if types and difference.sentence.says(_ABOUT_HANDLERS):
        return within({**any_function, "regex": rf"^[^{{]*{word(types[0].text)}"})
    return {}


def _role_in_name(header: list[Token], function: SgNode, difference: Difference) -> str | None:
    """A regex for a name that says what the function is: `__init__`, or the `test` of `test_a`."""
    for token in header:
        if token.role == Role.SYNTAX or _is_parameter(token, function):
            continue
        if token.text in _CONSTRUCTORS and difference.sentence.says("construct|initiali"):
            return word(token.text)
        part = difference.sentence.part_named(token.text)
        if part and difference.sentence.says(rf"{_INSIDE}{part}"):
            return f"(?i:{part})"
    return None


def _header_has(token: Token) -> Shape:
    return {"regex": rf"{_DECORATORS}[^(\n]*{word(token.text)}"}


def _is_parameter(token: Token, function: SgNode) -> bool:
    for above in token.node.ancestors():
        if "param" in above.kind() and nodes.contains(function, above):
            return True
    return False


def _in_named_construct(construct: SgNode, node: SgNode, difference: Difference) -> Shape:
    """A class, lock or `with` counts by a word of its first line that the lesson uses."""
    first_line = construct.range().start.line
    for token in difference.named(outside(node, inside(construct, difference.bad.tokens))):
        if token.node.range().start.line == first_line:
            header = rf"{_DECORATORS}[^\n{{]*{word(token.text)}"
            return within({"kind": construct.kind(), "regex": header})
    return {}
