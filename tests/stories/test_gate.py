"""A blocking finding holds the merge, whichever pipeline is the head."""

import pytest

from app.cli.demo import shop
from tests.support.service import wait_for

SET_UP = {".precedent.yml": "gate: major\n", ".gitlab-ci.yml": "test:\n  script: make test\n"}


@pytest.fixture
def project(project, service):
    project.commit(SET_UP, "Set up reviews")
    project.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON).merge("rebase")
    service.settle()
    return project


def test_the_merge_waits_until_the_finding_is_fixed_and_the_tests_pass(service, project):
    request = project.open(shop.REPEAT_TITLE, shop.REPEAT)
    for kind in ("branch", "merged-results", "merged-results"):
        request.run_pipeline(kind)
        service.settle()
        assert not request.may_merge

    request.push(shop.CORRECTION)
    service.settle()
    assert not request.may_merge
    pipeline = request.run_pipeline("merged-results")
    service.settle()
    assert (pipeline.jobs["precedent"], request.may_merge) == ("success", True)


def test_a_hook_without_pipeline_events_still_gates_a_late_pipeline(service, project):
    project.hooks[0].settings["pipeline_events"] = False
    request = project.open(shop.REPEAT_TITLE, shop.REPEAT)
    wait_for(lambda: project.statuses, "the review's status")
    request.run_pipeline("merged-results")
    service.settle()
    assert not request.may_merge
