"""Notice files as they are saved."""

from collections.abc import Iterator
from pathlib import Path

import watchfiles

from memory_engine.code.scanner import Folder, skip_reason
from memory_engine.code.scanner.formats import FOREIGN_FOLDERS


def saved_files(folder: Folder) -> Iterator[set[str]]:
    """First an empty set, once nothing can be missed. Then the paths of each burst of writes."""

    def relative(path: str) -> str:
        return Path(path).relative_to(folder.root).as_posix()

    def matters(_: watchfiles.Change, path: str) -> bool:
        file = Path(relative(path))
        # A folder that is moved gives one event, and a deleted one can't be asked what it was.
        may_be_folder = not file.suffix or Path(path).is_dir()
        wanted = may_be_folder or not skip_reason(file.as_posix())
        return wanted and FOREIGN_FOLDERS.isdisjoint(file.parts)

    bursts = watchfiles.watch(
        folder.root,
        watch_filter=matters,
        rust_timeout=200,
        yield_on_timeout=True,
        raise_interrupt=False,
        ignore_permission_denied=True,
    )
    for number, burst in enumerate(bursts):
        if not number:
            yield set()
        elif burst:
            yield {relative(path) for _, path in burst}
