"""python -m benchmarks.rules repeats|sweeps OWNER/NAME=CLONE..., or speed GO_WORK_TREE."""

import argparse
import sys
from pathlib import Path

from app.models import build_model
from app.settings import load_settings
from benchmarks.rules import fixes, speed
from memory_engine import Memory
from memory_engine.code.git import Repository


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("repeats", "sweeps", "speed"))
    parser.add_argument("projects", nargs="+")
    parser.add_argument("--fixes", type=int, default=150)
    arguments = parser.parse_args()
    if arguments.measure == "speed":
        for name, figure in (
            speed.many_rules() | speed.one_rule(Path(arguments.projects[0]))
        ).items():
            print(f"{name}: {figure:.4g}")
        return
    pairs = (project.partition("=") for project in arguments.projects)
    repositories = {name: Repository(folder) for name, _, folder in pairs}
    with Memory(None) as memory:
        model = build_model(load_settings(), memory.space())
        if not model:
            sys.exit("Set PRECEDENT_PROVIDER.")
        if arguments.measure == "repeats":
            totals = fixes.repeats(repositories, model)
        else:
            totals = fixes.sweeps(repositories, model, arguments.fixes)
    print(dict(totals.most_common()), file=sys.stderr)


main()
