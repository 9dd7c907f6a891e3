"""A mistake in `.precedent.yml` never makes a project louder, or lets a merge through."""

import html

import pytest

from app.cli.demo import shop


@pytest.fixture
def project(project, service):
    project.commit({".precedent.yml": "mode: shadow\n"}, "Try reviews in shadow")
    project.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON).merge()
    service.settle()
    return project


def repeat_under(settings, project, service, **options):
    project.commit({".precedent.yml": settings}, "Change the settings")
    request = project.open(shop.REPEAT_TITLE, shop.REPEAT)
    service.settle(**options)
    return request


def test_the_last_good_mode_and_gate_outlive_a_restart(service, project):
    assert not repeat_under("mode: shadow\ndrafts: !!bool maybe\n", project, service).notes
    service.stop()
    service.start()
    assert not repeat_under("mdoe: shadow\n", project, service).notes

    assert repeat_under("gate: major\n", project, service).threads
    request = repeat_under("gate: majr\n", project, service)
    assert request.head_pipeline.jobs["precedent"] == "failed"
    assert "gate on line 1 is not used" in request.comments[0].body


def test_with_no_good_value_the_dashboard_says_why_nothing_is_posted(gitlab, service, project):
    new = gitlab.create_project("shop/team/new", shop.START)
    new.hooks = project.hooks
    request = repeat_under("mode: shadwo\n", new, service, failed=1)
    assert (request.notes, new.statuses) == ([], [])
    for page in ("/failures", f"/reviews?project={new.id}"):
        shown = html.unescape(service.client.get(page).raise_for_status().text)
        assert "Nothing is posted, because there is no good value for mode." in shown

    new.commit({".precedent.yml": "mode: comment\n"}, "Mend the settings")
    service.client.post("/jobs/retry").raise_for_status()
    service.settle()
    assert request.comments
