"""What each provider's real SDK sends for the thinking level."""

import pytest

from app.models import ModelError
from app.runs import Recorder
from tests.app.models.test_providers import ask, look_up
from tests.support.models import Text

pytestmark = pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.DeprecatedModelWarning")


def thinking(request):
    """Its level or budget, however the provider spells it."""
    body = request.body
    config = body.get("generationConfig", {}).get("thinkingConfig", {})
    said = [
        config.get("thinking_level", "").lower(),
        config.get("thinking_budget"),
        body.get("reasoning_effort"),
        body.get("output_config", {}).get("effort"),
        body.get("thinking", {}).get("budget_tokens"),
    ]
    (only,) = [value for value in said if value] or [None]
    return only


@pytest.fixture
def openai_itself(server, model_for, monkeypatch):
    """Given PRECEDENT_MODEL_BASE_URL, it would count as a compatible server."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    return lambda name: model_for("openai", model=name, model_base_url=None)


@pytest.mark.parametrize(
    ("provider", "name", "sent"),
    [
        ("vertex", None, "medium"),
        ("gemini", None, "medium"),
        ("vertex", "gemini-3-pro-preview", "low"),
        ("vertex", "gemini-2.5-pro", 8_192),
        ("vertex", "gemini-2.0-flash", None),
        ("vertex", "projects/shop/locations/global/endpoints/7", None),
        ("anthropic", None, "medium"),
        ("anthropic", "claude-haiku-4-5", None),
        ("openai", "local-model", None),
        ("openai", "gpt-5", None),
    ],
)
def test_a_model_is_sent_only_what_it_accepts(server, model_for, provider, name, sent):
    model_for(provider, model=name).check()
    assert thinking(server.requests[0]) == sent


@pytest.mark.parametrize(
    ("name", "tools", "sent"),
    [
        (None, [], "medium"),
        ("gpt-4.1", [], None),
        ("gpt-5.5", [look_up], None),
        (None, [look_up], "none"),
    ],
)
def test_openai_is_sent_only_what_it_accepts(server, openai_itself, name, tools, sent):
    assert ask(openai_itself(name), tools=tools).ok
    assert thinking(server.requests[0]) == sent


def test_a_model_that_cannot_take_tools_is_not_taken_for_an_outage(openai_itself, waits):
    with pytest.raises(ModelError, match="does not support the request"):
        ask(openai_itself("gpt-6-astra"), tools=[look_up])
    assert waits == []


@pytest.mark.parametrize(("allowance", "budget"), [(16_384, 12_288), (600, 512), (65_000, 24_576)])
def test_a_budget_leaves_room_for_the_reply(server, model_for, allowance, budget):
    model_for(model="gemini-2.5-pro", model_thinking="high", model_output_tokens=allowance).check()
    assert thinking(server.requests[0]) == budget


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, ["medium", "low"]),
        ({"model_thinking": "high"}, ["high", "low"]),
        ({"model_thinking": "low"}, ["low", "low"]),
        ({"model_thinking": "default"}, [None, None]),
        ({"model": "gemini-2.5-pro"}, [8_192, 2_048]),
        ({"provider": "anthropic"}, ["medium", "low"]),
        ({"provider": "openai"}, [None, None]),
    ],
)
def test_a_cut_off_lowers_it(server, model_for, settings, sent):
    server.script(Text("", cut_off=True))
    assert ask(model_for(**settings)).ok
    assert [*map(thinking, server.requests)] == sent


def test_it_stays_low_for_the_rest_of_that_run_only(server, model):
    server.script(Text('{"o', cut_off=True))
    run = Recorder()
    for recorder in (run, run, Recorder()):
        ask(model, recorder)
    assert [*map(thinking, server.requests)] == ["medium", "low", "low", "medium"]


def test_another_kind_of_repair_does_not_lower_it(server, model):
    server.script("Certainly!")
    ask(model)
    assert [*map(thinking, server.requests)] == ["medium", "medium"]


def test_thoughts_are_not_asked_for(server, model):
    model.check()
    assert not server.requests[0].body["generationConfig"]["thinkingConfig"].get("include_thoughts")
