import copy
import json
from dataclasses import dataclass

from app.main import app
from memory_engine import Hunk
from tests.compatibility.python_api import class_promises, python_promises
from tests.compatibility.surface import (
    COMMANDS,
    PYTHON_API,
    SCHEMA,
    command_promises,
    route_promises,
)


def test_no_released_route_or_field_is_gone():
    assert route_promises(json.loads(SCHEMA.read_text())) - route_promises(app.openapi()) == set()


def test_no_released_command_flag_or_variable_is_gone():
    assert set(COMMANDS.read_text().splitlines()) - command_promises() == set()


def test_a_removed_or_newly_required_field_would_be_noticed():
    changed = copy.deepcopy(app.openapi())
    del changed["components"]["schemas"]["Synced"]["properties"]["added"]
    changed["components"]["schemas"]["Question"]["required"].append("top_k")
    assert route_promises(app.openapi()) - route_promises(changed) == {
        "POST /sync-memory 200 application/json .added: integer",
        "POST /recall body application/json .top_k is optional",
    }


def test_no_released_python_name_parameter_or_field_is_gone():
    assert set(PYTHON_API.read_text().splitlines()) - python_promises() == set()


def test_a_moved_field_a_new_required_one_and_a_lost_method_would_be_noticed():
    @dataclass
    class Changed:
        old_start: int
        new_start: int
        section: str
        size: int
        rows: tuple

    Changed.__name__ = "Hunk"
    assert set(class_promises(Hunk)) - set(class_promises(Changed)) == {
        "Hunk(rows) is argument 4",
        "Hunk() requires old_start, new_start, section, rows",
        "Hunk.lines",
        "Hunk.lines() requires nothing",
    }
