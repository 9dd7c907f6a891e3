"""Finds the project's file that an import, or a name in a document, stands for."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from memory_engine.glyph import Link
from memory_engine.scanner.formats import format_of

MAX_LINKS = 40

# Languages whose files import one another.
_FAMILY = {"typescript": "javascript", "tsx": "javascript", "kotlin": "java", "cpp": "c"}
_FOLDER_MODULES = ("__init__", "index", "mod")


def module_name(path: str) -> str:
    """The last word of an import of this file."""
    return posixpath.basename(_module(path))


class Resolver:
    """Works from paths alone, with no build settings. In doubt the nearest file wins."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._go_packages: defaultdict[str, list[str]] = defaultdict(list)
        self._fitting: dict[tuple[str, str], list[str]] = {}
        for path in sorted(self._paths):
            for name in {module_name(path), posixpath.basename(path)}:
                self._by_name[name.lower()].append(path)
            if path.endswith(".go") and not path.endswith("_test.go"):
                self._go_packages[posixpath.dirname(path)].append(path)

    def links(self, path: str, references: Iterable[str]) -> tuple[Link, ...]:
        label = "mentions" if _family(path) == "markdown" else "imports"
        targets = dict.fromkeys(self._target(path, each) for each in dict.fromkeys(references))
        links = [Link(label, target) for target in targets if target and target != path]
        return tuple(sorted(links[:MAX_LINKS]))

    def _target(self, path: str, reference: str) -> str | None:
        family = _family(path)
        if family == "go":
            return self._go_package(reference)
        if family == "rust" and reference.startswith(("std::", "core::", "alloc::", "std.")):
            return None
        for spelled in _spellings(family, path, reference):
            if (family, spelled) not in self._fitting:
                named = self._by_name.get(posixpath.basename(spelled).lower(), [])
                self._fitting[family, spelled] = [
                    f for f in named if self._fits(family, f, spelled)
                ]
            if fitting := self._fitting[family, spelled]:
                return max(fitting, key=lambda file: _nearness(path, file))
        return None

    def _fits(self, family: str, file: str, spelled: str) -> bool:
        """A spelling that starts with a slash is a whole path. Any other is the end of one."""
        ending = "/" + spelled.lstrip("/").lower()
        for form in [file, _module(file)] if _family(file) == family else [file]:
            if f"/{form}".lower().endswith(ending):
                root = form[: len(form) + 1 - len(ending)]
                return not root or (not spelled.startswith("/") and self._is_root(family, root))
        return False

    def _is_root(self, family: str, folder: str) -> bool:
        """Whether imports may start there: `import json` never means a module inside a package."""
        if family == "ruby":
            return folder.endswith(("lib/", "spec/", "test/"))
        return not (family == "python" and f"{folder}__init__.py" in self._paths)

    def _go_package(self, reference: str) -> str | None:
        """A Go import names a folder. The file of the same name, or the first, stands for it."""
        steps = reference.split("/")
        for first in range(1, len(steps)) if "." in steps[0] or len(steps) > 2 else ():
            if files := self._go_packages.get("/".join(steps[first:])):
                return min(files, key=lambda file: module_name(file) != steps[-1])
        return None


def _spellings(family: str, path: str, reference: str) -> Iterator[str]:
    """The paths that a reference may mean, likeliest first."""
    folder = posixpath.dirname(path)
    if family in ("javascript", "c", "ruby", "markdown") or reference.endswith(".php"):
        beside = posixpath.normpath(posixpath.join("/", folder, reference))
        if family != "javascript" or reference.startswith("."):
            # TypeScript imports `x.ts` as `x.js`.
            yield from (beside, beside.removesuffix(".js"), beside.removesuffix("/index"))
        if family != "javascript" or reference.startswith(("@/", "~/", "src/")):
            yield reference.lstrip("@~/")
        return
    steps = re.findall(r"\w+", reference)
    if dots := len(reference) - len(reference.lstrip(".")):
        steps = [posixpath.normpath(posixpath.join("/", folder, *[".."] * (dots - 1))), *steps]
    elif family == "rust":
        steps = [step for step in steps if step not in ("crate", "self", "super")]
    # The last step may be a name inside the module.
    yield from (posixpath.join(*part) for part in (steps, steps[:-1]) if part)
    if family in ("php", "csharp") and len(steps) > 2:
        # The first namespace often stands for the source folder.
        yield posixpath.join(*steps[1:])


@lru_cache(maxsize=2**16)
def _module(path: str) -> str:
    stem = posixpath.splitext(path)[0]
    folder, name = posixpath.split(stem)
    return folder if folder and name in _FOLDER_MODULES else stem


@lru_cache(maxsize=2**16)
def _family(path: str) -> str:
    name = form.name if (form := format_of(path)) else ""
    return _FAMILY.get(name, name)


def _nearness(path: str, file: str) -> tuple[int, int]:
    return posixpath.commonprefix([path, file]).count("/"), -len(file)
