import json

import pytest

from app.cli.main import cli
from tests.support.models import ModelServer


@pytest.fixture
def backtest(run, capsys):
    """The reviews that `backtest --json` prints, by their commits."""

    def reviews(*options):
        cli(["backtest", "--json", *map(str, options)], standalone_mode=False)
        lines = capsys.readouterr().out.splitlines()
        return {review["commit"]: review for review in map(json.loads, lines)}

    return reviews


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment("openai").items():
            monkeypatch.setenv(name, value)
        yield server
