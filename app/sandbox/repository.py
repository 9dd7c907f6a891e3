"""A bare git repository, written without a work tree."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from app.sandbox.accounts import User

Files = Mapping[str, str | bytes | None]
"""New contents by path; None deletes the file."""

_COMMIT_FORMAT = "--format=%H%n%P%n%an%n%ae%n%aI%n%cI%n%B"


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    author: str
    email: str
    authored_at: datetime
    committed_at: datetime
    message: str

    @property
    def title(self) -> str:
        return self.message.partition("\n")[0]


class Repository:
    def __init__(self, folder: Path, default_branch: str) -> None:
        self.folder = folder
        folder.mkdir()
        self.git("init", "--bare", "--template=", f"--initial-branch={default_branch}")

    def git(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        # The user's configuration, or a hook's GIT_DIR, would change what git prints and where.
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *args], cwd=self.folder, env=env, input=stdin, capture_output=True
        )
        if done.returncode not in ok:
            raise RuntimeError(f"git {args[0]}: {text(done.stderr or done.stdout)}")
        return done.stdout

    def borrow(self, other: Path) -> None:
        """Read another repository's objects in place."""
        objects = self.git("-C", str(other.resolve()), "rev-parse", "--git-path", "objects")
        alternates = self.folder / "objects" / "info" / "alternates"
        alternates.write_text(f"{other.resolve() / text(objects).strip()}\n", encoding="utf-8")
        # They stand in for objects that the other repository lacks.
        replaced = ("for-each-ref", "--format=update %(refname) %(objectname)", "refs/replace")
        self.git("update-ref", "--stdin", stdin=self.git("-C", str(other.resolve()), *replaced))

    def resolve(self, ref: str) -> str | None:
        found = self.git(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}", ok=(0, 1)
        )
        return text(found).strip() or None

    def branches(self) -> dict[str, str]:
        listed = self.git(
            "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"
        )
        return dict(line.split() for line in text(listed).splitlines())

    def move(self, branch: str, commit: str) -> None:
        self.git("update-ref", f"refs/heads/{branch}", commit)

    def merge_base(self, one: str, other: str) -> str:
        return text(self.git("merge-base", one, other)).strip()

    def log(self, *args: str) -> list[Commit]:
        records = text(self.git("log", "-z", _COMMIT_FORMAT, *args)).split("\0")
        return [_commit(record) for record in records if record]

    def show(self, commit: str) -> Commit:
        return self.log("-1", commit)[0]

    def read(self, commit: str, path: str) -> bytes | None:
        header, _, rest = self.git(
            "cat-file", "--batch", stdin=f"{commit}:{path}\n".encode()
        ).partition(b"\n")
        return rest[:-1] if b" blob " in header else None

    def merged_tree(self, target: str, head: str) -> str:
        if self.merge_base(target, head) == target:
            return text(self.git("rev-parse", f"{head}^{{tree}}")).strip()
        return text(self.git("merge-tree", "--write-tree", target, head)).strip()

    def rebase(self, branch: str, head: str, onto: str, by: User, at: datetime) -> str:
        """Move the branch to copies of the commits, which keep their authors and messages."""
        tip = onto
        for commit in self.log("--reverse", "--no-merges", f"{onto}..{head}"):
            tree = self.merged_tree(onto, commit.id)
            tip = self.commit(branch, [tip], commit.message, by, at, tree=tree, original=commit)
        return tip

    def commit(
        self,
        branch: str,
        parents: list[str],
        message: str,
        author: User,
        at: datetime,
        files: Files | None = None,
        tree: str | None = None,
        original: Commit | None = None,
    ) -> str:
        """Move the branch to a new commit: the first parent with these files, or a given tree."""
        who = f"{author.username} <{author.username}@example.com> {int(at.timestamp())} +0000"
        wrote = who
        if original:
            written_at = int(original.authored_at.timestamp())
            wrote = f"{original.author} <{original.email}> {written_at} +0000"
        script = [
            f"commit refs/heads/{branch}\nmark :1\nauthor {wrote}\ncommitter {who}\n".encode(),
            _data(message),
        ]
        for keyword, parent in zip(("from", "merge"), parents, strict=False):
            script.append(f"{keyword} {parent}\n".encode())
        if tree:
            script.append(f'M 040000 {tree} ""\n'.encode())
        for path, content in (files or {}).items():
            quoted = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            if content is None:
                script.append(f'D "{quoted}"\n'.encode())
            else:
                script += [f'M 100644 inline "{quoted}"\n'.encode(), _data(content)]
        script.append(b"\nget-mark :1\n")
        return text(self.git("fast-import", "--quiet", "--force", stdin=b"".join(script))).strip()


def text(raw: bytes) -> str:
    """GitLab re-encodes whatever is not UTF-8."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def _data(content: str | bytes) -> bytes:
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(raw), raw)


def _commit(record: str) -> Commit:
    sha, parents, author, email, authored, committed, message = record.split("\n", 6)
    when = map(datetime.fromisoformat, (authored, committed))
    return Commit(sha, parents.split(), author, email, next(when), next(when), message)
