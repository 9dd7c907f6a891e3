"""Threads, notes and emoji on a merge request."""

from collections.abc import Callable

from app.sandbox import markup, positions
from app.sandbox.accounts import Role
from app.sandbox.api import entities
from app.sandbox.api.calls import ApiError, Call, Reply, Routes, first, reply
from app.sandbox.hooks import Json
from app.sandbox.notes import Award, Note, Thread
from app.sandbox.positions import Position

routes = Routes("/projects/:project/merge_requests/:iid")

_LONGEST_NOTE = 1_000_000
_SHAS = ("base_sha", "start_sha", "head_sha")
_NOTE = "(/discussions/:thread)?/notes/:note"


@routes.on("GET", "/discussions")
def threads(call: Call) -> Reply:
    return call.page(list(call.merge_request.discussions), _thread)


@routes.on("GET", "/discussions/:thread")
def thread(call: Call) -> Json:
    return _thread(_named_thread(call))


@routes.on("POST", "/discussions")
def start_thread(call: Call) -> Reply:
    position = _position(call) if call.params.get("position") else None
    started = Thread(call.merge_request, position, resolvable=True)
    if position and not _is_acceptable(call, position):
        _write(call, lambda body: _note(started.add(body, call.token.user)))
        raise ApiError(500, "Internal Server Error")
    return _write(call, lambda body: _thread(started.add(body, call.token.user).thread))


@routes.on("PUT", "/discussions/:thread")
def resolve(call: Call) -> Json:
    found = _named_thread(call)
    call.needs("resolved")
    if call.token.user != call.merge_request.author:
        call.require(Role.DEVELOPER)
    if not found.resolvable:
        raise ApiError(403, "Forbidden")
    if call.flag("resolved"):
        found.resolve(call.token.user)
    else:
        found.unresolve()
    return _thread(found)


@routes.on("POST", "/discussions/:thread/notes")
def add_reply(call: Call) -> Reply:
    return _write(call, lambda body: _note(_named_thread(call).reply(body, call.token.user)))


@routes.on("GET", "/notes")
def notes(call: Call) -> Reply:
    order = "updated_at" if call.params.get("order_by") == "updated_at" else "created_at"
    found = sorted(
        _all_notes(call),
        key=lambda each: (getattr(each, order), each.id),
        reverse=call.params.get("sort", "desc") == "desc",
    )
    return call.page(found, _note)


@routes.on("POST", "/notes")
def add_note(call: Call) -> Reply:
    return _write(call, lambda body: _note(Thread(call.merge_request).add(body, call.token.user)))


@routes.on("GET", _NOTE)
def note(call: Call) -> Json:
    return _note(_named_note(call))


@routes.on("PUT", _NOTE)
def edit_note(call: Call) -> Reply:
    own = _own_note(call)

    def save(body: str) -> Json:
        own.edit(body)
        return _note(own)

    return _write(call, save)


@routes.on("DELETE", _NOTE)
def delete_note(call: Call) -> Reply:
    _own_note(call).delete()
    return Reply(204)


@routes.on("GET", "/notes/:note/award_emoji")
def awards(call: Call) -> Reply:
    return call.page(_named_note(call).awards, _award)


@routes.on("POST", "/notes/:note/award_emoji")
def add_award(call: Call) -> Json:
    found, name = _named_note(call), call.needs("name")
    if any((award.name, award.user) == (name, call.token.user) for award in found.awards):
        raise ApiError(404, "Award Emoji Name has already been taken Not Found")
    return _award(found.award(name, call.token.user))


@routes.on("DELETE", "/notes/:note/award_emoji/:award")
def revoke_award(call: Call) -> Reply:
    found = _named_note(call)
    own = (award for award in found.awards if award.user == call.token.user)
    found.revoke(first((a for a in own if str(a.id) == call.names["award"]), "Award Emoji"))
    return Reply(204)


def _write(call: Call, save: Callable[[str], Json]) -> Reply:
    written = str(call.needs("body"))
    if len(written) > _LONGEST_NOTE:
        raise ApiError(400, 'Bad request - Note {:note=>["is too long"]}')
    body, commands = markup.split_commands(written)
    call.instance.quick_actions += commands
    call.instance.mentions += markup.mentions(body)
    if body:
        return reply(save(body), 201 if call.request.method == "POST" else 200)
    if commands:
        return reply({"commands_changes": {}, "summary": commands}, 202)
    raise ApiError(400, 'Bad request - Note {:note=>["can\'t be blank"]}')


def _position(call: Call) -> Position:
    given = dict(call.params["position"])
    missing = [name for name in (*_SHAS, "position_type") if not given.get(name)]
    if missing or given["position_type"] not in ("text", "file"):
        call.instance.refused.append(given)
        raise ApiError(
            400, f"Bad request - position[{(missing or ['position_type'])[0]}] is invalid"
        )
    lines = {name: given.get(name) for name in ("old_line", "new_line")}
    return given | {name: None if line is None else int(line) for name, line in lines.items()}


def _is_acceptable(call: Call, position: Position) -> bool:
    """False for SHAs of no known diff, which GitLab notices only after saving the note."""
    refs = {name: position[name] for name in _SHAS}
    version = next((v for v in call.merge_request.versions if v.refs == refs), None)
    cause = version and positions.objection(version, position)
    path, line = position.get("new_path", ""), position["new_line"] or position["old_line"]
    barred = call.instance.barred.get((path, line)) or call.instance.barred.get((path, None))
    if barred:
        cause = positions.NO_SUCH_LINE
    if cause or not version:
        call.instance.refused.append(position)
    if cause:
        raise ApiError(barred or 400, f"Bad request - {cause}")
    return version is not None


def _all_notes(call: Call) -> list[Note]:
    return [each for found in call.merge_request.discussions for each in found.notes]


def _named_thread(call: Call) -> Thread:
    found = (t for t in call.merge_request.discussions if t.id == call.names["thread"])
    return first(found, "Discussion")


def _named_note(call: Call) -> Note:
    return first((n for n in _all_notes(call) if str(n.id) == call.names["note"]), "Note")


def _own_note(call: Call) -> Note:
    found = _named_note(call)
    if found.author != call.token.user:
        raise ApiError(403, "Forbidden")
    return found


def _thread(found: Thread) -> Json:
    listed = [_note(each) for each in found.notes]
    return {"id": found.id, "individual_note": not found.resolvable, "notes": listed}


def _note(found: Note) -> Json:
    parent = found.thread
    shown = {
        "id": found.id,
        "type": parent.note_type,
        "body": found.body,
        "author": entities.user(found.author),
        "created_at": found.created_at,
        "updated_at": found.updated_at,
        "system": found.system,
        "internal": False,
        "noteable_id": found.request.id,
        "noteable_iid": found.request.iid,
        "noteable_type": "MergeRequest",
        "resolvable": parent.resolvable and not found.system,
    }
    if shown["resolvable"]:
        by = entities.user(parent.resolved_by) if parent.resolved_by else None
        shown |= {"resolved": parent.resolved, "resolved_by": by, "resolved_at": parent.resolved_at}
    return shown | ({"position": parent.position} if parent.position else {})


def _award(found: Award) -> Json:
    user = entities.user(found.user)
    return {"id": found.id, "name": found.name, "user": user, "created_at": found.created_at}
