"""What a lesson's own words say about which parts of its example matter."""

import re

from memory_engine.index import terms
from memory_engine.rules.inference.snippets import Token


class Sentence:
    def __init__(self, text: str) -> None:
        self._text = text
        words = terms.words(text)
        self._words = {word.lower() for word in words}
        self._stems = {term for word in words for term in terms.terms_of(word)[-1:]}

    def names(self, code: str) -> bool:
        """Whether it has this word of code, in any case or inflection."""
        word = code.strip("\"'`:$?!-")
        if word.lower() in self._words:
            return len(word) > 1
        return word.isalpha() and word.islower() and bool(self._stems & {*terms.terms_of(word)})

    def spells(self, receiver: Token, name: Token) -> bool:
        """Whether it has them as code, as in `time.sleep`."""
        return bool(
            re.search(rf"{re.escape(receiver.text)}\W{{1,2}}{re.escape(name.text)}", self._text)
        )

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._text, re.IGNORECASE))

    def part_named(self, name: str) -> str | None:
        """A part of a name that starts one of its words, as `Err` does `error`."""
        for part in terms.parts(name):
            if len(part) > 2 and any(word.startswith(part) for word in self._words):
                return part
        return None
