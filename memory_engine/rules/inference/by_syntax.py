"""Generate and test: the first candidate rule that tells the bad examples from the good ones."""

import json
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from memory_engine.glyph import Rule
from memory_engine.rules.inference import additions, removals, shapes
from memory_engine.rules.inference.context import Candidate, surroundings
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.shapes import Shape, anywhere_in, every
from memory_engine.rules.inference.snippets import Role, Snippet, call_of, contains, parse

MAX_EXAMPLE_CHARACTERS = 2_000


def syntax_rule(text: str, bad: Sequence[str], good: Sequence[str], language: str) -> Rule | None:
    """None if the examples are not in this language, or nothing in its syntax tells them apart.

    Of several examples, those that are in another language are passed over.
    """
    wrong = [parse(code, language) for code in bad if len(code) <= MAX_EXAMPLE_CHARACTERS]
    right = [parse(code, language) for code in good if len(code) <= MAX_EXAMPLE_CHARACTERS]
    fine = [snippet for snippet in right if snippet]
    if not any(wrong) or (good and not fine):
        return None
    found: list[Candidate] = []
    for number, snippet in enumerate(wrong):
        if snippet and not any(_matches(each.shape, snippet) for each in found):
            correction = right[number] if number < len(right) else None
            difference = Difference(snippet, correction or next(iter(fine), None), Sentence(text))
            found += filter(None, [_first_that_fits(difference, fine)])
    return _rule(found, language) if found else None


def _first_that_fits(difference: Difference, fine: list[Snippet]) -> Candidate | None:
    for candidate in _candidates(difference):
        shape = every(candidate.shape, *surroundings(candidate, difference))
        if not _matches(shape, difference.bad):
            continue
        if difference.good and _matches(shape, difference.good):
            continue
        for other in fine:
            shape = every(shape, *_exceptions(shape, other, difference.bad))
        if not any(_matches(shape, snippet) for snippet in fine):
            return candidate._replace(shape=shape)
    return None


def _candidates(difference: Difference) -> Iterator[Candidate]:
    """The likeliest meaning first: what the lesson names, then what went, then what came."""
    named = difference.named
    steps = [removals.names, removals.values, removals.syntax, additions.calls]
    if not named(difference.removed(Role.CALLED, Role.NAME)):
        if named(difference.removed(Role.SYNTAX)) or _blank(difference):
            steps.insert(0, removals.syntax)
        elif named(difference.removed(Role.VALUE, Role.TEXT, Role.LABEL)):
            steps.insert(0, removals.values)
        elif (
            named(difference.added(Role.LABEL, Role.CALLED))
            and named(difference.kept(Role.CALLED))
            and not difference.removed(Role.SYNTAX)
        ):
            steps.insert(0, additions.calls)
    steps += [_moved, removals.variables, removals.arguments, additions.others]
    for step in (removals.comments, *steps):
        yield from step(difference)


def _blank(difference: Difference) -> bool:
    return any(token.text == "_" for token in difference.removed(Role.SYNTAX))


def _moved(difference: Difference) -> Iterator[Candidate]:
    """A call that is wrong only where it stood, such as in a loop."""
    for name in difference.named_first(difference.kept(Role.CALLED)[::-1]):
        if node := call_of(name.node):
            yield Candidate(node, shapes.call(name, difference.sentence))


def _matches(shape: Shape, snippet: Snippet) -> list[SgNode]:
    try:
        found = snippet.root.find_all({"rule": shape})  # type: ignore[call-overload]
    except RuntimeError:  # Such as a list of kinds of which this language has none.
        return []
    return [node for node in found if snippet.holds(node)]


def _exceptions(shape: Shape, good: Snippet, bad: Snippet) -> Iterator[Shape]:
    """What sets apart a further good example that would match, such as the mode `"rb"`."""
    known = {token.text for token in bad.tokens}
    telling = (
        good.having(Role.LABEL, Role.CALLED, Role.NAME, Role.VALUE) + good.having(Role.TEXT)[::-1]
    )
    for node in _matches(shape, good):
        own = [t for t in telling if t.text not in known and contains(node, t.node)]
        if own:
            yield {"not": anywhere_in(shapes.exactly(own[0]))}


def _rule(found: list[Candidate], language: str) -> Rule:
    if len(found) > 1:
        return Rule(language, json.dumps({"rule": {"any": [each.shape for each in found]}}))
    shape, renaming = found[0].shape, found[0].renaming
    if not renaming:
        return Rule(language, json.dumps({"rule": shape}))
    old, new = renaming
    replace = {
        "source": "$CALL",
        "replace": rf"{shapes.word(old)}(\s*[(<!])",
        "by": new.replace("$", "$$") + "${1}",
    }
    config = {
        "rule": every(shape, {"pattern": "$CALL"}),
        "transform": {"FIXED": {"replace": replace}},
    }
    return Rule(language, json.dumps(config), fix="$FIXED")
