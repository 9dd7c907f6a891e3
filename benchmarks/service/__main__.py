import argparse
import json
import os
import tempfile
from pathlib import Path

from benchmarks.service import measures, stores

MEASURES = {
    "webhooks": (measures.webhooks, stores.one_project),
    "webhooks-postgres": (measures.webhooks_on_postgres, stores.one_project),
    "reviews": (measures.reviews, stores.one_project),
    "idle": (measures.idle, None),
    "fair-share": (measures.fair_share, None),
    "start": (measures.start, stores.one_project),
    "projects": (measures.projects, stores.many_projects),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the real service on loopback.")
    parser.add_argument("repository", type=Path, help="whose history fills the memory")
    parser.add_argument("--only", choices=MEASURES, action="append")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the stores between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="precedent-") as scratch:
        for name in arguments.only or MEASURES:
            measure, build = MEASURES[name]
            store = [build(arguments.cache or Path(scratch), arguments.repository)] if build else []
            figures = measure(Path(scratch, name), *store)
            print(name, json.dumps(figures | {"load": round(os.getloadavg()[0], 1)}), flush=True)


if __name__ == "__main__":
    main()
