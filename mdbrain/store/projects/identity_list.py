"""Reads the identities that the main store's config.toml lists. What cannot be read for certain is an error.

Every prompt asks for the list, so it is kept as JSON in the state folder, and TOML is parsed only after a change.
"""

from __future__ import annotations

import json
import os
import re
import zlib

from mdbrain.errors import InputError
from mdbrain.settings import IDENTITIES_TABLE
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.layout import CONFIG_FILE, FORMAT_FILE, MAIN, Layout
from mdbrain.store.state.names import IDENTITIES

# Each identity's name, and the folders that it is used under, as they were typed.
Listed = dict[str, list[str]]

# A file without this lists no identity, whatever else is wrong with it.
_WORD = "identit"


def identity_name(typed: object) -> str:
    """Return a name as it is compared, and as its store's folder spells it."""
    name = typed.strip().lower() if isinstance(typed, str) else ""
    if not (name.isascii() and name.isalnum() and len(name) <= 40) and not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise InputError(f"{typed!r:.50} is not a name for an identity.", "Use up to 40 letters, digits, - and _.")
    return name


def real_folder(listed: str) -> str:
    """Return where a listed folder is on disk. The list is UTF-8, whatever the locale."""
    return os.path.realpath(os.path.expanduser(os.fsdecode(listed.encode("utf-8", "surrogateescape"))))


def store_of(main: Layout, name: str) -> str:
    """Return an identity's folder. It is beside the main store, so no copy or sync of one holds the other."""
    return main.root if name == MAIN else f"{main.root}-{name}"


def names_beside(main: Layout) -> list[str]:
    """Return the names that the stores beside the main one would have as identities, whether listed or not."""
    parent, prefix = os.path.split(store_of(main, ""))
    try:
        folders = [folder for folder in os.listdir(parent) if folder.startswith(prefix)]
    except OSError:
        return []
    stores = (folder for folder in folders if os.path.exists(os.path.join(parent, folder, FORMAT_FILE)))
    return sorted(folder.removeprefix(prefix) for folder in stores)


def listed_identities(main: Layout) -> Listed:
    file = os.path.join(main.root, CONFIG_FILE)
    known_digest, known, names = _last_read(main)
    try:
        if not os.path.isfile(file):
            if os.path.lexists(file) and (known or names_beside(main)):
                raise InputError("it is not a file, or is a link that leads nowhere.")
            if known:
                raise InputError("it is gone. To have no identities, leave an empty file in its place.")
            return {}
        data = read_file(file) or b""
        digest = f"{len(data)}:{zlib.crc32(data)}"
        if digest == known_digest:
            return known
        # Without its zero bytes, UTF-16 shows the word too.
        if not known and _WORD.encode() not in data.replace(b"\0", b"").lower():
            return {}
        listed = _parse(data)
    except (InputError, OSError) as error:
        cause = error if isinstance(error, InputError) else f"{error.strerror}."
        raise InputError(
            f"No memory is used, because the identities in {file} cannot be read: {cause}", "Fix it in an editor."
        ) from None
    _keep(main, digest, listed, sorted({*names, *listed}))
    return listed


def names_ever_listed(main: Layout) -> list[str]:
    """Return the identities that this machine has or has had, as far as the list could ever be read."""
    try:
        listed = listed_identities(main)
    except InputError:
        listed = {}
    return sorted({*listed, *_last_read(main)[2]})


def _last_read(main: Layout) -> tuple[str, Listed, list[str]]:
    try:
        digest, listed, *former = json.loads(read_file(main.state_file(IDENTITIES)) or '["", {}]')
        folders = {name: list(map(str, folders)) for name, folders in listed.items()}
        return digest, folders, [*listed, *map(identity_name, former)]
    except (InputError, OSError, ValueError, TypeError, AttributeError):
        return "", {}, []


def _keep(main: Layout, digest: str, listed: Listed, names: list[str]) -> None:
    former = [name for name in names if name not in listed]
    try:
        if os.path.isdir(main.state):
            replace_file(main.state_file(IDENTITIES), json.dumps([digest, listed, *former]).encode())
    except OSError:
        pass  # a read-only store is parsed each time


def _parse(data: bytes) -> Listed:
    import tomllib

    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {error}.") from None
    listed: Listed = {}
    for section, table in document.items():
        if _WORD not in section.lower():
            continue
        if section.lower() != IDENTITIES_TABLE or not isinstance(table, dict):
            raise InputError(f"{section!r:.50} is not in the form [{IDENTITIES_TABLE}.NAME].")
        for typed, entry in table.items():
            name = identity_name(typed)
            listed.setdefault(name, []).extend(_folders(name, entry))
    return listed


def _folders(name: str, entry: object) -> list[str]:
    if not isinstance(entry, dict):
        raise InputError(f"{name} is not in the form [{IDENTITIES_TABLE}.NAME].")
    given = [value for key, value in entry.items() if key.lower() == "under"]
    # Beside `under`, another key may be a later release's. In its place, it is a slip that would leave a folder open.
    if entry and not given:
        raise InputError(f"{name} has {next(iter(entry))!r:.50}, where `under` was expected.")
    folders = [folder for value in given for folder in (value if isinstance(value, list) else [value])]
    for folder in folders:
        if not isinstance(folder, str) or "\0" in folder or not os.path.isabs(os.path.expanduser(folder)):
            raise InputError(f"{name} is under {folder!r:.80}, which is not a full path or one that starts with ~.")
    return folders
