"""A store of each released format opens whole: in place, as an upload, and as an export."""

import gzip
import json

import pytest

from memory_engine import Memory
from memory_engine.store.schema import FORMAT
from memory_engine.store.transfer import read_store, write_lines
from tests.compatibility.stores import FOLDER, NOW
from tests.support.repos import change_of


def holds(now, then):
    """A later format may add fields, but keeps every value."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) >= len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("way", ["in place", "db.gz", "jsonl"])
@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_store_opens_whole(number, way, tmp_path):
    file = tmp_path / "memory.db"
    if way == "in place":
        file.write_bytes(gzip.decompress((FOLDER / f"{number}.db.gz").read_bytes()))
    with Memory(file, clock=lambda: NOW) as memory:
        for contents in read_store(FOLDER / f"{number}.{way}") if way != "in place" else ():
            memory.space(contents.space).merge(contents)

        now = [json.loads(line) for line in write_lines(s.contents() for s in memory.spaces())]
        for line in (FOLDER / f"{number}.jsonl").read_bytes().splitlines()[1:]:
            assert any(holds(value, json.loads(line)) for value in now), line

        space = memory.find("group/shop")
        cents = space.recall("money cents")[0]
        assert (cents.text, space.standing(cents.id).accepted) == ("Keep money in cents", 1)
        assert space.recall("idempotency")[0].space == "shared"
        repeat = change_of("src/refund.js", "", 'logger.info("refund", JSON.stringify(refund));\n')
        assert space.examine(repeat).matches[0].precedents[0].source == "!1"
