"""Each provider's real SDK, against a loopback server."""

import base64
import json

import numpy as np
import pytest
from pydantic import BaseModel

from app.models import ModelError, Question, build_embedder, build_model
from app.runs import Recorder
from app.settings import Settings
from memory_engine import PrecedentError
from tests.support.models import KEY, SIGNATURE, Blocked, Calls, Failure, Raw, Silence, Text
from tests.support.servers import free_ports

every_provider = pytest.mark.parametrize("provider", ["vertex", "gemini", "openai", "anthropic"])
every_sdk = pytest.mark.parametrize("provider", ["vertex", "openai", "anthropic"])


class Reply(BaseModel):
    ok: bool


def ask(model, recorder=None, tools=()):
    question = Question("test", "Be brief.", 'Say {"ok": true}.', Reply, tools)
    return model.ask(question, recorder or Recorder())[0]


def failure(model):
    with pytest.raises(ModelError) as caught:
        ask(model)
    return caught.value


def look_up(name: str) -> str:
    """Look something up."""
    return f"{name} is on line 7"


def test_vertex_is_asked_for_a_typed_reply_with_the_token(server, model):
    recorder = Recorder()
    assert ask(model, recorder).ok
    (request,) = server.requests
    assert request.path == (
        "/v1/projects/shop/locations/global/publishers/google/models/"
        "gemini-3.8-flash:generateContent"
    )
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert "ok" in request.body["generationConfig"]["responseJsonSchema"]["properties"]
    assert (recorder.usage.calls, recorder.usage.tokens) == (1, 1_100)
    assert 0 < recorder.usage.dollars < 0.01


@every_provider
def test_a_tool_is_called_and_its_result_sent_back(server, model_for, provider):
    server.script(Calls(("look_up", {"name": "total"})))
    assert ask(model_for(provider), tools=[look_up]).ok
    assert "total is on line 7" in server.requests[1].text
    assert KEY in " ".join(server.requests[1].headers.values())


def test_geminis_thought_signature_goes_back_unchanged(server, model):
    server.script(Calls(("look_up", {"name": "total"})))
    ask(model, tools=[look_up])
    returned = server.requests[1].body["contents"][1]["parts"][0]["thoughtSignature"]
    assert base64.urlsafe_b64decode(returned) == base64.b64decode(SIGNATURE)


def test_a_gemini_that_cannot_mix_tools_and_a_schema_gets_the_schema_in_words(server, model_for):
    assert ask(model_for(model="gemini-2.5-flash"), tools=[look_up]).ok
    assert "responseJsonSchema" not in server.requests[0].body["generationConfig"]


@every_sdk
def test_a_refused_key_is_not_retried_or_echoed(server, model_for, provider):
    server.always = Failure(401, message=f"The key {KEY} is wrong")
    error = failure(model_for(provider))
    assert not error.transient
    assert "credentials" in error.reason
    assert KEY not in str(error)
    assert len(server.requests) == 1


@every_sdk
def test_a_silent_server_times_out(server, model_for, provider):
    server.always = Silence
    assert (
        "in time"
        in failure(model_for(provider, model_timeout_seconds=0.1, model_retry_seconds=0)).reason
    )


@every_sdk
def test_a_closed_port_is_named_as_such_and_soon(model_for, provider, waits):
    closed = f"http://127.0.0.1:{free_ports(1)[0]}"
    assert failure(model_for(provider, model_base_url=closed)).reason == "it could not be reached"
    assert 0 < sum(waits) <= 2


@every_sdk
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Blocked, "blocked"),
        (Text('{"ok": true}', cut_off=True), "unusable"),
        (Text("", cut_off=True), "unusable"),
        (Raw(b"<html>Sign in</html>", "text/html"), None),
        (Raw(b"{}"), None),
        (Raw(b"[]"), None),
    ],
    ids=["blocked", "cut off", "all thinking", "a proxy's page", "empty object", "empty list"],
)
def test_a_failure_inside_http_200_is_a_failure(server, model_for, provider, reply, cause):
    server.always = reply
    error = failure(model_for(provider))
    assert error.cause == cause if cause else error.transient


def test_missing_default_credentials_are_named(model_for, monkeypatch, tmp_path):
    # With this variable set, Google's library looks nowhere else.
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "missing.json"))
    assert "credentials" in failure(model_for(vertex_token=None)).reason


def test_a_compatible_server_gets_the_output_limit_by_the_name_that_all_know(server, model_for):
    model_for("openai", model_output_tokens=500).check()
    assert server.requests[0].body["max_tokens"] == 500


def test_a_compatible_server_never_gets_the_openai_key(server, model_for, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    model_for("openai", model_api_key=None).check()
    assert "meant-for-openai" not in server.requests[0].headers["authorization"]


@pytest.mark.parametrize(
    ("settings", "missing"),
    [
        ({"provider": "anthropic"}, "PRECEDENT_MODEL_API_KEY"),
        ({"provider": "vertex", "vertex_token": KEY}, "GOOGLE_CLOUD_PROJECT"),
        ({"provider": "openai", "model_base_url": "http://127.0.0.1:1"}, "PRECEDENT_MODEL "),
    ],
)
def test_a_missing_setting_is_named(space, settings, missing):
    with pytest.raises(PrecedentError, match=missing):
        build_model(Settings(**settings), space)


def test_no_provider_means_no_model(space):
    assert build_model(Settings(), space) is None
    assert build_embedder(Settings(embedding_model="any")) is None


@pytest.mark.parametrize("provider", ["vertex", "gemini", "openai"])
def test_embeddings_are_unit_rows_of_redacted_text(server, provider):
    embedder = build_embedder(Settings(**server.settings(provider), embedding_model="embed-1"))
    texts = [f"filler number{n}" for n in range(40)] + [f"retry the payment with {KEY}"]
    vectors = embedder.documents(texts)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert (vectors @ embedder.query("retry the payment")).argmax() == 40
    assert not any(KEY in request.text for request in server.requests)


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("vertex", {"candidates": [{"content": {"parts": [{"functionCall": {}}]}}]}),
        ("anthropic", {"content": [{"type": "text"}], "usage": {"input_tokens": 1}}),
    ],
)
@pytest.mark.filterwarnings("ignore:Failed to extract usage")
def test_a_reply_with_hollow_parts_is_the_models_failure(server, model_for, provider, body):
    server.always = Raw(json.dumps({"id": "reply", "model": "m", **body}).encode())
    with pytest.raises(ModelError):
        model_for(provider).check()


def test_a_tool_call_brings_no_warning_from_googles_sdk(server, precedent, checkout):
    checkout.commit("Start", {"a.py": "a = 1\n"})
    checkout.write({"a.py": "a = 2\n"})
    server.script(Calls(("read_file", {"path": "a.py"})))
    assert "Warning" not in precedent("review", **server.environment()).stderr
    assert len(server.requests) == 2
