"""The branches that the current one may have started from."""

from collections.abc import Callable

_USUAL_NAMES = ("main", "master", "trunk", "develop")
_REMOTE = "refs/remotes/"
_ORIGIN, _UPSTREAM = f"{_REMOTE}origin", f"{_REMOTE}upstream"

Git = Callable[..., str]
"""Runs git and gives its output, which is empty after a failure."""


def base_branches(git: Git) -> list[str]:
    """Full names. Work that any of them has is not this branch's own."""
    listed = git("for-each-ref", "--format=%(refname) %(upstream)", "refs/heads", _REMOTE)
    upstreams = dict(line.partition(" ")[::2] for line in listed.split("\n"))
    current = git("symbolic-ref", "--quiet", "HEAD")
    # A fork's default branch has the name of its parent's, and only a clone records that.
    cloned = _name_of(git("symbolic-ref", "--quiet", f"{_ORIGIN}/HEAD"))
    usual = (cloned, *_USUAL_NAMES)

    def default_in(folder: str) -> str:
        names = (f"{folder}/{name}" for name in ("HEAD", *usual))
        return next(filter(upstreams.__contains__, names), "")

    def is_base(branch: str) -> bool:
        if branch not in upstreams:
            return False
        return _name_of(branch) in usual or not _is_own_copy(git, current, branch)

    local, tracked = default_in("refs/heads"), upstreams.get(current, "")
    if not is_base(tracked):
        tracked = ""
    if tracked.startswith(_REMOTE) and _remote_of(tracked) != _ORIGIN:
        # Then `origin` is a fork, whose default branch may hold the very work under review.
        return list(filter(None, [tracked, default_in(_remote_of(tracked))]))
    shared = [default_in(_ORIGIN), default_in(_UPSTREAM)]
    if upstreams.get(local) in upstreams:
        shared.append(upstreams[local])
    if not tracked and is_base(start := _remote_start(git, current)):
        tracked = start
    return list(filter(None, [tracked, *(shared if any(shared) else [local])]))


def _remote_of(branch: str) -> str:
    return "/".join(branch.split("/")[:3])


def _name_of(branch: str) -> str:
    return branch.removeprefix(f"{_remote_of(branch)}/")


def _remote_start(git: Git, current: str) -> str:
    """The remote branch that this one was made from, which `git push -u` stops it tracking."""
    first = _reflog(git, current).rpartition("\n")[2] if current else ""
    _, _, start = first.partition("branch: Created from ")
    return _REMOTE + start.removeprefix("refs/").removeprefix("remotes/")


def _is_own_copy(git: Git, current: str, tracked: str) -> bool:
    """After `git push -u`, a branch tracks its own commits, which are still to be reviewed."""
    if not tracked.startswith(_REMOTE):
        return False
    if current == f"refs/heads/{_name_of(tracked)}" and _remote_of(tracked) != _UPSTREAM:
        return True
    return "update by push" in _reflog(git, tracked)


def _reflog(git: Git, branch: str) -> str:
    return git("log", "--walk-reflogs", "--format=%gs", branch, "--")
