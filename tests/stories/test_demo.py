"""`precedent demo`, as a newcomer runs it."""

import os
import subprocess
import sys

import httpx
import pytest

from app.cli.demo import shop
from tests.support.models import ModelServer


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


def test_it_tells_the_story_and_touches_nothing_of_the_users(checkout, scratch):
    (checkout.root / "precedent.env").write_text(
        "GITLAB_URL=http://127.0.0.1:1\nPRECEDENT_DATABASE_URL=postgresql://127.0.0.1:1/real\n"
    )
    files = set(checkout.root.iterdir())
    with subprocess.Popen(
        [sys.executable, "-m", "app.cli", "demo", "--serve"],
        cwd=checkout.root,
        env={**os.environ, "TMPDIR": str(scratch), "COLUMNS": "100"},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as demo:
        try:
            shown = ""
            while "Sign in with:" not in shown and (line := demo.stdout.readline()):
                shown += line
            address, token = (line.split()[-1] for line in shown.splitlines()[-2:])
            headers = {"Authorization": f"Bearer {token}"}
            stats = httpx.get(
                f"{address}stats", headers=headers, trust_env=False, timeout=90
            ).json()
        finally:
            demo.terminate()

    assert f"Precedent on {shop.REFUND}:{shop.REPEAT_LINE}" in shown
    assert "/-/merge_requests/1" in shown
    assert "resolved: 1 of 1" in shown
    assert f"Precedent on {shop.CART}" not in shown
    assert f"{shop.RATES}:2" in shown
    assert f"Precedent on {shop.TRACK}:2" in shown
    assert "no model is set" in shown
    assert stats["glyphs"] > 0
    assert (set(checkout.root.iterdir()), list(scratch.iterdir())) == (files, [])
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"{address}health", trust_env=False)


def test_it_asks_the_model_that_is_set(precedent):
    with ModelServer() as server:
        shown = precedent("demo", **server.environment("vertex")).stdout
    assert server.requests
    assert "(vertex)" in shown
    assert "memory alone" not in shown.lower()


def test_it_says_when_git_is_missing(precedent, scratch):
    assert "needs git" in precedent("demo", status=2, PATH=str(scratch)).stderr
