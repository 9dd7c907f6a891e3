"""Errors are worded for the API and the command line. A page says them in its own terms."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

_FOLDERS = "|".join(
    map(re.escape, {tempfile.gettempdir(), str(Path(tempfile.gettempdir()).resolve())})
)

_PLAINER: dict[str, str | Callable[[re.Match[str]], str]] = {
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
    r"(?:POST|PUT) /\S+/(?:notes|discussions)\S* with": "a comment with",
    r"(?:POST|PUT) /\S+/statuses/\S+ with": "the gate's status with",
    r"answered (?:GET|POST|PUT) /\S+/(merge_requests|repository|pipelines)\S* with": (
        lambda found: f"answered a request for the project's {found[1].replace('_', ' ')} with"
    ),
    r"answered (?:GET|POST|PUT) /\S+ with": "answered with",
    r"with (\d{3}): \1": r"with \1",
    r"""status_code: \d+, .*?'message': (['"])(.*?)\1[,}].*""": r"The provider said: \2",
    r"^\w+Error: (?:\[Errno \d+\] )?": "",
}


def for_a_page(message: str) -> str:
    for pattern, plainer in _PLAINER.items():
        message = re.sub(pattern, plainer, message)
    return message
