"""The function in which a line stands."""

import json

from memory_engine.glyph import Rule
from memory_engine.rules.languages import GRAMMARS, language_of
from memory_engine.rules.running import Runner

_KINDS = (
    *("function_definition", "function_declaration", "function_item", "arrow_function"),
    *("method", "method_declaration", "method_definition", "constructor_declaration"),
)


def function_around(path: str, text: str, line: int) -> tuple[int, int] | None:
    """The first and last line of the outermost one."""
    language = language_of(path)
    if language not in GRAMMARS:
        return None
    # A rule for each, as one that names a kind which the language lacks can't run.
    rules = [Rule(language, json.dumps({"rule": {"kind": kind}})) for kind in _KINDS]
    spans = [(hit.first, hit.last) for hit in Runner().run(rules, text, language)]
    return min((span for span in spans if span[0] <= line <= span[1]), default=None)
