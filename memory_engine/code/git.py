"""Changes and files from a git repository, whatever its settings and the locale."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from io import BufferedReader
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, cast

from memory_engine.code.base_branches import base_branches
from memory_engine.code.branches import MAX_BRANCH_COMMITS, merged_branches, with_branch_reason
from memory_engine.code.change import Change, FileDiff
from memory_engine.code.diff_stream import files_in
from memory_engine.code.message import Origin, read_message, read_origin
from memory_engine.code.partial_clones import prefetch
from memory_engine.code.reasons import says_nothing
from memory_engine.code.size import Ignores, within_limit
from memory_engine.code.text import decode
from memory_engine.errors import PrecedentError

PIPE_BYTES = 1 << 20
BIG_FILE_BYTES = 8 << 20
"""Git calls a larger file binary without reading it, which bounds its RAM."""
_SNIFFED_BYTES = 8_000
"""To git, a file is binary if this much of its start has a NUL."""

_GIT = (
    *("git", "-c", f"core.bigFileThreshold={BIG_FILE_BYTES}", "-c", "core.quotePath=true"),
    *("-c", "log.showSignature=false"),
)
_PATCH = (
    *("--patch", "--unified=3", "--inter-hunk-context=0", "--find-renames", "--submodule=short"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--diff-algorithm=myers"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)
_FIRST_PARENT_PATCH = ("--root", "--diff-merges=first-parent", *_PATCH)
# No line of a patch starts with NUL and no message holds one, so neither can forge a boundary.
_LOG_FORMAT = "--format=%x00%H %ct %P%n%B %x00"
_BOUNDARY = b"\n\0"


class _Entry(NamedTuple):
    commit: str
    time: float
    parents: list[str]
    message: str
    files: tuple[FileDiff, ...]


class Repository:
    """A work tree or a bare repository, found from any folder inside it."""

    def __init__(self, folder: Path | str = ".") -> None:
        self.root = Path(folder).resolve()
        try:
            self.bare = self._text("rev-parse", "--is-inside-work-tree") == "false"
        except PrecedentError as error:
            raise PrecedentError(f"Can't read {self.root} as a git repository. {error}") from None
        top = "--absolute-git-dir" if self.bare else "--show-toplevel"
        self.root = Path(os.fsdecode(self.run("rev-parse", top).rstrip(b"\n")))

    def run(self, *arguments: str, stdin: str = "", **variables: str) -> bytes:
        """Git's output. A failure becomes a PrecedentError with git's own words."""
        try:
            done = subprocess.run(
                [*_GIT, "-C", self.root, *arguments],
                capture_output=True,
                input=stdin.encode(),
                env={**os.environ, "LC_ALL": "C", **variables},
            )
        except FileNotFoundError:
            raise PrecedentError("git is not installed, or not on PATH.") from None
        if done.returncode:
            raise _failure(done.stderr)
        return done.stdout

    def origin(self) -> Origin | None:
        return read_origin(self._optional("config", "--get", "remote.origin.url"))

    def main_root(self) -> Path:
        """The same for each linked work tree: the main one, or else the bare repository."""
        if not (self.root / ".git").is_file():
            return self.root
        common = self._path("--git-common-dir")
        if common == self._path("--git-dir"):
            return self.root
        setting = ("config", "--file", str(common / "config"), "--get")
        if submodule := self._optional(*setting, "core.worktree"):
            return (common / submodule).resolve()
        is_bare = self._optional(*setting, "core.bare") == "true"
        return common.parent if common.name == ".git" and not is_bare else common

    def linked_roots(self) -> list[Path]:
        """The work trees that `git worktree add` made."""
        if (self.root / ".git").is_dir() and not (self.root / ".git/worktrees").exists():
            return []
        listed = self.run("worktree", "list", "--porcelain").split(b"\n")
        roots = [
            line.removeprefix(b"worktree ") for line in listed if line.startswith(b"worktree ")
        ]
        return [Path(os.fsdecode(root)) for root in roots[1:]]

    def files(self) -> list[str]:
        """Tracked files, and the others that git doesn't ignore."""
        listed = self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted({os.fsdecode(name) for name in listed.split(b"\0") if name})

    def files_at(self, revision: str) -> list[str]:
        listed = self.run("ls-tree", "-rz", "--name-only", "--end-of-options", revision)
        return [os.fsdecode(name) for name in listed.split(b"\0") if name]

    def archive(self, revision: str) -> bytes:
        """A tar file with one folder at its top, as GitLab's has."""
        return self.run("archive", "--format=tar", "--prefix=top/", "--end-of-options", revision)

    def read(self, revision: str, path: str) -> str | None:
        """A file's text at a revision, if it is there."""
        with suppress(PrecedentError, ValueError):
            content = self.run("cat-file", "blob", "--end-of-options", f"{revision}:{path}")
            return decode(content).text
        return None

    def resolve(self, revision: str) -> str:
        """The full id of a commit."""
        if commit := self._commit(revision):
            return commit
        raise PrecedentError(f"There is no commit `{revision}` in {self.root}.")

    def commits(self, revision: str = "HEAD", last: int | None = None) -> list[str]:
        """The last first-parent commits of a revision or range, oldest first."""
        if revision == "HEAD" and not self._commit(revision):
            return []
        for end in filter(None, revision.replace("...", "..").split("..")):
            self.resolve(end)
        limit = [] if last is None else [f"--max-count={last}"]
        listed = self._text("rev-list", "--first-parent", "--reverse", *limit, revision, "--")
        # Where a shallow clone ends, git shows the whole tree as that commit's work.
        shallow = self._git_path("shallow")
        cut = set(shallow.read_text().split()) if shallow.exists() else set()
        return [commit for commit in listed.split() if commit not in cut]

    def changes(self, revision: str = "HEAD", last: int | None = None) -> Iterator[Change]:
        return self.changes_of(self.commits(revision, last))

    def changes_of(
        self,
        commits: Sequence[str],
        path: str | None = None,
        *,
        diffs: bool = True,
        ignores: Ignores | None = None,
    ) -> Iterator[Change]:
        """What each commit changed in its first parent. Give them oldest first.

        With a `path`, which each commit must have changed, only that file's part.
        """
        if not commits:
            return
        origin, branches = self.origin(), None
        only = ("--no-follow", "--", f":(literal){path}") if path else ()
        if diffs and self._promisor:
            prefetch(self.run, self._promisor, commits, only)
        options = (*(_FIRST_PARENT_PATCH if diffs else ()), *only)
        for entry in self._log(commits, *options, ignores=ignores):
            message = read_message(entry.message, origin)._asdict()
            change = Change(entry.files, commit=entry.commit, time=entry.time, **message)
            if len(entry.parents) > 1 and says_nothing(change.description):
                if branches is None:
                    branches = self._branches(commits, after=entry.parents[0])
                change = with_branch_reason(change, branches.pop(entry.commit, {}))
            yield change

    @cached_property
    def _promisor(self) -> str:
        """The remote from which a partial clone gets what it lacks."""
        setting = self._optional("config", "--get-regexp", r"^remote\..*\.promisor$", "true")
        return setting.partition(".promisor ")[0].removeprefix("remote.")

    def _branches(self, commits: Sequence[str], after: str) -> dict[str, dict[str, str]]:
        """The messages of what each merge brought in, newest first, from two git processes."""
        wanted = "\n".join([*commits, f"^{after}", ""])
        listed = self.run("rev-list", "--parents", "--topo-order", "--stdin", stdin=wanted)
        parents = {commit: own for commit, *own in map(str.split, listed.decode().splitlines())}
        merge_of: dict[str, str] = {}
        for merge, branch in merged_branches(commits, parents).items():
            if len(branch) <= MAX_BRANCH_COMMITS:
                merge_of |= dict.fromkeys(branch, merge)
        branches: dict[str, dict[str, str]] = {}
        for entry in self._log([commit for commit in parents if commit in merge_of]):
            branches.setdefault(merge_of[entry.commit], {})[entry.commit] = entry.message
        return branches

    def _log(
        self, commits: Sequence[str], *options: str, ignores: Ignores | None = None
    ) -> Iterator[_Entry]:
        """Streamed from one git process."""
        if not commits:
            return
        log = ["log", "--no-walk=unsorted", "--stdin", "--encoding=UTF-8", _LOG_FORMAT, *options]
        output = self._stream(*log, stdin="\n".join([*commits, ""]))
        for _, chunks in groupby(_by_entry(output), key=itemgetter(0)):
            yield _entry(map(itemgetter(1), chunks), ignores)

    def _stream(self, *arguments: str, stdin: str = "", **variables: str) -> Iterator[bytes]:
        """Git's output as it arrives."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin.encode())
            given.seek(0)
            with subprocess.Popen(
                [*_GIT, "-C", self.root, *arguments],
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={**os.environ, "LC_ALL": "C", **variables},
                pipesize=PIPE_BYTES,
            ) as git:
                while block := cast(BufferedReader, git.stdout).read1(PIPE_BYTES):
                    yield block
            if git.returncode:
                errors.seek(0)
                raise _failure(errors.read())

    def _diff(self, *ends: str, ignores: Ignores | None, **variables: str) -> tuple[FileDiff, ...]:
        return within_limit(files_in(self._stream("diff", *_PATCH, *ends, **variables)), ignores)

    def change(self, span: str | None = None, ignores: Ignores | None = None) -> Change:
        """What `A..B` would merge into A, one commit, or this branch with its uncommitted work."""
        if span is None:
            return self._work_in_progress(ignores)
        if ".." not in span:
            (change,) = self.changes_of([self.resolve(span)], ignores=ignores)
            return replace(change, files=self._with_big_text_named(change.files, change.commit))
        start, _, end = span.replace("...", "..").partition("..")
        head = self.resolve(end or "HEAD")
        base = self._optional("merge-base", self.resolve(start or "HEAD"), head)
        if not base:
            raise PrecedentError(f"The ends of `{span}` share no commit. Fetch more history.")
        files = self._with_big_text_named(self._diff(base, head, ignores=ignores), head)
        return Change(files, self._title(base, head))

    def fork_point(self) -> str:
        """Where this branch left the one that it is based on. Empty before the first commit."""
        # Of several, git takes the nearest.
        nearest = self._optional("merge-base", "HEAD", *base_branches(self._optional))
        return nearest or self._commit("HEAD")

    def _work_in_progress(self, ignores: Ignores | None) -> Change:
        if self.bare:
            raise PrecedentError("A bare repository has no work to review. Name a range.")
        base = self.fork_point()
        tree = base or self._text("hash-object", "-t", "tree", "--stdin")
        with tempfile.TemporaryDirectory() as scratch:
            # New files show in a diff only once an index knows them; the user's stays as it is.
            index = str(Path(scratch, "index"))
            with suppress(FileNotFoundError):
                shutil.copy2(self._git_path("index"), index)
            with suppress(PrecedentError):  # A nested repository with no commit fails alone.
                self.run("add", "--intent-to-add", "--ignore-errors", ".", GIT_INDEX_FILE=index)
            files = self._diff(tree, ignores=ignores, GIT_INDEX_FILE=index)
        files = self._with_big_text_named(files, None)
        return Change(files, self._title(base, "HEAD") if base else "")

    def _with_big_text_named(
        self, files: tuple[FileDiff, ...], commit: str | None
    ) -> tuple[FileDiff, ...]:
        """A review may pass over a binary file, but is partial without one that is only large."""
        paths = [f.path for f in files if f.unreadable == "binary" and f.path.isprintable()]
        starts = self._big_blobs(commit, paths) if commit else self._big_files(paths)
        texts = {path for path, start in starts if b"\0" not in start[:_SNIFFED_BYTES]}
        return tuple(replace(f, unreadable="too large") if f.path in texts else f for f in files)

    def _big_blobs(self, commit: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        """Each with the start of its content."""
        if not paths:
            return
        wanted = "".join(f"{commit}:{path}\n" for path in paths)
        sizes = self.run("cat-file", "--batch-check=%(objectsize)", stdin=wanted).splitlines()
        for path, size in zip(paths, sizes, strict=True):
            if size.isdigit() and int(size) > BIG_FILE_BYTES:
                yield path, next(self._stream("cat-file", "blob", f"{commit}:{path}"))

    def _big_files(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            with suppress(OSError), (self.root / path).open("rb") as file:
                if os.fstat(file.fileno()).st_size > BIG_FILE_BYTES:
                    yield path, file.read(_SNIFFED_BYTES)

    def _title(self, base: str, head: str) -> str:
        return self._text("log", "-1", "--encoding=UTF-8", "--format=%s", f"{base}..{head}", "--")

    def _commit(self, revision: str) -> str:
        return self._optional("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def _git_path(self, name: str) -> Path:
        return self._path("--git-path", name)

    def _path(self, *question: str) -> Path:
        return (self.root / os.fsdecode(self.run("rev-parse", *question).rstrip(b"\n"))).resolve()

    def _text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    def _optional(self, *arguments: str) -> str:
        with suppress(PrecedentError):
            return self._text(*arguments)
        return ""


def is_tracked(file: Path) -> bool:
    """Whether git tracks the file. In a repository that git can't read, assume that it does."""
    folder = file.parent.resolve()
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return False
    try:
        return bool(
            Repository(folder).run("ls-files", "--", f":(icase,literal){folder / file.name}")
        )
    except PrecedentError:
        return True


def _by_entry(log: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each chunk with the number of its entry."""
    number, held = 0, b""
    for block in log:
        *ends, rest = (held + block).split(_BOUNDARY)
        for end in ends:
            yield number, end + b"\n"
            number += 1
        held = rest[-1:]  # It may start a boundary.
        yield number, rest[:-1]
    yield number, held


def _entry(chunks: Iterator[bytes], ignores: Ignores | None) -> _Entry:
    start = b""
    for chunk in chunks:
        start = (start + chunk).removeprefix(b"\0")
        if b"\0" in start:
            break
    head, _, patch = start.partition(b"\0")
    first_line, _, message = decode(head).text.partition("\n")
    commit, seconds, *parents = first_line.split()
    files = within_limit(files_in(chain([patch], chunks)), ignores)
    return _Entry(commit, float(seconds), parents, message, files)


def _failure(stderr: bytes) -> PrecedentError:
    said = stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    return PrecedentError(f"git says: {said}")
