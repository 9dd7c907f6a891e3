import copy
import json

from app.main import app
from tests.compatibility.surface import COMMANDS, SCHEMA, command_promises, route_promises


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
