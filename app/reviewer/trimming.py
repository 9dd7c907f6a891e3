"""The rows of a diff that a model need not read: a licence header, and bulk data."""

import re
from itertools import groupby, takewhile

from memory_engine import FileDiff, Hunk
from memory_engine.code.paths import is_bulk, is_data, is_prose
from memory_engine.code.tokens import is_code

MAX_DATA_LINES = 100
"""Of a longer run of data, only the first few lines are shown."""

_SAMPLE_LINES = 10
_MIN_LICENCE_LINES = 4
_LEGAL = re.compile(r"(?i)copyright|licensed under|SPDX-License")
_NUMBERS = re.compile(
    r"[\s,;.{}\[\]()+-]*+(?:(?:0x[\da-fA-F]++|\d++(?:e-?\d++)?)[uUlLf]*+[\s,;.{}\[\]()+-]*+)++"
)
_ENCODED = re.compile(r"""[\s"'+,]*+(?:[A-Za-z\d+/=]{60,}+|(?:\\x[\da-fA-F]{2})++)[\s"'+,\\]*+""")


def licence_rows(file: FileDiff, hunk: Hunk) -> set[int]:
    """The comment that opens a new file, if it is a legal notice."""
    if file.status != "added" or hunk.new_start > 1 or is_prose(file.path):
        return set()
    header = list(takewhile(_is_only_comment, (row[1:] for row in hunk.rows)))
    is_licence = len(header) >= _MIN_LICENCE_LINES and any(map(_LEGAL.search, header))
    return set(range(len(header))) if is_licence else set()


def _is_only_comment(line: str) -> bool:
    has_code_after = bool(line.partition("*/")[2].strip() or line.partition("-->")[2].strip())
    return bool(line.strip()) and not is_code(line) and not has_code_after


def data_rows(file: FileDiff, hunk: Hunk) -> set[int]:
    if len(hunk.rows) <= MAX_DATA_LINES:
        return set()
    is_data_file = is_bulk(file.path) or (is_data(file.path) and _is_dataset(file.path))

    def is_datum(index: int) -> bool:
        mark, text = hunk.rows[index][0], hunk.rows[index][1:]
        return mark != " " and bool(
            is_data_file or _NUMBERS.fullmatch(text) or _ENCODED.fullmatch(text)
        )

    runs = (list(run) for found, run in groupby(range(len(hunk.rows)), is_datum) if found)
    return {index for run in runs if len(run) > MAX_DATA_LINES for index in run[_SAMPLE_LINES:]}


def _is_dataset(path: str) -> bool:
    """Other JSON, such as a policy or a manifest, is read like code."""
    return bool(re.search(r"(?i)\.csv$|data|fixture|snapshot|locale|i18n|test", path))
