"""Records a store of the current format, once: python -m tests.compatibility.stores"""

import gzip
import sys
from pathlib import Path

from msgspec.structs import replace

from memory_engine import Glyph, Link, Memory, Outcome, Rule
from memory_engine.memory import engine_of
from memory_engine.scanner.stored import replace_files
from memory_engine.store.schema import FORMAT
from memory_engine.store.transfer import write_lines
from tests.support.repos import change_of

FOLDER = Path(__file__).with_name("formats")
NOW = 1_798_000_000.0


def fill(memory):
    """Something of every kind and in every state."""
    space = memory.space("7")
    space.describe("group/shop", "https://gitlab.example.test/group/shop")
    fix = change_of(
        "src/pay.js",
        'logger.info("paid", JSON.stringify(payment));\n',
        'logger.info("paid", { id: payment.id });\n',
        "Fix CPU spike in payment logging",
        description="JSON.stringify blocked the event loop.",
        url="https://gitlab.example.test/group/shop/-/merge_requests/1",
        source="!1",
        time=NOW - 1000,
    )
    space.learn_changes([fix])
    cents = space.learn(
        "Keep money in cents",
        reason="Floats lose a cent",
        source="incident",
        path="*.py",
        bad="float(amount)",
        good="int(amount)",
    )
    space.edit(cents.id, pinned=True)
    space.relate(cents.id, "see", fix.commit)
    space.use([cents.id])
    rule = Rule("python", '{"rule": {"pattern": "eval($A)"}}', fix="parse($A)")
    space.learn("No eval", language="python", severity="critical", rule=rule, state="proposed")
    broad = space.learn("Log", bad="print(a)", more_bad=["echo(a)"], more_good=["log(a)"])
    space.edit(broad.id, no_rule="its rule is too broad")
    space.edit(space.learn("Пишите тесты").id, retired="Reversed")
    space.forget([space.learn("A forgotten rule").id])
    symbol = Glyph("ledger.py::post", "symbol", "def post(entry):", "post", line=3)
    module = Glyph("ledger.py", "symbol", "The ledger", links=(Link("imports", "money.py"),))
    section = Glyph("README.md::Refunds", "doc", "Refunds take a day.", "Refunds", line=1)
    replace_files(space, {"ledger.py": ("1", [module, symbol]), "README.md": ("2", [section])})
    space.record([Outcome("!2:ab", "accepted", NOW, (cents.id,), "a.py", "float(x)", "Use cents")])
    note = "https://gitlab.example.test/group/shop/-/merge_requests/3#note_9"
    rejected = Outcome("!3:cd", "dismissed", NOW, (broad.id,), "b.py", "+print(b)", "Log")
    space.record([replace(rejected, scope="local", url=note)])
    space.edit(broad.id, teacher="12")
    space.set_mark("merge:1", "done")
    memory.space("shared").learn("Retries reuse their idempotency key")


if __name__ == "__main__":
    database = FOLDER / f"{FORMAT}.db.gz"
    if database.exists():
        sys.exit(f"{database} exists, and a released format never changes.")
    FOLDER.mkdir(exist_ok=True)
    with Memory(clock=lambda: NOW) as memory:
        fill(memory)
        database.write_bytes(gzip.compress(Path(engine_of(memory).url.database).read_bytes()))
        lines = write_lines(space.contents() for space in memory.spaces())
        (FOLDER / f"{FORMAT}.jsonl").write_bytes(b"".join(lines))
