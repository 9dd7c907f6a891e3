"""Shapes for a call like the example's, whatever its variables are called."""

import re
from collections.abc import Collection

from ast_grep_py import SgNode

from memory_engine.code.tokens import LIBRARIES
from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.shapes import (
    Shape,
    either,
    escaped,
    every,
    exactly,
    is_distinctive,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token

_HAS_SUBCOMMANDS = re.compile(
    r"git|pip3?|npm|pnpm|yarn|gem|bundle|cargo|go|docker|kubectl|helm|terraform|aws|gcloud"
    r"|apt|apt-get|apk|yum|dnf|systemctl|sudo"
)
_ACCESS = r"\s*(?:\??\.|\??->|::|&\.|:)\s*"
_TYPE_ARGUMENTS = r"(?:(?:::)?<[\s\S]*>)?"
_GLOBAL = r"(?:\\|::|(?:std|window|globalThis|builtins|Kernel)(?:::|\.))?"
_NAMESPACE = r"(?:this\.|window\.|(?:\w*(?:::|\\))*)"


def call(name: Token, sentence: Sentence, keep: Collection[Token] = ()) -> Shape:
    """A call of this function, with further arguments or in another layout.

    The receiver must be the example's if it is in `keep`, or if it seems to be no variable.
    """
    if name.extent.kind() == "command":
        return every(by_name(name), _subcommand(name))
    if name.follows("new") and name.text.isalpha() and sentence.says(rf"new {name.text}\(\)"):
        return every(by_name(name), _similar_arity(name))  # `new Date(text)` reads no clock.
    if not name.is_member:
        return every(by_name(name), _without_receiver(name))
    receiver = name.receiver
    if receiver and _is_fixed_receiver(receiver, name, sentence, keep):
        return every(by_name(name), _on_receiver(receiver, name))
    if is_distinctive(name.text):
        return by_name(name)
    # On any object, a short name means many things: `file.delete()` is no `Files.delete(path)`.
    on_any_receiver = {"regex": _ACCESS + word(name.text)}
    return every(by_name(name), on_any_receiver, _similar_arity(name))


def by_name(name: Token) -> Shape:
    """Any call of a function or method with this name."""
    _, field = nodes.callee_of(name.extent)
    place = {"field": field} if field else {"nthChild": 1}
    ending = rf"(?:^|\W){escaped(name.text)}{_TYPE_ARGUMENTS}$"
    return {"kind": name.extent.kind(), "has": {"regex": ending, **place}}


def has_argument(arguments: SgNode, position: int) -> Shape:
    """A call with at least so many arguments."""
    listed = {"kind": arguments.kind(), "has": {"nthChild": position}}
    in_suffix = {"has": listed, "regex": r"^\("}  # Kotlin and Swift put a node in between.
    return {"has": either(listed, in_suffix)}


def _subcommand(name: Token) -> Shape:
    """`git push` is no `git clean`, but `cd build` is any `cd`."""
    after = name.after
    if after and after.text.isalpha() and _HAS_SUBCOMMANDS.fullmatch(name.text):
        return {"has": exactly(after)}
    return {}


def _without_receiver(name: Token) -> Shape:
    node = name.extent
    if not node.text().startswith(name.text) or node.kind() == "macro_invocation":
        return {}
    prefix = _NAMESPACE if is_distinctive(name.text) else _GLOBAL
    return {"regex": f"^{prefix}{escaped(name.text)}"}


def _is_fixed_receiver(
    receiver: Token, name: Token, sentence: Sentence, keep: Collection[Token]
) -> bool:
    if receiver.role not in (Role.VARIABLE, Role.NAME):
        return False
    if receiver in keep or receiver.text in LIBRARIES or sentence.spells(receiver.text, name.text):
        return True
    is_class = receiver.text[:1].isupper()
    is_ruby_model = receiver.node.kind() == "constant" and sentence.names(name.text)
    if is_distinctive(name.text) or is_ruby_model:  # The class in `User.where` is one of many.
        return is_class and sentence.names(receiver.text)
    return is_class or (receiver.role == Role.NAME and not receiver.is_member)


def _on_receiver(receiver: Token, name: Token) -> Shape:
    qualified = {"regex": word(receiver.text) + _ACCESS + word(name.text)}
    if receiver.text in LIBRARIES and not receiver.is_member:  # `self.requests` is no library.
        start = rf"^(?:new\s+)?{_GLOBAL}(?:{receiver.text}\.)?"
        qualified = {"regex": start + qualified["regex"]}
    if not is_distinctive(name.text):
        return qualified
    imported = {"regex": "^" + word(name.text)}
    return either(qualified, imported)


def _similar_arity(name: Token) -> Shape:
    """No arguments if the example has none, and otherwise no fewer."""
    arguments = nodes.arguments_of(name.extent)
    if not arguments or "argument" not in arguments.kind():
        return {}
    given = arguments.named_children()
    if not given:
        return {"regex": rf"{word(name.text)}\s*\(\s*\)$"}
    may_be_format = any(quote in arguments.text() for quote in "\"'`")
    return has_argument(arguments, 1 if may_be_format else len(given))
