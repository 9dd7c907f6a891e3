"""Errors are worded for the API and the command line. A page says them in its own terms."""

import re
import tempfile
from pathlib import Path

_FOLDERS = "|".join(
    map(re.escape, {tempfile.gettempdir(), str(Path(tempfile.gettempdir()).resolve())})
)

_PLAINER = {
    rf"^(?:{_FOLDERS})/precedent-[^\s:,']+": "The file",
    rf"'?(?:{_FOLDERS})/precedent-[^\s:,']*[^\s:,'.]'?": "the file",
    r"Name one with \?project=, by id or path": "Give a project's id or path",
    r"without \?project=": "with no project named",
    r"add \?project= with": "give",
    r"^The body is over": "What you sent is over",
    r"^The space `[^`]*` has no": "This memory has no",
    r"^(?:Part|Field) exceeded maximum size.*": "A field of that form is too long.",
    r"^(?:Too many (?:files|fields)|Missing boundary|Invalid multipart|The Content-Disp).*": (
        "That form could not be read. Reload its page and send it again."
    ),
    r"^\w+Error: (?:\[Errno \d+\] )?": "",
}


def for_a_page(message: str) -> str:
    for pattern, plainer in _PLAINER.items():
        message = re.sub(pattern, plainer, message)
    return message
