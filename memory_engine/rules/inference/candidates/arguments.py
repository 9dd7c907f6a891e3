"""An argument that the correction replaces by one of another sort."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.rules.inference import calls, nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.outer_calls import enclosing_call
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    every,
    name_like,
    unquoted_variable,
)
from memory_engine.rules.inference.tokens import Role, inside


def named_variables(difference: Difference) -> Iterator[Candidate]:
    """A variable that the lesson names, such as a password, where it is handed to a call."""
    for token in difference.removed(Role.VARIABLE, Role.NAME):
        if token.node.kind() in nodes.EXPANSIONS and difference.added(Role.TEXT):
            continue  # It was only put in quotes.
        part = difference.sentence.part_named(token.text)
        if part and enclosing_call(token.node, difference):
            shape = {"kind": token.node.kind(), "regex": name_like(token.text, part) + "$"}
            yield Candidate(token.node, shape, needs_call=True)


def wrong_kinds(difference: Difference) -> Iterator[Candidate]:
    """An argument of a kind that the corrected call has none of, such as an unquoted variable."""
    for name in difference.named_first(difference.kept_calls()):
        corrected = nodes.argument_holder(difference.counterpart[name].extent)
        fine = {_unwrapped(argument).kind() for argument in corrected.named_children()}
        call = calls.call(name, difference.sentence)
        for argument in nodes.argument_holder(name.extent).named_children():
            if _unwrapped(argument).kind() not in fine:
                passes = _passes(name.extent, argument, difference)
                yield Candidate(name.extent, every(call, passes))


def _passes(call: SgNode, argument: SgNode, difference: Difference) -> Shape:
    """A call with an argument like this one."""
    if call.kind() == "command" and call.matches(**unquoted_variable()):
        return unquoted_variable()
    shape: Shape = {"kind": argument.kind()}
    if _unwrapped(argument).kind() != argument.kind():
        shape["has"] = {"kind": _unwrapped(argument).kind()}
    variables = inside(argument, difference.removed(Role.VARIABLE))
    if variables and (part := difference.sentence.part_named(variables[-1].text)):
        shape["regex"] = f"(?i){part}"
    arguments = nodes.arguments_of(call)
    if not arguments:
        return {"has": shape}
    if nodes.start(argument) == nodes.start(arguments.named_children()[0]):
        shape["nthChild"] = 1
    return {"has": {"kind": arguments.kind(), "has": shape}}


def _unwrapped(argument: SgNode) -> SgNode:
    children = argument.named_children()
    is_wrapper = argument.kind().endswith("argument") and len(children) == 1
    return children[0] if is_wrapper else argument
