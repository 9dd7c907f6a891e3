"""Terms: what prose and identifiers are searched by, in any script."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

import Stemmer

from memory_engine.code.tokens import checksum

_WORD = re.compile(r"\w+")
_SPACED = re.sub(rb"\W", b" ", bytes(range(256)))
_FOREIGN = re.compile(r"[^\x00-\x7f]+")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Thai, Lao, Khmer, kana, Han and Hangul: words there can't be told apart by spaces.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_DOTTED = re.compile(r"(?=\b([A-Za-z_]\w+)(?:\.|::|->)([A-Za-z_]\w+))", re.ASCII)
_CODE_NAME = re.compile(
    r"(?<![\w.])(?:[a-z]+[A-Z_]\w+|[A-Z][A-Z\d]*_\w+|[A-Z][a-z]+[A-Z]\w+|\w{3,}(?=\(|`))(?!\w|\.\w)"
    r"|(?<=\W\.)\w{3,}",
    re.ASCII,
)
_STOP = frozenset(
    """a about after all also always an and any are as at be because been before but by can could
    did do does don for from had has have how if in instead into is it its may must never no not of
    on or our should so than that the their them then there these they this those to us was we were
    what when where which while who why will with would you your
    и в не на что как по для это из или
    el la los las de del que en un una por para con le les des du et une der die das und""".split()  # noqa: SIM905
)
_stemmers = {False: Stemmer.Stemmer("english", 0), True: Stemmer.Stemmer("russian", 0)}
_stemming = threading.Lock()


def words(text: str) -> list[str]:
    """The words of a text, without accents."""
    if text.isascii():
        return text.encode().translate(_SPACED).decode().split()  # Four times as fast.
    return _WORD.findall(_fold(text))


def _fold(text: str) -> str:
    return text if text.isascii() else _FOREIGN.sub(lambda run: _without_marks(run[0]), text)


def _without_marks(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    bare = "".join(letter for letter in letters if unicodedata.category(letter)[0] != "M")
    return unicodedata.normalize("NFC", bare)


def parts(word: str) -> list[str]:
    """`parseHTTPHeader` gives parse, http and header; unspaced scripts give pairs of letters."""
    if word.isascii():
        return [part.lower() for part in _PART.findall(word) if len(part) > 1]
    found = []
    for index, run in enumerate(_UNSPACED.split(_fold(word))):
        if index % 2:
            found += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        else:
            found += parts(run) if run.isascii() else run.casefold().split("_")
    return found


@lru_cache(maxsize=2**15)
def _term(part: str) -> int:
    with _stemming:
        return checksum(_stemmers[bool(_CYRILLIC.match(part))].stemWord(part))


@lru_cache(maxsize=2**17)
def terms_of(word: str) -> tuple[int, ...]:
    """The stems of a word's parts, and the whole of a compound."""
    pieces = parts(word)
    found = [_term(part) for part in pieces if part and part not in _STOP]
    if len(pieces) > 1 and word.isascii():
        found.append(_term("".join(pieces)))
    return tuple(found)


def stems(text: str) -> set[int]:
    """The distinct terms of a text."""
    return {term for word in words(text) for term in terms_of(word)}


def count_terms(counts: Mapping[str, float]) -> dict[int, float]:
    totals: dict[int, float] = {}
    for word, count in counts.items():
        for term in terms_of(word):
            totals[term] = totals.get(term, 0) + count
    return totals


def letters(text: str) -> list[int]:
    """Single letters of unspaced scripts, each of which can be a word."""
    return [checksum(letter) for run in _UNSPACED.findall(_fold(text)) for letter in run]


def cue(name: str) -> int:
    """A key for an exact name, apart from the terms."""
    return checksum(f"cue:{name}")


def reference_key(name: str) -> int:
    """A key for a merge request, such as `!12`, or for a commit by the start of its id."""
    return checksum(f"reference:{name if name.startswith('!') else name[:7]}")


def cues_named(prose: str) -> set[int]:
    """The code that a sentence names, such as `JSON.stringify`, `eval()` or `max_retries`."""
    return {cue(name) for name in (*_dotted(prose), *_CODE_NAME.findall(prose))}


def cues_offered(code: str) -> set[int]:
    """Everything in some code that a sentence could name."""
    return {cue(name) for name in {*_dotted(code), *_WORD.findall(code)}}


def _dotted(text: str) -> list[str]:
    return [f"{left}.{right}" for left, right in _DOTTED.findall(text)]


def trigrams(spelled: Iterable[str]) -> list[int]:
    """Keys for the spelling of words, which a typo changes only a little."""
    return [key for word in dict.fromkeys(spelled) for key in _trigrams(word)]


@lru_cache(maxsize=2**14)
def _trigrams(word: str) -> tuple[int, ...]:
    padded = [f" {part} " for part in parts(word) if part not in _STOP]
    return tuple(checksum(part[at : at + 3]) for part in padded for at in range(len(part) - 2))
