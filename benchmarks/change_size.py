"""Measure what one remembered change weighs, from which the warm start's bound is worked out.

python -m benchmarks.change_size REPOSITORY [--last 5000]
"""

import argparse
import tempfile
from pathlib import Path

from app.cli import output
from app.durability.packing import pack
from memory_engine import Memory
from memory_engine.code.git import Repository
from memory_engine.memory import engine_of
from memory_engine.store.rows import parts
from memory_engine.substrate_cache import SubstrateCache

SPACE = "1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--last", type=int, default=5_000, help="first-parent commits to learn")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="precedent-") as folder:
        store = Path(folder, "memory.db")
        with Memory(store) as memory:
            space = memory.space(SPACE)
            space.learn_changes(Repository(options.repository).changes("HEAD", options.last))
            changes = space.counts()["change"]
            sizes = {"index": index_bytes(memory), "snapshot": snapshot_bytes(memory)}
        sizes["store"] = store.stat().st_size
    rows = [(name, size // changes) for name, size in sizes.items()]
    output.table(("Part", f"Bytes for each of {changes:,} changes"), rows)


def index_bytes(memory: Memory) -> int:
    """As PRECEDENT_MEMORY_BUDGET_MB counts them."""
    cache = SubstrateCache(engine_of(memory), budget_bytes=0)
    with cache.substrate(SPACE, for_review=True) as substrate:
        return substrate.nbytes


def snapshot_bytes(memory: Memory) -> int:
    return sum(map(len, pack(parts(engine_of(memory), SPACE))))


if __name__ == "__main__":
    main()
