"""Reads the keys of JSON, YAML and TOML. Values are left out: that is where secrets are."""

from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from memory_engine.scanner.outline import Outline, Part
from memory_engine.scanner.source import parse, spelling

MAX_KEY_GLYPHS = 50
MAX_INNER_KEYS = 300
MAX_DEPTH = 6

_PAIRS = {"pair", "block_mapping_pair", "flow_pair", "table", "table_array_element"}


def read_keys(language: str, text: str) -> Outline:
    """The file lists its top-level keys. Each of those that holds further keys is a part."""
    top = list(_pairs(parse(language, text.encode())))
    names = ", ".join(dict.fromkeys(map(_key, top)))
    sections: dict[str, Part] = {}
    for pair in top:
        name = _key(pair)
        if name not in sections and (inner := _inner_keys(pair, MAX_DEPTH)):
            sections[name] = Part(name, pair.start_point.row + 1, f"{name}: {inner}")
        if len(sections) == MAX_KEY_GLYPHS:
            break
    return Outline([Part("", 1, names and f"Keys: {names}"), *sections.values()])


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
