"""Something other than a call that lacks a part: a tag, a literal, a definition or a clause."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.code.tokens import LIBRARIES
from memory_engine.rules.inference import nodes, results
from memory_engine.rules.inference.candidates.missing_steps import unguarded
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.outlines import outline
from memory_engine.rules.inference.shapes import (
    Candidate,
    anywhere_in,
    either,
    every,
    exactly,
    is_or_has,
    kinds,
    lacking,
    mention,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token, having, outside

_NAMES = (Role.LABEL, Role.CALLED, Role.NAME)
_MAX_CURES = 3


def candidates(difference: Difference) -> Iterator[Candidate]:
    added = difference.added(*_NAMES, Role.SYNTAX, Role.TEXT, Role.VARIABLE)
    # An added sign, such as the `!` of Ruby's `save!`, means something else in each language.
    words = [token for token in added if any(map(str.isalnum, token.text))]
    if difference.removed(*_NAMES, Role.VARIABLE):  # Then an unnamed word is only a replacement.
        words = difference.named(words)
    for cure in difference.named_first(words)[:_MAX_CURES]:
        if extended := _extended_by(cure, difference):
            yield from _without(cure, extended, difference)
    for name in difference.named_first(difference.kept(Role.NAME))[:1]:
        if corrected := difference.counterpart.get(name):
            node, shape, *_ = outline([name], difference)
            for lack in unguarded(corrected.node, difference):
                yield Candidate(node, every(shape, lack))


def _extended_by(cure: Token, difference: Difference) -> list[Token]:
    """The bad example's tokens of the smallest construct to which the cure was added."""
    for above in cure.node.ancestors():
        pairs = difference.counterpart.items()
        held = [token for token, corrected in pairs if nodes.contains(above, corrected.node)]
        if any(token.role != Role.PUNCTUATION for token in held):
            return held
    return []


def _without(cure: Token, extended: list[Token], difference: Difference) -> Iterator[Candidate]:
    node = nodes.common_ancestor([token.node for token in extended])
    if node.is_leaf() or not node.is_named():
        node = node.parent() or node
    body = node.field("body")
    head = outside(body, extended) if body else extended
    names = list(filter(_is_name, head))
    keep = difference.named(names + having(head, Role.TEXT)) or names[:1]
    if keep and cure.role != Role.VARIABLE:
        yield from _named_and_without(cure, node, keep, difference.language)
    elif not names and [token.role for token in head[:2]] == [Role.SYNTAX, Role.PUNCTUATION]:
        bare_keyword = rf"^{word(head[0].text)}\s*{word(head[1].text)}"  # Such as `except:`.
        yield Candidate(node, {"kind": node.kind(), "regex": bare_keyword})


def _is_name(token: Token) -> bool:
    parent = token.node.parent() or token.node
    is_tag = "tag" in token.node.kind() or ("jsx" in parent.kind() and token.role == Role.VARIABLE)
    is_library = token.text in LIBRARIES and token.member is not None
    return token.role in _NAMES or is_tag or is_library


def _named_and_without(
    cure: Token, node: SgNode, keep: list[Token], language: str
) -> Iterator[Candidate]:
    members = [token.member for token in keep if token.member]
    has_names = [anywhere_in(exactly(token)) for token in keep + members]
    lacks = lacking(either(mention(cure), kinds(nodes.SPREADS, language)))
    shape = every({"kind": node.kind()}, *has_names, lacks)
    if cure.role == Role.LABEL:  # A field may be set after the object is made.
        sets_field = every(anywhere_in(mention(cure)), anywhere_in(results.VARIABLE))
        shape = every(shape, {"not": results.used_later(sets_field, language)})
    yield Candidate(node, shape)
    has_cure_beside = {"inside": {"has": is_or_has(mention(cure))}}
    yield Candidate(node, every(shape, {"not": has_cure_beside}))
