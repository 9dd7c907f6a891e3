"""What a release promises. To record it: python -m tests.compatibility.surface"""

import json
from pathlib import Path

from typer.main import get_command

from app.cli.main import cli
from app.main import app
from app.settings import Settings
from tests.compatibility.python_api import python_promises

SCHEMA = Path(__file__).with_name("openapi.json")
COMMANDS = Path(__file__).with_name("commands.txt")
PYTHON_API = Path(__file__).with_name("python-api.txt")


def command_promises():
    variables = {f"${field.alias}" for field in Settings.model_fields.values()}
    return variables | set(_command(get_command(cli), "precedent"))


def _command(command, name):
    yield name
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    yield from (f"{name} argument {position}" for position, _ in enumerate(arguments, 1))
    for option in (p for p in command.params if p not in arguments):
        yield from (f"{name} {flag}" for flag in (*option.opts, *option.secondary_opts))
    for word, child in getattr(command, "commands", {}).items():
        yield from _command(child, f"{name} {word}")


def route_promises(schema):
    """A line for each route, status, field, type and choice, and for each input being optional."""
    found = set()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            for parameter in operation.get("parameters", ()):
                name = f"{route} {parameter['in']} {parameter['name']}"
                found.update(_fields(parameter["schema"], name, schema))
                found.update([] if parameter["required"] else [f"{name} is optional"])
            bodies = {"body": operation.get("requestBody", {}), **operation["responses"]}
            for part, body in bodies.items():
                found.add(f"{route} {part}")
                for media, content in body.get("content", {}).items():
                    name = f"{route} {part} {media} "
                    found.update(_fields(content.get("schema", {}), name, schema, part == "body"))
    return found


def _fields(node, name, schema, is_input=False):
    if "$ref" in node:
        node = schema["components"]["schemas"][node["$ref"].rpartition("/")[2]]
    if "type" in node:
        yield f"{name}: {node['type']}"
    yield from (f"{name} = {choice}" for choice in node.get("enum", ()))
    for alternative in node.get("anyOf", ()):
        yield from _fields(alternative, name, schema, is_input)
    if "items" in node:
        yield from _fields(node["items"], f"{name}[]", schema, is_input)
    for field, child in node.get("properties", {}).items():
        yield from _fields(child, f"{name}.{field}", schema, is_input)
        if is_input and field not in node.get("required", ()):
            yield f"{name}.{field} is optional"


if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(app.openapi(), indent=1) + "\n")
    COMMANDS.write_text("".join(f"{line}\n" for line in sorted(command_promises())))
    PYTHON_API.write_text("".join(f"{line}\n" for line in sorted(python_promises())))
