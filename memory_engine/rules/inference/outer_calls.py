"""The calls that a mistake must be an argument of, such as a logger or a query."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.code.tokens import LIBRARIES
from memory_engine.rules.inference import calls, nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    escaped,
    every,
    is_distinctive,
    kinds,
    within,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token, inside

_ABOUT_LOGS = r"\blog|print|trac"
_RUBY_BLOCKS = ("block", "do_block")
_ABOUT_BANS = r"deprecated|banned"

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


def enclosing_call(node: SgNode, difference: Difference) -> Token | None:
    """The name of the nearest call that has the node among its arguments."""
    return next(_enclosing_calls(node, difference), None)


def _enclosing_calls(node: SgNode, difference: Difference) -> Iterator[Token]:
    for name in reversed(difference.bad.having(Role.CALLED)):
        call = name.extent
        if nodes.contains(nodes.argument_holder(call), node) and not nodes.contains(node, call):
            yield name


def in_calls(candidate: Candidate, difference: Difference) -> list[Shape]:
    """The calls around the mistake that the example shows on purpose."""
    node, sentence = candidate.node, difference.sentence
    names = inside(node, difference.bad.having(Role.CALLED, Role.NAME))
    is_named = bool(difference.named(names))
    is_distinct = any(is_distinctive(name.text) for name in names)
    stands_alone = is_named and not candidate.needs_call
    is_vague = not is_named and (candidate.needs_call or not is_distinct)
    needs_outer = is_vague or _is_only_taken_out(names, difference) or _is_data(names, difference)
    found: list[Shape] = []
    for outer in _enclosing_calls(node, difference):
        is_log = outer.extent.matches(regex=_LOGGING)
        is_shown = difference.is_named(outer) or _is_in_block_of(outer.extent, node)
        is_nearest_kept = not found and outer in difference.counterpart
        if is_log and (sentence.says(_ABOUT_LOGS) or not stands_alone):
            found.append(_in_log(outer, node, difference.language))
        elif not is_shown and (owner := _named_owner(outer, difference)):
            found.append(_in_arguments(outer, _on_owner(outer, owner)))
        elif is_shown or (needs_outer and is_nearest_kept):
            found.append(_in_arguments(outer, _like(outer, difference)))
    return found


def _is_only_taken_out(names: list[Token], difference: Difference) -> bool:
    """What is banned everywhere gets a replacement. What gets none was wrong in that place."""
    is_removed = any(name in difference.removed(name.role) for name in names)
    is_replaced = difference.added(Role.CALLED, Role.NAME, Role.VARIABLE)
    return is_removed and not is_replaced and not difference.sentence.says(_ABOUT_BANS)


def _is_data(names: list[Token], difference: Difference) -> bool:
    """A variable's field, such as `user.email`, is wrong only where it is passed."""
    if len(names) != 1 or difference.sentence.says(_ABOUT_BANS):
        return False
    [name] = names
    receiver = name.receiver
    if not receiver or receiver.role != Role.VARIABLE or receiver.text in LIBRARIES:
        return False
    return name.role == Role.NAME or not nodes.arguments_of(name.extent)


def _named_owner(outer: Token, difference: Difference) -> Token | None:
    """The `analytics` of `analytics.track(...)`, if the call stays and the lesson names it."""
    receiver = outer.receiver if outer in difference.counterpart else None
    while receiver and not difference.is_named(receiver):
        receiver = receiver.receiver
    return receiver


def _on_owner(outer: Token, owner: Token) -> Shape:
    """Any method of it, also where it is a field such as `this._analytics`."""
    name = escaped(owner.text.lstrip("$@"))
    return {"kind": outer.extent.kind(), "regex": rf"^[\w$@.:>\\?-]*(?i:{name})\b\s*[.:?!&-]"}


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
