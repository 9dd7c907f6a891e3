"""A diff's paths may start above or below a repository's root, and only its files can tell."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from memory_engine.code.change import FileDiff

Files = tuple[FileDiff, ...]


def from_root(files: Files, known: Collection[str], root: Path, folder: Path) -> Files:
    """The paths by which all modified files are `known` ones, or else those that the diff gives.

    `git diff --relative` starts at the current `folder`, and `diff -ru old/shop new/shop` at the
    root's parent.
    """
    for reading in _readings(files, root, folder):
        if all(file.path in known for file in reading if file.status == "modified" and file.hunks):
            return reading
    return files


def _readings(files: Files, root: Path, folder: Path) -> Iterator[Files]:
    yield files
    if folder != root and folder.is_relative_to(root):
        yield _moved(files, "", f"{folder.relative_to(root).as_posix()}/")
    above = ""
    for name in reversed(root.parts[1:]):
        above = f"{name}/{above}"
        yield _moved(files, above, "")


def _moved(files: Files, old: str, new: str) -> Files:
    return tuple(
        replace(
            file,
            old_path=new + file.old_path.removeprefix(old),
            path=new + file.path.removeprefix(old),
        )
        for file in files
    )
