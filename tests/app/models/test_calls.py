"""Backing off while a provider is busy. Waits are noted and not slept."""

import pytest

from app.models import Embedder, ModelError
from app.settings import Settings
from tests.support.models import Failure, HangUp, Silence

every_sdk = pytest.mark.parametrize("provider", ["vertex", "openai", "anthropic"])


def failure(model):
    with pytest.raises(ModelError) as caught:
        model.check()
    return caught.value


@every_sdk
@pytest.mark.parametrize(
    "fault", [Failure(429), Failure(499), Failure(503), HangUp], ids=["429", "499", "503", "drop"]
)
def test_half_a_minute_of_failures_loses_nothing(server, model_for, provider, waits, fault):
    def reply(request):
        if sum(waits) >= 30:
            return server.usual(request)
        return fault() if fault is HangUp else fault

    server.always = reply
    model_for(provider).check()
    assert sum(waits) >= 30


@every_sdk
def test_it_gives_up_after_a_minute_of_growing_waits(server, model_for, provider, waits):
    server.always = Failure(500)
    error = failure(model_for(provider))
    assert (error.reason, error.transient) == ("it answered HTTP 500", True)
    assert 45 < sum(waits) <= 60
    assert waits[:5] == sorted(waits[:5])
    assert len(server.requests) == len(waits) + 1 <= 10


def test_callers_that_fail_together_do_not_come_back_together(server, model, waits):
    for _ in range(3):
        server.script(Failure(429))
        model.check()
    assert len(set(waits)) == 3


@every_sdk
def test_retry_after_is_honoured(server, model_for, provider, waits):
    server.script(Failure(429, retry_after=7))
    model_for(provider).check()
    assert waits == [7]


def test_a_short_retry_after_does_not_stop_the_waits_growing(server, model):
    server.always = Failure(429, retry_after=1)
    failure(model)
    assert len(server.requests) <= 10


def test_a_long_retry_after_is_left_to_the_job(server, model, waits):
    server.always = Failure(429, retry_after=900)
    assert (failure(model).retry_after, waits) == (900, [])


def test_a_refusal_ends_the_retries(server, model):
    server.script(Failure(429), Failure(400))
    assert (failure(model).cause, len(server.requests)) == ("refused", 2)


def test_a_timeout_gets_one_more_attempt_which_uses_up_the_time(server, model_for, waits):
    server.always = Silence
    error = failure(model_for(model_timeout_seconds=1, model_retry_seconds=1.5))
    assert (error.reason, len(waits)) == ("it did not answer in time", 1)


def test_retries_can_be_turned_off(server, model_for):
    server.always = Failure(429)
    failure(model_for(model_retry_seconds=0))
    assert len(server.requests) == 1


def test_embeddings_back_off_too(server, waits):
    server.script(*[Failure(429)] * 5)
    embedder = Embedder("embed-1", Settings(**server.settings()), waits.append)
    assert (len(embedder.documents(["retry the payment"])), len(waits)) == (1, 5)
