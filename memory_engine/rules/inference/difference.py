"""What differs between a bad example and its correction, token by token."""

from collections import Counter
from difflib import SequenceMatcher

from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.snippets import Role, Snippet, Token


class Difference:
    """With no good example, every token of the bad one counts as removed."""

    def __init__(self, bad: Snippet, good: Snippet | None, sentence: Sentence) -> None:
        self.bad, self.good, self.sentence = bad, good, sentence
        self.language = bad.language
        right = good.tokens if good else []
        self.counterpart: dict[Token, Token] = {}
        """For each token of the bad example that stays, the same one in the good."""
        matcher = SequenceMatcher(None, _texts(bad.tokens), _texts(right), False)
        for first, second, size in matcher.get_matching_blocks():
            self.counterpart.update(zip(bad.tokens[first:][:size], right[second:], strict=False))
        self._removed = _surplus(bad.tokens, right, set(self.counterpart))
        self._added = _surplus(right, bad.tokens, set(self.counterpart.values()))
        for token in bad.having(Role.CALLED):  # One that only moved, as into a `try`.
            same = [other for other in right if other.text == token.text]
            if same and token not in self._removed:
                self.counterpart.setdefault(token, same[0])

    def removed(self, *roles: Role) -> list[Token]:
        return [token for token in self._removed if token.role in roles]

    def added(self, *roles: Role) -> list[Token]:
        return [token for token in self._added if token.role in roles]

    def kept(self, *roles: Role) -> list[Token]:
        return [token for token in self.bad.having(*roles) if token not in self._removed]

    def named(self, tokens: list[Token]) -> list[Token]:
        return [token for token in tokens if self.sentence.names(token.text)]

    def named_first(self, tokens: list[Token]) -> list[Token]:
        return sorted(tokens, key=lambda token: not self.sentence.names(token.text))


def _texts(tokens: list[Token]) -> list[str]:
    return [token.text.replace("'", '"') for token in tokens]


def _surplus(mine: list[Token], theirs: list[Token], aligned: set[Token]) -> list[Token]:
    """The tokens of which the other side has fewer."""
    extra = Counter(_texts(mine)) - Counter(_texts(theirs))
    pairs = zip(mine, _texts(mine), strict=True)
    return [token for token, text in pairs if extra[text] and token not in aligned]
