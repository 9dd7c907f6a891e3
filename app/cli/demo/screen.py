"""The sandbox's merge requests and notes, drawn in a terminal."""

import re
from contextlib import AbstractContextManager

from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.rule import Rule
from rich.text import Text
from rich.theme import Theme

from app.cli import output
from app.sandbox import MergeRequest, Note

_WIDEST = 96
_THEME = Theme(
    {
        "markdown.block_quote": "none",
        "markdown.code": "cyan",
        "markdown.link": "bold",
        "markdown.link_url": "cyan not bold",
    }
)
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_DIFF_BLOCK = re.compile(r"^```diff\n(.*?)\n```$", re.MULTILINE | re.DOTALL)


class Screen:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._width = min(console.width, _WIDEST)

    def heading(self, title: str, text: str) -> None:
        self._console.line()
        self._print(Rule(Text(title, "bold cyan"), align="left", style="dim"))
        self.say(text)

    def say(self, text: str, style: str = "") -> None:
        self._print(Text(text, style))

    def result(self, text: str) -> None:
        self._print(Text.assemble(("✓ ", "bold green"), text))

    def waiting(self, text: str) -> AbstractContextManager[object]:
        return self._console.status(Text(text, "dim"))

    def merge_request(self, request: MergeRequest) -> None:
        parts: list[RenderableType] = []
        if request.description:
            parts.append(Text(f"{request.description}\n", "italic"))
        for patch in request.versions[-1].patches:
            parts += [Text(patch.new_path, "dim"), _diff(_changed_lines(patch.body))]
        self._panel(parts, f"!{request.iid} {request.title}", "dim")

    def note(self, note: Note) -> None:
        """The note as it was posted. Only its Markdown is interpreted."""
        parts: list[RenderableType] = []
        for number, piece in enumerate(_DIFF_BLOCK.split(output.plain(note.body))):
            if number % 2:
                parts.append(Padding(_diff(piece.split("\n")), (1, 0)))
            elif text := re.sub(r"\A(<!--.*?-->\s*)+", "", piece).strip():
                parts.append(Markdown(text, hyperlinks=False))
        thread = note.thread
        place = f"{thread.path}:{thread.line}" if thread.position else f"!{note.request.iid}"
        self._panel(parts, f"Precedent on {place}", "yellow" if thread.position else "dim")

    def _panel(self, parts: list[RenderableType], title: str, style: str) -> None:
        heading = Text(title, "bold not dim")
        self._print(Panel(Group(*parts), title=heading, title_align="left", border_style=style))

    def _print(self, shown: RenderableType) -> None:
        with self._console.use_theme(_THEME):
            self._console.print(shown, width=self._width)


def _changed_lines(body: str) -> list[str]:
    return [f"{line[0]} {line[1:]}" for line in body.split("\n") if line.startswith(("+", "-"))]


def _diff(lines: list[str]) -> Text:
    return Text("\n").join(Text(line, _DIFF_STYLES.get(line[:1], "")) for line in lines)
