"""Real git repositories, and changes, for tests."""

import difflib
import hashlib
import os
import subprocess

from memory_engine import Change, parse_diff

ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "author",
    "GIT_AUTHOR_EMAIL": "author@example.test",
    "GIT_COMMITTER_NAME": "author",
    "GIT_COMMITTER_EMAIL": "author@example.test",
}


class Checkout:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        done = subprocess.run(
            ["git", "-C", self.root, *arguments],
            env={**os.environ, **ENVIRONMENT},
            capture_output=True,
            check=True,
        )
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """Text or bytes for each path; None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, message, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")


def diff_of(path, before, after):
    sides = (before.splitlines(), after.splitlines(), f"a/{path}", f"b/{path}")
    return "".join(f"{line}\n" for line in difflib.unified_diff(*sides, lineterm=""))


def change_of(path, before, after, title="", **fields):
    """With a title, it is a change that has landed."""
    diff = diff_of(path, before, after)
    if title:
        commit = hashlib.sha1((title + diff).encode()).hexdigest()
        fields = {"commit": commit, "time": 1_790_000_000.0, **fields}
    return Change(parse_diff(diff), title, **fields)
