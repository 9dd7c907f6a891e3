"""Parses an example, which is seldom a whole program."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

from ast_grep_py import SgNode, SgRoot

from memory_engine.code.text import storable
from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.tokens import PLACEHOLDER, Role, Token, having, tokenize
from memory_engine.rules.languages import DATA_GRAMMARS, GRAMMARS

# Inference takes more than linear time, and an example of one mistake is far smaller than this.
MAX_EXAMPLE_CHARACTERS = 2_000
MAX_EXAMPLE_TOKENS = 300
_MAX_DEPTH = 40

_ELLIPSIS = re.compile(r"(?<![\w\])])(?:\.\.\.|…)(?![\w\[({$])")
_STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")
_CLOSER_OF = {"(": ")", "[": "]", "{": "}"}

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
_USUAL_ENDINGS = ("", "\n;", "\n{}")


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
        return self.start <= nodes.start(node) < self.end

    def ancestors(self, node: SgNode) -> list[SgNode]:
        """Nearest first, within the example."""
        return [above for above in node.ancestors()[:-1] if self.holds(above)]

    def having(self, *roles: Role) -> list[Token]:
        return having(self.tokens, *roles)


def parse(example: str, language: str) -> Snippet | None:
    """None if the example is not code of this language, or is too large."""
    if language not in GRAMMARS or len(example) > MAX_EXAMPLE_CHARACTERS:
        return None
    code = dedent(storable(example)).strip().removeprefix("<?php").strip()
    code = _ELLIPSIS.sub(PLACEHOLDER, code)
    for before, after in _completions(code, language):
        root = SgRoot(before + code + after, language).root()
        if _is_too_deep(root):
            return None
        if _is_clean(root):
            start, end = len(before), len(before) + len(code)
            snippet = Snippet(language, root, start, end, tokenize(root, start, end))
            return snippet if _is_usable(snippet) else None
    return None


def _completions(code: str, language: str) -> Iterator[tuple[str, str]]:
    """Texts to put before and after the example, which may make a program of it."""
    closers = missing_brackets(code)
    for surrounding in _SURROUNDINGS.get(language, ("§",)):
        before, _, after = surrounding.partition("§")
        for ending in _ENDINGS.get(language, _USUAL_ENDINGS):
            yield before, f"{closers}{ending}\n{after}"


def missing_brackets(code: str) -> str:
    """The brackets that the example leaves open, as in `if ready {`."""
    closers = []
    for character in _STRING.sub("", code):
        if character in _CLOSER_OF:
            closers.append(_CLOSER_OF[character])
        elif closers and character == closers[-1]:
            closers.pop()
    return "".join(reversed(closers))


def _is_too_deep(root: SgNode) -> bool:
    level = [root]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in node.children()]
    return bool(level)


def _is_clean(root: SgNode) -> bool:
    if root.find(kind="ERROR"):
        return False
    # A missing node is an empty leaf, which the parser made up to get past an error.
    empty = root.find_all({"rule": {"regex": "^$"}})
    return all(node.kind() == "block" for node in empty)


def _is_usable(snippet: Snippet) -> bool:
    if not 0 < len(snippet.tokens) <= MAX_EXAMPLE_TOKENS:
        return False
    if snippet.language in DATA_GRAMMARS:  # Nearly any text is a YAML string, or a page's text.
        return bool(snippet.having(Role.LABEL, Role.COMMENT))
    return True
