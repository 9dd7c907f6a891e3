"""What is kept of a change's diff."""

from msgspec import Struct

from memory_engine.code.change import Change


class Trace(Struct, frozen=True, array_like=True):
    """One small edit."""

    path: str
    line: int
    before: tuple[str, ...]
    after: tuple[str, ...]


class Footprint(Struct, frozen=True, omit_defaults=True):
    paths: tuple[str, ...] = ()
    traces: tuple[Trace, ...] = ()


def footprint(change: Change) -> Footprint:
    return Footprint(paths=tuple(file.path for file in change.files))
