"""Lists, adds and removes identities, and checks them for `doctor`. No memory is moved or deleted here."""

import os
from collections.abc import Iterator, MutableMapping, Sequence
from typing import Any

from mdbrain.errors import InputError, NotFoundError
from mdbrain.operations.configuring import change_settings, editing_config
from mdbrain.operations.health import note, ok, problem
from mdbrain.operations.workspaces.opting_out import take_over
from mdbrain.results.health import Finding, Identity
from mdbrain.settings import IDENTITIES_TABLE
from mdbrain.store.layout import MAIN, Layout
from mdbrain.store.projects.identities import main_store
from mdbrain.store.projects.identity_list import Listed, identity_name, listed_identities, real_folder, store_of
from mdbrain.store.projects.opt_outs import turned_off
from mdbrain.store.projects.owners import Owners
from mdbrain.store.projects.top_level import read_top_level
from mdbrain.store.projects.workspaces import known_workspaces
from mdbrain.store.store import Store

Folder = str | os.PathLike[str]


def list_identities(home: Layout, current: str | None) -> list[Identity]:
    main = main_store(home)[0]
    listed: Listed = {MAIN: [], **listed_identities(main)}
    return [
        Identity(name=name, data_dir=store_of(main, name), under=folders, current=name == current)
        for name, folders in listed.items()
    ]


def add_identity(home: Layout, typed: str, under: Folder | Sequence[Folder]) -> str:
    """List an identity, or more folders for one, and make its store unless that is there. Return its name."""
    main, name = main_store(home)[0], identity_name(typed)
    folders = [_checked_folder(folder) for folder in ([under] if isinstance(under, str | os.PathLike) else under)]
    if name == MAIN and not folders:
        raise InputError(f"{MAIN} is the name of the main store, which is always there.", "Choose another name.")
    before = _owners_of(main, folders)
    with editing_config(Store(main)) as document:
        owners = {_real(folder): owner for owner, owned in listed_identities(main).items() for folder in owned}
        added = []
        for folder in folders:
            if _real(folder) not in owners:
                added.append(folder)
            if (owner := owners.setdefault(_real(folder), name)) != name:
                raise InputError(
                    f"{folder} already belongs to the identity {owner}.",
                    f"Take it out of {main.shown('config.toml')}, or choose a folder below it.",
                )
        Store(Layout(store_of(main, name))).catch_up()
        _add_entry(document, name, added)
    for owner in before - {name}:
        _keep_off(main, owner, name)
    return name


def remove_identity(home: Layout, typed: str, current: str | None) -> Identity:
    """Take an identity off the list, and return it as it was. Its store stays where it is.

    The main store takes over its opt-outs, so that they outlast that store.
    """
    main, name = main_store(home)[0], identity_name(typed)
    if name not in listed_identities(main):
        if name == MAIN:
            raise InputError("The main store cannot be removed.")
        raise NotFoundError(f"There is no identity {name}.", "`mdbrain identity list` shows the names.")
    removed = next(identity for identity in list_identities(home, current) if identity.name == name)
    if name != MAIN:
        Store(main).write(take_over, read_top_level(Layout(store_of(main, name)))[1])
    with editing_config(Store(main)) as document:
        for section in _spellings(document, IDENTITIES_TABLE):
            table: Any = document[section]
            for spelling in _spellings(table, name):
                del table[spelling]
            if not document.get(section):
                document.pop(section, None)
    for heir in _owners_of(main, removed.under) - {name}:
        _keep_off(main, name, heir)
    return removed


def _owners_of(main: Layout, folders: list[str]) -> set[str]:
    owners = Owners(main)
    try:
        return {owners.listing(real_folder(folder)) or MAIN for folder in folders}
    except InputError:
        return {MAIN}  # two identities have one folder, which this change may be there to mend


def _keep_off(main: Layout, owner: str, heir: str) -> None:
    """Turn off, for the identity that gets some folders, what the one that had them had turned off."""
    store = Store(Layout(store_of(main, heir)))
    chosen = read_top_level(main)[0] | read_top_level(Layout(store_of(main, owner)))[0]
    inherited = store.inspect(lambda view: turned_off(view.settings.chosen))
    if changes := {name: value for name, value in turned_off(chosen).items() if name not in inherited}:
        change_settings(store, changes)


def _checked_folder(given: Folder) -> str:
    folder = os.path.abspath(os.path.expanduser(given))
    if not os.fspath(given) or not os.path.isdir(folder):
        raise InputError(f"{os.fspath(given)!r} is not a folder.", "Make it first, or check its spelling.")
    if any("\ud800" <= char <= "\udfff" for char in folder):
        raise InputError(f"The name of {folder!r} is not UTF-8, so it cannot be listed.", "Choose a folder above it.")
    return folder


def _real(folder: str) -> str:
    return os.path.normcase(real_folder(folder))


def _spellings(table: MutableMapping[str, Any], name: str) -> list[str]:
    return [typed for typed in table if typed.strip().lower() == name]


def _add_entry(document: MutableMapping[str, Any], name: str, folders: list[str]) -> None:
    sections = _spellings(document, IDENTITIES_TABLE)
    entry = next((document[section][key] for section in sections for key in _spellings(document[section], name)), None)
    if entry is None and not sections:
        document[IDENTITIES_TABLE] = {name: {"under": folders}}
    elif entry is None:
        document[sections[0]][name] = {"under": folders}
    elif folders:
        key = next(iter(_spellings(entry, "under")), "under")
        if isinstance(entry.get(key), list):
            entry[key].extend(folders)
        else:
            entry[key] = [entry[key], *folders] if key in entry else folders


def check_identities(store: Store) -> list[Finding]:
    """Say which identity is in use, and what would send a chat to another store than the person expects."""
    main = main_store(Layout(store.layout.home))[0]
    try:
        listed = listed_identities(main)
        if not listed:
            return []
        findings = [*_check_folders(listed), *_check_left_behind(main)]
    except InputError as error:
        return [problem(str(error))]
    return [ok(f"The identity here is {store.layout.identity}. `mdbrain status` says why."), *findings]


def _check_folders(listed: Listed) -> Iterator[Finding]:
    for name, folders in listed.items():
        for folder in folders:
            try:
                os.listdir(_real(folder))
            except OSError as error:
                yield note(f"The identity {name} is under {folder}, which cannot be read: {error.strerror}.")


def _check_left_behind(main: Layout) -> Iterator[Finding]:
    owners = Owners(main)
    for workspace in Store(main).inspect(lambda view: known_workspaces(view.catalog)):
        for path in () if workspace.disabled else workspace.paths:
            if (name := owners.owner(path) or MAIN) != MAIN:
                yield note(f"{path} belongs to {name}, but has a workspace in the main store, which is not used there.")
