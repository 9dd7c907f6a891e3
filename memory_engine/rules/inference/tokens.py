"""Splits a parsed example into tokens, and says what each one is."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from ast_grep_py import SgNode

from memory_engine.rules.inference import nodes

ACCESSORS = frozenset((".", "->", "::", "?.", "?->", "&."))
PLACEHOLDER = "anything_"
"""Stands for an ellipsis."""

_PUNCTUATION = frozenset("()[]{},;:$#\"'`") | ACCESSORS | {"=", "=>", ":=", "${", "$("}
_VALUE = re.compile(r"(?i)-?\d.*|true|false|none|null|nil|nullptr|undefined")
_TEXT_KIND = re.compile(r"string|char|heredoc|regex|quoted|symbol$|scalar$|^text$|_value$")
_NOT_TEXT_KINDS = ("hash_key_symbol", "literal_value", "boolean_scalar", "plain_scalar")
_NAME_KIND = re.compile(r"identifier|name|constant|alias|variable")
_PAIR_KIND = re.compile(r"pair|argument|attribute$|keyed|initializer|field_init|^declaration$")
_UNSPLIT_KINDS = ("variable_name", *nodes.EXPANSIONS)


class Role(Enum):
    VARIABLE = auto()
    CALLED = auto()
    NAME = auto()
    """A member, type, constant or flag."""
    LABEL = auto()
    """The name of an argument or a key."""
    TEXT = auto()
    VALUE = auto()
    """A number, a truth value or null."""
    SYNTAX = auto()
    """A keyword or an operator."""
    COMMENT = auto()
    PUNCTUATION = auto()


@dataclass(eq=False)
class Token:
    node: SgNode
    text: str
    role: Role = Role.PUNCTUATION
    before: "Token | None" = field(default=None, repr=False)
    after: "Token | None" = field(default=None, repr=False)

    def follows(self, *texts: str) -> bool:
        return self.before is not None and self.before.text in texts

    def precedes(self, *texts: str) -> bool:
        return self.after is not None and self.after.text in texts

    @property
    def is_member(self) -> bool:
        return self.follows(*ACCESSORS)

    @property
    def is_flag(self) -> bool:
        return self.role == Role.NAME and self.text.startswith("-")

    @property
    def is_constant_word(self) -> bool:
        """Such as `true` or `null`. Unlike a number, it is seldom there by chance."""
        return self.role == Role.VALUE and self.text.isalpha()

    @property
    def receiver(self) -> "Token | None":
        """The token before the dot."""
        return self.before.before if self.before and self.is_member else None

    @property
    def member(self) -> "Token | None":
        """The token after the dot."""
        return self.after.after if self.after and self.precedes(*ACCESSORS) else None

    @property
    def extent(self) -> SgNode:
        """The whole call for a function's name, and otherwise the token itself."""
        call = nodes.call_of(self.node) if self.role == Role.CALLED else None
        return call or self.node


def inside(node: SgNode, tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if nodes.contains(node, token.node)]


def outside(node: SgNode, tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if not nodes.contains(node, token.node)]


def having(tokens: Iterable[Token], *roles: Role) -> list[Token]:
    return [token for token in tokens if token.role in roles]


def tokenize(root: SgNode, start: int, end: int) -> list[Token]:
    """The tokens that begin between these offsets."""
    tokens = []
    for leaf in _leaves(root):
        text = leaf.text().strip()
        if text and start <= nodes.start(leaf) < end:
            tokens.append(Token(leaf, text))
    for first, second in itertools.pairwise(tokens):
        first.after, second.before = second, first
    for token in tokens:
        token.role = _role(token)
    return tokens


def _leaves(node: SgNode) -> Iterator[SgNode]:
    is_unsplit = "comment" in node.kind() or node.kind() in _UNSPLIT_KINDS or _is_text(node)
    if node.is_leaf() or is_unsplit:
        yield node
    else:
        for child in node.children():
            yield from _leaves(child)


def _is_text(node: SgNode) -> bool:
    if not node.is_named() or node.kind() in _NOT_TEXT_KINDS:
        return False
    return bool(_TEXT_KIND.search(node.kind()))


def _role(token: Token) -> Role:
    node, text = token.node, token.text
    if "comment" in node.kind():
        return Role.COMMENT
    if text in _PUNCTUATION:
        return Role.PUNCTUATION
    if _is_label(token):
        return Role.LABEL
    if _VALUE.fullmatch(text):
        return Role.VALUE
    if _is_text(node):
        return Role.TEXT
    if node.kind() == "word":
        return _role_in_shell(token)
    if text == "_" or not node.is_named() or not re.search(r"\w", text):
        return Role.SYNTAX
    return _role_of_word(token)


def _role_of_word(token: Token) -> Role:
    node, text = token.node, token.text
    if text in (PLACEHOLDER, "self", "this") or text.startswith("$"):
        return Role.VARIABLE
    if nodes.call_of(node):
        return Role.CALLED
    if not _NAME_KIND.search(node.kind()):
        return Role.SYNTAX  # A statement or a type of one word, such as `pass` or `int`.
    if token.is_member or token.precedes("::") or token.follows("@") or "type" in node.kind():
        return Role.NAME
    if nodes.nearest(node, ("attribute_item", "inner_attribute_item")):
        return Role.NAME  # Rust's `#[allow(dead_code)]` has no variables.
    is_capitalized = text.lstrip("_")[:1].isupper()
    return Role.NAME if is_capitalized else Role.VARIABLE


def _role_in_shell(token: Token) -> Role:
    if nodes.call_of(token.node):
        return Role.CALLED
    follows_command = token.before is not None and token.before.role == Role.CALLED
    is_subcommand = follows_command and token.text.isalpha()
    return Role.NAME if is_subcommand or token.text.startswith("-") else Role.TEXT


def _is_label(token: Token) -> bool:
    if token.is_member or not token.after or not token.precedes(":", "=", "=>"):
        return False
    pair = nodes.common_ancestor([token.node, token.after.node])
    if nodes.start(pair) != nodes.start(token.node):
        return False
    above = pair.parent()
    is_in_initializer = above is not None and above.kind() == "initializer_expression"
    return is_in_initializer or bool(_PAIR_KIND.search(pair.kind()))
