"""Fixtures for every test. pytest-socket fails any connection that isn't to loopback."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from app.settings import Settings
from memory_engine import Memory
from tests.support.repos import ENVIRONMENT, Checkout

pytest_plugins = ["tests.support.mind", "tests.support.servers", "tests.support.terminal"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
# What a terminal, a proxy, a git hook, a pipeline or a cloud account sets for our libraries.
AMBIENT = re.compile(
    r"COLUMNS|LINES|TERMINAL_WIDTH|\w+_COLORS?|TTY_\w+|GITHUB_ACTIONS|\w+_PROXY"
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE)|(CI|OTEL|AWS|GOOGLE|GEMINI|OPENAI|ANTHROPIC)_\w+",
    re.IGNORECASE,
)


@pytest.fixture(autouse=True, scope="session")
def _isolated(tmp_path_factory):
    """Keep the developer's settings out, and hold child processes to loopback too."""
    escapes = tmp_path_factory.mktemp("network") / "escapes"
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(AMBIENT.fullmatch, list(os.environ)):
            patch.delenv(name)
        for field in Settings.model_fields.values():
            patch.delenv(field.alias, raising=False)
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        patch.setenv("PYTHONPATH", str(ROOT / "tests/support/guard"), prepend=os.pathsep)
        patch.setenv("TEST_NETWORK_ESCAPES", str(escapes))
        yield
    assert not escapes.exists(), f"A child process reached for {escapes.read_text()}"


@pytest.fixture
def shared_data():
    """Samples from other projects, which are not ours to commit."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the samples from other projects are not beside this checkout")
    return folder


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "store" / "memory.db") as opened:
        yield opened


@pytest.fixture
def space(memory):
    return memory.space()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "checkout")


@pytest.fixture
def precedent(checkout):
    """Runs the real command in the checkout. With `--json`, the result has `.json`."""

    def run(*arguments, status=0, stdin=b"", **variables):
        done = subprocess.run(
            [sys.executable, "-m", "app.cli", *map(str, arguments)],
            cwd=checkout.root,
            input=stdin,
            capture_output=True,
            env={**os.environ, "COLUMNS": "200", **variables},
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        if "--json" in arguments and status != 2:
            done.json = json.loads(done.stdout)
        return done

    return run
