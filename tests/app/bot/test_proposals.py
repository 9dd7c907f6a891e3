"""What a merge teaches waits for a person, and the merge request is told."""

import re

import pytest

from app.bot.dispatch import handle
from app.bot.tasks import DistilTask
from app.memory.rules import confirm

NOISY = "def sync(rows):\n    log.info(len(rows), extra=context)\n"


def merge_with_a_remark(team):
    request = team.open({"sync.py": NOISY}, title="Sync rows")
    request.comment("I think this should be debug, it is noisy", path="sync.py", line=2)
    request.push({"sync.py": NOISY.replace("info", "debug")})
    request.merge()
    team.work()
    return request


def gate_of_the_same_line(team):
    team.open({"load.py": NOISY}, title="Load rows")
    return team.project.statuses[-1]["status"]


def order_in(team, request, verb):
    return re.search(rf"`@precedent ({verb} \S+)`", team.summary(request))[1]


@pytest.mark.parametrize("quiet", ["false", "true"])
def test_a_passing_remark_fails_no_gate_until_it_is_confirmed(team, quiet):
    team.rules(f"gate: major\nquiet: {quiet}")
    request = merge_with_a_remark(team)
    assert "this should be debug" in team.summary(request)
    assert gate_of_the_same_line(team) == "success"

    order = order_in(team, request, "confirm")
    team.say(request, order, by=team.gitlab.stranger)
    assert gate_of_the_same_line(team) == "success"
    assert "now active" in team.say(request, order, by=team.gitlab.author)[0]
    assert gate_of_the_same_line(team) == "failed"


def test_any_developer_may_drop_a_proposal(team):
    request = merge_with_a_remark(team)
    team.say(request, order_in(team, request, "forget"), by=team.gitlab.author)
    assert team.lessons() == []


def test_the_summary_says_it_once_although_gitlab_fails(team):
    request = team.open({"sync.py": NOISY}, title="Sync rows")
    request.comment("I think this should be debug, it is noisy", path="sync.py", line=2)
    request.push({"sync.py": NOISY.replace("info", "debug")})
    team.work()
    team.gitlab.fail("PUT", r"/notes/\d+$", 503, times=2)
    request.merge()
    team.work()
    handle(DistilTask(project=team.project.id, iid=request.iid), team.context)
    assert team.summary(request).count("Proposed from this merge") == 1


def test_shadow_mode_proposes_in_silence(team):
    team.rules("mode: shadow")
    request = merge_with_a_remark(team)
    assert team.lessons()
    assert all(note.author != team.gitlab.bot for note in request.notes)


def test_teaching_says_what_it_merged_with_and_what_it_retired(team):
    request = team.open()
    team.say(request, "remember Never use floats for money")
    assert "already known" in team.say(request, "remember Don't use floats for money")[0]
    assert "It retired lesson-" in team.say(request, "remember Always use floats for money")[0]


def test_teaching_the_first_words_again_keeps_an_edit(team):
    request = team.open()
    team.say(request, "remember Clocks use UTC")
    (lesson,) = team.space.glyphs(kinds=["lesson"])
    team.space.edit(lesson.id, text="Store every time as seconds since the epoch")
    assert "The edit is kept" in team.say(request, "remember Clocks use UTC")[0]
    assert team.lessons() == ["Store every time as seconds since the epoch"]


@pytest.mark.parametrize("confirmed_by", ["nobody", "member", "administrator"])
def test_a_lesson_that_is_muted_and_lifted_is_what_it_was(team, confirmed_by):
    team.rules("gate: major")
    request = merge_with_a_remark(team)
    (lesson,) = team.space.glyphs(kinds=["lesson"])
    if confirmed_by == "member":
        team.say(request, f"confirm {lesson.id}")
    elif confirmed_by == "administrator":
        confirm(team.space, lesson.id)
    team.space.edit(lesson.id, state="muted")
    assert "Lifted" in team.say(request, f"lift {lesson.id}")[0]
    assert gate_of_the_same_line(team) == ("success" if confirmed_by == "nobody" else "failed")


def test_a_models_finding_from_a_proposal_fails_no_gate_until_that_is_confirmed(team, model):
    team.rules("gate: major")
    rule = "Log the counts of rows at debug level"
    model.lessons = [{"rule": rule, "evidence": "this should be debug, it is noisy"}]
    order = order_in(team, merge_with_a_remark(team), "confirm")
    message = "The team keeps such counts out of the info level."
    model.findings = [{"path": "load.py", "line": 2, "message": message, "precedents": [rule]}]

    request = team.open({"load.py": NOISY}, title="Log the counts of rows")
    assert "only proposed" in request.threads[0].body
    assert team.project.statuses[-1]["status"] == "success"
    team.say(request, order)
    assert team.project.statuses[-1]["status"] == "failed"
