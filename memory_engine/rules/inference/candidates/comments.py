"""A comment that is itself the mistake, such as `# noqa`, and not a remark on the example."""

import re
from collections.abc import Iterator

from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import Candidate, every, kinds
from memory_engine.rules.inference.tokens import Role, Token

_DIRECTIVE = re.compile(
    r"@|[\w-]+[:=(]\S|[a-z]+-[a-z]+|[A-Z]{4,}\b|no(?:qa|lint|sec|insp)|\w+: \S+$"
    r"|pragma\b|\w+ (?:disable|ignore)\b"
)
_REMARK = re.compile(r"(?i)(?:bad|wrong|avoid|don't|note|before|incorrect)\b")
_VERB = re.compile(r"(?:disable|ignore|off|skip)\b")
_WORD = re.compile(r"\w+")
_BETWEEN_WORDS = r"\W+"


def candidates(difference: Difference) -> Iterator[Candidate]:
    is_only_comments = difference.bad.having(Role.COMMENT) == difference.bad.tokens
    for comment in difference.removed(Role.COMMENT):
        text = _content(comment)
        is_directive = _DIRECTIVE.match(text) and not _REMARK.match(text)
        if _marker(text) and (is_only_comments or is_directive):
            yield from _like(comment, difference)


def _like(comment: Token, difference: Difference) -> Iterator[Candidate]:
    text = _content(comment)
    marker, words = _marker(text), _WORD.findall(text)
    opening = r"^\W*" + _BETWEEN_WORDS.join(marker) + r"\b"
    if marker[0].isupper():  # A `TODO` may open any line of a longer comment.
        opening = "(?m)" + opening
    regex = opening
    for later in words[len(marker) :]:
        is_in_check_name = re.search(rf"\w-{later}\b|\b{later}[-_]\w", text)
        if (later[0].isupper() or is_in_check_name) and difference.sentence.names(later):
            regex += rf"[\s\S]*\b{later}"
    any_comment = kinds(nodes.COMMENTS, difference.language)
    shape = {**any_comment, "regex": regex}
    yield Candidate(comment.node, shape)
    for better in difference.added(Role.COMMENT):
        if excuse := _excuse(text, _content(better), opening):
            yield Candidate(comment.node, every(shape, {"not": {"regex": excuse}}))
    yield Candidate(comment.node, {**any_comment, "regex": _BETWEEN_WORDS.join(words)})


def _content(comment: Token) -> str:
    return comment.text.strip("/*#<!-> \t\n")


def _marker(text: str) -> list[str]:
    """The words that open the comment: those of `@ts-ignore`, `type: ignore`, `c8 ignore`."""
    first, _, rest = text.partition(" ")
    second = rest.strip().partition(" ")[0]
    if first.endswith(":") and not first.isupper():
        first += rest if second == "no" else second  # `pragma: no cover` is no `no branch`.
    elif verb := _VERB.match(second):
        first += " " + verb[0]
    return _WORD.findall(first)


def _excuse(text: str, better: str, opening: str) -> str | None:
    """A regex for what the good comment adds: a code, a reason, an owner or a ticket."""
    is_only_marker = _marker(text) == _WORD.findall(text)
    if is_only_marker and better.startswith(text):
        return opening + r"[^\w*]+\w"
    in_brackets = opening + r"\s*[(\[]"
    if re.search(r"\d", better) and not re.search(r"\d", text):
        return rf"{in_brackets}|\d"
    if re.search(in_brackets, better):
        return in_brackets
    return r"\s--\s" if " -- " in better else None
