"""Notice files as they are saved."""

from collections.abc import Iterator
from pathlib import Path

import watchfiles

from memory_engine import PrecedentError
from memory_engine.code.paths import THIRD_PARTY_FOLDERS
from memory_engine.scanner import Folder, skip_reason


def saved_files(folder: Folder) -> Iterator[set[str]]:
    """The paths of each burst of writes. An empty set, as at first, means that any may differ."""
    while True:
        try:
            yield from _bursts(folder)
            return
        except RuntimeError as error:
            # watchfiles stops at a name that is not UTF-8, and loses the rest of its burst.
            if "Unable to decode path" not in str(error):
                raise PrecedentError(f"Can't watch {folder.root}: {error}") from None


def _bursts(folder: Folder) -> Iterator[set[str]]:
    # Unfiltered, or a stream of other events would hold back the sign that watching has begun.
    bursts = watchfiles.watch(
        folder.root,
        watch_filter=None,
        rust_timeout=200,
        yield_on_timeout=True,
        raise_interrupt=False,
        ignore_permission_denied=True,
    )
    for number, burst in enumerate(bursts):
        files = {Path(path).relative_to(folder.root) for _, path in burst}
        if not number:
            yield set()
        elif saved := {file.as_posix() for file in files if _matters(folder, file)}:
            yield saved


def _matters(folder: Folder, file: Path) -> bool:
    # A folder that is moved gives one event, and a deleted one can't be asked what it was.
    may_be_folder = not file.suffix or (folder.root / file).is_dir()
    wanted = may_be_folder or not skip_reason(file.as_posix())
    return wanted and THIRD_PARTY_FOLDERS.isdisjoint(file.parts)
