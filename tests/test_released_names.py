"""A program written against a release keeps working, so no name that was released may go.

`python -m tests.test_released_names` adds today's names to the list. Never take one out.
"""

import dataclasses
import inspect
from pathlib import Path

import click

import mdbrain
from mdbrain.cli.main import cli
from mdbrain.hosts.tools.calls import TOOLS
from mdbrain.settings import SETTINGS
from mdbrain.web.server import make_app

RELEASED = Path(__file__).parent / "fixtures" / "released-names.txt"


def python_names():
    for name in mdbrain.__all__:
        yield name
        if dataclasses.is_dataclass(item := getattr(mdbrain, name)):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(item))
    for name, method in inspect.getmembers(mdbrain.Brain, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            for place, parameter in enumerate(inspect.signature(method).parameters.values()):
                where = "" if parameter.kind == parameter.KEYWORD_ONLY else f"{place} "
                yield f"Brain.{name}({where}{parameter.name})"


def command_names(command, words):
    yield words
    for option in (parameter for parameter in command.params if isinstance(parameter, click.Option)):
        for flag in (*option.opts, *option.secondary_opts):
            yield from (f"{words} {flag} {choice}".strip() for choice in ("", *getattr(option.type, "choices", ())))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_names(command.get_command(context, name), f"{words} {name}")


def tool_names():
    for tool in TOOLS:
        yield tool.name
        for name, argument in tool.definition()["parameters"]["properties"].items():
            yield from (f"{tool.name} {name} {choice}".strip() for choice in ("", *argument.get("enum", ())))


def route_names():
    (below_token,) = make_app(store=None, token="token", port=0).routes
    for route in below_token.routes:
        if name := route.path.partition("/{workspace}/")[2]:
            yield from (f"{method} {name}" for method in route.methods - {"HEAD"})


def names():
    return {*python_names(), *command_names(cli, "mdbrain"), *tool_names(), *SETTINGS, *route_names()}


def released():
    return set(RELEASED.read_text(encoding="utf-8").splitlines())


def test_every_released_name_is_still_there():
    assert len(released()) > 100
    assert released() - names() == set()


if __name__ == "__main__":
    RELEASED.write_text("".join(f"{name}\n" for name in sorted(released() | names())), encoding="utf-8")
