"""Whose token works, for how long, and where it ends up."""

import base64
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from app.dashboard.sessions import COOKIE
from app.sandbox import Role
from app.service import check_settings
from app.settings import Settings, load_settings
from memory_engine import PrecedentError
from tests.support.pages import words
from tests.support.people import Caller, service_with_sign_in
from tests.support.service import READ_TOKEN

RULE = "Never eval input"


def statuses(caller, project):
    """Of the API, MCP and a page."""
    where = {"project": project.id}
    replies = (
        caller.post("/recall", params=where, json={"query": "eval"}),
        caller.rpc("tools/list", {}),
        caller.get("/memory", params=where),
    )
    return {reply.status_code for reply in replies}


def to_gitlab(browser, gitlab, user, wanted=""):
    """The address to which GitLab sends the browser back."""
    gitlab.oauth.consenting = user
    address = browser.get("/sign-in-gitlab", params={"next": wanted}).headers["location"]
    return browser.get(address).headers["location"]


@pytest.fixture(params=["token", "oauth"])
def session(request, gitlab, service, member, admin, project):
    admin.taught(project.path, RULE)
    person, browser = member(Role.DEVELOPER), Caller(service)
    if request.param == "token":
        reply = browser.post("/sign-in", data={"token": person.token})
    else:
        reply = browser.get(to_gitlab(browser, gitlab, person.user))
    assert reply.status_code == 303
    browser.user, browser.token = person.user, list(gitlab.tokens)[-1]
    return browser


def test_a_session_teaches_with_its_own_forms_and_does_not_open_the_api(session, project):
    form = {"project": project.id, "text": "Close every cursor"}
    assert session.post("/teach", data=form).status_code == 403
    shown = session.post("/teach", data=form | {"csrf": session.csrf()}, follow_redirects=True)
    assert "Close every cursor" in words(shown)
    assert session.user.username in words(shown)
    assert session.get("/stats").status_code == 401


def test_a_session_follows_the_membership_and_ends_with_the_token(gitlab, session, project):
    where = {"project": project.id}
    project.members[session.user.id] = Role.REPORTER
    assert "Read only" in words(session.get("/memory", params=where))
    del project.members[session.user.id]
    reply = session.get("/memory", params=where)
    assert (reply.status_code, RULE in reply.text) == (403, False)
    assert "no project that this service reviews" in words(reply)
    del gitlab.tokens[session.token]
    assert session.get("/memory", params=where).next_request.url.path == "/sign-in"


def test_a_token_is_in_no_cookie_file_or_log(gitlab, service, session, project):
    form = {"project": project.id, "text": "Close every cursor", "csrf": session.csrf()}
    assert session.post("/teach", data=form).status_code == 303
    gitlab.fail("GET", "^/user$", 500)
    assert session.get("/").status_code == 503
    cookie = session.cookies[COOKIE]
    written = [file.read_bytes() for file in service.folder.rglob("*") if file.is_file()]
    for content in (cookie.encode(), base64.urlsafe_b64decode(f"{cookie}=="), *written):
        assert session.token.encode() not in content


@pytest.mark.parametrize("path", ["^/user$", "^/projects$", "^/groups$"])
@pytest.mark.parametrize("status", [500, 400])
def test_a_person_is_refused_if_gitlab_cannot_confirm_them(
    path, status, gitlab, service, member, admin, project
):
    admin.taught(project.path, RULE)
    person = member(Role.MAINTAINER)
    assert statuses(person, project) == {200}
    gitlab.fail("GET", path, status, times=None)
    assert statuses(person, project) == {503}
    assert "could not be confirmed" in person.get("/stats").json()["detail"]
    assert statuses(admin, project) == statuses(Caller(service, READ_TOKEN), project) == {200}


def test_a_role_counts_from_reporter_up_however_it_was_given(gitlab, member, admin, project):
    admin.taught(project.path, RULE)
    project.settings["visibility"] = "public"
    invited = gitlab.group(f"invited{project.id}")
    project.shared_with[invited] = Role.REPORTER
    assert statuses(member(Role.NONE), project) == statuses(member(Role.GUEST), project) == {403}
    assert statuses(member(Role.REPORTER, project.group), project) == {200}
    guest = member(Role.OWNER, invited)
    assert statuses(guest, project) == {200}
    assert guest.teach(project.path, "Close every cursor").status_code == 403


def test_owning_a_project_that_the_bot_is_not_in_gives_nothing(gitlab, member):
    own = gitlab.create_project("stranger/toy")
    del own.members[gitlab.bot.id]
    assert statuses(member(Role.OWNER, own), own) == {403}


def test_a_token_that_gitlab_refuses_gets_401(gitlab, service, member, project):
    user = member(Role.OWNER).user
    narrow, of_a_job = gitlab.add_token(user, ("read_user",)), gitlab.add_token(user, job=True)
    for token in ("wrong", "two words", "x" * 5000, narrow, of_a_job):
        assert statuses(Caller(service, token), project) == {401}
    for token in ("", "pässword", "a\nb", narrow):
        assert Caller(service).post("/sign-in", data={"token": token}).status_code == 401


def test_gitlab_is_asked_once_in_a_while_and_never_with_sign_in_off(gitlab, project, tmp_path):
    with service_with_sign_in(tmp_path, gitlab) as service:
        person = Caller.member(gitlab, service, {project: Role.REPORTER})
        gitlab.requests.clear()
        assert statuses(person, project) <= {200, 404}
        assert gitlab.requests.count("GET /user") == 1
        service.kill()
        service.environment["PRECEDENT_GITLAB_SIGN_IN"] = "false"
        service.start()
        gitlab.requests.clear()
        assert (statuses(person, project), gitlab.requests) == ({401}, [])


def test_no_setting_lets_a_lost_membership_last_over_five_minutes(monkeypatch, tmp_path):
    monkeypatch.setenv("PRECEDENT_MEMBERSHIP_SECONDS", "301")
    with pytest.raises(PrecedentError, match="PRECEDENT_MEMBERSHIP_SECONDS"):
        load_settings(tmp_path)


def test_oauth_needs_sign_in_and_the_services_address():
    secrets = dict.fromkeys(("gitlab_token", "gitlab_webhook_secret", "api_token"), "secret")
    with pytest.raises(PrecedentError, match="PRECEDENT_GITLAB_SIGN_IN, PRECEDENT_PUBLIC_URL"):
        check_settings(Settings(**secrets, gitlab_client_id="abc"))


def test_oauth_leads_back_to_the_page_that_was_wanted(gitlab, service, member, admin, project):
    admin.taught(project.path, RULE)
    browser, wanted = Caller(service), f"memory?project={project.id}"
    assert "Sign in with GitLab" in browser.get(wanted, follow_redirects=True).text
    back = to_gitlab(browser, gitlab, member(Role.REPORTER).user, wanted)
    assert RULE in browser.get(back, follow_redirects=True).text
    assert gitlab.tokens[list(gitlab.tokens)[-1]].scopes == ("read_api",)


def test_oauth_takes_only_the_answer_to_this_browsers_attempt(gitlab, service, member):
    user, browser, other = member(Role.OWNER).user, Caller(service), Caller(service)
    theirs = to_gitlab(other, gitlab, user)
    assert "not begun in this browser" in words(browser.get(theirs))
    own = dict(parse_qsl(urlsplit(to_gitlab(browser, gitlab, user)).query))
    assert "another attempt" in words(browser.get(theirs))
    stolen = dict(parse_qsl(urlsplit(theirs).query)) | {"state": own["state"]}
    assert "GitLab refused" in words(browser.get(f"/sign-in-callback?{urlencode(stolen)}"))
    assert "did not authorize" in words(browser.get(to_gitlab(browser, gitlab, None)))
    assert "no project" in words(browser.get(to_gitlab(browser, gitlab, gitlab.stranger)))
    assert COOKIE not in browser.cookies
