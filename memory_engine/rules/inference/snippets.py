"""Parses an example, which is seldom a whole program, and says what each of its tokens is."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from textwrap import dedent

from ast_grep_py import SgNode, SgRoot

from memory_engine.rules.languages import DATA_GRAMMARS

ACCESSORS = frozenset((".", "->", "::", "?.", "?->", "&."))
PLACEHOLDER = "anything_"
"""Stands for an ellipsis."""

_PUNCTUATION = frozenset("()[]{},;:$\"'`") | ACCESSORS | {"=", "=>", ":=", "${", "$("}
_ELLIPSIS = re.compile(r"(?<![\w\])])(?:\.\.\.|…)(?![\w\[({$])")
_TEXT = re.compile(r"string|char|heredoc|regex|quoted|symbol$|scalar$|^text$|_value$")
_NOT_TEXT = ("hash_key_symbol", "literal_value", "boolean_scalar", "plain_scalar")
_VALUE = re.compile(r"(?i)-?\d.*|true|false|none|null|nil|nullptr|undefined")
_PAIR = re.compile(r"pair|argument|attribute$|keyed|initializer|field_init|declaration$")

# What may stand around an example, where `§` is its place. The first that parses is taken.
_IN_BRACES = ("§", "try {} §", "if (a) {} §", "switch (a) { § }")
_IN_CLASS = ("class A { void f() { § } }", "class A { § }", "class A { § void f() {} }")
_IN_FUNCTION = ("void f() { § }", "void f() { try {} § }", "§")
_SURROUNDINGS = {
    "python": ("§", "try:\n    a\n§", "if a:\n    a\n§", "§\ndef f(): a", "f(§)"),
    "go": ("func f() {\n§\n}", "§", "var a = T{§}", "type T struct {\n§\n}"),
    "rust": ("fn f() { § }", "§", "§ fn f() {}"),
    "java": (*_IN_CLASS, "class A { void f() { try {} § } }", "§"),
    "csharp": (*_IN_CLASS, "class A { void f() { try {} § } }", "§"),
    "kotlin": ("fun f() {\n§\n}", "§", "fun f() {\ntry {} §\n}"),
    "swift": ("func f() {\n§\n}", "§", "func f() {\ndo {} §\n}"),
    "ruby": ("§", "begin\n§\nend", "f(§)"),
    "php": (*_IN_BRACES, "class A { § }", "f([§]);"),
    **dict.fromkeys(("javascript", "typescript", "tsx"), (*_IN_BRACES, "class A { § }", "f({§})")),
    **dict.fromkeys(("c", "cpp", "dart"), _IN_FUNCTION),
    "css": ("§", "a { § }"),
    "json": ("§", "{§}"),
}
_ENDINGS = {
    "python": ("", " anything_"),
    "ruby": ("", "\nend"),
    "lua": ("", "\nend"),
    "elixir": ("", "\nend"),
    "bash": ("", "\n:\nfi", "\n:\ndone"),
    **dict.fromkeys(DATA_GRAMMARS, ("",)),
}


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

    @property
    def is_member(self) -> bool:
        return self.before is not None and self.before.text in ACCESSORS

    @property
    def receiver(self) -> "Token | None":
        """The token before the dot."""
        return self.before.before if self.before and self.is_member else None


@dataclass
class Snippet:
    language: str
    root: SgNode
    start: int
    end: int
    """Where the example itself stands in the text that was parsed."""
    tokens: list[Token]

    def holds(self, node: SgNode) -> bool:
        """Whether the node starts in the example, and not in what was put around it."""
        return self.start <= node.range().start.index < self.end

    def ancestors(self, node: SgNode) -> list[SgNode]:
        """Nearest first, within the example."""
        return [above for above in node.ancestors()[:-1] if self.holds(above)]

    def having(self, *roles: Role) -> list[Token]:
        return [token for token in self.tokens if token.role in roles]


def parse(example: str, language: str) -> Snippet | None:
    """None if the example is not code of this language."""
    code = _ELLIPSIS.sub(PLACEHOLDER, dedent(example).strip().removeprefix("<?php").strip())
    for surrounding in _SURROUNDINGS.get(language, ("§",)):
        before, _, after = surrounding.partition("§")
        for ending in _ENDINGS.get(language, ("", "\n;", "\n{}")):
            text = before + code + _closers(code) + ending + "\n" + after
            root = SgRoot(text, language).root()
            if _is_clean(root):
                snippet = Snippet(language, root, len(before), len(before) + len(code), [])
                snippet.tokens = _tokens(snippet)
                return snippet if _is_meaningful(snippet) else None
    return None


def contains(outer: SgNode, inner: SgNode) -> bool:
    mine, theirs = outer.range(), inner.range()
    return mine.start.index <= theirs.start.index and theirs.end.index <= mine.end.index


def _closers(code: str) -> str:
    """The brackets that the example leaves open, as in `if ready {`."""
    closers = []
    for character in re.sub(r"\"[^\"\n]*\"|'[^'\n]*'", "", code):
        if character in "([{":
            closers.append({"(": ")", "[": "]", "{": "}"}[character])
        elif closers and character == closers[-1]:
            closers.pop()
    return "".join(reversed(closers))


def _is_clean(root: SgNode) -> bool:
    # A missing node is an empty leaf, which the parser made up to get past an error.
    empty = root.find_all({"rule": {"regex": "^$"}})
    return not root.find(kind="ERROR") and not any(node.kind() != "block" for node in empty)


def _is_meaningful(snippet: Snippet) -> bool:
    """Nearly any text is a YAML string, or the text of a page."""
    if snippet.language not in DATA_GRAMMARS:
        return bool(snippet.tokens)
    return any(token.role in (Role.LABEL, Role.COMMENT) for token in snippet.tokens)


def _leaves(node: SgNode) -> Iterator[SgNode]:
    kind = node.kind()
    is_whole = "comment" in kind or kind in ("variable_name", "simple_expansion", "expansion")
    if node.is_leaf() or is_whole or _is_text(node):
        yield node
    else:
        for child in node.children():
            yield from _leaves(child)


def _is_text(node: SgNode) -> bool:
    return node.is_named() and node.kind() not in _NOT_TEXT and bool(_TEXT.search(node.kind()))


def _tokens(snippet: Snippet) -> list[Token]:
    leaves = (leaf for leaf in _leaves(snippet.root) if snippet.holds(leaf))
    tokens = [Token(leaf, leaf.text().strip()) for leaf in leaves if leaf.text().strip()]
    for first, second in itertools.pairwise(tokens):
        first.after, second.before = second, first
    for token in tokens:
        token.role = _role(token)
    return tokens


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
    if text == PLACEHOLDER or text.startswith("$") or text in ("self", "this"):
        return Role.VARIABLE
    if call_of(node):
        return Role.CALLED
    if not re.search(r"identifier|name|constant|alias|variable", node.kind()):
        return Role.SYNTAX  # A statement or a type of one word, such as `pass` or `int`.
    is_qualifier = token.after is not None and token.after.text == "::"
    is_annotation = token.before is not None and token.before.text == "@"
    if token.is_member or is_qualifier or is_annotation or "type" in node.kind():
        return Role.NAME
    return Role.NAME if text.lstrip("_")[:1].isupper() else Role.VARIABLE


def _role_in_shell(token: Token) -> Role:
    if call_of(token.node):
        return Role.CALLED
    is_subcommand = token.before is not None and token.before.role == Role.CALLED
    if token.text.startswith("-") or (is_subcommand and token.text.isalpha()):
        return Role.NAME
    return Role.TEXT


def _is_label(token: Token) -> bool:
    if token.is_member or not token.after or token.after.text not in (":", "=", "=>"):
        return False
    pair = next((a for a in token.node.ancestors() if contains(a, token.after.node)), None)
    if not pair or pair.range().start.index != token.node.range().start.index:
        return False
    above = pair.parent()
    in_initializer = above is not None and above.kind() == "initializer_expression"
    is_css = pair.kind() == "declaration"
    is_pair = bool(_PAIR.search(pair.kind())) and (is_css or "declaration" not in pair.kind())
    return is_pair or in_initializer


CALL = re.compile(r"call$|call_expression|invocation|^command$|new_expression|object_creation")
_ARGUMENTS = re.compile(r"^(?:function_|value_)?argument|token_tree|call_suffix|block$")
_CALLEE_FIELDS = ("function", "name", "method", "macro", "constructor", "type", "target")


def callee_of(call: SgNode) -> tuple[SgNode, str | None]:
    """The child that names what is called, and its field where the grammar has one."""
    for name in _CALLEE_FIELDS:
        if child := call.field(name):
            return child, name
    return call.named_children()[0], None


def call_of(name: SgNode) -> SgNode | None:
    """The call of which this token is the function's own name."""
    call = next((above for above in name.ancestors() if CALL.search(above.kind())), None)
    if not call or not call.named_children():
        return None
    callee, _ = callee_of(call)
    if not contains(callee, name):
        return None
    rest = callee.text()[name.range().end.index - callee.range().start.index :]
    return call if re.fullmatch(r"((::)?<.*>)?", rest, re.DOTALL) else None


def arguments_of(call: SgNode) -> SgNode | None:
    """None in a shell, where they are the command's own children."""
    found = next((child for child in call.children() if _ARGUMENTS.search(child.kind())), None)
    if found and found.kind() == "call_suffix" and found.named_children():
        return found.named_children()[0]
    return found
