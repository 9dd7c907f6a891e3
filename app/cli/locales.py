"""File names and piped output are UTF-8, whatever the locale."""

import io
import locale
import os
import sys


def use_utf_8() -> None:
    if sys.getfilesystemencoding() != "utf-8" and os.environ.get("PYTHONUTF8") != "1":
        _restart_in_utf_8_mode()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=_encoding_for(stream), errors="replace")


def _restart_in_utf_8_mode() -> None:
    """Or a scan would spell `é.py` in one way, and git's diffs and the service in another."""
    # Words were typed in the locale's encoding. A path must keep its bytes.
    arguments = [
        os.fsencode(word) if os.path.lexists(word) else word.encode(errors="surrogateescape")
        for word in sys.orig_argv
    ]
    os.execve(sys.executable, arguments, {**os.environ, "PYTHONUTF8": "1"})


def _encoding_for(stream: io.TextIOWrapper) -> str:
    if not stream.isatty():
        return "utf-8"
    # UTF-8 mode hides what the terminal can show. An unset locale says nothing about that.
    shown = locale.getencoding()
    return shown if os.name == "posix" and shown != "ANSI_X3.4-1968" else stream.encoding
