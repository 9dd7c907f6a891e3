"""A small shop whose team once fixed a slow log line, and fixtures for reviewing it."""

import pytest

from app.models import build_model
from app.settings import Settings
from memory_engine import Change, parse_diff
from tests.support.models import ModelServer, trust_one_certificate
from tests.support.repos import change_of, diff_of

FIX_TITLE = "Fix CPU spike: stop serialising the payment payload in logs"
FIX_URL = "https://gitlab.example.test/shop/-/merge_requests/12"
SLOW = '  logger.info("payment received", JSON.stringify(payment));'
QUICK = '  logger.info("payment received", payment.id);'
REPEAT = '  logger.info("refund received", JSON.stringify(refund));'

RULE = "Never call pickle.loads on data from a request"
RULE_BAD = "pickle.loads(request.body)"

TOTALS = """\
def average(prices):
    total = sum(prices)
    count = len(prices)
    return total / count
"""
DIVISION = {
    "path": "totals.py",
    "line": 4,
    "message": "An empty list of prices makes this divide by zero.",
}


def handler(name, line):
    return f"export function handle({name}) {{\n{line}\n  return settle({name});\n}}\n"


def the_fix():
    return change_of(
        "payments.js",
        handler("payment", SLOW),
        handler("payment", QUICK),
        FIX_TITLE,
        description="Payloads can be megabytes.",
        url=FIX_URL,
        source="!12",
    )


def adding(files, **fields):
    """A change that adds these files."""
    diff = "".join(
        diff_of(path, "", text).replace(f"a/{path}", "/dev/null", 1) for path, text in files.items()
    )
    return Change(parse_diff(diff), **fields)


def the_repeat(path="refunds.js"):
    return adding({path: handler("refund", REPEAT)})


@pytest.fixture
def server(tmp_path, monkeypatch):
    trust_one_certificate(tmp_path, monkeypatch)
    with ModelServer() as running:
        yield running


@pytest.fixture
def waits():
    return []


@pytest.fixture
def model_for(server, space, waits):
    def build(provider="vertex", **settings):
        chosen = Settings(**{**server.settings(provider), **settings})
        return build_model(chosen, space, sleep=waits.append)

    return build


@pytest.fixture
def model(model_for):
    return model_for()


@pytest.fixture
def shop(space):
    space.learn_changes([the_fix()])
    return space
