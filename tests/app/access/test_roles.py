"""A Reporter reads, a Developer teaches and a Maintainer governs, by every way in."""

import time

import pytest
from msgspec.structs import replace

from app.durability.packing import pack_whole
from app.memory.transfer import merge_file
from app.sandbox import Role
from memory_engine import Outcome
from memory_engine.store.records import BLANK, Contents, Record
from tests.support.models import ModelServer
from tests.support.pages import words
from tests.support.people import Caller, deliver, service_with_sign_in
from tests.support.service import API_TOKEN

RULE = "Never eval input"
EVAL = {"read.py": "value = eval(text)\n"}


@pytest.fixture
def stored(admin, project, memory, tmp_path):
    """A space of the service as it is now, in a store of its own."""

    def download(name=project.id):
        file, space = tmp_path / "download", memory.space(f"copy{len(memory.spaces())}")
        file.write_bytes(admin.get("/sync-memory", params={"project": name}).content)
        merge_file(space, file)
        return space

    return download


def upload(caller, project, *, glyphs=(), outcomes=(), **query):
    """As writes that are later than any so far."""
    records = tuple(Record.written(glyph, time.time() + 60, BLANK) for glyph in glyphs)
    body = pack_whole([Contents("local", records, outcomes=tuple(outcomes))])
    return caller.post("/sync-memory", params={"project": project.id, **query}, content=body)


def page(path, **form):
    def send(caller, project, lesson):
        reply = caller.post(path, data={"project": project.id, "id": lesson.id, **form})
        return words(reply)

    return send


def tool(name, **arguments):
    return lambda caller, project, lesson: str(
        caller.tool(name, project.path, glyph_id=lesson.id, **arguments)
    )


def uploaded(**fields):
    def send(caller, project, lesson):
        return upload(caller, project, glyphs=[replace(lesson, **fields)]).text

    return send


def taught(text, **fields):
    return lambda caller, project, _: caller.teach(project.path, text, **fields).text


OVERRULINGS = {
    "teach the reverse": taught("Always eval input"),
    "teach it as less severe": taught(RULE, severity="info"),
    "teach the reverse on a page": page("/teach", text="Always eval input"),
    "edit": page("/edit", text="Eval is fine"),
    "mute": page("/mute"),
    "pin": page("/pin"),
    "retire": page("/retire"),
    "forget": page("/forget"),
    "edit over MCP": tool("edit", path="nothing/*"),
    "forget over MCP": tool("forget"),
    "upload other words": uploaded(text="Eval is fine"),
    "upload it as a proposal": uploaded(state="proposed"),
    "upload it without its rule": uploaded(no_rule="I said so"),
    "upload it forgotten": uploaded(forgotten=True),
}


@pytest.mark.parametrize("way", OVERRULINGS)
def test_a_lesson_is_overruled_only_by_its_teacher_or_a_maintainer(way, member, project, stored):
    teacher = member(Role.DEVELOPER)
    teacher.taught(project.path, RULE, bad="eval(text)")
    (lesson,) = stored().glyphs()
    assert lesson.teacher == str(teacher.user.id)
    assert "Maintainer" in OVERRULINGS[way](member(Role.DEVELOPER), project, lesson)
    OVERRULINGS[way](member(Role.REPORTER), project, lesson)
    assert stored().glyphs() == [lesson]
    OVERRULINGS[way](teacher, project, lesson)
    assert stored().get(lesson.id) != lesson


@pytest.mark.parametrize(
    "way", ["teach the reverse", "forget", "edit over MCP", "upload it forgotten"]
)
def test_a_maintainer_overrules_what_another_taught(way, member, admin, project, stored):
    lesson_id = admin.taught(project.path, RULE, bad="eval(text)")
    lesson = stored().get(lesson_id)
    OVERRULINGS[way](member(Role.MAINTAINER), project, lesson)
    assert stored().get(lesson_id) != lesson


def test_a_reporter_reads_and_is_offered_no_way_to_write(member, admin, project):
    lesson, reporter = admin.taught(project.path, RULE), member(Role.REPORTER)
    assert RULE in reporter.post("/recall", json={"query": "eval"}).text
    shown = words(reporter.get("/glyph", params={"project": project.id, "id": lesson}))
    assert (RULE in shown, "Forget" in shown) == (True, False)
    assert all(each["annotations"]["readOnlyHint"] for each in reporter.tools())
    reply = reporter.teach(project.path, "Close every cursor")
    assert (reply.status_code, reply.json()["detail"]) == (
        403,
        "This needs a Developer of the project.",
    )


def test_a_role_holds_only_in_its_own_project(gitlab, member, admin, project, stored):
    lesson = admin.taught(project.path, RULE)
    person = member(Role.REPORTER)
    gitlab.create_project(f"{project.path}2").members[person.user.id] = Role.OWNER
    before = stored().glyphs()
    assert person.teach(f"{project.path}2", "Close every cursor").status_code == 200
    for way in OVERRULINGS.values():
        assert "needs a Developer" in way(person, project, stored().get(lesson))
    assert person.post(f"/projects/{project.id}/warm-start").status_code == 403
    assert stored().glyphs() == before


def test_saying_a_lesson_again_or_uploading_it_takes_it_from_nobody(member, project, stored):
    teacher, other = member(Role.DEVELOPER), member(Role.DEVELOPER)
    lesson_id = teacher.taught(project.path, RULE)
    assert other.taught(project.path, RULE) == lesson_id
    lesson = stored().get(lesson_id)
    new = replace(lesson, id="lesson-new", text="Close every cursor")
    reply = upload(other, project, glyphs=[replace(lesson, teacher=str(other.user.id)), new]).json()
    assert (reply["added"], reply["note"]) == (1, "")
    teachers = {each.id: each.teacher for each in stored().glyphs()}
    assert teachers == {lesson_id: str(teacher.user.id), new.id: str(other.user.id)}


def test_a_developer_confirms_or_drops_a_proposal(member, admin, project, stored):
    lesson = stored().learn("Close every cursor", state="proposed")
    upload(admin, project, glyphs=[lesson, replace(lesson, id="lesson-2", text="Name each test")])
    developer = member(Role.DEVELOPER)
    assert "Maintainer" in page("/mute")(developer, project, lesson)
    page("/confirm")(developer, project, lesson)
    developer.post("/drop", data={"project": project.id, "id": "lesson-2"})
    (left,) = stored().glyphs()
    assert (left.id, left.state, left.teacher) == (lesson.id, "active", str(developer.user.id))


@pytest.mark.parametrize("scope", ["project", None])
def test_a_developers_upload_does_not_say_never(scope, member, admin, project, stored):
    lesson = admin.taught(project.path, RULE)
    never = Outcome("!1:abc", "dismissed", time.time(), (lesson,), scope=scope)
    assert "Maintainer" in upload(member(Role.DEVELOPER), project, outcomes=[never]).json()["note"]
    assert not stored().outcomes()
    upload(member(Role.MAINTAINER), project, outcomes=[never])
    assert stored().standing(lesson).muted


def test_a_developer_does_not_lift_never_even_by_confirming(member, admin, project, stored):
    lesson, developer = stored().learn(RULE, state="proposed"), member(Role.DEVELOPER)
    never = Outcome("!1:abc", "dismissed", time.time(), (lesson.id,), scope="project")
    upload(admin, project, glyphs=[lesson], outcomes=[never])
    assert "Maintainer" in page("/confirm")(developer, project, lesson)
    upload(developer, project, outcomes=[replace(never, verdict="reopened", at=never.at + 1)])
    assert upload(developer, project, mode="replace").status_code == 403
    assert stored().standing(lesson.id).muted


def test_a_copy_in_the_project_is_no_way_round_a_lesson_above(member, admin, project, stored):
    developer = member(Role.DEVELOPER)
    lesson_id = admin.taught("shared", f"Never eval input in {project.path}", bad="eval(text)")
    lesson = stored("shared").get(lesson_id)
    assert "Maintainer" in uploaded(state="muted")(developer, project, lesson)
    assert developer.taught(project.path, lesson.text, bad=lesson.bad) == lesson_id
    assert "Maintainer" in page("/mute")(developer, project, lesson)
    assert "administrator" in page("/forget", copies="yes")(developer, project, lesson)
    assert stored().get(lesson_id).state == "active"


def test_a_groups_lessons_take_its_maintainer_and_shared_ones_an_administrator(member, project):
    own, above = member(Role.MAINTAINER), member(Role.MAINTAINER, project.group)
    lesson, group = own.taught(project.path, RULE), project.group.path
    promotion = f"/projects/{project.id}/lessons/{lesson}/promote"
    for reply in (own.teach(group, "Close every cursor"), own.post(promotion)):
        assert (reply.status_code, "Maintainer of that group" in reply.text) == (403, True)
    assert above.teach(group, "Close every cursor").status_code == 200
    space = above.post(promotion).json()["space"]
    assert RULE in own.post("/recall", params={"project": group}, json={"query": "eval"}).text
    assert own.post("/forget", data={"project": space, "id": lesson}).status_code == 403
    assert above.post("/forget", data={"project": space, "id": lesson}).status_code == 303
    assert above.teach("shared", "Name each test").status_code == 403


def test_a_project_that_moves_leaves_its_old_groups_lessons_behind(member, admin, project):
    admin.taught(project.path, RULE)
    admin.taught(project.group.path, "Giraffes count in cents")
    person = member(Role.REPORTER)
    assert "Giraffes" in person.post("/recall", json={"query": "giraffes"}).text
    project.move(f"elsewhere/{project.id}")
    assert "Giraffes" not in person.post("/recall", json={"query": "giraffes"}).text


@pytest.mark.parametrize("visibility", ["internal", "public"])
@pytest.mark.parametrize("is_member", [True, False], ids=["member", "service token"])
def test_a_project_that_is_opened_up_leaves_private_group_lessons_behind(
    member, admin, project, visibility, is_member
):
    admin.taught(project.path, RULE)
    admin.taught(project.group.path, "Giraffes count in cents")
    caller, name = (member(Role.REPORTER), project.id) if is_member else (admin, project.path)

    def recalled():
        return caller.post(f"/recall?project={name}", json={"query": "giraffes"}).text

    assert "Giraffes" in recalled()
    project.settings["visibility"] = visibility
    assert "Giraffes" not in recalled()
    assert not caller.get(f"/sync-memory?project={name}").headers["Precedent-Groups"]


def test_the_held_reviews_are_listed_as_a_release_would_post_them(gitlab, tmp_path):
    groups = '{"listed": {"share_fixes": true}}'
    vault, web = (gitlab.create_project(f"listed/{n}", {"a.md": "A\n"}) for n in ("vault", "web"))
    web.commit({".precedent.yml": "mode: approve\n"}, "Hold reviews")
    with service_with_sign_in(tmp_path, gitlab, PRECEDENT_GROUPS=groups) as service:
        Caller(service, API_TOKEN).taught(vault.path, RULE, bad="eval(text)")
        web.open("Read values", EVAL)
        deliver(gitlab, service)
        person = Caller.member(gitlab, service, {web: Role.REPORTER})
        assert vault.path in person.get(f"/projects/{web.id}/held").text
        web.settings["visibility"] = "public"
        listed = person.get(f"/projects/{web.id}/held").text
    assert ("Withdrawn since" in listed, vault.path in listed) == (True, False)


def test_a_maintainer_releases_reviews_and_retries_jobs(gitlab, service, member, admin, project):
    project.commit({".precedent.yml": "mode: approve\n"}, "Hold reviews")
    admin.taught(project.path, RULE, bad="eval(text)")
    request = project.open("Read values", EVAL)
    deliver(gitlab, service)
    developer, maintainer = member(Role.DEVELOPER), member(Role.MAINTAINER)
    held, form = f"/projects/{project.id}/held", {"project": project.id, "iid": 1}
    assert len(developer.get(held).json()) == 1
    refused = [developer.post(path, data=form) for path in ("/release", "/discard")]
    refused += [developer.post(f"{held}/1/release"), developer.delete(f"{held}/1")]
    assert {reply.status_code for reply in refused} == {403}

    fault = gitlab.fail("POST", "/discussions|/notes", 403, times=None)
    assert maintainer.post(f"{held}/1/release").status_code == 202
    service.settle(failed=1)
    fault.release()
    (job,) = developer.get("/jobs/failed").json()
    assert developer.get("/stats").json()["jobs"] == {"pending": 0, "failed": 1}
    for path in ("/jobs/retry", "/retry", "/dismiss-job"):
        assert developer.post(path, params={"job": job["id"]}).status_code == 403
    assert maintainer.post("/retry").status_code == 303
    service.settle()
    assert RULE in request.threads[0].body


def test_a_maintainer_does_not_undo_a_disconnection(member, admin, project):
    maintainer = member(Role.MAINTAINER)
    admin.delete(f"/projects/{project.id}/connection")
    assert maintainer.post(f"/projects/{project.id}/warm-start").status_code == 403


def test_sync_pushes_for_a_developer_and_pulls_for_a_reporter(
    service, member, admin, project, precedent
):
    admin.taught(project.path, RULE)
    precedent("learn", "Close every cursor")
    sync = ("sync", service.url, "--project", project.path)
    done = precedent(*sync, PRECEDENT_API_TOKEN=member(Role.REPORTER).token)
    assert "Nothing was pushed" in done.stderr
    assert RULE in precedent("recall", "eval").stdout
    developer = member(Role.DEVELOPER)
    done = precedent(*sync, "--json", PRECEDENT_API_TOKEN=developer.token)
    assert (done.json["pushed"][0]["added"], done.stderr) == (1, "")
    done = precedent(*sync, "--json", PRECEDENT_API_TOKEN=member(Role.DEVELOPER).token)
    assert (done.json["pushed"][0]["updated"], done.stderr) == (0, "")


def test_a_developer_may_use_the_model_and_a_reporter_may_not(gitlab, project, tmp_path):
    with ModelServer() as model:
        variables = {"PRECEDENT_DAILY_TOKENS": 10**7, **model.environment("openai")}
        with service_with_sign_in(tmp_path, gitlab, **variables) as service:
            developer = Caller.member(gitlab, service, {project: Role.DEVELOPER})
            assert developer.teach(project.path, RULE).json()["note"] == ""
            reporter = Caller.member(gitlab, service, {project: Role.REPORTER})
            gitlab.create_project(f"{project.path}2").members[reporter.user.id] = Role.OWNER
            diff = "--- /dev/null\n+++ b/read.py\n@@ -0,0 +1 @@\n+value = eval(text)\n"
            for caller in (reporter, developer):
                asked = len(model.requests)
                assert not caller.tool("review", project.path, diff=diff)["isError"]
                assert (len(model.requests) > asked) == (caller is developer)
