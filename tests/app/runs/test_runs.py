import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.cli.replay import replay
from app.learner import answer, distil
from app.models import ModelError
from app.reviewer import review
from app.runs import Runs, Usage
from memory_engine import Memory, PrecedentError
from memory_engine.memory import engine_of
from tests.support.models import KEY, Calls, Failure
from tests.support.reviews import DIVISION, TOTALS, adding, the_fix

CHANGE = adding({"totals.py": TOTALS})
DAY = 86_400


@pytest.fixture
def runs(tmp_path):
    with Runs(tmp_path / "runs.db", secrets=[KEY]) as opened:
        yield opened


@pytest.fixture
def reviewed(runs, shop, model):
    def run(change=CHANGE, **options):
        with runs.record("review", shop.name, "!13", **options) as recorder:
            return review(change, shop, model=model, recorder=recorder)

    return run


def test_a_run_holds_its_whole_trajectory(server, runs, reviewed):
    server.findings = [DIVISION, DIVISION | {"quote": "invented"}]
    server.script(Failure(429), Calls(("recall", {"query": "payment payload"})))
    result = reviewed()
    (run,) = runs.page()
    assert (run.status, run.summary, run.usage) == ("reviewed", result.summary, result.usage)
    assert " ".join(step.kind for step in runs.steps(run.id)) == (
        "input prompt wait reply input tool reply dropped prompt reply result"
    )


def test_secrets_are_not_recorded(server, runs, reviewed):
    token = "glpat-" + "a1" * 10
    server.findings = [DIVISION | {"message": f'It leaks password = "hunter2hunter2" and {KEY}.'}]
    reviewed(adding({"totals.py": f"{TOTALS}# {KEY}\n"}, title=token))
    recorded = json.dumps([step.model_dump() for step in runs.steps(1)])
    assert not any(secret in recorded for secret in (KEY, token, "hunter2"))
    assert replay(runs.steps(1))[1]


def test_a_crashed_run_resumes_without_paying_twice(server, runs, reviewed):
    def crash(step):
        if step.name == "refute 1":
            raise KeyboardInterrupt

    server.findings = [DIVISION]
    server.script(Calls(("recall", {"query": "payment payload"})))
    with pytest.raises(KeyboardInterrupt):
        reviewed(key="job", listeners=[crash])
    assert len(reviewed(key="job").findings) == 1
    assert [request.asks_for for request in server.requests] == ["findings", "findings", "verdicts"]
    assert [(r.status, r.usage.calls) for r in runs.page()] == [("reviewed", 1), ("interrupted", 2)]
    assert replay(runs.steps(2))[1]


def test_replies_are_not_reused_for_another_change_or_job(server, reviewed):
    reviewed(key="job")
    reviewed(adding({"tax.py": "RATE = 0.2\n"}), key="job")
    reviewed(key="another job")
    assert len(server.requests) == 3


def test_a_retry_does_not_reuse_replies_that_came_to_nothing(server, runs, shop, model):
    def attempt():
        with runs.record("distil", shop.name, key="job") as recorder:
            distil(the_fix(), [], shop, model, recorder)

    server.script("Hmm.", "Hmm.")
    with pytest.raises(ModelError):
        attempt()
    attempt()
    assert [(run.status, run.usage.calls) for run in runs.page()] == [("done", 1), ("failed", 2)]


@pytest.mark.parametrize(
    "script", [[Calls(("recall", {"query": "payment payload"}))], ["Hmm."], [Failure(400)]]
)
def test_a_replay_needs_no_provider_and_no_memory(server, runs, reviewed, shop, script):
    server.findings = [DIVISION | {"precedents": ["CPU spike"]}]
    server.script(*script)
    result = reviewed()
    shop.forget([the_fix().commit])
    server.requests.clear()
    assert replay(runs.steps(1)) == (result.model_copy(update={"usage": Usage()}), True)
    assert not server.requests


def test_a_replay_tells_when_the_result_differs(server, runs, reviewed):
    server.findings = [DIVISION]
    reviewed()
    steps = runs.steps(1)
    steps[0].data["project"]["min_severity"] = "critical"
    result, same = replay(steps)
    assert (result.findings, same) == ([], False)


def test_distillations_and_answers_replay_too(server, runs, shop, model):
    server.lessons = [{"rule": "Never log whole payloads", "bad": "JSON.stringify(payment)"}]
    with runs.record("distil", shop.name) as recorder:
        distil(the_fix(), [], shop, model, recorder)
    with runs.record("answer", shop.name) as recorder:
        given = answer("Why not log payloads?", shop, model, recorder=recorder)
    distilled, same = replay(runs.steps(1))
    assert (distilled.lessons[0].text, same) == ("Never log whole payloads", True)
    assert replay(runs.steps(2)) == (given, True)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_runs_are_paged_summed_by_day_and_expire(request, tmp_path, database):
    place = request.getfixturevalue("postgres_url") if database == "postgres" else None
    now = 1_800_000_000.0
    with Memory(place) as memory:
        store = engine_of(memory) if place else tmp_path / "runs.db"
        runs = Runs(store, retention_days=2.5, clock=lambda: now)
        for day in range(4):
            now += DAY
            for space, dollars in (("1", 0.25), ("2", None)):
                with runs.record("review", space, f"!{day}\0") as recorder:
                    usage = Usage(calls=1, input_tokens=9, output_tokens=1, dollars=dollars)
                    recorder.add("reply", "judge", data={"text": "\0\ud800"}, usage=usage)

        first = runs.page("1", limit=2)
        assert [r.subject for r in first + runs.page("1", first[-1].id)] == ["!3", "!2", "!1"]
        assert [(d.reviews, d.usage.tokens, d.usage.dollars) for d in runs.daily()] == [
            (2, 20, 0.25)
        ] * 3
        assert str(runs.daily("2")[0].day) == "2027-01-17"
        assert Runs(store).totals().calls == 6
        with pytest.raises(PrecedentError, match="no run 1"):
            runs.steps(1)


def test_a_newer_format_is_refused(runs, reviewed, tmp_path):
    reviewed()
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database, database:
        database.execute("UPDATE precedent_runs SET format = format + 1")
    with pytest.raises(PrecedentError, match="newer release"):
        runs.steps(1)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "runs.db").write_text("garbage " * 100)
    with pytest.raises(PrecedentError, match=r"runs\.db"):
        Runs(tmp_path / "runs.db")


def test_spans_reach_a_collector_without_any_content(tmp_path):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    script = """if True:
        from pathlib import Path
        from app.runs import Runs, Usage
        with Runs(Path("runs.db")).record("review", "7") as recorder:
            recorder.add("reply", "judge", "private", {"a": "private"}, usage=Usage(input_tokens=9))
    """
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.handle_request, daemon=True).start()
        variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
        command = [sys.executable, "-c", script]
        subprocess.run(command, cwd=tmp_path, env=os.environ | variables, check=True)
    (spans,) = received
    assert all(name in spans for name in (b"review", b"reply", b"gen_ai.usage.input_tokens"))
    assert b"private" not in spans
