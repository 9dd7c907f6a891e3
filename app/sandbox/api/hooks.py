"""The hooks of projects and groups."""

from collections.abc import Callable

from app.sandbox.accounts import Role
from app.sandbox.api.calls import ApiError, Call, Handler, Reply, Routes, first
from app.sandbox.hooks import Hook, Json

routes = Routes()

_SECRETS = ("token", "signing_token")


def _on(method: str, path: str = "") -> Callable[[Handler], Handler]:
    def add(handle: Handler) -> Handler:
        routes.on(method, f"/projects/:project/hooks{path}", Role.MAINTAINER)(handle)
        return routes.on(method, f"/groups/:group/hooks{path}")(handle)

    return add


@_on("GET")
def hooks(call: Call) -> Reply:
    return call.page(_hooks(call), _hook)


@_on("POST")
def add_hook(call: Call) -> Json:
    others = _hooks(call)
    call.needs("url")
    others.append(Hook(next(call.instance.ids), _settings(call)))
    return _hook(others[-1])


@_on("GET", "/:hook")
def hook(call: Call) -> Json:
    return _hook(_named_hook(call))


@_on("PUT", "/:hook")
def edit_hook(call: Call) -> Json:
    edited = _named_hook(call)
    if call.needs("url") != edited.settings["url"]:
        edited.settings.pop("token", None)
    edited.settings |= _settings(call)
    return _hook(edited)


@_on("DELETE", "/:hook")
def delete_hook(call: Call) -> Reply:
    _hooks(call).remove(_named_hook(call))
    return Reply(204)


def _hooks(call: Call) -> list[Hook]:
    if "project" in call.names:
        return call.project.hooks
    if call.instance.tier == "community":
        raise ApiError(404, "Not Found")
    if call.group.role(call.token.user) < Role.OWNER:
        raise ApiError(403, "Forbidden")
    return call.group.hooks


def _named_hook(call: Call) -> Hook:
    return first((h for h in _hooks(call) if str(h.id) == call.names["hook"]), "Hook")


def _settings(call: Call) -> Json:
    unknown = ("signing_token", "emoji_events") if call.instance.legacy else ()
    return {name: value for name, value in call.params.items() if name not in unknown}


def _hook(found: Hook) -> Json:
    public = {name: value for name, value in found.settings.items() if name not in _SECRETS}
    present = {f"{name}_present": bool(found.settings.get(name)) for name in _SECRETS}
    return {"id": found.id, "alert_status": "executable"} | public | found.switches | present
