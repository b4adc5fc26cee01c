"""Writes the reference pages from the code. A test fails when they are out of date.

Usage: python docs/generate.py
"""

import ast
import inspect
import json
from collections.abc import Iterator
from pathlib import Path

import click

import mdbrain
from mdbrain.cli.main import SECTIONS, cli
from mdbrain.hosts.tools.calls import TOOLS
from mdbrain.settings import SETTINGS

NOTICE = "<!-- Written by docs/generate.py from the code. -->\n"
COMMON_OPTIONS = ("as_json", "data_dir", "workspace", "identity")


def table(heads: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def options_table(command: click.Command, context: click.Context, common: bool) -> str:
    records = [item.get_help_record(context) for item in command.params if (item.name in COMMON_OPTIONS) == common]
    rows = [(f"`{record[0]}`", record[1]) for record in records if record and record[0].startswith("-")]
    return table(("Option", "Meaning"), rows) if rows else ""


def command_sections(command: click.Command, words: str) -> Iterator[str]:
    context = click.Context(command)
    usage = [piece for parameter in command.params for piece in parameter.get_usage_pieces(context)]
    text, _, example = inspect.cleandoc(command.help or "").partition("Example: ")
    yield f"### `{' '.join([words, *usage])}`\n\n{text}```sh\n{example}\n```\n"
    yield options_table(command, context, common=False)
    for name, child in getattr(command, "commands", {}).items():
        yield from command_sections(child, f"{words} {name}")


def commands_page() -> str:
    context = click.Context(cli)
    parts = [
        f"{NOTICE}# Commands\n\nResults go to stdout and remarks to stderr. An error exits with status 1, and "
        "Ctrl-C with 130. Every command takes these options:\n",
        options_table(cli, context, common=True),
    ]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name in names:
            parts += command_sections(cli.get_command(context, name), name)
    return "\n".join(part for part in parts if part)


def settings_page() -> str:
    rows = [(f"`{item.name}`", f"`{json.dumps(item.default)}`", item.allowed, item.help) for item in SETTINGS.values()]
    return (
        f"{NOTICE}# Settings\n\nSettings are in `config.toml` at the top of the store, where `context.max_chars` is "
        "`max_chars` under `[context]`. The file is never committed or synced. Edit it, or use `mdbrain config set`; "
        f"a change applies to the next prompt.\n\n{table(('Setting', 'Default', 'Allowed', 'Meaning'), rows)}"
    )


def tools_page() -> str:
    parts = [
        f"{NOTICE}# Tools\n\nA model reads global memories, its chat's workspace and the team's notes, and writes the "
        "first two, [within limits](learning.md#what-an-agent-may-change).\n\nAn answer is JSON that fits "
        "`tools.page_chars` and `tools.page_tokens`. Lists are `{records, total, next_cursor}`, and a shortened record "
        "has `truncated`. A cursor belongs to one query and workspace, and goes stale when those results change. A "
        "search has at most 200 results.\n\nA change to a memory that the chat has not seen fails with `{conflict, "
        "id, text, next_cursor}`, and goes through once that text is read to its end. One that waits for review has "
        "`to_stand`, which says what it needs. Where the host shows you no notice, a change has `tell_user`."
        "\n\n`brain_export` and `brain_import` exist only when "
        "`tools.allow_transfer` is on, from the host's next start.\n"
    ]
    for tool in TOOLS:
        definition = tool.definition()
        required = definition["parameters"].get("required", ())
        rows = [
            (
                f"`{name}`",
                ", ".join(schema["enum"]) if "enum" in schema else schema["type"],
                f"`{json.dumps(schema['default'])}`" if "default" in schema else "required" * (name in required),
                schema.get("description", f"At most {schema['maximum']}." if "maximum" in schema else ""),
            )
            for name, schema in definition["parameters"]["properties"].items()
        ]
        parts.append(f"## `{tool.name}`{' (read-only)' * tool.read_only}\n\n{definition['description']}\n")
        parts += [table(("Argument", "Type", "Default", "Meaning"), rows)] if rows else []
    return "\n".join(parts)


def public_lines(definition: ast.ClassDef) -> Iterator[str]:
    """Yield a class's fields and signatures as its source spells them, which is the same on every Python."""
    for member in definition.body:
        if isinstance(member, ast.AnnAssign) and not ast.unparse(member.target).startswith("_"):
            yield ast.unparse(member)
        elif isinstance(member, ast.FunctionDef) and (member.name.endswith("__") or not member.name.startswith("_")):
            yield from (f"@{ast.unparse(decorator)}" for decorator in member.decorator_list)
            yield f"def {member.name}({ast.unparse(member.args)}) -> {ast.unparse(member.returns)}"


def api_page() -> str:
    parts = [f"{NOTICE}# Python API\n\nEvery name in `mdbrain.__all__`. `help(Brain)` says what each method does.\n"]
    for name in sorted(mdbrain.__all__, key=lambda name: name != "Brain"):
        (definition,) = ast.parse(inspect.getsource(getattr(mdbrain, name))).body
        bases = ", ".join(map(ast.unparse, definition.bases))
        parts.append(f"## `{name}({bases})`\n" if bases else f"## `{name}`\n")
        if lines := "".join(f"{line}\n" for line in public_lines(definition)):
            parts.append(f"```text\n{lines.replace('builtins.', '')}```\n")
    return "\n".join(parts)


PAGES = {"api.md": api_page, "tools.md": tools_page, "commands.md": commands_page, "settings.md": settings_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (Path(__file__).parent / name).write_text(page(), encoding="utf-8", newline="\n")
