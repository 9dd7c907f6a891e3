"""Generate and test: the first candidate rule that tells the bad examples from the good ones."""

import json
from collections.abc import Sequence
from itertools import islice

from ast_grep_py import SgNode, SgRoot

from memory_engine.code.text import storable
from memory_engine.glyph import Rule
from memory_engine.rules.inference import dialects, nodes
from memory_engine.rules.inference.candidates import candidates
from memory_engine.rules.inference.conditions import conditions
from memory_engine.rules.inference.context import surroundings
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.outer_calls import in_calls
from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    either,
    every,
    exactly,
    lacking,
    word,
)
from memory_engine.rules.inference.snippets import (
    MAX_EXAMPLE_CHARACTERS,
    Snippet,
    missing_brackets,
    parse,
)
from memory_engine.rules.inference.tokens import Role, inside

_MAX_CANDIDATES = 40


def syntax_rule(text: str, bad: Sequence[str], good: Sequence[str], language: str) -> Rule | None:
    """None if the examples are not in this language, or nothing in its syntax tells them apart.

    Of several examples, those that are in another language are passed over.
    """
    sentence = Sentence(text)
    good = [code for code in good if code.strip()]
    mistakes = [_native(code, language, sentence) for code in bad]
    corrections = [_native(code, language, sentence) for code in good]
    fine = [snippet for snippet in corrections if snippet]
    if not any(mistakes) or (good and not fine):
        return None
    found: list[Candidate] = []
    for number, mistake in enumerate(mistakes):
        if not mistake or any(_matches(each.shape, mistake) for each in found):
            continue
        difference = Difference(mistake, _correction(number, corrections), sentence)
        if candidate := _first_that_fits(difference, fine):
            found.append(candidate)
    for code, correction in zip(good, corrections, strict=True):
        if not correction or missing_brackets(code):
            found = [each for each in found if not _matches_text(each.shape, code, language)]
    return _rule(found, language) if found else None


def _native(code: str, language: str, sentence: Sentence) -> Snippet | None:
    snippet = parse(code, language)
    return None if not snippet or dialects.is_foreign(snippet, sentence) else snippet


def _correction(number: int, corrections: list[Snippet | None]) -> Snippet | None:
    """The good example in the same place of its list, or else the first that parsed."""
    own = corrections[number : number + 1]
    return next(filter(None, own + corrections), None)


def _first_that_fits(difference: Difference, fine: list[Snippet]) -> Candidate | None:
    if dialects.is_foreign_correction(difference):
        return None
    for candidate in islice(candidates(difference), _MAX_CANDIDATES):
        shape = _narrowed(candidate, difference)
        if difference.good and _matches(shape, difference.good):
            continue
        for good in fine:
            shape = every(shape, *_exceptions(shape, good, difference.bad))
        if _matches(shape, difference.bad) and not any(_matches(shape, good) for good in fine):
            renaming = None if _swaps_data(candidate, difference) else candidate.renaming
            return candidate._replace(shape=shape, renaming=renaming)
    return None


def _swaps_data(candidate: Candidate, difference: Difference) -> bool:
    """Passing another field or getter is no renaming: the next object may not have it."""
    old = candidate.renaming[0] if candidate.renaming else ""
    is_read = old.lower().startswith("get") or not nodes.arguments_of(candidate.node)
    return is_read and bool(in_calls(candidate, difference))


def _narrowed(candidate: Candidate, difference: Difference) -> Shape:
    return every(
        candidate.shape,
        conditions(candidate.node, difference),
        *surroundings(candidate.node, difference),
        *in_calls(candidate, difference),
    )


def _find(shape: Shape, root: SgNode) -> list[SgNode]:
    try:
        return list(root.find_all({"rule": shape}))  # type: ignore[call-overload]
    except RuntimeError:  # The shape names a field or a kind that this grammar lacks.
        return []


def _matches(shape: Shape, snippet: Snippet) -> list[SgNode]:
    return list(filter(snippet.holds, _find(shape, snippet.root)))


def _matches_text(shape: Shape, code: str, language: str) -> bool:
    """For a good example that does not parse as it stands: rules also run on files with errors."""
    root = SgRoot(storable(code[:MAX_EXAMPLE_CHARACTERS]) + "\n", language).root()
    return bool(_find(shape, root))


def _exceptions(shape: Shape, good: Snippet, bad: Snippet) -> list[Shape]:
    """What sets apart a further good example that would match, such as the mode `"rb"`."""
    known = {token.text for token in bad.tokens}
    telling = good.having(Role.LABEL, Role.CALLED, Role.NAME, Role.VALUE)
    telling += reversed(good.having(Role.TEXT))
    new = [token for token in telling if token.text not in known]
    exceptions = []
    for node in _matches(shape, good):
        if own := inside(node, new):
            exceptions.append(lacking(exactly(own[0])))
    return exceptions


def _rule(found: list[Candidate], language: str) -> Rule:
    if len(found) > 1:
        shape = either(*(each.shape for each in found))
        return Rule(language, json.dumps({"rule": shape}))
    [only] = found
    if only.renaming:
        return _renaming_rule(only.shape, *only.renaming, language)
    return Rule(language, json.dumps({"rule": only.shape}))


def _renaming_rule(shape: Shape, old: str, new: str, language: str) -> Rule:
    replace = {
        "source": "$CALL",
        "replace": rf"{word(old)}(\s*[(<!]|$)",
        "by": new.replace("$", "$$") + "${1}",
    }
    config = {
        "rule": every(shape, {"pattern": "$CALL"}),
        "transform": {"FIXED": {"replace": replace}},
    }
    return Rule(language, json.dumps(config), fix="$FIXED")
