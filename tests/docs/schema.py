"""Writes the JSON Schema of `.precedent.yml` from the code: python -m tests.docs.schema"""

import json
from pathlib import Path

from app.reviewer.config.values import Values

FILE = Path(__file__).parents[2] / "docs" / "precedent.schema.json"


def schema():
    generated = Values.model_json_schema()
    return {"$schema": "http://json-schema.org/draft-07/schema#", **generated}


if __name__ == "__main__":
    FILE.write_text(json.dumps(schema(), indent=2) + "\n", encoding="utf-8")
