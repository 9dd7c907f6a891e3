"""The cost of many rules in a review, and of one rule over a tree beside `ast-grep scan`."""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory_engine import Change, FileDiff, Hunk, Memory, Rule

RULES = 1_000
BROKEN = 5
RUNS = 7
GO_RULE = {"kind": "call_expression", "has": {"field": "function", "regex": "^errors\\.Is$"}}

_COMMANDS = Path(sys.executable).parent


def many_rules() -> dict[str, float]:
    """Milliseconds for a review of 100 lines. Half of the rules are written, and half inferred."""
    lines = [f"value_{n} = client.fetch_{n}(order, retries={n})" for n in range(100 - BROKEN)]
    lines += [f"total = legacy_call_{n}(order)" for n in range(BROKEN)]
    hunk = Hunk(0, 1, "", tuple(f"+{line}" for line in lines))
    change = Change((FileDiff("shop.py", "shop.py", "added", (hunk,)),))
    times = {}
    for count in (0, RULES):
        with Memory(None) as memory:
            space = memory.space()
            for n in range(count):
                config = json.dumps({"rule": {"pattern": f"legacy_call_{n}($$$)"}})
                bad, good = f"legacy_call_{n}(item)", f"modern_call_{n}(item)"
                rule = Rule("python", config) if n % 2 else None
                space.learn(f"Stop using helper number {n}", bad=bad, good=good, rule=rule)
            took = []
            for _ in range(RUNS):
                started = time.perf_counter()
                matches = space.examine(change).matches
                took.append(1000 * (time.perf_counter() - started))
                assert len(matches) == min(count, BROKEN)
        times[f"{count} rules, first"] = took[0]
        times[f"{count} rules, later"] = statistics.median(took[1:])
    return times


def one_rule(tree: Path) -> dict[str, float]:
    """CPU seconds of each command, with its children, over a work tree of Go."""
    with tempfile.TemporaryDirectory() as scratch:
        store, rules = Path(scratch, "memory.db"), Path(scratch, "rules")
        with Memory(store) as memory:
            rule = Rule("go", json.dumps({"rule": GO_RULE}))
            lesson = memory.space().learn("Do not call errors.Is", rule=rule)
        ours = [_COMMANDS / "precedent", "sweep", "--db", store, "--json"]
        _cpu([_COMMANDS / "precedent", "rules", "export", rules, "--db", store], tree)
        theirs = [_COMMANDS / "ast-grep", "scan", "-r", rules / f"{lesson.id}.yml", "--json"]
        runs = [(_cpu(ours, tree), _cpu(theirs, tree)) for _ in range(RUNS)]
    (_, found), (_, scanned) = runs[0]
    return {
        "precedent sweep": statistics.median(run[0][0] for run in runs),
        "ast-grep scan": statistics.median(run[1][0] for run in runs),
        "lines found by precedent": len(json.loads(found)["findings"]),
        "lines found by ast-grep": len(
            {(match["file"], match["range"]["start"]["line"]) for match in json.loads(scanned)}
        ),
    }


def _cpu(command: list[Path | str], folder: Path) -> tuple[float, bytes]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed
