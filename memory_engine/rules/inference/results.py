"""Shapes for what becomes of a call's result: it is dropped, handed on, or used later."""

from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.shapes import (
    Shape,
    anywhere_in,
    either,
    every,
    has_kind,
    kinds,
    within,
)

VARIABLE: Shape = {"pattern": "$RESULT"}
"""Wherever it stands in one rule, this is the same name. `used_later` binds it to a result."""

_SIGN: Shape = {"regex": "^:?=$"}
_ASSIGNED_TO_FIELD = r"^(?:@|[\w$]+(?:\.|->))[\w.>-]+\s*=[^=]"


def discarded(language: str, through: nodes.Kinds = nodes.WRAPPERS) -> Shape:
    """A node whose value nothing takes, even if it is wrapped in these kinds of node."""
    if has_kind("expression_statement", language):
        alone: Shape = {"inside": {"kind": "expression_statement"}}
    else:
        # In a shell, both the condition and the body are children of the `if`.
        holders = kinds((*nodes.BLOCKS, "if_statement"), language)
        is_condition = {"precedes": {"regex": "^then", "stopBy": "end"}}
        alone = every({"inside": holders}, {"not": is_condition})
    wrapper = kinds(through, language)
    return either(alone, within(every(wrapper, alone), stop={"not": wrapper}))


def used_later(statement: Shape, language: str) -> Shape:
    """A node that is assigned to a variable, where a later statement of its block is like this."""
    name = {"regex": r"^[$@]?\w+$", **VARIABLE}
    before_sign = {"precedes": {**_SIGN, "stopBy": "end"}}
    # The target may be wrapped, as in `*p`, or be the first of several.
    target = either(
        every({"precedes": _SIGN}, name),
        every(before_sign, {"nthChild": 1}, name),
        every(before_sign, {"has": {"nthChild": 1, **name}}),
    )
    later = {"precedes": {**statement, "stopBy": "end"}}
    blocks = kinds(nodes.BLOCKS, language)
    return within(every({"inside": blocks}, anywhere_in(target), later), stop=blocks)


def returned(language: str) -> Shape:
    return {"inside": _return(language)}


def handed_on(language: str) -> Shape:
    """A result that is returned, deferred or kept in a field is for other code to look after."""
    in_list = {"kind": "expression_list", "has": VARIABLE} if language == "go" else VARIABLE
    returned_later = used_later(every(_return(language), {"has": in_list}), language)
    in_field = within({"regex": _ASSIGNED_TO_FIELD, "has": _SIGN}, kinds(nodes.BLOCKS, language))
    deferred = used_later(every({"regex": r"^defer\b"}, anywhere_in(VARIABLE)), language)
    return either(returned(language), returned_later, in_field, deferred)


def _return(language: str) -> Shape:
    return {**kinds(nodes.RETURNS, language), "regex": "^return"}
