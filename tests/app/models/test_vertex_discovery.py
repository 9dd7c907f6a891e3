"""Our requests, held to the description of Vertex AI that google-api-python-client ships.

Vertex refuses a field or an enum value that it does not know, where the loopback server takes any.
The document leaves JSON schemas and the instances of `predict` untyped, so those go unchecked.
"""

import base64
import json
import re
from functools import cache

import pytest
from googleapiclient.discovery_cache import get_static_doc
from pydantic.alias_generators import to_snake

from app.models import build_embedder
from app.models.dialogue import MAX_TOOL_TURNS
from app.reviewer import review
from app.settings import Settings
from tests.app.models.test_providers import ask, look_up
from tests.support.models import Calls, Text
from tests.support.reviews import DIVISION, TOTALS, adding

pytestmark = pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.DeprecatedModelWarning")

TYPES = {
    "object": [dict],
    "array": [list],
    "string": [str],
    "boolean": [bool],
    "integer": [int],
    "number": [int, float],
}
CALL = Calls(("look_up", {"name": "total"}))


@cache
def document():
    return json.loads(get_static_doc("aiplatform", "v1"))


def methods(resource):
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from methods(child)


def flaws(request):
    for method in methods(document()):
        path = re.sub(r"\{\w+\}", "[^/:]+", method["flatPath"])
        if method["httpMethod"] == "POST" and re.fullmatch(f"/{path}", request.path):
            return list(value_flaws(request.body, method["request"], "body"))
    return [f"{request.path} is no method"]


def value_flaws(value, schema, place):
    schema = document()["schemas"][schema["$ref"]] if "$ref" in schema else schema
    if schema["type"] == "any":
        return
    if type(value) not in TYPES[schema["type"]]:
        yield f"{place} is no {schema['type']}"
    elif value not in schema.get("enum", [value]):
        yield f"{place} cannot be {value}"
    elif schema.get("format") == "byte" and not is_base64(value):
        yield f"{place} is not base64"
    elif isinstance(value, list):
        for item in value:
            yield from value_flaws(item, schema["items"], f"{place}[]")
    elif "properties" in schema:
        yield from field_flaws(value, schema["properties"], place)


def field_flaws(value, fields, place):
    """Protobuf's JSON takes a field by either spelling, and the SDK uses both."""
    names = {spelling: name for name in fields for spelling in (name, to_snake(name))}
    for key, item in value.items():
        if key in names:
            yield from value_flaws(item, fields[names[key]], f"{place}.{key}")
        else:
            yield f"{place}.{key} is unknown"
    given = {"model", *map(names.get, value)}  # The model is in the path.
    for name, field in fields.items():
        if field.get("description", "").startswith("Required.") and name not in given:
            yield f"{place}.{name} is missing"


def is_base64(text):
    try:
        base64.b64decode(text, altchars="-_", validate=True)
    except ValueError:
        return False
    return True


def all_flaws(server):
    return [flaw for request in server.requests for flaw in flaws(request)]


@pytest.mark.parametrize("name", [None, "gemini-2.5-pro"])
@pytest.mark.parametrize(
    ("tools", "script"),
    [
        pytest.param([], [], id="plain"),
        pytest.param([look_up], [], id="tools"),
        pytest.param([look_up], [Calls(*CALL, ("unknown", {}))], id="tool results"),
        pytest.param([look_up], [CALL] * MAX_TOOL_TURNS, id="tools used up"),
        pytest.param([], ["Certainly!"], id="repair"),
        pytest.param([look_up], [CALL, Text("", cut_off=True)], id="repair after tools"),
    ],
)
def test_each_turn_of_a_question(server, model_for, name, tools, script):
    server.script(*script)
    assert ask(model_for(model=name), tools=tools).ok
    assert (len(server.requests), all_flaws(server)) == (len(script) + 1, [])


@pytest.mark.parametrize("level", ["low", "medium", "high", "default"])
def test_each_thinking_level(server, model_for, level):
    model_for(model_thinking=level).check()
    assert flaws(*server.requests) == []


def test_a_whole_review(server, model, space):
    server.findings = [DIVISION]
    assert review(adding({"totals.py": TOTALS}), space, model=model).findings
    assert all_flaws(server) == []


@pytest.mark.parametrize(
    ("name", "verbs"),
    [
        ("text-embedding-005", ["predict", "predict"]),
        ("gemini-embedding-001", ["batchEmbedContents", "embedContent"]),
        ("gemini-embedding-2", ["batchEmbedContents", "embedContent"]),
    ],
)
def test_embeddings(server, name, verbs):
    embedder = build_embedder(Settings(**server.settings(), embedding_model=name))
    embedder.documents(["retry the payment", "keep amounts in cents"])
    embedder.query("retry")
    assert [request.path.rpartition(":")[2] for request in server.requests] == verbs
    assert all_flaws(server) == []


@pytest.mark.parametrize(
    ("right", "wrong", "flaw"),
    [
        ('"thinking_level"', '"thinking_effort"', "thinkingConfig.thinking_effort is unknown"),
        ('"MEDIUM"', '"SOME"', "thinking_level cannot be SOME"),
        ('"maxOutputTokens": 16384', '"maxOutputTokens": true', "maxOutputTokens is no integer"),
        ('"name": "look_up", "response"', '"response"', "functionResponse.name is missing"),
        ('"thoughtSignature": "', '"thoughtSignature": "?', "thoughtSignature is not base64"),
        (":generateContent", ":generate", ":generate is no method"),
        ("/v1/", "/v1beta1/", "is no method"),
    ],
)
def test_the_check_finds_a_wrong_request(server, model, right, wrong, flaw):
    server.script(CALL)
    ask(model, tools=[look_up])
    request = server.requests[-1]
    request.path = request.path.replace(right, wrong)
    request.body = json.loads(json.dumps(request.body).replace(right, wrong))
    (found,) = flaws(request)
    assert found.endswith(flaw)
