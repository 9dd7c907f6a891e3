"""The features of lines of code: tokens, and tokens bound to their neighbours (n-grams).

A feature is a 32-bit key: 30 bits of hash, then 2 bits of `Grade`. Think of it as a one-hot vector
of 2**32 dimensions: the circular convolution of two of those adds their keys, so binding costs one
addition. Multiplying the first key permutes its vector, which makes order count.
`resonance.superpose` projects features to 1,024 dimensions.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from memory_engine.code.tokens import LIBRARIES, TOKEN, Sort, checksum, sort_of, without_remarks
from memory_engine.index.arrays import Array, distinct, high_half, pack

_GRADE_BITS, _GRADE_MASK = 2, 0b11
# A token's code is its hash, then 1 bit for "names a library", then 3 bits of `Sort`.
_HASH_SHIFT, _LIBRARY_BIT, _SORT_MASK = 4, 0b1000, 0b111
# Each kind of n-gram starts from its own number, so that two kinds never share a key.
_TOKEN, _PAIR, _SHAPE, _CHAIN = range(4)


class Grade(IntEnum):
    """What a feature is made of."""

    LOCAL = 0
    """It has a variable's name, which a repeat needn't share."""
    NAME = 1
    """A function, member, type or constant."""
    PHRASE = 2
    """Such a name with its neighbours."""
    SYNTAX = 3
    """Only keywords, operators and brackets."""


GRADE_WEIGHTS = np.array([1, 3, 2, 1], np.float32)
"""A prior for how much each `Grade` says, before anything is known of its rarity."""


class Features(NamedTuple):
    """The distinct features of each of some lines, ordered by line. Both have one shape."""

    line: Array
    key: Array


def grade_of(keys: Array) -> Array:
    return keys & _GRADE_MASK


def without_grade(keys: Array) -> Array:
    return keys >> _GRADE_BITS


@lru_cache(maxsize=2**17)
def _code(token: str) -> int:
    spelling = '"' if token in "'`" else token
    return checksum(spelling) << _HASH_SHIFT | _LIBRARY_BIT * (token in LIBRARIES) | sort_of(token)


def _bind(first: Array, second: Array) -> Array:
    bound: Array = (first ^ (first >> 15)) * np.uint32(0x9E3779B1) + second
    return bound


def features(lines: Sequence[str]) -> Features:
    text = without_remarks("\n".join([line.replace("\n", " ") for line in lines])) + "\n"

    # Each of these arrays has one item for each token of the text.
    codes = np.fromiter(map(_code, TOKEN.findall(text)), np.int64)
    hashes = (codes >> _HASH_SHIFT).astype(np.uint32)
    sort = codes & _SORT_MASK
    ends_line = codes == _code("\n")
    line = np.cumsum(ends_line) - ends_line
    accessor = sort == Sort.ACCESSOR
    member = np.roll(accessor, 1)
    called = np.roll(codes == _code("("), -1)
    library = (codes & _LIBRARY_BIT > 0) & np.roll(accessor, -1)
    named = sort == Sort.CONSTANT
    named |= (sort == Sort.NAME) & (called | member | library)
    named |= (sort == Sort.SYNTAX) & member & called  # A method that is spelled like a keyword.
    local = (sort == Sort.NAME) & ~named

    def ngrams(chosen: Array, length: int, kind: int, keys: Array = hashes) -> Array:
        """Each `length` successive chosen tokens of one line, packed as (line, feature)."""
        at = np.flatnonzero(chosen)
        count = max(len(at) - length + 1, 0)
        steps = [at[step : count + step] for step in range(length)]
        in_one_line = line[steps[0]] == line[steps[-1]]
        steps = [step[in_one_line] for step in steps]
        bound = keys[steps[0]] + np.uint32(kind)
        for step in steps[1:]:
            bound = _bind(bound, keys[step])
        grade = np.full(len(bound), Grade.SYNTAX)
        has_name = np.any([named[step] for step in steps], axis=0)
        grade[has_name] = Grade.NAME if kind == _TOKEN else Grade.PHRASE
        grade[np.any([local[step] for step in steps], axis=0)] = Grade.LOCAL
        return pack(line[steps[0]], without_grade(bound) << _GRADE_BITS | grade)

    tokens = ngrams(sort < Sort.MARK, 1, _TOKEN)
    pairs = ngrams(~accessor & ~ends_line, 2, _PAIR)
    chains = ngrams(named, 2, _CHAIN)
    # In a shape, `requests.get(…)` is not any other `get(…)`.
    qualified = np.where(np.roll(library, 2) & named, _bind(np.roll(hashes, 2), hashes), hashes)
    shapes = ngrams(~accessor & ~local, 3, _SHAPE, qualified)
    packed = distinct(np.concatenate([tokens, pairs, shapes, chains]))
    return Features(high_half(packed), packed.astype(np.uint32))
