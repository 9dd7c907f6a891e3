"""The provider's embeddings as a second opinion on a question in prose.

Vectors are a cache in a file of their own. They are never exported, and deleting it loses only
the count of the calls that fetched them.
"""

import hashlib
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from app.models import impatient
from app.models.embedder import BATCH, Embedder, build_embedder
from app.settings import Settings
from memory_engine import Glyph, Precedent, Space, StoreError
from memory_engine.glyph import Kind
from memory_engine.store.connection import connect

CACHE_FILE = "embeddings.db"
NEW_PER_QUESTION = 256
"""A question waits for no more new vectors than this. Lessons go first."""
SHORTLIST = 100
WEIGHT = 1.0
"""Of meaning, where words have 1. From 0.25 to 1, `benchmarks.local search` gives the same."""
STANDS_OUT = 0.3
"""With no word in common, a glyph must be this much of the way from the usual cosine to 1."""
_LOADED_SPACES = 8

Track = Callable[[Sequence[int]], Iterable[int]]


class Index(NamedTuple):
    revision: int
    glyphs: list[Glyph]
    vectors: NDArray[np.float32]
    missing: int


_loaded: dict[tuple[str, str, str], Index] = {}
_loading = threading.Lock()


def fuse(
    by_words: list[Precedent],
    spaces: Sequence[Space],
    query: str,
    kinds: Collection[Kind],
    settings: Settings,
) -> tuple[list[Precedent], str]:
    """Rank by the sum of both scores, each scaled so that its best is 1. Also gives a note."""
    embedder = build_embedder(impatient(settings))
    if not embedder:
        return by_words, "Ranked without embeddings: PRECEDENT_PROVIDER is not set."
    indexes = [(space.name, _current(space, embedder)) for space in spaces]
    probe = embedder.query(query)
    with _cache(settings) as cache:
        _count_call(cache, spaces[0])
    cosines = [
        (float(cosine), name, glyph)
        for name, index in indexes
        if index.glyphs
        for cosine, glyph in zip(index.vectors @ probe, index.glyphs, strict=True)
    ]
    usual = float(np.median([found[0] for found in cosines])) if len(cosines) >= 10 else 0.0
    cosines = sorted((c for c in cosines if not kinds or c[2].kind in kinds), key=lambda c: -c[0])
    lead = max(cosines[0][0] - usual, 1e-6) if cosines else 1.0
    ranked = {(p.space, p.id): replace(p, score=p.score / by_words[0].score) for p in by_words}
    for rank, (cosine, name, glyph) in enumerate(cosines):
        known = ranked.get((name, glyph.id))
        if known or (rank < SHORTLIST and cosine - usual >= STANDS_OUT * (1 - usual)):
            score = (known.score if known else 0) + WEIGHT * max(cosine - usual, 0) / lead
            ranked[name, glyph.id] = Precedent.of(glyph, round(score, 4), name)
    missing = sum(index.missing for _, index in indexes)
    note = f"{missing:,} items have no embedding yet." if missing else ""
    return sorted(ranked.values(), key=lambda precedent: -precedent.score), note


def _current(space: Space, embedder: Embedder) -> Index:
    place = (str(embedder.settings.data_dir), embedder.name, space.name)
    with _loading:
        index = _loaded.pop(place, None)
    if not index or index.missing or index.revision != space.revision():
        index = embed(space, embedder, NEW_PER_QUESTION)
    with _loading:
        _loaded[place] = index
        if len(_loaded) > _LOADED_SPACES:
            del _loaded[next(iter(_loaded))]
    return index


def embed(space: Space, embedder: Embedder, most: int | None = None, track: Track = iter) -> Index:
    """The vectors of a space, after fetching those that the cache lacks, or the `most` of them."""
    revision = space.revision()
    glyphs = sorted((g for g in space.glyphs() if not g.retired), key=lambda g: g.kind != "lesson")
    texts = [_text(glyph) for glyph in glyphs]
    keys = [hashlib.sha256(f"{embedder.name}\0{text}".encode()).digest()[:16] for text in texts]
    with _cache(embedder.settings) as cache:
        query = "SELECT key, vector FROM vectors WHERE space = ?"
        held = {row.key: row.vector for row in cache.exec_driver_sql(query, (space.name,))}
        if stale := [(space.name, key) for key in held.keys() - set(keys)]:
            cache.exec_driver_sql("DELETE FROM vectors WHERE space = ? AND key = ?", stale)
        cache.commit()
        new = [(key, text) for key, text in zip(keys, texts, strict=True) if key not in held][:most]
        for start in track(range(0, len(new), BATCH)):
            batch = dict(new[start : start + BATCH])
            vectors = embedder.documents(list(batch.values())).astype(np.float16)
            held.update(zip(batch, map(bytes, vectors), strict=True))
            rows = [(space.name, key, held[key]) for key in batch]
            cache.exec_driver_sql("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            _count_call(cache, space)
    ready = [(glyph, held[key]) for glyph, key in zip(glyphs, keys, strict=True) if key in held]
    matrix = np.array([np.frombuffer(vector, np.float16) for _, vector in ready], np.float32)
    return Index(revision, [glyph for glyph, _ in ready], matrix, len(glyphs) - len(ready))


def daily_calls(settings: Settings, space: Space) -> dict[date, int]:
    """Calls for embeddings on each day (UTC). They belong to no run."""
    if not (settings.data_dir / CACHE_FILE).exists():
        return {}
    with _cache(settings) as cache:
        rows = cache.exec_driver_sql("SELECT day, calls FROM calls WHERE space = ?", (space.name,))
        return {date.fromisoformat(row.day): row.calls for row in rows}


def _count_call(cache: sa.Connection, space: Space) -> None:
    day = datetime.fromtimestamp(space.clock(), UTC).date().isoformat()
    cache.exec_driver_sql(
        "INSERT INTO calls VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET calls = calls + 1",
        (space.name, day),
    )
    cache.commit()


def _text(glyph: Glyph) -> str:
    place = glyph.id if glyph.kind in ("symbol", "doc") else ""
    return "\n".join(filter(None, (place, glyph.text, glyph.reason, glyph.bad, glyph.good)))


@contextmanager
def _cache(settings: Settings) -> Iterator[sa.Connection]:
    engine = connect(settings.data_dir / CACHE_FILE)
    try:
        with engine.connect() as cache:
            cache.exec_driver_sql(
                "CREATE TABLE IF NOT EXISTS vectors (space, key, vector, PRIMARY KEY (space, key))"
            )
            cache.exec_driver_sql(
                "CREATE TABLE IF NOT EXISTS calls (space, day, calls, PRIMARY KEY (space, day))"
            )
            yield cache
    except StoreError as error:
        raise StoreError(f"{error}. It is a cache: delete it.") from None
    finally:
        engine.dispose()
