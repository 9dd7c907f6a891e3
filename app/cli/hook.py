"""A post-commit hook that updates the memory."""

import os
import re
import shlex
import sys
from pathlib import Path

from memory_engine import PrecedentError
from memory_engine.code.git import Repository

COMMITS = 50
"""Enough to catch up after a pull, and little to read in a store that has no history yet."""
MAX_WAITS = 300
"""Of two seconds each. A rebase may be left unfinished, and a dead job's id be used again."""

# A debounce: of the hooks that git runs in a row, only the last starts Python.
_BLOCK = """\
# precedent: begin (`precedent hook --remove` takes this out)
(
  set +e
  dir=$(git rev-parse --absolute-git-dir)
  unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
  echo $$ >|"$dir/precedent-hook.last"
  waits=0
  while sleep 2 && [ $((waits += 1)) -le {max_waits} ]; do
    [ "$(cat "$dir/precedent-hook.last")" = $$ ] || exit
    [ -d "$dir/rebase-merge" ] || [ -d "$dir/rebase-apply" ] || [ -d "$dir/sequencer" ] ||
      kill -0 "$(cat "$dir/precedent-hook.pid" || echo none)" || break
  done
  (
    {precedent} history --last {commits}{store}
    {precedent} scan{store}
  ) >|"$dir/precedent-hook.log" 2>&1 &
  echo $! >|"$dir/precedent-hook.pid"
  wait
  rm -f "$dir/precedent-hook.pid"
) </dev/null >/dev/null 2>&1 &
# precedent: end
"""
_OUR_BLOCK = re.compile(rb"# precedent: begin.*?# precedent: end\n", re.DOTALL)
_SHELL = re.compile(rb"#!.*\b(?:ba|da|z)?sh\b.*\n")
_WRAPPER = b"""\
#!/bin/sh
earlier="$0.before-precedent"
if [ -x "$earlier" ]; then exec "$earlier" "$@"; fi
"""


def install(repository: Repository, store: Path | None = None) -> Path:
    """A shell script gains a block. Any other hook is moved aside, and run from ours."""
    if folder := repository.run("config", "--default=", "--get", "core.hooksPath").strip():
        raise PrecedentError(
            f"Git takes its hooks from {os.fsdecode(folder)}, which others may share or manage. "
            f"Add `precedent history --last {COMMITS} && precedent scan` to the post-commit there."
        )
    hook, earlier = _files(repository)
    script = _OUR_BLOCK.sub(b"", _own_text(hook))
    if not (_SHELL.match(script) and os.access(hook, os.X_OK)):
        if os.path.lexists(hook) and os.path.lexists(earlier):
            raise PrecedentError(f"Both {hook} and {earlier.name} exist. Keep one, and try again.")
        if os.path.lexists(hook):
            hook.rename(earlier)
        hook.parent.mkdir(exist_ok=True)
        hook.touch(0o755)
        script = _WRAPPER
    block = _BLOCK.format(
        # -P, or a project with a package named `app` would be run instead of ours.
        precedent=f"{shlex.quote(Path(sys.executable).as_posix())} -P -m app.cli",
        commits=COMMITS,
        max_waits=MAX_WAITS,
        store=f" --db {shlex.quote(store.as_posix())}" if store else "",
    )
    # First, because the rest of the script may exit.
    shebang, _, rest = script.partition(b"\n")
    hook.write_bytes(shebang + b"\n" + os.fsencode(block) + rest)
    return hook


def remove(repository: Repository) -> bool:
    hook, earlier = _files(repository)
    script, found = _OUR_BLOCK.subn(b"", _own_text(hook))
    if not found:
        return False
    if script != _WRAPPER:
        hook.write_bytes(script)
    elif os.path.lexists(earlier):
        earlier.replace(hook)
    else:
        hook.unlink()
    return True


def _files(repository: Repository) -> tuple[Path, Path]:
    """The hook, and the place for the one that was there."""
    folder = os.fsdecode(repository.run("rev-parse", "--git-path", "hooks").rstrip(b"\n"))
    hook = repository.root / folder / "post-commit"
    return hook, hook.with_name("post-commit.before-precedent")


def _own_text(hook: Path) -> bytes:
    """Nothing for a link, whose target may be tracked or shared."""
    return hook.read_bytes() if hook.is_file() and not hook.is_symlink() else b""
