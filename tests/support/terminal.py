"""The `precedent` command in this process, for tests where the process is not the point."""

import io
import json
import sys
from types import SimpleNamespace

import pytest

from app.cli import output
from app.cli.main import main


@pytest.fixture
def run(checkout, monkeypatch, capsys):
    """Like the fixture `precedent`, and a second quicker."""
    monkeypatch.chdir(checkout.root)
    monkeypatch.setenv("COLUMNS", "200")
    output.console.cache_clear()  # One that an earlier test made would keep that test's width.

    def command(*arguments, status=0, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["precedent", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == status, err
        assert "Traceback" not in err
        parsed = json.loads(out) if "--json" in arguments and not status else None
        return SimpleNamespace(stdout=out, stderr=err, json=parsed)

    return command
