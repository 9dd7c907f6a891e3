"""Groups, with their projects and members."""

from functools import partial

from app.sandbox.accounts import Role
from app.sandbox.api import entities
from app.sandbox.api.calls import Call, Reply, Routes, first
from app.sandbox.api.projects import describe_project
from app.sandbox.group import Group
from app.sandbox.hooks import Json
from app.sandbox.project import Project

routes = Routes("/groups")


@routes.on("GET", "")
def groups(call: Call) -> Reply:
    least = call.number("min_access_level", Role.GUEST)
    joined = [group for group in call.instance.groups if group.role(call.token.user) >= least]
    return call.page(joined, _group)


@routes.on("GET", "/:group")
def group(call: Call) -> Json:
    """No field names the tier, but the Enterprise Edition adds some, and a licence more."""
    fields = _group(call.group)
    if call.instance.tier != "community":
        fields["membership_lock"] = False
    if call.instance.tier == "premium":
        fields["ip_restriction_ranges"] = None
    return fields


@routes.on("GET", "/:group/descendant_groups")
def subgroups(call: Call) -> Reply:
    below = [group for group in call.instance.groups if call.group.holds(group.path)]
    return call.page([group for group in below if group.is_visible_to(call.token.user)], _group)


@routes.on("GET", "/:group/projects")
def projects(call: Call) -> Reply:
    asked = [call.group]
    if call.flag("include_subgroups"):
        asked += [group for group in call.instance.groups if call.group.holds(group.path)]
    with_shared = call.flag("with_shared") or "with_shared" not in call.params
    least = call.number("min_access_level", Role.GUEST)
    found = []
    for project in call.instance.projects:
        is_shared = with_shared and any(group in asked for group in project.shared_with)
        if (project.group in asked or is_shared) and project.role(call.token.user) >= least:
            found.append(project)
    return call.page(found, partial(_listed_project, call))


@routes.on("GET", "/:group/members(/all)?/:user")
def member(call: Call) -> Json:
    user = first(
        (u for u in call.instance.users.values() if str(u.id) == call.names["user"]), "User"
    )
    role = call.group.members.get(user.id)
    if "/members/all" in call.request.path:
        role = call.group.role(user)
    return entities.user(user) | {"access_level": first(filter(None, [role]), "Member")}


def _listed_project(call: Call, project: Project) -> Json:
    """Unlike `/projects`, a group's list does not give the caller's role."""
    fields = describe_project(call, project)
    del fields["permissions"]
    return fields


def _group(found: Group) -> Json:
    name, above = found.path.rpartition("/")[2], found.instance.groups_above(found.path)
    return {
        "id": found.id,
        "name": name,
        "path": name,
        "full_path": found.path,
        "visibility": found.visibility,
        "parent_id": above[-1].id if above else None,
        "web_url": found.web_url,
    }
