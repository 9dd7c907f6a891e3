"""What `memory_engine` promises to programs: its names, their parameters and their fields."""

import dataclasses
import inspect
import typing

import msgspec

import memory_engine

OPAQUE = ("Contents", "Footprint")
"""Returned only to be passed on, so their fields are no promise."""


def python_promises():
    promises = {f"memory_engine.{name}" for name in memory_engine.__all__}
    waiting = [getattr(memory_engine, name) for name in memory_engine.__all__]
    seen = set()
    while waiting:
        item = waiting.pop()
        if item in seen or item.__name__ in OPAQUE:
            continue
        seen.add(item)
        if inspect.isclass(item):
            promises.update(class_promises(item))
            waiting += _returned_classes(item)
        else:
            promises.update(_parameters(item.__name__, item))
    return promises


def class_promises(cls):
    name = cls.__name__
    yield name
    if issubclass(cls, Exception):
        yield from (f"{name} is a {base.__name__}" for base in cls.__mro__[1:-2])
        return
    if cls is not memory_engine.Space:  # Only `Memory.space` makes one.
        yield from _parameters(name, cls)
    yield from (f"{name}.{field}" for field in _fields(cls))
    for member, value in _members(cls).items():
        yield f"{name}.{member}"
        if callable(value):
            yield from _parameters(f"{name}.{member}", value)


def _fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return cls.__struct_fields__ if issubclass(cls, msgspec.Struct) else getattr(cls, "_fields", ())


def _members(cls):
    """Public methods and properties, and those that `with` and `+` call."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("memory_engine")]
    names = {name for base in ours for name in vars(base)} - set(_fields(cls))
    public = [n for n in names if n[0] != "_" or n in ("__enter__", "__exit__", "__add__")]
    return {name: getattr(cls, name) for name in public}


def _parameters(name, function):
    """A new parameter breaks no caller if it is optional and leaves the others in their places."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = []
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{name}() takes {parameter.kind.description} arguments"
            continue
        yield f"{name}({parameter.name}=)"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name}) is argument {position}"
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        elif not callable(parameter.default):
            yield f"{name}({parameter.name}) defaults to {parameter.default!r}"
    yield f"{name}() requires {', '.join(required) or 'nothing'}"


def _returned_classes(cls):
    methods = filter(inspect.isroutine, _members(cls).values())
    hints = [typing.get_type_hints(method).get("return") for method in methods]
    hints += typing.get_type_hints(cls).values()
    while hints:
        hint = hints.pop()
        hints += typing.get_args(hint)
        if inspect.isclass(hint) and hint.__module__.startswith("memory_engine"):
            yield hint
