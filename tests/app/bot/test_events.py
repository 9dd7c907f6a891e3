import json

import pytest

from app.bot.events import Ignored, decide
from app.bot.tasks import parse_task
from app.settings import Settings
from memory_engine import PrecedentError

NOW = 1_000.0


def decided(payload):
    return decide(payload, Settings(), NOW)


def kind(payload):
    decision = decided(payload)
    return None if isinstance(decision, Ignored) else decision.kind


def event(changes=None, **attributes):
    request = {"iid": 3, "target_project_id": 7, "source_project_id": 9, "state": "opened"}
    request |= {"action": "update", "last_commit": {"id": "b" * 40}, "updated_at": "noon"}
    return {
        "object_kind": "merge_request",
        "object_attributes": request | attributes,
        "changes": changes,
    }


def changed(**fields):
    return {name: {"previous": old, "current": new} for name, (old, new) in fields.items()}


def note(body, **attributes):
    return {
        "object_kind": "note",
        "object_attributes": {"id": 5, "note": body, **attributes},
        "merge_request": {"iid": 3, "target_project_id": 7},
    }


def pipeline(request=None, **attributes):
    return {
        "object_kind": "pipeline",
        "object_attributes": {"id": 8, "ref": "pay", "source": "push"} | attributes,
        "merge_request": request,
        "project": {"id": 7},
    }


def emoji(name, action="award"):
    award = {"id": 1, "user_id": 2, "awardable_type": "Note", "awardable_id": 5}
    return note("") | {
        "object_kind": "emoji",
        "object_attributes": award | {"name": name, "action": action},
    }


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (event(action="open"), "review"),
        (event(action="reopen"), "review"),
        (event(oldrev="a" * 40), "review"),
        (event(changed(draft=(True, False))), "review"),
        (event(changed(title=("[WIP] Pay", "Pay"))), "review"),
        (event(changed(target_branch=("next", "main"))), "review"),
        (event(action=None), "review"),
        (event(action="merge", state="merged"), "merge"),
        (event(action=None, state="merged"), "merge"),
        (event(), None),
        (event(oldrev="a" * 40, state="merged"), None),
        (event(changed(draft=(False, True))), None),
        (event(changed(title=("Draft: Pay", "Draft: Pay twice"))), None),
        (event(changed(title=("Drafting contracts", "Contracts"))), None),
        (event(changed(labels=([], ["bug"])) | {"reviewers": [[], [{"id": 1}]]}), None),
        (event(action="approved"), None),
        (event(action="close", state="closed"), None),
        (note("@precedent help"), "note"),
        (note("False positive."), "note"),
        (note("Looks good. Mail ops@example.com about `@decorators`."), None),
        (note("<!-- precedent:reply:4 -->\n\nA false positive, @precedent"), None),
        (note("assigned to @precedent", system=True), None),
        (note("@precedent help") | {"merge_request": None}, None),
        (emoji("thumbsdown"), "thumbs-down"),
        (emoji("thumbsdown_tone3", "revoke"), "thumbs-down"),
        (emoji("thumbsup"), None),
        (pipeline(), "pipeline"),
        (pipeline({"iid": 3}, source="merge_request_event"), "gate"),
        (pipeline({"iid": 3}, source="parent_pipeline"), None),
        (pipeline(tag=True), None),
        ({"object_kind": "pipeline"}, None),
        ({"object_kind": "push"}, None),
        ({"object_kind": ["merge_request"]}, None),
        ({}, None),
    ],
)
def test_each_event_gets_its_decision(payload, expected):
    assert kind(payload) == expected


def test_samples_from_real_instances(shared_data):
    files = (shared_data / "gitlab-payloads").glob("*.json")
    kinds = {f.stem: kind(json.loads(f.read_text())) for f in files if f.stem[:4] != "api_"}
    assert {name: found for name, found in kinds.items() if found} == {
        "mr_open_2025": "review",
        "mr_reopen_2025": "review",
        "mr_update_push_2020": "review",
        "mr_update_ready_2023": "review",
        "system_hook_mr": "review",
        "mr_merge_2023": "merge",
        "pipeline": "gate",
    }


def test_a_task_belongs_to_the_target_project_and_survives_the_queue():
    task = decided(event(oldrev="a" * 40))
    assert (task.project, task.partition, task.not_before) == (7, "7!3", NOW + 3)
    assert parse_task(json.loads(task.model_dump_json())) == task


def test_only_the_same_event_has_the_same_key():
    push = event(oldrev="a" * 40)
    assert decide(push, Settings(), NOW + 60).key == decided(push).key
    others = [event(action="open"), event(action="reopen"), event(changed(draft=(True, False)))]
    others += [event(action="merge"), event(action="merge", state="merged")]
    assert len({decided(payload).key for payload in (push, *others)}) == 6


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ([], "JSON object"),
        ({"object_kind": "merge_request"}, "object_attributes"),
        (event(iid="../../users"), "iid"),
        (event(iid=2**70), "iid"),
        (event(target_project_id=None), "target_project_id"),
        (event(last_commit={"id": "../x"}), "last_commit"),
    ],
)
def test_a_malformed_event_names_its_fault(payload, cause):
    with pytest.raises(PrecedentError, match=cause):
        decided(payload)
