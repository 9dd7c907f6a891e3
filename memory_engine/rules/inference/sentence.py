"""What a lesson's own words say about which parts of its example matter."""

import re

from memory_engine.code.text import storable
from memory_engine.index import terms
from memory_engine.rules import languages

_MAX_CHARACTERS = 2_000
_IN_LANGUAGE = re.compile(r"^In (?:our )?([\w#]+)(?: code| files| scripts)?[,:]")


class Sentence:
    def __init__(self, text: str) -> None:
        self._text = storable(text[:_MAX_CHARACTERS])
        self._ban = self._text.partition(";")[0]  # What follows is usually the advice.
        words = terms.words(self._text)
        self._words = {word.lower() for word in words}
        self._stems: set[int] = set()
        for word in words:
            self._stems.update(terms.terms_of(word)[-1:])

    def names(self, code: str) -> bool:
        """Whether it has this word of code, in any case or inflection."""
        word = code.strip("\"'`:$?!-")
        if word.lower() in self._words:
            return len(word) > 1
        if not word.isalpha() or not word.islower():
            return False
        return not self._stems.isdisjoint(terms.terms_of(word))

    def has_proper_name(self, name: str) -> bool:
        """Whether it has the name with the same capitals, and not as its first word."""
        return bool(re.search(rf"\W{re.escape(name)}\b", self._text))

    def bans_keyword(self, keyword: str, following: str) -> bool:
        """Whether a keyword that is also English, such as `for`, is meant as code."""
        after_ban = rf"(?:\b(?:no|never|don't|avoid|use) (?:the |an? )?|`|\.\.\.|…|-){keyword}\b"
        before_noun = rf"\b{keyword} (?:statement|keyword|operator|cast|{re.escape(following)}\b)"
        return self.says(after_ban) or self.says(before_noun)

    def spells(self, receiver: str, name: str) -> bool:
        """Whether it has them as code, as in `time.sleep`."""
        spelling = rf"{re.escape(receiver)}(?:\.|::|->|#){re.escape(name)}"
        return bool(re.search(spelling, self._text))

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._text, re.IGNORECASE))

    def part_named(self, name: str) -> str | None:
        """A part of a name that starts one of its words, as `Err` does `error`."""
        for part in terms.parts(name):
            if len(part) > 2 and any(word.startswith(part) for word in self._words):
                return part
        return None

    def purpose(self, name: str) -> str | None:
        """A part of a name that says what the ban is for: "for tokens", "passwords with md5"."""
        for part in terms.parts(name):
            purpose = rf"\bfor (?:\w+ )?{re.escape(part)}|\b{re.escape(part)}s? with\b"
            if len(part) > 3 and re.search(purpose, self._ban, re.IGNORECASE):
                return part
        return None

    def language(self) -> str | None:
        """The language to which it limits itself, as by "In Python, ..."."""
        opening = _IN_LANGUAGE.match(self._text)
        return languages.named(opening[1]) if opening else None
