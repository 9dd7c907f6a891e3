from datetime import UTC, date, datetime

import pytest

from app.dashboard.charts import Chart
from app.dashboard.rendering import cost
from app.dashboard.site import Site
from app.dashboard.trends import trends
from app.runs import Runs, Usage
from app.settings import Settings
from memory_engine import Memory, Outcome

DAY = 86_400
MIDNIGHT = datetime(2026, 3, 10, tzinfo=UTC).timestamp()


@pytest.fixture
def site(tmp_path):
    def clock():
        return MIDNIGHT + 60

    with Memory(None, clock=clock) as memory, Runs(tmp_path / "runs.db", clock=clock) as runs:
        yield Site(memory, runs, Settings())


def test_findings_and_lessons_fall_on_their_own_day(site):
    space = site.memory.space()
    moments = (MIDNIGHT - 40 * DAY, MIDNIGHT - 1, MIDNIGHT)
    space.record(Outcome(f"!1:{at}", "accepted", at) for at in moments)
    lessons = [space.learn(f"Rule of {at}", at=at) for at in (*moments, MIDNIGHT + 1)]
    space.forget([lessons[-1].id])
    found = trends(site, space)
    assert found.findings.series["accepted"] == [0] * 28 + [1, 1]
    assert found.growth.series["lessons"] == [0] + [1] * 39 + [2, 3]
    assert found.growth.days[-1] == date(2026, 3, 10)


def test_a_model_with_no_known_price_is_charted_in_tokens(site):
    with site.runs.record("review", "local") as recorder:
        recorder.add("reply", "judge", usage=Usage(calls=1, input_tokens=1_234_567, dollars=None))
    with site.runs.record("review", "another project"):
        pass
    found = trends(site, site.memory.space())
    assert sum(found.reviews.series["reviews"]) == 1
    assert (found.cost.title, found.cost.ticks) == ("Model cost in tokens", ["2M", "1M", "0"])
    assert cost(found.usage) == "1.23M tokens"


@pytest.mark.parametrize(
    ("peak", "ticks"),
    [(1, ["2", "1", "0"]), (5, ["6", "3", "0"]), (10, ["10", "5", "0"]), (11, ["20", "10", "0"])],
)
def test_an_axis_has_round_ticks_and_holds_the_stack(peak, ticks):
    chart = Chart("Findings", [date(2026, 3, 10)], {"low": [peak - 1], "high": [1]}, "")
    ((_, values),) = chart.rows()
    low, high = chart.bars(values)
    assert chart.ticks == ticks
    assert low.y + low.height == pytest.approx(100)
    assert 0 <= high.y == pytest.approx(low.y - high.height, abs=0.02)
