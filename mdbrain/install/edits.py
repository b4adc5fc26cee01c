"""Reads a host's settings files and writes them back in their own style."""

import json
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import Any

from mdbrain.errors import InputError
from mdbrain.text.json_text import changed_to, commented_sections, without_comments

# The new text of each file; None removes it.
Edits = dict[Path, str | None]

NAME = "mdbrain"
# A whole file that says this is mdbrain's to replace or remove.
OWN_FILE = "Installed by mdbrain"
# In a server's entry. The other fields are the user's to change, such as whether the tools need approval.
_OWN_FIELDS = ("type", "command", "args", "env_vars")
_BOM = "\ufeff"


def unreadable(file: Path, cause: object) -> InputError:
    return InputError(f"{file} cannot be read: {cause}.", "Fix it and try again; nothing was changed.")


def read_text(file: Path) -> str | None:
    try:
        return file.read_bytes().decode("utf-8")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise unreadable(file, "it is not UTF-8 text") from None


def read_plain(file: Path) -> str:
    """Return a file's text with no byte-order mark and Unix line ends; "" if it is not there."""
    return (read_text(file) or "").removeprefix(_BOM).replace("\r\n", "\n")


def in_style_of(file: Path, text: str) -> str:
    original = read_text(file) or ""
    return _BOM * original.startswith(_BOM) + (text.replace("\n", "\r\n") if "\r\n" in original else text)


def read_json(file: Path, *, comments: bool = False) -> dict[str, Any]:
    """Read a JSON object, which may have `comments` if its host allows them."""
    text = without_comments(read_plain(file)) if comments else read_plain(file)
    try:
        document = json.loads(text if text.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise unreadable(file, f"it is not {'valid' if comments else 'plain'} JSON ({error})") from None
    if not isinstance(document, dict):
        raise unreadable(file, "it is not a JSON object")
    return document


def edit_json(file: Path, change: Callable[[dict[str, Any]], None], *, comments: bool = False) -> Edits:
    document = read_json(file, comments=comments)
    try:
        change(document)
    except (AttributeError, TypeError):
        raise unreadable(file, "its hooks, permissions or servers are not in the host's usual shape") from None
    source = read_plain(file)
    if not without_comments(source).strip():
        source += "\n{}\n" if source else "{}\n"
    # A section stays while it holds a comment, which may be a server that is commented out.
    text = changed_to(source, {section: {} for section in commented_sections(source)} | document)
    return {} if text == source else {file: in_style_of(file, text)}


def server_commands(server: Mapping[str, Any] | None) -> list[list[str]]:
    return [[server["command"], *server.get("args", [])]] if server else []


def unless_theirs(file: Path, text: str | None) -> Edits:
    """Set or remove a file of mdbrain's, unless the user has one of their own there."""
    return {file: text} if OWN_FILE in (read_text(file) or OWN_FILE) else {}


def set_entry(document: MutableMapping[str, Any], section: str, entry: dict[str, Any] | None) -> None:
    """Set or remove mdbrain's entry in a table of servers, keeping the fields that the user added or changed."""
    if entry is not None:
        current = document.setdefault(section, {}).setdefault(NAME, entry)
        wanted = {key: value for key, value in entry.items() if key in _OWN_FIELDS or key not in current}
        current.update({key: value for key, value in wanted.items() if current.get(key) != value})
    elif document.get(section, {}).pop(NAME, None) is not None and not document[section]:
        del document[section]
