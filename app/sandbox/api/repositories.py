"""Branches, commits, files and search."""

import base64
import re
from fnmatch import fnmatchcase

from app.sandbox.api import entities
from app.sandbox.api.calls import ApiError, Call, Reply, Routes, first
from app.sandbox.diffs import EMPTY_TREE, compare, within
from app.sandbox.hooks import Json
from app.sandbox.repository import text

routes = Routes("/projects/:project")

_SEARCH_FILTER = re.compile(r"\b(filename|path|extension):(\S+)")
_SEARCH_CONTEXT = 2


@routes.on("GET", "/repository/branches")
def branches(call: Call) -> Reply:
    return call.page(list(call.project.repository.branches()), lambda name: _branch(call, name))


@routes.on("GET", "/repository/branches/:branch")
def branch(call: Call) -> Json:
    names = call.project.repository.branches()
    return _branch(call, first((n for n in names if n == call.names["branch"]), "Branch"))


@routes.on("GET", "/protected_branches")
def protected_branches(call: Call) -> Reply:
    return call.page(sorted(call.project.protected), lambda name: {"name": name})


@routes.on("GET", "/protected_branches/:branch")
def protected_branch(call: Call) -> Json:
    return {"name": first(call.project.protected & {call.names["branch"]}, "Branch")}


@routes.on("GET", "/repository/commits")
def commits(call: Call) -> Reply:
    refs = call.params.get("ref_name", call.project.default_branch).split("..")
    found = list(filter(None, map(call.project.repository.resolve, refs)))
    options = ["--first-parent"] if call.flag("first_parent") else []
    paths = ["--", call.params["path"]] if "path" in call.params else []
    known = len(found) == len(refs)
    listed = call.project.repository.log(*options, "..".join(found), *paths) if known else []
    listed = [c for c in listed if call.between(c.committed_at, "since", "until")]
    return call.page(listed, lambda each: entities.commit(call.project, each))


@routes.on("GET", "/repository/commits/:sha")
def commit(call: Call) -> Json:
    return _commit(call, call.commit(call.names["sha"]))


@routes.on("GET", "/repository/commits/:sha/diff")
def commit_diff(call: Call) -> Reply:
    repository = call.project.repository
    found = repository.show(call.commit(call.names["sha"]))
    patches = compare(repository, found.parents[0] if found.parents else EMPTY_TREE, found.id)
    return call.page(within(call.instance.limits, patches), lambda p: entities.diff(call, p))


@routes.on("GET", "/repository/commits/:sha/merge_requests")
def commit_merge_requests(call: Call) -> Reply:
    sha = call.commit(call.names["sha"])
    found = [
        request
        for request in call.project.merge_requests
        if sha == request.landed or any(sha == each.id for each in request.versions[-1].commits)
    ]
    return call.page(found, entities.merge_request)


@routes.on("GET", "/repository/compare")
def comparison(call: Call) -> Json:
    repository = call.project.repository
    old, new = call.commit(call.needs("from")), call.commit(call.needs("to"))
    patches = compare(
        repository, old if call.flag("straight") else repository.merge_base(old, new), new
    )
    shown = within(call.instance.limits, patches)
    listed = [
        entities.commit(call.project, c) for c in repository.log("--reverse", f"{old}..{new}")
    ]
    return {
        "commit": listed[-1] if listed else None,
        "commits": listed,
        "diffs": [entities.diff(call, patch) for patch in shown],
        "compare_timeout": len(shown) < len(patches),
        "compare_same_ref": old == new,
    }


@routes.on("GET", "/repository/files/:path/raw")
def raw_file(call: Call) -> Reply:
    content = _file(call, call.params.get("ref"))
    return Reply(200, content, {"Content-Type": "text/plain", "X-Gitlab-Size": str(len(content))})


@routes.on("GET", "/repository/files/:path")
def file(call: Call) -> Json:
    content = _file(call, call.needs("ref"))
    return {
        "file_path": call.names["path"],
        "ref": call.params["ref"],
        "size": len(content),
        "encoding": "base64",
        "content": base64.b64encode(content).decode(),
    }


@routes.on("GET", "/repository/tree")
def tree(call: Call) -> Reply:
    options = ["-r", "-t"] if call.flag("recursive") else []
    folder = f"{call.params['path'].rstrip('/')}/" if "path" in call.params else ""
    listing = call.project.repository.git(
        "ls-tree", "-z", *options, call.commit(call.params.get("ref")), "--", folder or "."
    )
    entries = [_entry(text(line)) for line in listing.split(b"\0") if line]
    return call.page([entry for entry in entries if entry["path"].startswith(folder)], dict)


@routes.on("GET", r"/repository/archive(\.(?P<format>tar\.gz|tar|zip))?")
def archive(call: Call) -> Reply:
    sha = call.commit(call.params.get("sha"))
    prefix = f"--prefix={call.project.path.rpartition('/')[2]}-{sha}/"
    paths = ["--", call.params["path"]] if "path" in call.params else []
    form = f"--format={call.names.get('format', 'tar.gz')}"
    content = call.project.repository.git("archive", form, prefix, sha, *paths)
    return Reply(200, content, {"Content-Type": "application/octet-stream"})


@routes.on("GET", "/(-/)?search")
def search(call: Call) -> Reply:
    if call.needs("scope") != "blobs":
        raise ApiError(400, "Bad request - scope does not have a valid value")
    query, sha = call.needs("search"), call.commit(call.params.get("ref"))
    words = _SEARCH_FILTER.sub("", query).strip().strip('"')
    found = call.project.repository.git("grep", "-zniIF", "-e", words, sha, ok=(0, 1))
    hits = [text(line).split("\0")[:2] for line in found.split(b"\n") if line]
    places = [(name.removeprefix(f"{sha}:"), int(line)) for name, line in hits]
    for kind, value in _SEARCH_FILTER.findall(query):
        pattern = f"*.{value}" if kind == "extension" else f"*{value}*"
        places = [place for place in places if fnmatchcase(place[0], pattern)]
    return call.page(places, lambda place: _blob(call, sha, *place))


def _commit(call: Call, ref: str) -> Json:
    return entities.commit(call.project, call.project.repository.show(ref))


def _branch(call: Call, name: str) -> Json:
    return {
        "name": name,
        "default": name == call.project.default_branch,
        "protected": call.project.protects(name),
        "commit": _commit(call, f"refs/heads/{name}"),
    }


def _file(call: Call, ref: str | None) -> bytes:
    content = call.project.repository.read(call.commit(ref), call.names["path"])
    if content is None:
        raise ApiError(404, "File Not Found")
    return content


def _entry(line: str) -> Json:
    facts, _, path = line.partition("\t")
    mode, kind, sha = facts.split()
    return {"id": sha, "name": path.rpartition("/")[2], "type": kind, "path": path, "mode": mode}


def _blob(call: Call, sha: str, path: str, line: int) -> Json:
    lines = (call.project.read(path, sha) or "").split("\n")
    start = max(line - _SEARCH_CONTEXT, 1)
    return {
        "path": path,
        "filename": path,
        "ref": call.params.get("ref", call.project.default_branch),
        "startline": start,
        "data": "\n".join(lines[start - 1 : line + _SEARCH_CONTEXT]),
        "project_id": call.project.id,
    }
