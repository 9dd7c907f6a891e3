"""Turns source files and documents into `symbol` and `doc` glyphs."""

from memory_engine.scanner.folder import Folder
from memory_engine.scanner.formats import skip_reason
from memory_engine.scanner.scan import Scanned, pending, scan_files, scan_folder

__all__ = [
    "Folder",
    "Scanned",
    "pending",
    "scan_files",
    "scan_folder",
    "skip_reason",
]
