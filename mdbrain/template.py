"""Finds the text files that ship with mdbrain, without the import cost of importlib.resources."""

import os
from functools import cache


@cache
def template_path(name: str) -> str:
    """Return where a template is: inside the package in a wheel, beside it in a checkout."""
    package = os.path.dirname(__file__)
    installed = os.path.join(package, "templates")
    folder = installed if os.path.isdir(installed) else os.path.join(os.path.dirname(package), "templates")
    return os.path.join(folder, *name.split("/"))


@cache
def read_template(name: str) -> str:
    with open(template_path(name), encoding="utf-8") as file:
        return file.read()


@cache
def read_table(name: str) -> dict[str, list[str]]:
    """Return the phrases of a template whose rows are `name: phrase | phrase`, by name."""
    table: dict[str, list[str]] = {}
    for line in read_template(name).splitlines():
        if line and not line.startswith("#"):
            row, _, phrases = line.partition(": ")
            table.setdefault(row, []).extend(phrases.split(" | "))
    return table
