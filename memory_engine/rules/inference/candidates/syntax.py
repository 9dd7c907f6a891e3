"""An operator or a keyword that the correction does without, and what gives it its meaning."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.rules.inference import calls, nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.outer_calls import enclosing_call
from memory_engine.rules.inference.outlines import outline
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    anywhere_in,
    either,
    every,
    exactly,
    kinds,
    within,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token, having, inside

_INCIDENTAL = ("return", "const", "let", "val", "await", "new", "if", "else", "void", "end", "do")
_EVERYDAY = (
    *("for", "in", "of", "range", "while", "try", "catch", "except", "function", "func", "def"),
    *("async", "public", "private", "static", "int", "string", "bool", "and", "not", "is"),
)
_BANNED_ANYWHERE = ("!!", "!", "@")
_OPERATION_KIND = re.compile(r"binary|unary|operator|additive|multiplicative|assignment|infix")
_LITERAL = r"^(?:[\d\"'`\[{]|true$|false$)"
_CONCATENATIONS = ("+", "%", ".")
_BOUNDS = ("<", "<=", ">", ">=")
_ARITHMETIC = ("+", "-", "*", "/", "//", "%")
_BLANK = "_"


def candidates(difference: Difference) -> Iterator[Candidate]:
    def rank(token: Token) -> tuple[bool, bool, bool]:
        return not difference.is_named(token), not is_telling(token), token.text != _BLANK

    for token in sorted(difference.removed(Role.SYNTAX), key=rank):
        if token.text in _INCIDENTAL + _EVERYDAY and not difference.is_named(token):
            continue
        keep = _companions(token, difference)
        node, shape, *_ = outline([token, *keep], difference)
        operands = every(
            *_named_operands(node, keep, difference),
            _on_strings(token, node, difference),
            _on_literal(token, node, difference),
            *_as_shown(token, node, difference),
        )
        if keep or operands or _is_wrong_by_itself(token, node, difference):
            yield Candidate(node, every(shape, operands))


def is_telling(token: Token) -> bool:
    """An operator, or a keyword that is not in nearly every example."""
    return token.role == Role.SYNTAX and token.text not in _INCIDENTAL


def joins_calls(difference: Difference) -> bool:
    """Whether an operator of the bad example has a call on each side, as in `sum(a) // len(a)`."""
    for token in filter(is_telling, difference.bad.tokens):
        parent = token.node.parent()
        if parent and len(list(filter(nodes.is_call, parent.children()))) > 1:
            return True
    return False


def _is_wrong_by_itself(token: Token, node: SgNode, difference: Difference) -> bool:
    """Arithmetic and logic are everywhere, so the lesson must spell such an operator to ban it."""
    if not _OPERATION_KIND.search(node.kind()) or token.text in ("==", "!=", "!!", "@"):
        return True
    is_in_loop = nodes.nearest(node, nodes.LOOPS) is not None
    return (
        is_in_loop or difference.is_named(token) or difference.sentence.says(re.escape(token.text))
    )


def _companions(token: Token, difference: Difference) -> list[Token]:
    """The tokens of the same expression that are a part of the mistake."""
    beside = inside(_expression_of(token, difference), difference.bad.tokens)
    beside = [other for other in beside if other is not token]
    keep = [other for other in beside if other.is_constant_word]
    called = having(beside, Role.CALLED)
    if token.text == _BLANK:
        keep += difference.named_first(called)[:1]
    elif not token.text.isalpha() and token.text not in _BANNED_ANYWHERE:
        keep += called
    elif token.text == "new":
        keep += difference.named(called)
    for other in difference.named(beside):
        if other.role == Role.NAME or is_telling(other):
            keep.append(other)
    return keep


def _expression_of(token: Token, difference: Difference) -> SgNode:
    above = [node for node in difference.bad.ancestors(token.node) if node.text() != token.text]
    if not above:
        return token.node
    is_one_of_targets = token.text == _BLANK and above[0].kind().endswith(("_list", "_pattern"))
    return above[1] if is_one_of_targets and len(above) > 1 else above[0]


def _as_shown(operator: Token, node: SgNode, difference: Difference) -> Iterator[Shape]:
    """An operator that is only swapped for another is wrong by its member and its loop's header."""
    added = difference.added(*Role)
    is_swapped = len(added) == 1 and added[0].role == Role.SYNTAX and node.kind() in nodes.BINARIES
    is_spelled = difference.sentence.says(re.escape(operator.text))
    if not is_swapped or operator.text not in _BOUNDS + (() if is_spelled else _ARITHMETIC):
        return
    for operand in node.named_children():
        names = inside(operand, difference.bad.having(Role.NAME, Role.CALLED))
        if names and (names[-1].is_member or names[-1].role == Role.CALLED):
            # By its kind, `rows.length - 1` is no `rows.length`.
            yield {"has": {"kind": operand.kind(), "regex": word(names[-1].text)}}
    loop = nodes.nearest(node, nodes.LOOPS)
    if loop and not nodes.contains(loop.field("body") or loop.children()[-1], node):
        yield within({"kind": loop.kind()}, kinds(nodes.BLOCKS + nodes.GUARDS, difference.language))


def _named_operands(node: SgNode, keep: list[Token], difference: Difference) -> list[Shape]:
    """An operand counts by the part of its name that the lesson uses, such as `err` or `price`."""
    found = []
    for field in ("left", "right"):
        operand = node.field(field)
        if not operand or inside(operand, keep):
            continue
        names = inside(operand, difference.bad.having(Role.VARIABLE, Role.NAME))
        if names and (part := difference.sentence.part_named(names[-1].text)):
            found.append({"has": {"field": field, "regex": f"(?i){part}"}})
    return found


def _on_strings(operator: Token, node: SgNode, difference: Difference) -> Shape:
    """An operator that no other replaces is wrong only for the example's sort of operand."""
    strings = inside(node, difference.bad.having(Role.TEXT))
    string = {"kind": strings[0].node.kind()} if strings else {}
    if operator.text in _CONCATENATIONS:
        outer = enclosing_call(node, difference)
        in_call = within(calls.call(outer, difference.sentence)) if outer else {}
        return every(in_call, _joins_a_variable(node, string) if string else {})
    is_replaced_by_call = difference.added(Role.CALLED) and node.kind() in nodes.BINARIES
    return {"has": string} if string and is_replaced_by_call else {}


def _on_literal(operator: Token, node: SgNode, difference: Difference) -> Shape:
    """`limit || 10` gives a default, and `count == 0` compares a number."""
    if node.kind() not in nodes.BINARIES:
        return {}
    right = node.children()[-1]
    literals = inside(right, difference.bad.having(Role.VALUE, Role.TEXT))
    if not literals or literals[0].text != right.text():
        return {}
    if operator.text in ("||", "or"):
        return {"has": {"regex": _LITERAL, "follows": exactly(operator)}}
    if difference.added(Role.CALLED) and literals[0].role == Role.VALUE:
        return {"has": {"kind": right.kind()}}
    return {}


def _joins_a_variable(node: SgNode, string: Shape) -> Shape:
    """A long literal that is only split over lines has nothing put into it."""
    operand = either({"nthChild": 1}, {"nthChild": 2})
    variable = every(operand, {"not": either(string, {"kind": node.kind()})})
    return every(anywhere_in(string), {"has": variable})
