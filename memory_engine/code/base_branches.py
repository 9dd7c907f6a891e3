"""The branches that the current one may have started from."""

from collections.abc import Callable

_USUAL_NAMES = ("main", "master", "trunk", "develop")
_REMOTE = "refs/remotes/"

Git = Callable[..., str]
"""Runs git and gives its output, which is empty after a failure."""


def base_branches(git: Git) -> list[str]:
    """Full names. Work that any of them has is not this branch's own."""
    listed = git("for-each-ref", "--format=%(refname) %(upstream)", "refs/heads", _REMOTE)
    upstreams = dict(line.partition(" ")[::2] for line in listed.split("\n"))
    current = git("symbolic-ref", "--quiet", "HEAD")

    def default_in(folder: str) -> str:
        names = (f"{folder}/{name}" for name in ("HEAD", *_USUAL_NAMES))
        return next(filter(upstreams.__contains__, names), "")

    local, tracked = default_in("refs/heads"), upstreams.get(current, "")
    if tracked not in upstreams or _is_own_copy(git, current, tracked):
        tracked = ""
    if tracked.startswith(_REMOTE) and _remote_of(tracked) != f"{_REMOTE}origin":
        # Then `origin` is a fork, whose default branch may hold the very work under review.
        return list(filter(None, [tracked, default_in(_remote_of(tracked))]))
    shared = [default_in(f"{_REMOTE}origin"), default_in(f"{_REMOTE}upstream")]
    if upstreams.get(local) in upstreams:
        shared.append(upstreams[local])
    return list(filter(None, [tracked, *(shared if any(shared) else [local])]))


def _remote_of(branch: str) -> str:
    return "/".join(branch.split("/")[:3])


def _is_own_copy(git: Git, current: str, tracked: str) -> bool:
    """After `git push -u`, a branch tracks its own commits, which are still to be reviewed."""
    name = tracked.removeprefix(f"{_remote_of(tracked)}/")
    if name in _USUAL_NAMES or not tracked.startswith(_REMOTE):
        return False
    if current == f"refs/heads/{name}":
        return True
    return "update by push" in git("log", "--walk-reflogs", "--format=%gs", tracked, "--")
