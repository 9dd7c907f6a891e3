"""Candidate rules for what the correction takes away: a comment, name, value or operator."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.code.tokens import LIBRARIES
from memory_engine.rules.inference import shapes
from memory_engine.rules.inference.context import Candidate, enclosing_call
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import Shape, anywhere_in, every, kinds, word
from memory_engine.rules.inference.snippets import Role, Token, arguments_of, call_of, contains

_DIRECTIVE = re.compile(
    r"@|[\w-]+[:=(]\S|[a-z]+-[a-z]+|[A-Z]{4,}\b|no(?:qa|lint|sec|insp)|\w+: \S+$"
)
_REMARK = re.compile(r"(?i)(?:bad|wrong|avoid|don't|note|before|incorrect)\b")
_INTERPOLATION = re.compile(r"interpolat\w+(?<!_start)$|substitution|variable_name|expansion")
_STRING_PIECE = re.compile(r"%\w|\w+|[^\w\s]")
_INCIDENTAL = ("return", "const", "let", "val", "await", "new", "if", "else", "void", "end", "do")
_NAMES = (Role.CALLED, Role.NAME)


def comments(difference: Difference) -> Iterator[Candidate]:
    """A comment that is itself the mistake, such as `# noqa`, and not a remark on the example."""
    is_all = len(difference.bad.having(Role.COMMENT)) == len(difference.bad.tokens)
    for comment in difference.removed(Role.COMMENT):
        text = _comment_text(comment)
        if not text or not (is_all or (_DIRECTIVE.match(text) and not _REMARK.match(text))):
            continue
        first, *rest = text.split()
        lead = re.findall(r"\w+", f"{first} {rest[0]}" if rest and first[-1] == ":" else first)
        if not lead:
            continue
        regex = r"^\W*" + r"\W+".join(lead) + r"\b"
        regex = word(lead[0]) if len(lead) == 1 and lead[0].isupper() else regex
        later = re.findall(r"\w+", text)[len(lead) :]
        named = "".join(
            rf"[\s\S]*\b{each}"
            for each in later
            if each[0].isupper() and difference.sentence.names(each)
        )
        shape = {**kinds(shapes.COMMENTS, difference.language), "regex": regex + named}
        yield Candidate(comment.node, shape)
        for better in map(_comment_text, difference.added(Role.COMMENT)):
            if better.startswith(text):  # Such as `noqa: E501`, or a reason.
                yield Candidate(
                    comment.node, every(shape, {"not": {"regex": regex + r"[^\w*]+\w"}})
                )
        yield Candidate(comment.node, {**shape, "regex": r"\W+".join(lead + later)})


def _comment_text(comment: Token) -> str:
    return comment.text.strip("/*#<!-> \t\n")


def names(difference: Difference) -> Iterator[Candidate]:
    """A function, member, type or constant that the correction does without."""
    removed = [t for t in difference.removed(*_NAMES, Role.VARIABLE) if _is_name(t, difference)]
    named = difference.named(removed)
    calls = [token for token in removed if token.role == Role.CALLED]
    if not difference.good and not named:
        yield from _in_place([*difference.bad.having(*_NAMES), *_telling(difference)], difference)
    choices = [[token] for token in named or calls or removed[::-1]]
    if len(named) > 1:
        choices.insert(0, [token for token in named if _in_one_chain(token, named)])
    for keep in choices:
        if not difference.good:
            keep += difference.named(difference.bad.having(Role.TEXT)) + _options(keep, difference)
        yield from _in_place(_with_members(keep, removed), difference)


def _is_name(token: Token, difference: Difference) -> bool:
    if token.role != Role.VARIABLE:
        return True
    is_receiver = token.after is not None and token.after.text in (".", "->")
    is_special = token.text in LIBRARIES or token.text.startswith("$_")
    is_named = difference.sentence.names(token.text) and shapes.is_distinctive(token.text)
    return (is_special and (is_receiver or token.text[0] == "$")) or (is_receiver and is_named)


def _in_one_chain(token: Token, others: list[Token]) -> bool:
    """Whether it is one of the innermost named tokens, and not a call around them."""
    call = call_of(token.node) if token.role == Role.CALLED else None
    arguments = call and arguments_of(call)
    return not (
        arguments and any(contains(arguments, o.node) for o in others if o.role == Role.CALLED)
    )


def _with_members(keep: list[Token], removed: list[Token]) -> list[Token]:
    """`Rollout` alone may be any use of it, but `Rollout.active?` is what the example shows."""
    result = list(keep)
    for token in keep:
        member = token.after.after if token.after else None
        if member and member.receiver is token and member not in result:
            result.append(member)
        if token.receiver in removed and token.role == Role.CALLED and token.receiver not in result:
            result.append(token.receiver)
    return result


def _options(keep: list[Token], difference: Difference) -> list[Token]:
    """With no good example, a flag or a truth value among the arguments is there for a reason."""
    calls = [call for token in keep if (call := call_of(token.node))]
    flags = [t for t in difference.bad.having(Role.NAME) if t.text.startswith("-")]
    flags += [t for t in difference.bad.having(Role.VALUE) if t.text.isalpha()]
    return [t for t in flags if t not in keep and any(contains(c, t.node) for c in calls)]


def _telling(difference: Difference) -> list[Token]:
    syntax = [t for t in difference.bad.having(Role.SYNTAX) if t.text not in _INCIDENTAL]
    values = [t for t in difference.bad.having(Role.VALUE) if t.text.isalpha()]
    return syntax + values + difference.bad.having(Role.LABEL)


def _in_place(keep: list[Token], difference: Difference) -> Iterator[Candidate]:
    keep = [token for token in difference.bad.tokens if token in keep]
    if not keep:
        return
    if len(keep) == 1 and keep[0].role == Role.NAME:
        yield from _bare_name(keep[0], difference)
        return
    node, shape = shapes.tokens_in_place(keep, difference.sentence)
    yield Candidate(node, shape, _renaming(keep, difference))


def _bare_name(name: Token, difference: Difference) -> Iterator[Candidate]:
    """A constant, type or member that is not called."""
    node, shape = shapes.tokens_in_place([name], difference.sentence)
    is_plain = not shapes.is_distinctive(name.text)
    receiver = name.receiver
    if receiver and is_plain and (receiver.text[0].isupper() or receiver.text in LIBRARIES):
        node, shape = shapes.tokens_in_place([receiver, name], difference.sentence)
    elif name.text.startswith("-") and (outer := enclosing_call(name.node, difference)):
        node, shape = shapes.tokens_in_place([outer, name], difference.sentence)
    elif name.is_member and is_plain:
        shape = every(shape, {"follows": {"regex": r"^(\??\.|->|::)$"}})
    # Comparing with a value, or importing it, is not using it.
    compared = {**kinds(shapes.COMPARISONS, difference.language), "has": {"regex": "^[=!]==?$"}}
    yield Candidate(node, every(shape, {"not": shapes.within(compared, {"regex": r"[;{\n]"})}))
    yield Candidate(node, shape)


def _renaming(keep: list[Token], difference: Difference) -> tuple[str, str] | None:
    """The old name and the new, if that is all that differs."""
    old, new = difference.removed(*Role), difference.added(*Role)
    if len(old) == len(new) == 1 and old[0] in keep and old[0].role == new[0].role == Role.CALLED:
        return old[0].text, new[0].text
    return None


def values(difference: Difference) -> Iterator[Candidate]:
    """An argument or a setting whose value is wrong, or that should not be given at all."""
    removed = difference.removed(Role.VALUE, Role.TEXT)
    removed.sort(
        key=lambda t: (not difference.sentence.names(t.text), not _label_of(t), t.role == Role.TEXT)
    )
    for value in removed:
        for wanted in _value_shapes(value, difference):
            yield from _value_in_place(value, wanted, difference)
    for label in difference.removed(Role.LABEL):
        yield Candidate(label.node, shapes.labelled(label, None))


def _value_shapes(value: Token, difference: Difference) -> Iterator[Shape]:
    if value.role == Role.TEXT:
        others = " ".join(token.text for token in difference.added(Role.TEXT))
        inserted = [c for c in value.node.named_children() if _INTERPOLATION.search(c.kind())]
        if inserted:
            yield {"kind": value.node.kind(), "has": {"kind": inserted[0].kind()}}
        mine, theirs = _STRING_PIECE.findall(value.text), _STRING_PIECE.findall(others)
        gone = [at for at, piece in enumerate(mine) if piece not in theirs]
        shared = sum(piece[-1].isalnum() for piece in mine if piece in theirs)
        # Much the same string, such as an address that gains its `s`.
        if gone and shared >= len(gone):
            pieces = (
                mine[gone[0] - 1 : gone[0] + 1] if len(mine[gone[0]]) == 1 else mine[gone[0] :][:1]
            )
            yield {"kind": value.node.kind(), "regex": r"\s*".join(map(word, pieces))}
        if (
            difference.added(*_NAMES, Role.VARIABLE)
            and not others
            and not difference.sentence.names(value.text)
        ):
            yield {"kind": value.node.kind(), "regex": r"\w"}  # Any literal, as for a password.
    yield shapes.exactly(value)


def _label_of(value: Token) -> Token | None:
    """What the value is given to: `verify` in `verify=False` and in `session.verify = False`."""
    sign = value.before
    if not sign or sign.text not in ("=", ":", "=>", ":=") or not sign.before:
        return None
    return sign.before if re.search(r"\w", sign.before.text) else None


def _value_in_place(value: Token, wanted: Shape, difference: Difference) -> Iterator[Candidate]:
    sentence = difference.sentence
    label, outer = _label_of(value), enclosing_call(value.node, difference)
    if label and (label.role != Role.VARIABLE or sentence.part_named(label.text)):
        # Whether as an argument, a key or an assignment.
        name = shapes.escaped(label.text.strip("\"':$"))
        name = (
            rf"(?i){sentence.part_named(label.text)}\w*"
            if label.role == Role.VARIABLE
            else rf"\b{name}"
        )
        given = {"follows": {"regex": name + r"[\"']?$", "stopBy": "end"}}
        after_sign = {"follows": {"regex": "^(=|:|=>|:=)$"}}
        node = _outermost(value.node)
        own = {"kind": node.kind(), **wanted} if "kind" not in wanted else wanted
        own = (
            own
            if node.kind() == value.node.kind()
            else every(
                {"kind": node.kind()}, anywhere_in(wanted), {"not": anywhere_in({"nthChild": 2})}
            )
        )
        shape = every(own, given, after_sign)
        if outer and not (sentence.names(label.text) or shapes.is_distinctive(label.text)):
            shape = every(shape, shapes.within(shapes.call(outer, sentence)))
        yield Candidate(node, shape)
    elif outer:
        node = call_of(outer.node) or outer.node
        arguments = arguments_of(node)
        given = {"has": {"kind": arguments.kind(), **anywhere_in(wanted)}} if arguments else {}
        yield Candidate(node, every(shapes.call(outer, sentence), given or anywhere_in(wanted)))
        yield Candidate(node, every(shapes.call(outer, sentence), anywhere_in(wanted)))
    elif value.role == Role.TEXT and "regex" in wanted and wanted["regex"] != r"\w":
        yield Candidate(value.node, {"kind": value.node.kind(), **wanted})


def _outermost(node: SgNode) -> SgNode:
    """Grammars wrap a token in nodes that add no text."""
    return next((a for a in reversed(node.ancestors()) if a.text() == node.text()), node)


def syntax(difference: Difference) -> Iterator[Candidate]:
    """An operator or a keyword, with whatever gives it its meaning here."""
    removed = difference.removed(Role.SYNTAX)
    removed.sort(
        key=lambda t: (not difference.sentence.names(t.text), t.text in _INCIDENTAL, t.text != "_")
    )
    for token in removed:
        if token.text in _INCIDENTAL and not difference.sentence.names(token.text):
            continue
        statement = _statement_of(token, difference)
        beside = [
            t for t in difference.bad.tokens if t is not token and contains(statement, t.node)
        ]
        keep = [t for t in beside if t.role == Role.VALUE and t.text.isalpha()]
        if token.text == "_" or not _names_operator(token, difference):
            keep += _main_calls([t for t in beside if t.role == Role.CALLED], token, difference)
        keep += [
            t
            for t in difference.named(beside)
            if t.role in (Role.NAME, Role.SYNTAX) and t.text not in _INCIDENTAL
        ]
        node, shape = shapes.tokens_in_place([token, *keep], difference.sentence)
        operands = _operands(node, keep, difference)
        if outer := enclosing_call(node, difference):
            if token.text in ("+", "%", "."):  # Joining strings is wrong only in some calls.
                operands.append(shapes.within(shapes.call(outer, difference.sentence)))
        yield Candidate(node, every(shape, *operands))
        yield Candidate(node, shape)


def _names_operator(token: Token, difference: Difference) -> bool:
    """Whether the lesson is about the keyword wherever it stands, as with `var` or `goto`."""
    return token.text.isalpha() or token.text in ("!!", "!", "@")


def _statement_of(token: Token, difference: Difference) -> SgNode:
    above = [a for a in difference.bad.ancestors(token.node) if a.text() != token.text]
    if token.text == "_" and above and above[0].kind().endswith(("_list", "_pattern")):
        return above[1] if above[1:] else above[0]
    return above[0] if above else token.node


def _main_calls(calls: list[Token], token: Token, difference: Difference) -> list[Token]:
    if token.text != "_":
        return calls
    return difference.named(calls)[:1] or calls[:1]


def _operands(node: SgNode, keep: list[Token], difference: Difference) -> list[Shape]:
    """An operand counts by the part of its name that the lesson uses, such as `err` or `price`."""
    found = []
    for field in ("left", "right"):
        operand = node.field(field)
        if not operand or any(contains(operand, token.node) for token in keep):
            continue
        names = [
            t for t in difference.bad.having(Role.VARIABLE, Role.NAME) if contains(operand, t.node)
        ]
        if names and (part := difference.sentence.part_named(names[-1].text)):
            found.append({"has": {"field": field, "regex": f"(?i){part}"}})
    return found


def arguments(difference: Difference) -> Iterator[Candidate]:
    """An argument of the wrong sort, such as an unquoted variable or a whole object."""
    for name in difference.named_first(difference.kept(Role.CALLED)):
        node, other = call_of(name.node), difference.counterpart.get(name)
        right = other and call_of(other.node)
        if not node or not right:
            continue
        holder = arguments_of(node) or node
        fine = {_innermost(c).kind() for c in (arguments_of(right) or right).named_children()}
        for given in holder.named_children():
            kind = _innermost(given).kind()
            if kind not in fine:
                shape: Shape = {"has": {"kind": kind}}
                shape = shape if given.kind() == kind else {"has": {"kind": given.kind(), **shape}}
                named = [t for t in difference.removed(Role.VARIABLE) if contains(given, t.node)]
                if named and (part := difference.sentence.part_named(named[-1].text)):
                    shape = {"has": {**shape["has"], "regex": f"(?i){part}"}}
                shape = shape if holder is node else {"has": {"kind": holder.kind(), **shape}}
                yield Candidate(node, every(shapes.call(name, difference.sentence), shape))


def _innermost(argument: SgNode) -> SgNode:
    children = argument.named_children()
    return children[-1] if argument.kind().endswith("argument") and len(children) == 1 else argument


def variables(difference: Difference) -> Iterator[Candidate]:
    """A variable that the lesson names, such as a password, where it is handed to a call."""
    for token in difference.removed(Role.VARIABLE, Role.NAME):
        part, outer = (
            difference.sentence.part_named(token.text),
            enclosing_call(token.node, difference),
        )
        if part and outer:
            shape = {"kind": token.node.kind(), "regex": f"(?i){part}"}
            yield Candidate(token.node, shape, needs_call=True)
