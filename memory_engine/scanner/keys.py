"""Reads the keys of JSON, YAML and TOML. Values are left out: that is where secrets are."""

import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from memory_engine.scanner.outline import Outline, Part
from memory_engine.scanner.source import parse, spelling

MAX_KEY_GLYPHS = 50
MAX_INNER_KEYS = 300
MAX_DEPTH = 6

_PAIRS = {"pair", "block_mapping_pair", "flow_pair", "table", "table_array_element"}
_ACTION = re.compile(
    r"\{\{(?s:(?!\{\{).){0,2000}?\}\}|\{%[^%]{0,2000}%\}|\{#[^#]{0,2000}#\}|<%[^%]{0,2000}%>"
)
_FILLER = "\ue000"
_ONLY_ACTIONS = re.compile(rf"^[ \t]*{_FILLER}[ \t{_FILLER}]*$", re.MULTILINE)
_TRAILING_ACTIONS = re.compile(rf"(?<=[:\"'|>])[ \t]+{_FILLER}[ \t{_FILLER}]*$", re.MULTILINE)


def read_keys(language: str, text: str) -> Outline:
    """The file lists its top-level keys. Each of those that holds further keys is a part."""
    root = parse(language, text.encode())
    if language == "yaml" and root.has_error:
        root = parse(language, _plain_yaml(text).encode())
    top = list(_pairs(root))
    names = ", ".join(dict.fromkeys(map(_key, top)))
    sections: dict[str, Part] = {}
    for pair in top:
        name = _key(pair)
        if name not in sections and (inner := _inner_keys(pair, MAX_DEPTH)):
            sections[name] = Part(name, pair.start_point.row + 1, f"{name}: {inner}")
        if len(sections) == MAX_KEY_GLYPHS:
            break
    gap = "keys may be missing after a syntax error" if _loses_text(root) else ""
    return Outline([Part("", 1, names and f"Keys: {names}"), *sections.values()], gap=gap)


def _plain_yaml(text: str) -> str:
    """Without tabs, and the actions of Helm, Jinja or ERB. Each line keeps its number."""
    text = _ACTION.sub(lambda action: _FILLER + "\n" * action[0].count("\n"), text)
    text = _TRAILING_ACTIONS.sub("", _ONLY_ACTIONS.sub("", text))
    return text.replace(_FILLER, "_").expandtabs(2)


def _loses_text(root: Node) -> bool:
    """Whether the parser passed over more than a stray comma."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.is_error and spelling(node) != ",":
            return True
        waiting += [child for child in node.children if child.has_error]
    return False


def _inner_keys(pair: Node, depth: int) -> str:
    """As in `image, ports (web, admin)`."""
    keys = (
        f"{_key(inner)} ({deeper})" if (deeper := _inner_keys(inner, depth - 1)) else _key(inner)
        for inner in islice(_pairs(pair), MAX_INNER_KEYS if depth else 0)
    )
    return ", ".join(dict.fromkeys(keys))


def _pairs(node: Node) -> Iterator[Node]:
    """The nearest pairs below `node`, in order."""
    waiting = node.named_children[::-1]
    while waiting:
        child = waiting.pop()
        if child.type not in _PAIRS:
            waiting += child.named_children[::-1]
        elif child.named_child_count:
            yield child


def _key(pair: Node) -> str:
    return spelling(pair.named_children[0]).strip("\"'")
