"""A changed file's text before and after the change, from one of them and the diff."""

from memory_engine.code.change import FileDiff

_MAX_LINES = 100_000


def after(file: FileDiff, read: str | None) -> str | None:
    """The text that was `read`, if it is the one that the diff leaves. An added file needs none."""
    shown = [line for line in file.lines() if line.mark != "-"]
    if file.status == "added":
        return "\n".join(line.text for line in shown) + "\n"
    if read is None:
        return None
    text = read.replace("\r\n", "\n")
    lines = text.split("\n")
    for line in shown:
        if not 0 < line.new <= len(lines) or _plain(lines[line.new - 1]) != _plain(line.text):
            return None
    return text


def as_shown(file: FileDiff) -> str:
    """The lines that the diff shows, each at its number, for a file that can't be read."""
    shown = {line.new: line.text for line in file.lines() if line.mark != "-"}
    last = min(max(shown, default=0), _MAX_LINES)
    return "\n".join(shown.get(number, "") for number in range(1, last + 2))


def before(file: FileDiff, text: str) -> str:
    """Undo the diff in the text that `after` gave."""
    lines = text.split("\n")
    for hunk in reversed(file.hunks):
        new = [row for row in hunk.rows if row[0] != "-"]
        # With no new lines, a hunk names the line after which it removes.
        start = hunk.new_start - 1 if new else hunk.new_start
        lines[start : start + len(new)] = [row[1:] for row in hunk.rows if row[0] != "+"]
    return "\n".join(lines)


def _plain(line: str) -> str:
    return line.strip("\ufeff\r \t")
