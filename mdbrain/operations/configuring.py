"""Reading and changing config.toml, keeping its comments. It is never committed, since it can name a program."""

import json
import os
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress

from mdbrain.errors import InputError
from mdbrain.settings import SETTINGS, Value, find_setting
from mdbrain.store.chats.turns import cancel_turns
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.layout import CONFIG_FILE
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.template import read_template


def current_settings(view: View) -> dict[str, Value]:
    return {name: view.settings.value(name) for name in SETTINGS}


def checked_value(name: str, given: object) -> Value:
    setting = find_setting(name)
    if isinstance(setting.default, list) and isinstance(given, str):
        with suppress(ValueError):
            given = json.loads(given)
    value = setting.check(given)
    # Hooks and background work run in other folders than this one.
    if setting.name == "search.semantic_model" and isinstance(value, str) and os.path.isdir(value):
        return os.path.abspath(value)
    return value


def change_settings(store: Store, changes: Mapping[str, object]) -> dict[str, Value]:
    """Set each named setting, or with None return it to its default, and return their values."""
    wanted = {
        find_setting(name).name: None if given is None else checked_value(name, given)
        for name, given in changes.items()
    }
    with editing_config(store) as document:
        for name, value in wanted.items():
            _assign(document, name, value)
    if wanted.get("learning.mode") == "off":
        with store.failures(), store.locked():
            cancel_turns(store.layout)
    return {name: SETTINGS[name].default if value is None else value for name, value in wanted.items()}


@contextmanager
def editing_config(store: Store) -> Iterator[MutableMapping[str, object]]:
    """Give config.toml to be changed under the store's lock, and save it unless that fails."""
    import tomlkit

    file = os.path.realpath(os.path.join(store.layout.root, CONFIG_FILE))
    store.catch_up()
    with store.failures(), store.locked():
        original = read_file(file)
        try:
            source = read_template("store/config.toml") if original is None else original.decode("utf-8-sig")
            document = tomlkit.parse(source.replace("\r\n", "\n"))
        except ValueError as error:
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else error
            raise InputError(f"{file} cannot be read: {cause}.", "Fix it in an editor.") from None
        yield document
        text = tomlkit.dumps(document)
        replace_file(file, (text.replace("\n", "\r\n") if "\r\n" in source else text).encode(), durably=True)


def _assign(document: MutableMapping[str, object], name: str, value: Value | None) -> None:
    section, _, key = name.partition(".")
    section = _as_spelled(document, section)
    if value is not None:
        document.setdefault(section, {})
    table = document.get(section, {})
    if not isinstance(table, MutableMapping):
        raise InputError(f"`{section}` in {CONFIG_FILE} is not a section.", f"Write it as [{section}].")
    if value is None:
        table.pop(_as_spelled(table, key), None)
    else:
        table[_as_spelled(table, key)] = value


def _as_spelled(table: Mapping[str, object], name: str) -> str:
    return next((typed for typed in table if typed.lower().replace("-", "_") == name), name)
