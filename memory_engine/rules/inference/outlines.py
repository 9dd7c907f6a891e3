"""A shape for code that has some of an example's tokens, in the same places of its tree."""

from collections.abc import Sequence

from ast_grep_py import SgNode

from memory_engine.rules.inference import calls, nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    anywhere_in,
    escaped,
    every,
    exactly,
    kinds,
)
from memory_engine.rules.inference.tokens import Role, Token, having, inside


def outline(keep: Sequence[Token], difference: Difference) -> Candidate:
    """The smallest piece of code that has all these tokens, and a rule for code like it."""
    receivers = [name.receiver for name in having(keep, Role.CALLED)]
    tokens = [token for token in keep if token not in receivers or token.role == Role.CALLED]
    node = nodes.common_ancestor([token.extent for token in tokens])
    is_blank_name = tokens[0].role == Role.SYNTAX and "identifier" in node.kind()
    if not node.is_named() or (is_blank_name and node.is_leaf()):
        node = node.parent() or node
    return Candidate(node, _Outliner(keep, difference).shape(node, tokens))


class _Outliner:
    def __init__(self, keep: Sequence[Token], difference: Difference) -> None:
        self._keep, self._difference = keep, difference

    def shape(self, node: SgNode, tokens: list[Token]) -> Shape:
        """`tokens` are those to keep within this node."""
        for token in tokens:
            if token.role == Role.CALLED and nodes.contains(token.extent, node):
                call = calls.call(token, self._difference.sentence, self._keep)
                others = [other for other in tokens if other is not token]
                return every(call, *self._children(node, others))
            if nodes.contains(token.node, node):
                if token.role == Role.SYNTAX and node.kind().endswith("_statement"):
                    return {"kind": node.kind(), "regex": f"^{escaped(token.text)};?$"}
                return every(self._kind(node), exactly(token))
        return every(self._kind(node), *self._children(node, tokens))

    def _kind(self, node: SgNode) -> Shape:
        if node.kind() in nodes.FUNCTIONS:  # Out of its class, a method parses as a function.
            return kinds(nodes.FUNCTIONS, self._difference.language)
        return {"kind": node.kind()} if node.is_named() else {}

    def _children(self, node: SgNode, tokens: list[Token]) -> list[Shape]:
        found = []
        for child in node.children():
            if held := inside(child, tokens):
                found.append(self._child(child, held))
        return found

    def _child(self, child: SgNode, tokens: list[Token]) -> Shape:
        part = nodes.common_ancestor([token.extent for token in tokens])
        shape = self.shape(part if nodes.contains(child, part) else child, tokens)
        first = tokens[0]
        # An operator, flag or `null` belongs to this very node. A name may be wrapped.
        is_own = first.role in (Role.SYNTAX, Role.VALUE) or first.is_flag
        if first.text in ("except", "catch") and first.precedes(":", "{"):  # A bare handler.
            return {"has": {**exactly(first), "precedes": {"regex": "^[:{]"}}}
        if is_own and nodes.contains(first.node, child):
            return {"has": exactly(first)}
        if len(tokens) == 1 and first.role == Role.TEXT:
            return anywhere_in(exactly(first))
        return anywhere_in(shape)
