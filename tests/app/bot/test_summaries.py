"""How much the summary says."""

from tests.support.team import CORRECT, MISTAKE, SUM, TITLE, refund


def test_a_summary_with_nothing_to_say_is_one_line(team):
    team.fix()
    marker, _, said = team.summary(team.open({"sum.py": SUM})).partition("\n\n")
    assert (marker[:4], "\n" in said, "memory alone" in said) == ("<!--", False, True)


def test_what_is_short_of_a_finding_is_collapsed(team):
    team.fix()
    request = team.open({"tests/refund.js": refund(MISTAKE)})
    assert not request.threads
    assert TITLE in team.summary(request).partition("<details><summary>Related (1)</summary>")[2]


def test_a_quiet_project_gets_no_summary_until_there_is_something_to_say(team):
    team.rules("quiet: true\ngate: major")
    team.fix()
    request = team.open({"refund.js": refund(CORRECT)})
    assert (request.comments, team.project.statuses[-1]["status"]) == ([], "success")
    request.push({"refund.js": refund(MISTAKE)})
    team.work()
    assert "1 finding" in team.summary(request)
    request.push({"refund.js": refund(CORRECT)})
    team.work()
    assert "No earlier fix" in team.summary(request)


def test_quiet_hides_neither_a_partial_review_nor_an_answer(team):
    team.rules("quiet: true")
    team.fix()
    assert "partly reviewed" in team.summary(team.open({"a.js": "next(); " * 600}))
    (reply,) = team.say(team.open({"sum.py": SUM}), "review")
    assert "No earlier fix" in reply
