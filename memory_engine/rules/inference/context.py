"""Where a mistake must stand to be one: "X inside Y"."""

from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from memory_engine.rules.inference import shapes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import FUNCTIONS, LOOPS, Shape, every, kinds, within
from memory_engine.rules.inference.snippets import Role, Token, arguments_of, call_of, contains

_LOGGING = r"(?i)^[\w$.:>\\-]*?(?:log|console|print|trac)|^(?:info|warn|debug|error)!"
_HANDLERS = "except_clause catch_clause catch_block rescue finally_clause finally_block ensure"


class Candidate(NamedTuple):
    node: SgNode
    """What the shape matches in the bad example."""
    shape: Shape
    renaming: tuple[str, str] | None = None
    needs_call: bool = False
    """The shape says too little without the call around it."""


def enclosing_call(node: SgNode, difference: Difference) -> Token | None:
    """The name of the nearest call that has the node among its arguments."""
    return next(_enclosing_calls(node, difference), None)


def _enclosing_calls(node: SgNode, difference: Difference) -> Iterator[Token]:
    for name in reversed(difference.bad.having(Role.CALLED)):
        call = call_of(name.node)
        if call and not contains(node, call) and contains(arguments_of(call) or call, node):
            yield name


def surroundings(candidate: Candidate, difference: Difference) -> list[Shape]:
    """The constructs around the mistake that the example shows on purpose."""
    language, found = difference.language, []
    function = kinds(FUNCTIONS, language)
    for above in difference.bad.ancestors(candidate.node):
        kind = above.kind()
        if kind in LOOPS.split():
            body = above.field("body")
            if not body or contains(body, candidate.node):
                # What a loop runs over is worked out only once.
                in_body = {"inside": {**kinds(LOOPS, language), "field": "body"}}
                found.append(within(in_body if body else kinds(LOOPS, language), function))
        elif kind in _HANDLERS.split():
            found.append(within({"kind": kind}, function))
        elif kind in FUNCTIONS.split():
            found += _function(above, difference)
        elif (
            "class" in kind
            or "synchronized" in kind
            or "lock" in kind.split("_")
            or "defer" in kind
            or kind.startswith(("go_", "unsafe", "with_"))
        ):
            found += _named_construct(above, difference)
    return found + _calls_around(candidate, difference)


def _function(node: SgNode, difference: Difference) -> list[Shape]:
    """The example's function counts by its `async`, or by a name that the lesson uses."""
    function = kinds(FUNCTIONS, difference.language)
    body = node.field("body") or node.children()[-1]
    head = [
        t for t in difference.bad.tokens if contains(node, t.node) and not contains(body, t.node)
    ]
    marks = [
        t
        for t in head
        if t.text in ("async", "suspend")
        and difference.sentence.says(r"async|await|coroutine|suspend|event loop")
    ]
    marks = marks or [
        t for t in difference.named(head) if t.role != Role.SYNTAX and not _is_parameter(t, node)
    ]
    if node.kind() == "constructor_declaration":
        return [within({"kind": node.kind()}, function)]
    if not marks:
        return []
    # Up to the parameters, past any decorators.
    header = rf"^(?:\s*[@\[#].*\n)*[^(\n]*{shapes.word(marks[0].text)}"
    return [within({**function, "regex": header}, function)]


def _is_parameter(token: Token, function: SgNode) -> bool:
    return any(
        "param" in above.kind() and contains(function, above) for above in token.node.ancestors()
    )


def _named_construct(node: SgNode, difference: Difference) -> list[Shape]:
    first_line = node.range().start.line
    head = [
        t
        for t in difference.bad.tokens
        if contains(node, t.node) and t.node.range().start.line == first_line
    ]
    named = [t for t in difference.named(head) if t.text != "class"]
    if not named or "body" in node.kind():
        return []
    return [
        within(
            {
                "kind": node.kind(),
                "regex": rf"^(?:\s*[@\[].*\n)*[^\n{{]*{shapes.word(named[0].text)}",
            }
        )
    ]


def _calls_around(candidate: Candidate, difference: Difference) -> list[Shape]:
    sentence = difference.sentence
    found: list[Shape] = []
    own = [
        t for t in difference.bad.having(Role.CALLED, Role.NAME) if contains(candidate.node, t.node)
    ]
    is_named = bool(difference.named(own)) and not candidate.needs_call
    for outer in _enclosing_calls(candidate.node, difference):
        call = call_of(outer.node)
        assert call
        arguments = arguments_of(call)
        is_block = any(
            _is_body(a) and contains(call, a) and not contains(a, call)
            for a in candidate.node.ancestors()
        )
        if call.matches(regex=_LOGGING) and (sentence.says(r"\blog|print|trac") or not is_named):
            shape: Shape = {"kind": call.kind(), "regex": _LOGGING}
        elif (
            is_block
            or sentence.names(outer.text)
            or (
                not is_named
                and not found
                and outer in difference.counterpart
                and not difference.named(own)
                and _is_general(candidate, own)
            )
        ):
            shape = shapes.call(outer, sentence)
        else:
            continue
        found.append(
            within(
                every({"kind": arguments.kind()}, within(shape, {"kind": call.kind()}))
                if arguments and contains(arguments, candidate.node)
                else shape
            )
        )
    return found


def _is_general(candidate: Candidate, own: list[Token]) -> bool:
    return candidate.needs_call or not any(shapes.is_distinctive(t.text) for t in own)


def _is_body(node: SgNode) -> bool:
    return node.kind() in FUNCTIONS.split() or node.kind().endswith(
        ("block", "lambda", "lambda_literal", "lambda_expression", "closure_expression")
    )
