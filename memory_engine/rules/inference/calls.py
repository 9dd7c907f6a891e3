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
    r"|apt|apt-get|apk|yum|dnf|systemctl"
)
_LAUNCHER = r"(?:sudo|doas|env|xargs|exec|nohup|nice|time|timeout|stdbuf|command|builtin)"
_GAP = r"[\s\\]+"
_SETTING = r"\w+=(?:\"[^\"]*\"|\S)*"
# Without `-v`, because `command -v curl` only looks the name up.
_OPTION = rf"(?:(?:-[ugIPdsn]|--user){_GAP}[^\sa-z]\S*|-[ug]{_GAP}\S+|-[^vV\s]\S*|[\d\"$]\S*)"
_LAUNCHED = rf"^(?:{_SETTING}{_GAP})*(?:{_LAUNCHER}{_GAP}(?:(?:{_OPTION}|{_SETTING}){_GAP})*)+"
_ORDINARY_VARIABLE = re.compile(r"\$?(?:context|ctx|req|request|res|response|conn|client|socket)")
_ACCESS = r"\s*(?:\??\.|\??->|::|&\.|:)\s*"
_TYPE_ARGUMENTS = r"(?:(?:::)?<[\s\S]*>)?"
_GLOBAL = r"(?:\\|::|(?:std|window|globalThis|builtins|Kernel)(?:::|\.))?"
_START = r"^(?:await\s+|!)?"  # TypeScript takes these into the callee of `await get<User>(url)`.
_NAMESPACE = r"(?:this\.|window\.|(?:\w*(?:::|\\))*)"


def call(name: Token, sentence: Sentence, keep: Collection[Token] = ()) -> Shape:
    """A call of this function, with further arguments or in another layout.

    The receiver must be the example's if it is in `keep`, or if it seems to be no variable.
    """
    if name.extent.kind() == "command":
        return _command(name, sentence)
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
    return every(by_name(name), _after("", name), _similar_arity(name))


def by_name(name: Token) -> Shape:
    """Any call of a function or method with this name."""
    return {"kind": name.extent.kind(), **_callee(name, r"(?:^|\W)")}


def has_argument(arguments: SgNode, position: int, like: Shape | None = None) -> Shape:
    """A call with at least so many arguments."""
    listed = {"kind": arguments.kind(), "has": {"nthChild": position, **(like or {})}}
    in_suffix = {"has": listed, "regex": r"^\("}  # Kotlin and Swift put a node in between.
    return {"has": either(listed, in_suffix)}


def _callee(name: Token, before: str) -> Shape:
    """A call whose callee ends in this regex and the name. Its arguments have no say."""
    _, field = nodes.callee_of(name.extent)
    place = {"field": field} if field else {"nthChild": 1}
    return {"has": {"regex": rf"{before}{escaped(name.text)}{_TYPE_ARGUMENTS}$", **place}}


def _after(receiver: str, name: Token) -> Shape:
    """A call whose receiver ends in this regex."""
    callee, _ = nodes.callee_of(name.extent)
    if name.before and nodes.contains(callee, name.before.node):
        return _callee(name, receiver + _ACCESS)
    # In Java, Ruby and PHP the receiver is a child of the call itself.
    return {"has": {"regex": receiver + "$", "precedes": {"regex": f"^{_ACCESS}$"}}}


def _command(name: Token, sentence: Sentence) -> Shape:
    """With or without a launcher such as `sudo`, unless the lesson is about that."""
    if name.after and name.after.text.isalpha() and re.fullmatch(_LAUNCHER, name.text):
        if sentence.names(name.text):
            return every(by_name(name), {"has": exactly(name.after)})
        name = name.after
    program = rf"(?:\S*/)?{escaped(name.text)}"
    direct = {"has": {"field": "name", "regex": f"^\\\\?{program}$"}}
    shape = {"kind": "command", **either(direct, {"regex": rf"{_LAUNCHED}{program}(?:\s|$)"})}
    if name.after and name.after.text.isalpha() and _HAS_SUBCOMMANDS.fullmatch(name.text):
        shape["has"] = exactly(name.after)  # `git push` is no `git clean`, but `cd a` is any `cd`.
    return shape


def _without_receiver(name: Token) -> Shape:
    node = name.extent
    if not node.text().startswith(name.text) or node.kind() == "macro_invocation":
        return {}
    prefix = _START + (_NAMESPACE if is_distinctive(name.text) else _GLOBAL)
    return {"regex": prefix + word(name.text), **_callee(name, prefix)}


def _is_fixed_receiver(
    receiver: Token, name: Token, sentence: Sentence, keep: Collection[Token]
) -> bool:
    if receiver.role not in (Role.VARIABLE, Role.NAME):
        return False
    is_go_export = name.node.kind() == "field_identifier" and name.text[0].isupper()
    is_package = is_go_export and receiver.text in LIBRARIES
    if is_distinctive(name.text) and _ORDINARY_VARIABLE.fullmatch(receiver.text) and not is_package:
        return receiver in keep and sentence.names(receiver.text)
    if receiver in keep or receiver.text in LIBRARIES or sentence.spells(receiver.text, name.text):
        return True
    is_class = receiver.text[:1].isupper()
    is_ruby_model = receiver.node.kind() == "constant" and sentence.names(name.text)
    if is_distinctive(name.text) or is_ruby_model:  # The class in `User.where` is one of many.
        return is_class and sentence.names(receiver.text)
    return is_class or (receiver.role == Role.NAME and not receiver.is_member)


def _on_receiver(receiver: Token, name: Token) -> Shape:
    start = ""
    if receiver.text in LIBRARIES and not receiver.is_member:  # `self.requests` is no library.
        start = rf"{_START}{_GLOBAL}(?:{receiver.text}\.)?"
    qualified = _after(start + word(receiver.text), name)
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
