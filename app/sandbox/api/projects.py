"""Accounts, projects and members."""

from app.sandbox.accounts import Role
from app.sandbox.api import entities
from app.sandbox.api.calls import Call, Reply, Routes, first
from app.sandbox.hooks import Json
from app.sandbox.project import Project

routes = Routes()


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
    """Unless it is narrowed to memberships, the list has every public project too."""
    least = call.number("min_access_level", Role.GUEST)
    only_joined = call.flag("membership") or "min_access_level" in call.params
    visible = []
    for found in call.instance.projects:
        visibility = found.settings.get("visibility", "private")
        if call.params.get("visibility", visibility) != visibility:
            continue
        is_public = visibility in ("public", "internal")
        if found.role(call.token.user) >= least or (is_public and not only_joined):
            visible.append(found)
    return call.page(visible, lambda found: describe_project(call, found))


@routes.on("GET", "/projects/:project", Role.GUEST)
def project(call: Call) -> Json:
    return describe_project(call, call.project)


@routes.on("GET", "/projects/:project/members(/all)?", Role.GUEST)
def members(call: Call) -> Reply:
    return call.page(_members(call), dict)


@routes.on("GET", "/projects/:project/members(/all)?/:user", Role.GUEST)
def member(call: Call) -> Json:
    return first((m for m in _members(call) if _is_named(call, m["id"])), "Member")


def _is_named(call: Call, user_id: int) -> bool:
    return str(user_id) == call.names["user"]


def describe_project(call: Call, found: Project) -> Json:
    def access(role: Role | None) -> Json | None:
        return {"access_level": role} if role else None

    name = found.path.rpartition("/")[2]
    return {
        "id": found.id,
        "name": name,
        "path": name,
        "path_with_namespace": found.path,
        "namespace": _namespace(found),
        "default_branch": found.default_branch,
        "empty_repo": not found.repository.branches(),
        "archived": False,
        "visibility": "private",
        "web_url": found.web_url,
        "http_url_to_repo": f"{found.web_url}.git",
        "permissions": {
            "project_access": access(found.members.get(call.token.user.id)),
            "group_access": access(found.inherited_role(call.token.user)),
        },
    } | found.settings


def _namespace(found: Project) -> Json:
    path = found.path.rpartition("/")[0]
    if found.group:
        return {"id": found.group.id, "kind": "group", "full_path": path}
    return {"kind": "user", "full_path": path}


def _members(call: Call) -> list[Json]:
    roles = call.project.members
    if "/members/all" in call.request.path:
        roles = {user.id: call.project.role(user) for user in call.instance.users.values()}
    users = call.instance.users
    return [entities.user(users[n]) | {"access_level": role} for n, role in roles.items() if role]
