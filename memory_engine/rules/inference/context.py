"""Where a mistake must stand to be one: "X inside Y"."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.code.tokens import LIBRARIES
from memory_engine.rules.inference import calls, nodes, results
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    every,
    is_distinctive,
    kinds,
    within,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token, inside, outside

_ABOUT_ASYNC = r"async|await|coroutine|suspend|event loop"
_ABOUT_LOGS = r"\blog|print|trac"
_ABOUT_RESULTS = r"\b(?:ignor|discard|check)\w* (?:\w+ ){0,2}(?:result|return)"

_RUBY_BLOCKS = ("block", "do_block")
_DECORATORS = r"^(?:\s*[@\[#].*\n)*"
_CONSTRUCT_KIND = re.compile(
    r"class(?!_body)|^(?:synchronized|lock|defer|go|unsafe|with_statement)"
)

# A logger's name is a whole word of the chain of calls: `getLogger().info(`, but not `login(`.
_CHAIN = r"(?:[\w$.:>\\?\s-]|\([^()]*\))*"
_LOWER_CASE_LOGGER = (
    r"(?:sys|[skg])?log(?:ger|ging|rus|f)?|LOG(?:GER)?|console|[ef]?print(?:ln|f|k)?|puts|tracing"
    r"|info|warn|warning|debug"
)
_CAPITALIZED_LOGGER = r"Log(?:ger)?|Console|Print(?:ln|f)?|Trace|(?:Info|Warn|Debug)f?"
_LOGGING = (
    rf"^(?:(?:{_CHAIN}[\s_$.:>\\])?(?:{_LOWER_CASE_LOGGER})|{_CHAIN}(?:{_CAPITALIZED_LOGGER})"
    r"|error!|trace!)[^a-z]"
)
_CONCEALING = (
    r"(?i)^[\w$.:>-]*(?:mask|redact|scrub|sanitiz|hash|digest|fingerprint)"
    r"|^(?:len|strlen|bool)\(|\.(?:len|length|size|is_?empty)\(\)$"
)


def surroundings(candidate: Candidate, difference: Difference) -> list[Shape]:
    """The constructs around the mistake that the example shows on purpose."""
    found = [_ignored_result(candidate.node, difference)]
    for above in difference.bad.ancestors(candidate.node):
        if above.kind() in nodes.LOOPS:
            found.append(_in_loop(above, candidate.node, difference.language))
        elif above.kind() in nodes.HANDLERS:
            function = kinds(nodes.FUNCTIONS, difference.language)
            found.append(within({"kind": above.kind()}, function))
        elif above.kind() in nodes.FUNCTIONS:
            found.append(_in_function(above, difference))
        elif _CONSTRUCT_KIND.search(above.kind()):
            found.append(_in_named_construct(above, candidate.node, difference))
    return found + _in_calls(candidate, difference)


def enclosing_call(node: SgNode, difference: Difference) -> Token | None:
    """The name of the nearest call that has the node among its arguments."""
    return next(_enclosing_calls(node, difference), None)


def _enclosing_calls(node: SgNode, difference: Difference) -> Iterator[Token]:
    for name in reversed(difference.bad.having(Role.CALLED)):
        call = name.extent
        if nodes.contains(nodes.argument_holder(call), node) and not nodes.contains(node, call):
            yield name


def _ignored_result(node: SgNode, difference: Difference) -> Shape:
    """A lesson about ignoring a result is not about the calls whose result is used."""
    if not nodes.is_call(node) or not difference.sentence.says(_ABOUT_RESULTS):
        return {}
    discarded = results.discarded(difference.language)
    return discarded if node.matches(**discarded) else {}


def _in_loop(loop: SgNode, node: SgNode, language: str) -> Shape:
    any_loop, function = kinds(nodes.LOOPS, language), kinds(nodes.FUNCTIONS, language)
    body = loop.field("body")
    if not body:
        return within(any_loop, function)
    if not nodes.contains(body, node):  # What a loop runs over is worked out only once.
        return {}
    return within({"inside": {**any_loop, "field": "body"}}, function)


def _in_function(function: SgNode, difference: Difference) -> Shape:
    """The example's function counts by its `async`, or by a name that the lesson uses."""
    any_function = kinds(nodes.FUNCTIONS, difference.language)
    if function.kind() == "constructor_declaration":
        return within({"kind": function.kind()}, any_function)
    body = function.field("body") or function.children()[-1]
    header = outside(body, inside(function, difference.bad.tokens))
    for token in header:
        if token.text in ("async", "suspend") and difference.sentence.says(_ABOUT_ASYNC):
            # A closure may be handed to another thread, which is the usual cure.
            stop = kinds(nodes.FUNCTIONS + nodes.CLOSURES, difference.language)
            return within(every(any_function, _header_has(token)), stop)
    for token in difference.named(header):
        if token.role != Role.SYNTAX and not _is_parameter(token, function):
            return within(every(any_function, _header_has(token)), any_function)
    return {}


def _header_has(token: Token) -> Shape:
    return {"regex": rf"{_DECORATORS}[^(\n]*{word(token.text)}"}


def _is_parameter(token: Token, function: SgNode) -> bool:
    for above in token.node.ancestors():
        if "param" in above.kind() and nodes.contains(function, above):
            return True
    return False


def _in_named_construct(construct: SgNode, node: SgNode, difference: Difference) -> Shape:
    """A class, lock or `with` counts by a word of its first line that the lesson uses."""
    first_line = construct.range().start.line
    for token in difference.named(outside(node, inside(construct, difference.bad.tokens))):
        is_plain_english = token.text in ("class", "with", "as")
        if token.node.range().start.line == first_line and not is_plain_english:
            header = rf"{_DECORATORS}[^\n{{]*{word(token.text)}"
            return within({"kind": construct.kind(), "regex": header})
    return {}


def _in_calls(candidate: Candidate, difference: Difference) -> list[Shape]:
    node, sentence = candidate.node, difference.sentence
    names = inside(node, difference.bad.having(Role.CALLED, Role.NAME))
    is_named = bool(difference.named(names))
    is_distinct = any(is_distinctive(name.text) for name in names)
    stands_alone = is_named and not candidate.needs_call
    is_vague = not is_named and (candidate.needs_call or not is_distinct)
    found: list[Shape] = []
    for outer in _enclosing_calls(node, difference):
        is_log = outer.extent.matches(regex=_LOGGING)
        if is_log and (sentence.says(_ABOUT_LOGS) or not stands_alone):
            found.append(_in_log(outer, node, difference.language))
        elif difference.is_named(outer) or _is_in_block_of(outer.extent, node):
            found.append(_in_arguments(outer, _like(outer, difference)))
        elif is_vague and not found and outer in difference.counterpart:
            found.append(_in_arguments(outer, _like(outer, difference)))
    return found


def _like(outer: Token, difference: Difference) -> Shape:
    """The call around a mistake is held less strictly than one that is the mistake."""
    receiver = outer.receiver
    if receiver and receiver.text in LIBRARIES:
        if not difference.is_named(outer):
            return {"kind": outer.extent.kind(), "regex": "^" + word(receiver.text)}
    elif receiver and difference.is_named(outer) and not difference.is_named(receiver):
        return calls.by_name(outer)
    return calls.call(outer, difference.sentence)


def _in_log(outer: Token, node: SgNode, language: str) -> Shape:
    any_call = kinds(nodes.CALLS, language)
    logged = _in_arguments(outer, {**any_call, "regex": _LOGGING})
    concealed = within({**any_call, "regex": _CONCEALING}, kinds(nodes.BLOCKS, language))
    return logged if node.matches(**concealed) else every(logged, {"not": concealed})


def _in_arguments(outer: Token, call: Shape) -> Shape:
    arguments = nodes.arguments_of(outer.extent)
    if not arguments:
        return within(call)
    if arguments.kind() in _RUBY_BLOCKS:
        return within({**kinds(_RUBY_BLOCKS, "ruby"), "inside": call})
    owner = {"kind": outer.extent.kind()}
    return within(every({"kind": arguments.kind()}, within(call, owner)))


def _is_in_block_of(call: SgNode, node: SgNode) -> bool:
    """Whether the node is in a function or block that is handed to the call."""
    for above in node.ancestors():
        if nodes.contains(above, call):
            break
        if above.kind() in nodes.FUNCTIONS + nodes.CLOSURES or above.kind().endswith("block"):
            return True
    return False
