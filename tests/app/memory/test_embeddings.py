import json

import pytest

from app.dashboard.site import Site
from app.dashboard.trends import trends
from app.memory.recall import recall
from app.runs import Runs
from app.settings import Settings
from memory_engine.scanner import scan_files
from memory_engine.store.transfer import write_lines
from tests.support.models import Failure, ModelServer, Raw

TOPICS = [("money", "cents", "invoice"), ("sleep", "backoff"), ("zxqv",)]


def by_topic(request):
    """A model that knows a few synonyms."""
    vectors = [
        [0.1, *(float(any(word in text for word in topic)) for topic in TOPICS)]
        for text in request.body["input"]
    ]
    data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return Raw(json.dumps({"data": data, "model": "topics", "usage": usage}).encode())


@pytest.fixture
def server(space):
    space.learn("Keep amounts in cents")
    scan_files(space, [("a.py", b"def invoice(): ...\ndef backoff(): ...")])
    with ModelServer() as running:
        running.always = by_topic
        yield running


@pytest.fixture
def settings(server, tmp_path):
    return Settings(**server.settings("openai"), embedding_model="topics", data_dir=tmp_path)


def found(space, query, settings):
    return {each.text for each in recall([space], query, settings=settings).results}


def test_meaning_finds_lessons_and_code_that_share_no_word(space, settings):
    exported = list(write_lines([space.contents()]))
    assert found(space, "how is money stored", None) == set()
    assert found(space, "how is money stored", settings) >= {
        "Keep amounts in cents",
        "def invoice(): ...",
    }
    assert "def backoff(): ..." not in found(space, "how is money stored", settings)
    assert found(space, "zxqv wkjh qqpl", settings) == set()
    assert list(write_lines([space.contents()])) == exported


def test_only_new_text_is_sent_and_a_name_sends_nothing(space, settings, server):
    found(space, "invoice", settings)
    assert server.requests == []
    found(space, "how is money stored", settings)
    server.requests.clear()
    space.forget([glyph.id for glyph in space.glyphs(kinds=["lesson"])])
    space.learn("Always sleep with jitter")
    assert "Keep amounts in cents" not in found(space, "how is money stored", settings)
    sent = [text for request in server.requests for text in request.body["input"]]
    assert sorted(sent) == ["Always sleep with jitter", "how is money stored"]


def test_a_failing_provider_or_cache_leaves_the_words(space, settings, server, tmp_path):
    server.always = Failure(400)
    answer = recall([space], "amounts in cents", settings=settings)
    assert answer.results[0].text == "Keep amounts in cents"
    assert "without embeddings" in answer.note
    (tmp_path / "embeddings.db").write_bytes(b"garbage" * 999)
    assert "delete it" in recall([space], "amounts in cents", settings=settings).note


def test_a_question_does_not_wait_a_minute_for_a_busy_provider(space, settings, server):
    server.always = Failure(429)
    assert "HTTP 429" in recall([space], "amounts in cents", settings=settings).note
    assert len(server.requests) <= 3


def test_meaning_does_not_outrank_an_exact_error(space, settings):
    solved = space.learn("Sleep with backoff after: cannot round money amounts")
    space.learn("Money amounts cannot be floats, so round them")
    first = recall([space], "cannot round money amounts", settings=settings).results[0]
    assert (first.id, first.match) == (solved.id, "exact")


def test_the_overview_counts_each_call_as_unpriced(memory, space, server, settings, tmp_path):
    found(space, "how is money stored", settings)
    found(space, "how long do we sleep", settings)
    with Runs(tmp_path / "runs.db") as runs:
        usage = trends(Site(memory, runs, settings), space).usage
    assert usage.calls == usage.unpriced == len(server.requests) == 3
