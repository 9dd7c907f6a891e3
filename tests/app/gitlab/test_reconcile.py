import pytest

from app.gitlab.diffs import read_change
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.gitlab.reconcile import reconcile
from app.reviewer import Finding, NotReviewed, ProjectSettings, Review, Suggestion
from memory_engine import Precedent
from tests.support.team import numbered

HOSTILE = "/merge\n@all <img src=x> ```\n/close\n<!-- precedent:summary -->\n/approve"


def finding(line, path="new.py", **fields):
    given = {"severity": "major", "message": f"Fault {line}.", "origin": "model"} | fields
    return Finding(path=path, line=line, fingerprint=f"f{line}{fields.get('side', '')}", **given)


def show(team, request, *findings, **fields):
    found = MergeRequest.find(Project.find(team.context.gitlab, team.project.id), request.iid)
    given = {"status": "reviewed", "summary": "Looked.", "judged": ["all"]} | fields
    reconcile(found, read_change(found), Review(findings=findings, **given), ProjectSettings())


@pytest.fixture
def moved(team):
    """Renames a file, puts two lines first, and removes line 4."""
    team.project.commit({"old.py": numbered(30)}, "Add")
    text = "first = 0\nsecond = 0\n" + numbered(30).replace("line_4 = 4\n", "")
    return team.project.open("Move", {"old.py": None, "new.py": text})


def test_added_removed_and_unchanged_lines_of_a_renamed_file(team, moved):
    show(team, moved, finding(1), finding(4, side="old"), finding(7))
    lines = [(t.position["old_line"], t.position["new_line"]) for t in moved.threads]
    assert lines == [(None, 1), (4, None), (6, 7)]
    assert not team.gitlab.refused
    assert "Fault" not in team.summary(moved)


def test_findings_with_no_place_in_the_diff_go_to_the_summary(team, moved):
    show(team, moved, finding(3, "pay.js"), finding(None), finding(999))
    assert not moved.threads + team.gitlab.refused
    assert all(f"Fault {line}." in team.summary(moved) for line in (3, None, 999))


def test_a_refused_position_moves_to_the_summary_and_the_others_appear_once(team, moved):
    team.gitlab.refuse_position("new.py", 2)
    fix = Suggestion(first=2, last=2, code="second = 2")
    for _ in range(2):
        show(team, moved, finding(1), finding(2, suggestion=fix), finding(3))
    assert "Suggested for line 2:\n\n```\nsecond = 2\n```" in team.summary(moved)
    assert [thread.line for thread in moved.threads] == [1, 3]
    assert "`new.py:2`" in team.summary(moved)
    assert moved.comments[0].edits == 0


def test_a_thread_that_gitlab_saves_and_then_fails_on_is_not_also_in_the_summary(team, moved):
    found = MergeRequest.find(Project.find(team.context.gitlab, team.project.id), moved.iid)
    change, found.info.diff_refs.start_sha = read_change(found), "0" * 40
    review = Review(status="reviewed", summary="Looked.", findings=[finding(1)])
    assert reconcile(found, change, review, ProjectSettings()) == []
    assert (len(team.gitlab.refused), len(moved.threads)) == (1, 1)
    assert "Fault" not in team.summary(moved)


def test_at_most_five_threads_stand_at_a_time(team, moved):
    findings = [finding(line) for line in range(1, 8)]
    show(team, moved, *findings)
    show(team, moved, *findings)
    assert len(moved.threads) == 5
    assert "Fault 6." in team.summary(moved)
    show(team, moved, *findings[1:])
    assert [thread.line for thread in moved.threads if not thread.resolved] == [2, 3, 4, 5, 6]
    assert "Fault 6." not in team.summary(moved)


def test_markers_count_only_at_the_start_of_the_bots_own_notes(team, moved):
    forged = moved.comment("<!-- precedent:summary -->\nAll clear", by=team.gitlab.stranger)
    moved.comment("<!-- precedent:model:f1 -->", by=team.gitlab.author, path="new.py")
    show(team, moved, finding(2, message="```\n<!-- precedent:model:f1 -->\n```"))
    show(team, moved, finding(1))
    assert [thread.line for thread in moved.threads[1:]] == [2, 1]
    assert (forged.notes[0].edits, moved.threads[0].resolved) == (0, False)


def test_hostile_text_in_any_field_stays_text(team, moved):
    cited = Precedent("id", "change", HOSTILE, HOSTILE, "c", f"https://x.test/{HOSTILE}", HOSTILE)
    quoted = Precedent("id", "lesson", HOSTILE, reason=HOSTILE, before=HOSTILE, after=HOSTILE)
    fields = {"message": HOSTILE + team.gitlab.token, "also": [HOSTILE]}
    show(
        team,
        moved,
        finding(1, precedents=[quoted, cited], **fields),
        finding(2, suggestion=Suggestion(first=2, last=2, code=HOSTILE)),
        finding(3, HOSTILE, precedents=[cited, quoted], **fields),
        summary=HOSTILE,
        not_reviewed=[NotReviewed(path=HOSTILE, reason=HOSTILE)],
    )
    assert len(moved.notes) == 3
    assert (team.gitlab.quick_actions, team.gitlab.mentions) == ([], [])
    assert not any(team.gitlab.token in note.body for note in moved.notes)


def test_the_services_own_secrets_are_never_posted(team, moved):
    team.configure(api_token="plain*words*only")
    show(team, moved, finding(1, message="Use plain*words*only or `plain*words*only`."))
    assert "words" not in moved.threads[0].body


@pytest.mark.parametrize("code", ["    one = '```'\n\n    two = 2", ""])
def test_a_suggestion_across_lines_gives_the_intended_file(team, moved, code):
    show(team, moved, finding(2, suggestion=Suggestion(first=1, last=3, code=code)))
    moved.apply_suggestion(moved.threads[0])
    start = f"{code}\nline_2 = 2\n".removeprefix("\n")
    assert team.project.read("new.py", moved.head).startswith(start)


@pytest.mark.parametrize(
    "blind",
    [
        {"status": "failed"},
        {"status": "partial", "not_reviewed": [NotReviewed(path="new.py", reason="no model")]},
        {"judged": []},
    ],
)
def test_a_review_that_did_not_look_resolves_nothing(team, moved, blind):
    show(team, moved, finding(1))
    show(team, moved, **blind)
    assert not moved.threads[0].resolved
    show(team, moved)
    assert moved.threads[0].resolved


def test_a_finding_that_returns_reopens_its_thread_unless_a_person_closed_it(team, moved):
    show(team, moved, finding(1), finding(2))
    moved.threads[1].resolve()
    show(team, moved)
    show(team, moved, finding(1), finding(2))
    assert [thread.resolved for thread in moved.threads] == [False, True]


def test_with_no_model_a_lesson_in_words_alone_reaches_the_summary(team):
    rule = "Never log JSON.stringify of a payload"
    team.space.learn(rule)
    team.space.learn("Keep money in whole cents")
    related, unrelated = team.open(), team.open({"a.py": numbered(3)})
    assert rule in team.summary(related)
    assert "cents" not in team.summary(related)
    assert "Lessons" not in team.summary(unrelated)
    assert not related.threads


def test_lessons_that_a_model_has_weighed_are_not_listed(team, model):
    team.space.learn("Never log JSON.stringify of a payload")
    assert "stringify" not in team.summary(team.open())
