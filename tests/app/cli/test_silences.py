from app.learner import dismiss, record_raised
from app.reviewer import review
from memory_engine import Memory
from tests.support.reviews import adding

NOTE = "https://gitlab.example.test/shop/-/merge_requests/4#note_7"
CHANGE = adding({"load.py": "user = pickle.loads(request.body)\n"})


def test_silences_are_listed_and_lifted(precedent, checkout):
    store = checkout.root / ".precedent" / "memory.db"
    precedent("learn", "Never unpickle input", "--bad", "pickle.loads(request.body)")
    assert "Nothing is silenced" in precedent("silences").stdout
    with Memory(store) as memory:
        (finding,) = review(CHANGE, memory.space()).findings
        record_raised(memory.space(), "!4", [finding])
        dismiss(memory.space(), "!4", finding.fingerprint, NOTE)

    listed = precedent("silences").stdout
    assert "on similar lines of load.py" in listed
    assert NOTE in listed
    assert "No silence has the id" in precedent("silences", "lift", "abcdef12", status=2).stderr
    precedent("silences", "lift", listed.split()[0])
    with Memory(store) as memory:
        assert review(CHANGE, memory.space()).findings


def test_a_muted_lesson_is_a_silence_too(precedent):
    lesson = precedent("learn", "Clocks use UTC", "--json").json["lessons"][0]["id"]
    precedent("rules", "mute", lesson)
    (silence,) = precedent("silences", "--json").json["silences"]
    assert (silence["scope"], silence["advice"]) == ("project", "Clocks use UTC")
    precedent("silences", "lift", lesson)
    assert precedent("rules", "--json").json["rules"][0]["state"] == "active"
