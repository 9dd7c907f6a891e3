"""Writes docs/reference.md from the code: python -m tests.docs.reference"""

from enum import EnumType
from pathlib import Path

from typer.main import get_command

from app.cli.main import cli
from app.main import app
from app.settings import Settings

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
COMMON = ("--repo", "--db", "--space", "--json")

INTRODUCTION = """\
# Reference

Settings, commands and routes, generated from the code by `python -m tests.docs.reference`.

## Settings

Settings are environment variables. Locally they may also stand in `precedent.env`, which is ignored
if git tracks it: a merge request could point it, and the tokens, elsewhere. The environment wins,
and an empty value is unset. A project's own `.precedent.yml` is described in [Reviews](reviews.md).
"""
COMMANDS = """\
## Commands

The exit status is 0 when done, 1 for findings at or above `--fail-on`, and 2 for an error.
`precedent --install-completion` sets up shell completion. Many commands share these options:
"""
ROUTES = """\
## Routes

[HTTP API](api.md) gives the tokens, bodies and errors. `/` is the [dashboard](dashboard.md) and
`/mcp` is [MCP](editors.md).
"""


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([" ".join(str(cell).split()).replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def first_paragraph(text):
    return (text or "").strip().partition("\n\n")[0]


def settings():
    rows = (
        (
            f"`{field.alias}`",
            "" if field.default is None else f"`{field.default}`",
            field.description,
        )
        for field in Settings.model_fields.values()
    )
    return table(["Variable", "Default", "Meaning"], rows)


def parameter(option):
    if option.param_type_name == "argument":
        name = (option.metavar or option.name.upper()).strip("[]")
    else:
        value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
        name = ", ".join([*option.opts, *option.secondary_opts]) + value
    kind = option.type_descriptor.annotation
    choices = [member.value for member in kind] if isinstance(kind, EnumType) else ()
    notes = [option.help or "", f"One of {', '.join(choices)}." if choices else ""]
    if option.default and option.show_default is not False:
        notes.append(f"Default: `{option.default}`.")
    return f"`{name}`", " ".join(notes)


def commands():
    listed = get_command(cli).commands
    common = {p.opts[0]: p for p in listed["recall"].params if p.opts[0] in COMMON}
    yield table(["Option", "Meaning"], map(parameter, common.values()))
    nested = {
        f"{name} {verb}": each
        for name, command in listed.items()
        for verb, each in getattr(command, "commands", {}).items()
    }
    for name, command in sorted((listed | nested).items()):
        own = [p for p in command.params if p.opts[0] not in COMMON]
        shared = [f"`{p.opts[0]}`" for p in command.params if p not in own]
        also = f" Takes {', '.join(shared)}." if shared else ""
        yield f"### `precedent {name}`\n\n{first_paragraph(command.help)}{also}\n"
        if own:
            yield table(["Argument", "Meaning"], map(parameter, own))


def routes():
    rows = (
        (
            f"`{method.upper()} {path}`",
            ", ".join(f"`{p['name']}`" for p in route.get("parameters", ()) if p["in"] == "query"),
            first_paragraph(route.get("description")) or route["summary"],
        )
        for path, methods in app.openapi()["paths"].items()
        for method, route in methods.items()
    )
    return table(["Route", "Query", "Does"], rows)


def page():
    return "\n".join([INTRODUCTION, settings(), COMMANDS, *commands(), ROUTES, routes()])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
