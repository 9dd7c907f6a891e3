"""Nothing in a store quotes what has been forgotten."""

import pytest

from app.bot.held import release
from app.memory.transfer import export_file, import_file
from memory_engine import Memory

RULE = "Never evaluate marmalade input"
BREACH = {"read.py": "value = eval(text)\n"}


def exported(memory, file):
    export_file(memory.spaces(), file)
    return file.read_text()


@pytest.mark.parametrize("mode", ["comment", "approve"])
@pytest.mark.parametrize("holder", ["project", "shared"])
def test_a_forgotten_lesson_is_in_no_export_even_after_an_older_one_is_merged(
    team, tmp_path, holder, mode
):
    team.rules(f"mode: {mode}")
    space = team.space if holder == "project" else team.memory.space("shared")
    lesson = space.learn(RULE, reason="Marmalade sticks", bad="eval(x)", good="marmalade(x)")
    team.open(BREACH)
    older = tmp_path / "older.jsonl"
    assert exported(team.memory, older).count(RULE) > 2

    space.forget([lesson.id])
    assert "marmalade" not in exported(team.memory, tmp_path / "now.jsonl").lower()
    import_file(team.memory, older)
    assert "marmalade" not in exported(team.memory, tmp_path / "now.jsonl").lower()

    with Memory() as laptop:
        import_file(laptop, older)
        import_file(laptop, tmp_path / "now.jsonl")
        assert "marmalade" not in exported(laptop, tmp_path / "laptop.jsonl").lower()


def test_a_later_rejection_in_an_older_copy_counts_but_brings_no_text(team, tmp_path):
    lesson = team.space.learn(RULE, bad="eval(x)")
    team.open(BREACH).threads[0].reply("@precedent reject")
    team.work()
    other = team.memory.space("other")
    other.learn(RULE, bad="eval(x)")
    other.forget([lesson.id])
    other.merge(team.space.contents())
    assert other.standing(lesson.id).dismissed == 1
    assert "marmalade" not in str(other.contents())


def test_a_lesson_that_is_taught_again_is_quoted_again(team):
    lesson = team.space.learn(RULE, bad="eval(x)")
    request = team.open(BREACH)
    team.space.forget([lesson.id])
    team.space.learn(RULE, bad="eval(x)")
    request.push({"more.py": "count = 1\n"})
    team.work()
    (thread,) = request.threads
    assert RULE in thread.notes[0].body
    assert "(Forgotten)" not in str([note.body for note in request.notes])


def test_a_held_review_never_posts_what_was_erased_from_it(team):
    team.rules("mode: approve")
    lesson = team.space.learn(RULE, bad="eval(x)")
    request = team.open(BREACH)
    team.space.forget([lesson.id])
    team.space.learn(RULE, bad="eval(x)")
    team.work(release(team.space, request.iid))
    assert "Withdrawn since" in team.summary(request)
    assert request.threads == []


def test_forget_names_the_shared_copy_and_does_not_claim_to_erase_it(team):
    lesson = team.space.learn(RULE, bad="eval(x)")
    team.memory.space("shared").learn(RULE, bad="eval(x)")
    request = team.open()
    (first,) = team.say(request, f"forget {lesson.id}")
    assert "Forgotten" in first
    assert "Other projects share a copy, which I still cite" in first
    (second,) = team.say(request, f"forget {lesson.id}")
    assert "Forgotten" not in second
    assert RULE in team.open(BREACH).threads[0].notes[0].body
