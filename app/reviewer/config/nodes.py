"""YAML read one key at a time, so that a value that can't be built costs only itself."""

import math
from collections import Counter
from typing import Any

import yaml

from memory_engine import PrecedentError

MAX_EXPANDED_CHARACTERS = 200_000
"""A few lines of aliases can stand for gigabytes."""

_MERGE = "tag:yaml.org,2002:merge"
_NULL = "tag:yaml.org,2002:null"

Entry = tuple[yaml.Node, yaml.Node]
"""A key and its value."""


class YamlError(PrecedentError):
    pass


def entries(text: str) -> list[Entry]:
    """The top level, with what `<<` brings in. A key that is set twice is there twice."""
    try:
        return _entries(yaml.compose(text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        raise YamlError(_syntax_mistake(error)) from None
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        raise YamlError("it is not readable YAML") from None


def value_of(node: yaml.Node) -> Any:
    try:
        _check_size(node)
        return _Constructor().construct_document(node)
    except YamlError:
        raise
    except yaml.MarkedYAMLError as error:
        raise YamlError(str(error.problem)) from None
    except Exception:  # noqa: BLE001  PyYAML lets out KeyError, AttributeError and more.
        raise YamlError("its value is not readable YAML") from None


def text_of(node: yaml.Node) -> str:
    """As it was written. Empty for a list or a mapping."""
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def unfold(node: yaml.Node) -> None:
    """Unless a block starts with `|`, YAML joins its lines, which would make one pattern of all."""
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        start, end = item.start_mark, item.end_mark
        if (
            isinstance(item, yaml.ScalarNode)
            and item.style in (None, ">")
            and end.line > start.line
        ):
            lines = str(start.buffer)[start.pointer : end.pointer].splitlines()
            item.value = "\n".join(lines[1:] if item.style else lines)


class _Constructor(yaml.constructor.SafeConstructor):
    """Refuses a repeated name, of which YAML would keep only the last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        for name, times in Counter(text_of(key) for key, _ in node.value).items():
            if name and times > 1:
                raise YamlError(f"{name[:60]} is set twice")
        return super().construct_mapping(node, deep)


def _entries(root: yaml.Node | None) -> list[Entry]:
    if root is None or root.tag == _NULL:
        return []
    if not isinstance(root, yaml.MappingNode):
        raise YamlError("it must hold `name: value` lines")
    own = [entry for entry in root.value if entry[0].tag != _MERGE]
    merged = yaml.MappingNode(root.tag, [entry for entry in root.value if entry[0].tag == _MERGE])
    _check_size(merged)
    _Constructor().flatten_mapping(merged)
    inherited = {text_of(key): (key, value) for key, value in merged.value}
    for key, _ in own:
        inherited.pop(text_of(key), None)
    return [*inherited.values(), *own]


def _syntax_mistake(error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    cause = ", ".join(filter(None, [error.context, error.problem]))[:200]
    advice = ". Put a pattern that starts with `*` in quotes" if "alias" in cause else ""
    return f"line {line}: {cause}{advice}"


def _check_size(root: yaml.Node) -> None:
    sizes: dict[yaml.Node, float] = {}

    def size(node: yaml.Node) -> float:
        if node not in sizes:
            sizes[node] = math.inf  # It stays so for a node that holds itself.
            sizes[node] = 1 + len(text_of(node)) + sum(map(size, _children(node)))
            sizes[node] = min(sizes[node], MAX_EXPANDED_CHARACTERS)
        return sizes[node]

    if size(root) >= MAX_EXPANDED_CHARACTERS:
        raise YamlError("its aliases make it too large")


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [child for entry in node.value for child in entry]
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []
