from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from app.models import ModelError, build_model
from app.models.budget import Budget
from app.settings import Settings
from memory_engine import Memory
from tests.support.models import Failure


def calls_until_capped(model):
    for done in range(20):
        try:
            model.check()
        except ModelError as error:
            assert error.cause == "capped"  # noqa: PT017
            return done
    pytest.fail("The cap never came")


def test_the_token_cap_holds_across_processes_and_lifts_the_next_day(server, tmp_path):
    now = 1_800_000_000
    settings = Settings(**server.settings(), daily_tokens=4_000)

    def calls_by_a_new_process():
        with Memory(tmp_path / "memory.db", clock=lambda: now) as memory:
            return calls_until_capped(build_model(settings, memory.space("shared")))

    assert [calls_by_a_new_process(), calls_by_a_new_process()] == [3, 0]
    assert len(server.requests) == 3
    now += 86_400
    assert calls_by_a_new_process() == 3


def test_a_call_may_not_write_more_than_is_left(server, model_for):
    model_for(daily_tokens=3_000).check()
    assert server.requests[0].body["generationConfig"]["maxOutputTokens"] == 2_048


def test_the_dollar_cap_holds(model_for, space):
    model = model_for(daily_dollars=0.01)
    one_call = Budget(model.name, Settings(provider="vertex"), space).priced(1_000, 100).dollars
    assert 0 < calls_until_capped(model) * one_call <= 0.01


def test_a_dollar_cap_refuses_a_model_with_no_price(server, model_for):
    with pytest.raises(ModelError, match="PRECEDENT_DAILY_TOKENS"):
        model_for("openai", daily_dollars=5).check()
    assert not server.requests


def test_a_refused_call_costs_nothing(server, model_for):
    server.script(Failure(429), Failure(500))
    assert calls_until_capped(model_for(daily_tokens=4_000)) == 3


def test_calls_at_once_cannot_reserve_more_than_the_cap(space):
    budget = Budget("gemini-3.8-flash", Settings(provider="vertex", daily_tokens=60_000), space)

    def reserve(_):
        with suppress(ModelError):
            return budget.reserve(2_000).usage.tokens
        return 0

    with ThreadPoolExecutor(8) as pool:
        assert 55_000 < sum(pool.map(reserve, range(16))) <= 60_000
