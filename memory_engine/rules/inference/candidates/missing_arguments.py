"""A call that lacks an argument which the correction gives it."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.calls import has_argument
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Shape,
    anywhere_in,
    either,
    escaped,
    every,
    exactly,
    function_has,
    kinds,
    lacking,
    mention,
)
from memory_engine.rules.inference.tokens import Role, Token, having, inside

_STARTS_WITH_STRING = re.compile(r"\(\s*[\"']")
_ONLY_A_CONSTANT: Shape = {"regex": r"\(\s*(\"[^\"$]*\"|'[^']*'|[A-Z][A-Z_]+)\s*\)$"}


def shapes(call: SgNode, corrected: SgNode, difference: Difference) -> Iterator[Shape]:
    """What the call must lack, the likeliest first."""
    given, wanted = nodes.argument_holder(call), nodes.argument_holder(corrected)
    added = inside(wanted, difference.added(*Role))
    if options := difference.named_first(list(filter(_is_option, added))):
        yield from _without_option(options[0], given, wanted, difference.language)
    if given is not call and len(wanted.named_children()) > len(given.named_children()):
        no_more = _with_no_more_arguments(given, difference)
        gains_format = _STARTS_WITH_STRING.match(wanted.text())
        yield every(no_more, _is_dynamic(given)) if gains_format else no_more
    names = difference.named_first(having(added, Role.LABEL, Role.CALLED, Role.NAME))
    if names:
        yield from _without_name(names[0], given, difference)


def _is_option(token: Token) -> bool:
    return token.role == Role.LABEL or token.is_flag or "shorthand" in token.node.kind()


def _without_option(option: Token, given: SgNode, wanted: SgNode, language: str) -> Iterator[Shape]:
    if option.is_flag:
        yield lacking(_flag(option.text))
        yield lacking(mention(option))
        return
    # Options that are built elsewhere, and then spread or passed by name, may well have it.
    by_position = {"regex": rf"^\w+(?i:{escaped(option.text)})$"}  # `SafeLoader` for `Loader=`.
    lacks = lacking(either(mention(option), by_position, kinds(nodes.SPREADS, language)))
    literal = nodes.nearest(option.node, nodes.MAPPINGS)
    if literal and nodes.contains(wanted, literal):
        has_literal = anywhere_in({"kind": literal.kind()})
        if given.find(kind=literal.kind()):
            yield every(has_literal, lacks)
        else:
            has_no_options = {"not": has_argument(given, len(wanted.named_children()))}
            yield every(either(has_literal, has_no_options), lacks)
    yield lacks


def _flag(flag: str) -> Shape:
    """The flag with any value, or its first letter among others: `-fsSL` has `--fail`."""
    name = flag.partition("=")[0]
    spelled_out = {"regex": f"^{escaped(name)}(?:=|$)"}
    letters = name.lstrip("-")
    if not letters.isalpha():
        return spelled_out
    return either(spelled_out, {"regex": f"^-[a-zA-Z]*{letters[0]}[a-zA-Z]*$"})


def _with_no_more_arguments(given: SgNode, difference: Difference) -> Shape:
    spread = {"has": {"kind": given.kind(), "has": kinds(nodes.SPREADS, difference.language)}}
    no_more = {"not": either(has_argument(given, len(given.named_children()) + 1), spread)}
    # `make(chan error)` lacks a size, but `make(map[string]int)` does not.
    for token in inside(given, difference.kept(Role.SYNTAX)):
        if token.text.isalpha():
            return every(no_more, anywhere_in(exactly(token)))
    return no_more


def _is_dynamic(given: SgNode) -> Shape:
    """A constant needs no escaping, unless the example has one."""
    return {} if _STARTS_WITH_STRING.search(given.text()) else {"not": _ONLY_A_CONSTANT}


def _without_name(cure: Token, given: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction wraps an argument, as in `quote(path)`, or uses a constant in it."""
    if cure.role == Role.NAME and cure.is_member and not difference.is_named(cure):
        return  # Just another field of the same object.
    is_dynamic = _is_dynamic(given)
    if cure.role == Role.CALLED:  # It may have been called earlier, into a variable.
        yield every({"not": function_has(mention(cure), difference.language)}, is_dynamic)
    yield every(lacking(mention(cure)), is_dynamic, *_same_label(cure, difference))


def _same_label(cure: Token, difference: Difference) -> Iterator[Shape]:
    """A better value for `key=` says nothing of a call that has no `key`."""
    for label in difference.kept(Role.LABEL):
        corrected = difference.counterpart.get(label)
        if corrected and nodes.contains(corrected.node.parent() or corrected.node, cure.node):
            yield anywhere_in(mention(label))
