import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from app.reviewer.config.file import parse_file
from tests.docs.schema import FILE, schema

PUBLISHED = json.loads(FILE.read_text(encoding="utf-8"))
MANUAL = FILE.with_name("reviews.md").read_text(encoding="utf-8")


def test_the_schema_is_current():
    assert schema() == PUBLISHED, "Run: python -m tests.docs.schema"
    Draft7Validator.check_schema(PUBLISHED)


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        *((example, True) for example in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)),
        ("ignore: vendor/\ninstructions: Be brief.", True),
        ("gate: off", True),
        ("gate: 'off'", True),
        ("gate: true", False),
        ("mode: silent", False),
        ("max_comments: 51", False),
        ("max_coments: 3", False),
        ("ignore: {a: b}", False),
    ],
)
def test_an_editor_and_the_product_agree(text, is_right):
    assert Draft7Validator(PUBLISHED).is_valid(yaml.safe_load(text)) == is_right
    assert parse_file(text.encode()).is_sound == is_right
