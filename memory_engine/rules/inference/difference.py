"""What differs between a bad example and its correction, token by token."""

from collections import Counter
from difflib import SequenceMatcher

from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.snippets import Snippet
from memory_engine.rules.inference.tokens import Role, Token, having

_ENGLISH_KEYWORDS = (
    *("and", "as", "do", "else", "for", "from", "function", "if", "in", "is", "new", "not", "of"),
    *("or", "return", "while", "with", "class"),
)


class Difference:
    """With no good example, every token of the bad one counts as removed."""

    def __init__(self, bad: Snippet, good: Snippet | None, sentence: Sentence) -> None:
        self.bad, self.good, self.sentence = bad, good, sentence
        self.language = bad.language
        corrected = good.tokens if good else []
        self.counterpart = _aligned(bad.tokens, corrected)
        """For each token of the bad example that stays, the same one in the good."""
        self._removed = _surplus(bad.tokens, corrected, set(self.counterpart))
        self._added = _surplus(corrected, bad.tokens, set(self.counterpart.values()))
        for name in self.kept(Role.CALLED):  # A call may only have moved, as into a `try`.
            for other in corrected:
                if other.text == name.text:
                    self.counterpart.setdefault(name, other)

    def removed(self, *roles: Role) -> list[Token]:
        return having(self._removed, *roles)

    def added(self, *roles: Role) -> list[Token]:
        return having(self._added, *roles)

    def kept(self, *roles: Role) -> list[Token]:
        return [token for token in self.bad.having(*roles) if token not in self._removed]

    def kept_calls(self) -> list[Token]:
        """The names that both examples call."""
        names = [name for name in self.kept(Role.CALLED) if name in self.counterpart]
        return [name for name in names if self.counterpart[name].role == Role.CALLED]

    def is_named(self, token: Token) -> bool:
        """Whether the lesson's sentence mentions it."""
        if token.role == Role.SYNTAX and token.text in _ENGLISH_KEYWORDS:
            following = token.after.text if token.after and token.after.role == Role.SYNTAX else ";"
            return self.sentence.bans_keyword(token.text, following)
        return self.sentence.names(token.text)

    def named(self, tokens: list[Token]) -> list[Token]:
        return list(filter(self.is_named, tokens))

    def named_first(self, tokens: list[Token]) -> list[Token]:
        return sorted(tokens, key=self.is_named, reverse=True)


def _texts(tokens: list[Token]) -> list[str]:
    return [token.text.replace("'", '"') for token in tokens]


def _aligned(bad: list[Token], good: list[Token]) -> dict[Token, Token]:
    matcher = SequenceMatcher(None, _texts(bad), _texts(good), autojunk=False)
    pairs = {}
    for in_bad, in_good, size in matcher.get_matching_blocks():
        for offset in range(size):
            pairs[bad[in_bad + offset]] = good[in_good + offset]
    return pairs


def _surplus(mine: list[Token], theirs: list[Token], aligned: set[Token]) -> list[Token]:
    """The tokens of which the other side has fewer."""
    extra = Counter(_texts(mine)) - Counter(_texts(theirs))
    pairs = zip(mine, _texts(mine), strict=True)
    return [token for token, text in pairs if extra[text] and token not in aligned]
