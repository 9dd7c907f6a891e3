"""Associations. A glyph's links are bound into small bundles, so no edge table is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from memory_engine.glyph import Link
from memory_engine.holographic.binding import atom, bind, bundle, role
from memory_engine.holographic.resonance import signs, sweep
from memory_engine.index.arrays import Array

LINKS_PER_BUNDLE = 8
# One link of eight agrees with its bundle by 0.22, and chance by 0 +- 0.031.
_AGREEMENT = 0.07

_role = lru_cache(maxsize=256)(role)


@dataclass(frozen=True, slots=True)
class Neighbour:
    label: str
    direction: Literal["out", "in"]
    id: str


@lru_cache(maxsize=1024)
def _bound(link: Link) -> Array:
    return bind(_role(link.label), atom(link.target))


def bundles(links: Sequence[Link]) -> bytes:
    groups = (links[at : at + LINKS_PER_BUNDLE] for at in range(0, len(links), LINKS_PER_BUNDLE))
    return b"".join(signs(bundle(*map(_bound, group))).tobytes() for group in groups)


def holding(link: Link, stored: Array) -> Array:
    """The bundles that may hold a link.

    Unbinding the label from each and comparing with the target gives the same products as one
    sweep with the bound pair.
    """
    return np.flatnonzero(sweep(signs(_bound(link)), stored) > _AGREEMENT)
