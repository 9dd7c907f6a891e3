"""A real, small and sloppy model reviews this repository's own commits.

Opt in by naming a GGUF file, with llama.cpp's `llama-server` on PATH:

    TEST_SMALL_MODEL=smollm2-135m-instruct.gguf uv run pytest -s -k small_model
"""

import os
import signal
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from app.learner import answer, distil
from app.models import ModelError, build_model
from app.reviewer import as_text, review
from app.reviewer.places import places
from app.runs import Recorder
from app.settings import Settings
from memory_engine.code.git import Repository
from tests.support.reviews import TOTALS, adding, the_fix, the_repeat
from tests.support.servers import free_ports, running

GGUF = os.environ.get("TEST_SMALL_MODEL")
REAL_DIFFS = 4

pytestmark = [
    pytest.mark.skipif(not GGUF, reason="set TEST_SMALL_MODEL to a GGUF file"),
    pytest.mark.timeout(3_600),
]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    command = ["llama-server", "--model", Path(GGUF).resolve(), "--port", str(port), "--jinja"]
    command += ["--host", "127.0.0.1", "--threads", "1", "--parallel", "1", "--seed", "1"]
    command += ["--ctx-size", "8192", "--repeat-penalty", "1.15", "--temp", "0.3"]
    with running(command, tmp_path_factory.mktemp("llama"), is_ready, signal.SIGKILL):
        yield Settings(
            provider="openai",
            model="small",
            model_base_url=f"{url}/v1",
            model_timeout_seconds=600,
            model_output_tokens=400,
        )


def real_diffs():
    """Small edits to single files, as a merge request would hold."""
    for change in reversed([*Repository(Path(__file__).parent).changes(last=200)]):
        small = (f for f in change.files if f.status == "modified" and 8 < len([*f.lines()]) < 30)
        if file := next(small, None):
            yield replace(change, files=(file,))


def show(step):
    said = [part.get("content") or part.get("args") for part in step.data.get("parts", ())]
    print(f"  {step.kind} {step.name}: {step.text}", *said)


def test_sloppy_reviews_cause_no_crash_false_clean_or_bad_comment(settings, shop):
    model = build_model(settings, shop)
    changes = [the_repeat(), adding({"totals.py": TOTALS}), *[*real_diffs()][:REAL_DIFFS]]
    for change in changes:
        steps = []
        result = review(change, shop, model=model, recorder=Recorder(steps.append, show))
        print(as_text(result))

        assert result.usage.calls, "the server refused the request"
        if any(step.kind == "error" for step in steps):
            assert result.status == "partial"
        from_memory = {finding.fingerprint for finding in review(change, shop).findings}
        assert from_memory <= {finding.fingerprint for finding in result.findings}
        lines = {(p.path, p.side, p.line, p.code) for file in change.files for p in places(file)}
        for finding in result.findings:
            assert (finding.path, finding.side, finding.line, finding.code) in lines
            assert all(shop.get(precedent.id) for precedent in finding.precedents)
            assert "://" not in finding.message


def test_sloppy_lessons_and_answers_rest_on_what_is_stored(settings, shop):
    model = build_model(settings, shop)
    with suppress(ModelError):
        for lesson in distil(the_fix(), [], shop, model, Recorder(show)):
            assert lesson.url == the_fix().url
    given = answer("Why not log the payment payload?", shop, model, recorder=Recorder(show))
    assert given.text
    assert all(shop.get(precedent.id) for precedent in given.precedents)
