"""The features of lines of code: tokens, and tokens bound to their neighbours.

A feature is a 32-bit key. Think of it as a one-hot vector of 2**32 dimensions: the circular
convolution of two of those adds their keys, so binding costs one addition. Multiplying the first
key permutes its vector, which makes order count. `vectors.superpose` projects to 1,024 dimensions.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from memory_engine.code.tokens import LIBRARIES, TOKEN, Sort, checksum, sort_of, without_remarks
from memory_engine.index.arrays import Array, distinct


class Grade(IntEnum):
    """What a feature is made of. It stands in the key's two lowest bits."""

    LOCAL = 0
    """It has a variable's name, which a repeat needn't share."""
    NAME = 1
    """A function, member, type or constant."""
    PHRASE = 2
    """Such a name with its neighbours."""
    SYNTAX = 3
    """Only keywords, operators and brackets."""


class Features(NamedTuple):
    """The distinct features of each of some lines, ordered by line."""

    line: Array
    key: Array

    def bounds(self, count: int) -> Array:
        return np.searchsorted(self.line, np.arange(count + 1))


_LIBRARY = 8


@lru_cache(maxsize=2**17)
def _code(token: str) -> int:
    spelling = '"' if token in "'`" else token
    return checksum(spelling) << 4 | sort_of(token) | _LIBRARY * (token in LIBRARIES)


def _bind(first: Array, second: Array) -> Array:
    bound: Array = (first ^ (first >> 15)) * np.uint32(0x9E3779B1) + second
    return bound


def features(lines: Sequence[str]) -> Features:
    text = without_remarks("\n".join([line.replace("\n", " ") for line in lines])) + "\n"
    codes = np.fromiter(map(_code, TOKEN.findall(text)), np.int64)
    sort, accessor = codes & 7, codes & 7 == Sort.ACCESSOR
    called = np.roll(codes == _code("("), -1)
    library = (codes & _LIBRARY > 0) & np.roll(accessor, -1)
    used = called | np.roll(accessor, 1) | library
    member = (sort == Sort.SYNTAX) & np.roll(accessor, 1) & called
    named = (sort == Sort.CONSTANT) | ((sort == Sort.NAME) & used) | member
    local = (sort == Sort.NAME) & ~named
    ends = codes == _code("\n")
    line, key = np.cumsum(ends) - ends, (codes >> 4).astype(np.uint32)

    def runs(chosen: Array, length: int, salt: int) -> Array:
        """Each `length` successive chosen tokens of one line, bound in order."""
        at = np.flatnonzero(chosen)
        steps = [at[step : max(len(at) - length + 1, 0) + step] for step in range(length)]
        whole = line[steps[0]] == line[steps[-1]]
        steps = [step[whole] for step in steps]
        bound = key[steps[0]] + np.uint32(salt)
        for step in steps[1:]:
            bound = _bind(bound, key[step])
        grade = np.full(len(bound), Grade.SYNTAX)
        grade[np.any([named[s] for s in steps], axis=0)] = Grade.PHRASE if salt else Grade.NAME
        grade[np.any([local[s] for s in steps], axis=0)] = Grade.LOCAL
        packed: Array = line[steps[0]] << 32 | (bound >> 2 << 2) | grade
        return packed

    tokens = runs(sort < Sort.MARK, 1, 0)
    pairs = runs(~accessor & ~ends, 2, 1)
    chains = runs(named, 2, 3)
    # In a shape, `requests.get(…)` is not any other `get(…)`.
    key = np.where(np.roll(library, 2) & named, _bind(np.roll(key, 2), key), key)
    shapes = runs(~accessor & ~local, 3, 2)
    packed = distinct(np.concatenate([tokens, pairs, shapes, chains]))
    return Features(packed >> 32, packed.astype(np.uint32))
