"""How far a rejection reaches, who may widen it, and how it is taken back."""

import re

import pytest

from app.bot.tasks import CatchUpTask
from app.learner.silences import lift, silences
from app.memory.transfer import space_parts
from app.sandbox import Role
from memory_engine import Outcome
from tests.support.team import BEFORE, DIVISION, MISTAKE, SUM, payment, refund

TLS = """remember Never disable TLS checks
bad: requests.get(url, verify=False)
good: requests.get(url)"""
CALLS = {
    "script": "import requests\nrequests.get(staging, verify=False)\n",
    "client": "import requests\n\nreply = requests.get(bank_address + path, verify=False)\n",
}


def insecure(team, path, code="script"):
    return team.open({path: CALLS[code]}, title="Call it")


def repeat(team, path):
    return team.open({path: refund(MISTAKE)})


def thumbs_down(team, request):
    """By the author, who is a Developer. Gives the bot's reply."""
    (thread,) = request.threads
    thread.notes[0].award("thumbsdown", by=team.gitlab.author)
    team.work()
    return thread.notes[-1].body


def order_in(text, verb):
    return re.search(rf"`@precedent ({verb} \S+)`", text)[1]


@pytest.fixture
def teacher(team):
    user = team.gitlab.add_user("teacher")
    team.project.members[user.id] = Role.DEVELOPER
    team.say(team.open({"notes.md": "Notes\n"}), TLS, by=user)
    return user


def test_a_thumbs_down_on_a_script_leaves_a_taught_lesson_in_force(team, teacher):
    script = insecure(team, "try.py")
    reply = thumbs_down(team, script)
    assert "in this merge request, or on similar lines of `try.py`" in reply
    assert "remove the 👎, or say `@precedent lift" in reply

    script.push({"more.py": CALLS["client"]})
    team.work()
    assert len(script.threads) == 1
    assert not insecure(team, "try.py").threads
    for path in ("a.py", "b.py", "c.py"):
        assert "can say `@precedent never" in thumbs_down(team, insecure(team, path))
    assert insecure(team, "bank.py", "client").threads


def test_a_remembered_fix_is_muted_by_two_merge_requests_and_not_by_one(team):
    fix = team.fix()
    first = repeat(team, "refund.js")
    assert "another merge request would mute it" in thumbs_down(team, first)
    assert not team.space.standing(fix.landed).muted

    reply = thumbs_down(team, repeat(team, "void.js"))
    assert "Muted for the project" in reply
    assert team.space.standing(fix.landed).muted
    assert not repeat(team, "other.js").threads
    assert team.open({"pay.js": payment(BEFORE)}).threads, "undoing the fix is never excused"

    team.say(first, order_in(reply, "lift"), by=team.gitlab.author)
    assert not team.space.standing(fix.landed).muted
    assert repeat(team, "other.js").threads


def test_a_pinned_fix_is_not_muted_by_rejections(team):
    team.space.edit(team.fix().landed, pinned=True)
    for path in ("a.js", "b.js", "c.js"):
        thumbs_down(team, repeat(team, path))
    assert repeat(team, "d.js").threads


@pytest.mark.parametrize("who", ["author", "teacher", "maintainer"])
@pytest.mark.parametrize("order", ["never", "forget", "remember Always disable TLS checks"])
def test_only_a_maintainer_or_its_teacher_overrules_a_lesson(team, teacher, who, order):
    user = teacher if who == "teacher" else getattr(team.gitlab, who)
    (reply,) = team.say(insecure(team, "try.py").threads[0], order, by=user)
    assert ("whoever taught it" in reply) == (who == "author")
    assert bool(insecure(team, "bank.py", "client").threads) == (who == "author")


def test_a_developer_cannot_lift_what_a_maintainer_turned_off(team, teacher):
    request = insecure(team, "try.py")
    order = order_in(team.say(request.threads[0], "never")[0], "lift")
    assert "Nothing was lifted" in team.say(request, order, by=team.gitlab.author)[0]
    assert not insecure(team, "bank.py").threads
    assert "Lifted" in team.say(request, order)[0]
    assert insecure(team, "bank.py").threads


@pytest.mark.parametrize("how", ["thumbs-down", "reply"])
def test_lifting_in_the_thread_brings_the_finding_and_the_gate_back(team, teacher, how):
    team.rules("gate: major")
    request = insecure(team, "try.py")
    (thread,) = request.threads
    thread.reply("False positive.") if how == "reply" else thread.notes[0].award("thumbsdown")
    team.work()
    assert (thread.resolved, team.project.statuses[-1]["status"]) == (True, "success")
    team.say(thread, "lift")
    team.say(request, "review")
    assert (thread.resolved, team.project.statuses[-1]["status"]) == (False, "failed")
    assert silences(team.space) == []


def test_a_silence_is_listed_with_its_note_and_stays_lifted(team, teacher):
    request = insecure(team, "try.py")
    (thread,) = request.threads
    note = thread.reply("This is intentional.")
    team.work()
    (silence,) = silences(team.space)
    assert (silence.scope, silence.url) == ("local", f"{request.web_url}#note_{note.id}")

    lift(team.space, [silence])
    team.say(request, "review")
    assert (thread.resolved, silences(team.space)) == (False, [])


def test_a_rejection_from_format_1_still_mutes_and_is_listed(team):
    fix = team.fix()
    old = Outcome("!9:ab", "dismissed", 1e9, (fix.landed,), "x.js", "+log(all)", "It repeats")
    team.space.record([old])
    request = repeat(team, "refund.js")
    assert (request.threads, team.space.standing(fix.landed).muted) == ([], True)
    (silence,) = silences(team.space)
    assert (silence.scope, silence.url) == ("project", f"{team.project.web_url}/-/merge_requests/9")
    team.say(request, f"lift {silence.id}")
    assert request.threads


@pytest.mark.parametrize(
    "reply", ["Oops, that was not really intentional", "This is expected to crash, yes"]
)
def test_an_admission_silences_nothing(team, teacher, reply):
    request = insecure(team, "try.py")
    request.threads[0].reply(reply)
    team.say(request, "review")
    assert (request.threads[0].resolved, silences(team.space)) == (False, [])


@pytest.mark.parametrize("backup_has_the_finding", [False, True])
def test_a_rejection_ends_with_the_store_that_is_replaced(team, teacher, backup_has_the_finding):
    team.rules("gate: major")
    (backup,) = space_parts([team.space])
    request = insecure(team, "try.py")
    if backup_has_the_finding:
        (backup,) = space_parts([team.space])
    thumbs_down(team, request)
    team.space.merge(backup, replace=True)

    team.say(request, "review")
    (thread,) = request.threads
    assert (thread.resolved, team.project.statuses[-1]["status"]) == (False, "failed")
    thread.reply("False positive.")
    team.work()
    assert (thread.resolved, team.project.statuses[-1]["status"]) == (True, "success")
    assert [silence.path for silence in silences(team.space)] == ["try.py"]


def test_a_thumbs_down_that_is_gone_rejects_nothing_when_its_event_comes_last(team, teacher):
    (thread,) = insecure(team, "try.py").threads
    thread.notes[0].revoke(thread.notes[0].award("thumbsdown"))
    team.work(*reversed(team.tasks()))
    assert (thread.resolved, len(thread.notes), silences(team.space)) == (False, 1, [])


def test_a_removed_thumbs_down_whose_event_never_came_ends_at_the_merge(team, teacher):
    request = insecure(team, "try.py")
    thumbs_down(team, request)
    note = request.threads[0].notes[0]
    note.revoke(*note.awards)
    team.gitlab.take_events()
    request.merge()
    team.work()
    assert silences(team.space) == []


def test_catch_up_finds_a_new_thumbs_down_after_a_lift(team, teacher):
    request = insecure(team, "try.py")
    (thread,) = request.threads
    thumbs_down(team, request)
    team.say(thread, "lift")
    thread.notes[0].revoke(*thread.notes[0].awards)
    team.work()
    thread.notes[0].award("thumbsdown")
    team.gitlab.take_events()
    team.work(CatchUpTask(project=team.project.id))
    assert thread.resolved


def test_a_thumbs_down_that_comes_again_is_answered_if_it_now_mutes(team):
    team.fix()
    request = repeat(team, "refund.js")
    (thread,) = request.threads
    for _ in range(2):
        thumbs_down(team, request)
        thread.notes[0].revoke(*thread.notes[0].awards)
        team.work()
    assert len(thread.notes) == 2
    thumbs_down(team, repeat(team, "void.js"))
    assert "Muted for the project" in thumbs_down(team, request)


def test_notes_whose_events_were_lost_are_answered_in_their_order(team, teacher):
    (thread,) = insecure(team, "try.py").threads
    for said in ("@precedent never", "@precedent lift", "False positive."):
        thread.reply(said)
    team.gitlab.take_events()
    team.work(CatchUpTask(project=team.project.id))
    never, lifted, rejected = (note.body for note in thread.notes[4:])
    assert "Muted for the project" in never
    assert "Lifted" in lifted
    assert "in this merge request" in rejected


def test_teaching_a_muted_lesson_again_says_that_it_stays_muted(team, teacher):
    request = insecure(team, "try.py")
    assert "muted" not in team.say(request, TLS)[0]
    team.say(request.threads[0], "never")
    assert "It is muted" in team.say(request, TLS)[0]
    assert not insecure(team, "bank.py").threads


def test_never_on_an_undone_fix_names_the_lines_that_it_excuses(team):
    team.fix()
    (reply,) = team.say(team.open({"pay.js": payment(BEFORE)}).threads[0], "never")
    assert "still flagged, except on similar lines of `pay.js`" in reply
    assert not team.open({"pay.js": payment(BEFORE)}).threads


def test_forget_in_a_thread_names_the_silence_that_it_leaves(team, teacher):
    request = insecure(team, "try.py")
    (reply,) = team.say(request.threads[0], "forget")
    team.say(request, TLS)
    assert not insecure(team, "try.py").threads
    team.say(request, order_in(reply, "lift"))
    assert insecure(team, "try.py").threads


def test_lifting_advice_that_cites_nothing_names_what_still_mutes_it(team, model):
    paths = ("a.py", "b.py", "c.py")
    model.findings = [DIVISION | {"path": path} for path in paths]
    requests = [team.open({path: SUM}) for path in paths]
    for request in requests:
        thumbs_down(team, request)
    assert "These still mute it" in team.say(requests[0].threads[0], "lift")[0]
    assert requests[0].threads[0].resolved
    assert "These still mute it" not in team.say(requests[1].threads[0], "lift")[0]
    assert not requests[1].threads[0].resolved


def test_the_summary_does_not_deny_a_lesson_whose_finding_was_rejected(team, teacher):
    request = insecure(team, "try.py")
    thumbs_down(team, request)
    assert "apart from silenced advice" in team.summary(request)
