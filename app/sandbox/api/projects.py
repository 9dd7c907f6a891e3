"""Accounts, projects, members and hooks."""

from app.sandbox.accounts import Role
from app.sandbox.api import entities
from app.sandbox.api.calls import Call, Reply, Routes, first
from app.sandbox.hooks import Hook, Json
from app.sandbox.project import Project

routes = Routes()

_HOOK_SECRETS = ("token", "signing_token")


@routes.on("GET", "/version")
def version(call: Call) -> Json:
    return {"version": "15.11.0" if call.instance.legacy else "19.7.0", "revision": "sandbox"}


@routes.on("GET", "/user")
def caller(call: Call) -> Json:
    return entities.user(call.token.user) | {"bot": call.token.user.bot}


@routes.on("GET", "/users/:user")
def user(call: Call) -> Json:
    found = first((u for u in call.instance.users.values() if _is_named(call, u.id)), "User")
    return entities.user(found) | {"bot": found.bot}


@routes.on("GET", "/personal_access_tokens/self")
def token(call: Call) -> Json:
    expiry = call.token.expires_at
    return {
        "id": call.token.user.id,
        "name": "sandbox",
        "user_id": call.token.user.id,
        "scopes": call.token.scopes,
        "active": True,
        "revoked": False,
        "expires_at": expiry.isoformat() if expiry else None,
    }


@routes.on("GET", "/projects")
def projects(call: Call) -> Reply:
    least = call.number("min_access_level", Role.GUEST)
    visible = [p for p in call.instance.projects if p.role(call.token.user) >= least]
    return call.page(visible, lambda found: _project(call, found))


@routes.on("GET", "/projects/:project", Role.GUEST)
def project(call: Call) -> Json:
    return _project(call, call.project)


@routes.on("GET", "/projects/:project/members(/all)?", Role.GUEST)
def members(call: Call) -> Reply:
    return call.page(_members(call), dict)


@routes.on("GET", "/projects/:project/members(/all)?/:user", Role.GUEST)
def member(call: Call) -> Json:
    return first((m for m in _members(call) if _is_named(call, m["id"])), "Member")


@routes.on("GET", "/projects/:project/hooks", Role.MAINTAINER)
def hooks(call: Call) -> Reply:
    return call.page(call.project.hooks, _hook)


@routes.on("POST", "/projects/:project/hooks", Role.MAINTAINER)
def add_hook(call: Call) -> Json:
    call.needs("url")
    added = Hook(next(call.instance.ids), _hook_settings(call))
    call.project.hooks.append(added)
    return _hook(added)


@routes.on("GET", "/projects/:project/hooks/:hook", Role.MAINTAINER)
def hook(call: Call) -> Json:
    return _hook(_named_hook(call))


@routes.on("PUT", "/projects/:project/hooks/:hook", Role.MAINTAINER)
def edit_hook(call: Call) -> Json:
    edited = _named_hook(call)
    if call.needs("url") != edited.settings["url"]:
        edited.settings.pop("token", None)
    edited.settings |= _hook_settings(call)
    return _hook(edited)


@routes.on("DELETE", "/projects/:project/hooks/:hook", Role.MAINTAINER)
def delete_hook(call: Call) -> Reply:
    call.project.hooks.remove(_named_hook(call))
    return Reply(204)


def _is_named(call: Call, user_id: int) -> bool:
    return str(user_id) == call.names["user"]


def _project(call: Call, found: Project) -> Json:
    def access(roles: dict[int, Role]) -> Json | None:
        role = roles.get(call.token.user.id)
        return {"access_level": role} if role else None

    name = found.path.rpartition("/")[2]
    return {
        "id": found.id,
        "name": name,
        "path": name,
        "path_with_namespace": found.path,
        "default_branch": found.default_branch,
        "empty_repo": not found.repository.branches(),
        "archived": False,
        "visibility": "private",
        "web_url": found.web_url,
        "http_url_to_repo": f"{found.web_url}.git",
        "permissions": {
            "project_access": access(found.members),
            "group_access": access(found.inherited),
        },
    } | found.settings


def _members(call: Call) -> list[Json]:
    roles = call.project.members
    if "/members/all" in call.request.path:
        roles = {user.id: call.project.role(user) for user in call.instance.users.values()}
    users = call.instance.users
    return [entities.user(users[n]) | {"access_level": role} for n, role in roles.items() if role]


def _named_hook(call: Call) -> Hook:
    return first((h for h in call.project.hooks if str(h.id) == call.names["hook"]), "Hook")


def _hook_settings(call: Call) -> Json:
    unknown = ("signing_token", "emoji_events") if call.instance.legacy else ()
    return {name: value for name, value in call.params.items() if name not in unknown}


def _hook(found: Hook) -> Json:
    public = {name: value for name, value in found.settings.items() if name not in _HOOK_SECRETS}
    present = {f"{name}_present": bool(found.settings.get(name)) for name in _HOOK_SECRETS}
    return {"id": found.id, "alert_status": "executable"} | public | found.switches | present
