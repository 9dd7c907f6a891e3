"""Limits that a lesson's sentence puts on its mistake, such as "for tokens" or "outside tests"."""

import re

from ast_grep_py import SgNode

from memory_engine.rules.inference import nodes, results
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import Shape, either, every, kinds, within, word
from memory_engine.rules.inference.tokens import Role, inside

_ABOUT_RESULTS = r"\b(?:ignor|discard|check)\w* (?:\w+ ){0,2}(?:result|return)"
_ABOUT_INPUT = r"\b(?:input|user-\w+|untrusted|request data|params|interpolat|concatenat)"
_ABOUT_PRODUCTION = r"(?:outside|except in)(?: of)? tests|non-test|production code"
_ABOUT_TOP_LEVEL = r"\bat (?:the )?(?:(?:module|top)[ -](?:level|scope)|import time)"

_CAPITALIZED_START = re.compile(r"[\"']([A-Z][\w-]+)")
_LITERAL = r"(?:\"[^\"$#{]*\"|'[^']*')"
_ON_OR_OF_LITERAL = rf"^{_LITERAL}\.|^[^(]*\(\s*{_LITERAL}\s*\)$"
_TEST_HEADER = r"^(?:\s*[@\[].*\n)*[^(\n]*\b[tT]est"
_TEST_ATTRIBUTE = r"^#\[(?:cfg\(test\)|(?:\w+::)?test)"


def conditions(node: SgNode, difference: Difference) -> Shape:
    """`node` is the mistake in the bad example."""
    return every(
        _ignored_result(node, difference),
        _with_input(node, difference),
        _with_named_string(node, difference),
        _for_purpose(difference),
        _outside_tests(difference),
        _outside_functions(node, difference),
    )


def _ignored_result(node: SgNode, difference: Difference) -> Shape:
    """A lesson about ignoring a result is not about the calls whose result is used."""
    if not nodes.is_call(node) or not difference.sentence.says(_ABOUT_RESULTS):
        return {}
    discarded = results.discarded(difference.language)
    return discarded if node.matches(**discarded) else {}


def _with_input(node: SgNode, difference: Difference) -> Shape:
    """A lesson about untrusted input is not about a call that is given only a literal."""
    if not nodes.is_call(node) or not difference.sentence.says(_ABOUT_INPUT):
        return {}
    is_shown = inside(node, difference.bad.having(Role.VARIABLE, Role.TEXT))
    if not is_shown or node.matches(regex=_ON_OR_OF_LITERAL):
        return {}
    return {"not": {"regex": _ON_OR_OF_LITERAL}}


def _with_named_string(node: SgNode, difference: Difference) -> Shape:
    """A lesson about the `Location` header is not about every call of `header`."""
    for string in inside(node, difference.kept(Role.TEXT)):
        name = _CAPITALIZED_START.match(string.text)
        if name and difference.sentence.has_proper_name(name[1]):
            return {"regex": word(name[1])}
    return {}


def _for_purpose(difference: Difference) -> Shape:
    """A ban on `Math.random` for tokens holds in a function that mentions a token."""
    if not difference.removed(Role.CALLED):
        return {}
    for variable in difference.kept(Role.VARIABLE):
        if purpose := difference.sentence.purpose(variable.text):
            function = kinds(nodes.FUNCTIONS, difference.language)
            return within({"regex": f"(?i){purpose}"}, function)
    return {}


def _outside_functions(node: SgNode, difference: Difference) -> Shape:
    if not difference.sentence.says(_ABOUT_TOP_LEVEL) or nodes.nearest(node, nodes.FUNCTIONS):
        return {}
    return {"not": within(kinds(nodes.FUNCTIONS + nodes.CLOSURES, difference.language))}


def _outside_tests(difference: Difference) -> Shape:
    if not difference.sentence.says(_ABOUT_PRODUCTION):
        return {}
    test_function = {**kinds(nodes.FUNCTIONS, difference.language), "regex": _TEST_HEADER}
    return {"not": within(either(test_function, {"follows": {"regex": _TEST_ATTRIBUTE}}))}
