import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from memory_engine.index.arrays import best
from memory_engine.index.postings import Postings

POSTING = st.tuples(st.sampled_from([0, 1, 7, 2**32 - 1]), st.integers(0, 9), st.integers(0, 255))


@given(st.lists(st.lists(POSTING, min_size=1)))
def test_postings_added_in_any_batches_are_all_found(batches):
    index = Postings()
    for batch in batches:
        keys, rows, values = np.array(batch).T
        index.add(keys.astype(np.uint32), rows, values.astype(np.uint8))
    asked = np.array([7, 5, 2**32 - 1], np.uint32)
    wanted = [posting for batch in batches for posting in batch if posting[0] in (7, 2**32 - 1)]
    hits = index.find(asked)
    assert sorted(zip(asked[hits.probe], hits.row, hits.value, strict=True)) == sorted(wanted)
    totals = [sum(value for _, at, value in wanted if at == row) for row in range(10)]
    assert index.total(asked, np.ones(3), 10).tolist() == totals


@given(st.integers(0, 3000), st.integers(0, 20), st.floats(0, 1))
def test_best_agrees_with_a_full_sort(size, count, share):
    random = np.random.default_rng(size)
    scores = random.integers(0, 50, size) * (random.random(size) < share)
    assert scores[best(scores, count)].tolist() == sorted(scores[scores > 0], reverse=True)[:count]


@given(st.lists(POSTING, min_size=1), st.sets(st.integers(0, 9)))
def test_dropped_rows_are_neither_found_nor_counted(postings, dropped):
    index = Postings()
    keys, rows, values = np.array(postings).T
    index.add(keys.astype(np.uint32), rows, values.astype(np.uint8))
    index.drop(np.isin(np.arange(10), list(dropped)))
    asked = np.array([0, 1, 7, 2**32 - 1], np.uint32)
    hits = index.find(asked)
    kept = sorted(posting for posting in postings if posting[1] not in dropped)
    assert sorted(zip(asked[hits.probe], hits.row, hits.value, strict=True)) == kept
    assert index.count(asked).sum() == len(kept)
