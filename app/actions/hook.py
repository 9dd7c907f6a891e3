"""A post-commit hook that updates the memory."""

import os
import shlex
import sys
from pathlib import Path

from memory_engine import PrecedentError
from memory_engine.code.git import Repository

COMMITS = 50
"""Enough to catch up after a pull, and little to read in a store that has no history yet."""

_MARK = "# Written by `precedent hook`; `precedent hook --remove` puts the earlier hook back."
_SCRIPT = """\
#!/bin/sh
{mark}
(
  unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
  {precedent} history --last {commits}{store}
  {precedent} scan{store}
) </dev/null >"$(git rev-parse --git-path precedent-hook.log)" 2>&1 &
earlier="$0.before-precedent"
if [ -x "$earlier" ]; then exec "$earlier" "$@"; fi
"""


def install(repository: Repository, store: Path | None = None) -> Path:
    hook, earlier = _files(repository)
    script = _SCRIPT.format(
        mark=_MARK,
        # -P, or a project with a package named `app` would be run instead of ours.
        precedent=f"{shlex.quote(Path(sys.executable).as_posix())} -P -m app.cli",
        commits=COMMITS,
        store=f" --db {shlex.quote(store.as_posix())}" if store else "",
    )
    if folder := repository.run("config", "--default=", "--get", "core.hooksPath").strip():
        raise PrecedentError(
            f"Git takes its hooks from {os.fsdecode(folder)}, which others may share or manage. "
            f"Add `precedent history --last {COMMITS} && precedent scan` to the post-commit there."
        )
    hook.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(hook) and not _is_ours(hook):
        if os.path.lexists(earlier):
            raise PrecedentError(f"Both {hook} and {earlier.name} exist. Keep one, and try again.")
        hook.rename(earlier)
    hook.write_bytes(os.fsencode(script))
    hook.chmod(0o755)
    return hook


def remove(repository: Repository) -> bool:
    hook, earlier = _files(repository)
    if not _is_ours(hook):
        return False
    if os.path.lexists(earlier):
        earlier.replace(hook)
    else:
        hook.unlink()
    return True


def _files(repository: Repository) -> tuple[Path, Path]:
    """The hook, and the place for the one that was there."""
    folder = os.fsdecode(repository.run("rev-parse", "--git-path", "hooks").rstrip(b"\n"))
    hook = repository.root / folder / "post-commit"
    return hook, hook.with_name("post-commit.before-precedent")


def _is_ours(hook: Path) -> bool:
    return hook.is_file() and _MARK.encode() in hook.read_bytes()
