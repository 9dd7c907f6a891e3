"""The process that runs ast-grep. It imports little, so that it starts quickly.

A request is a line of JSON: a text, its language and some rules. Each rule is answered by a line,
either the list of its matches or a string that says why it can't run.
"""

import json
import re
import sys
from typing import Any

from ast_grep_py import SgNode, SgRoot

MAX_MATCHES = 1_000
_METAVARIABLE = re.compile(r"(\$\$\$|\$)([A-Z_][A-Z0-9_]*)")


def _fixed(node: SgNode, template: str, text: str) -> str:
    def value(found: re.Match[str]) -> str:
        transformed, one = node.get_transformed(found[2]), node.get_match(found[2])
        if transformed is not None:
            return transformed
        nodes = [one] if one else node.get_multiple_matches(found[2])
        if not nodes:
            return "" if found[1] == "$$$" else found[0]
        return text[nodes[0].range().start.index : nodes[-1].range().end.index]

    indent = re.match(r"[ \t]*", text[text.rfind("\n", 0, node.range().start.index) + 1 :])
    return _METAVARIABLE.sub(value, template.replace("\n", "\n" + (indent[0] if indent else "")))


def _matches(root: SgNode, text: str, config: str, fix: str | None) -> Any:
    try:
        nodes = root.find_all(json.loads(config))[:MAX_MATCHES]
    except Exception as error:  # noqa: BLE001  The library has no type of its own.
        return " ".join(str(error).split("Stack backtrace")[0].split())
    return [
        (node.range().start.index, node.range().end.index, fix and _fixed(node, fix, text))
        for node in nodes
    ]


def main() -> None:
    for line in sys.stdin.buffer:
        text, language, rules = json.loads(line)
        root = SgRoot(text, language).root()
        print("null", flush=True)  # The text is parsed: from here on, time counts against a rule.
        for config, fix in rules:
            print(json.dumps(_matches(root, text, config, fix)), flush=True)


if __name__ == "__main__":
    main()
