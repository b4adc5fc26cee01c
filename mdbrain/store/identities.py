"""Chooses the store for a command, a chat or a call. When in doubt it raises, and never falls back on the main store.

Background processes do not come here: each is given one store's folder, and stays in it.
"""

from __future__ import annotations

import os

from mdbrain.errors import InputError
from mdbrain.store.identity_list import Listed, identity_name, listed_identities, real_folder, store_of
from mdbrain.store.layout import CONFIG_FILE, MAIN, Layout
from mdbrain.store.project import ancestors, as_text, find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

IDENTITY_VARIABLE = "MDBRAIN_IDENTITY"


def choose_store(
    home: Layout,
    directory: str | None,
    identity: object = None,
    *,
    kept: str = MAIN,
    environment: Mapping[str, str] = os.environ,
) -> Layout:
    """Return the store of the identity that is named, else of the environment's, else of the directory's.

    `home` is what --data-dir or MDBRAIN_HOME gave. `kept` is the identity that a chat has had so far, which it does
    not lose to a change in the list.
    """
    main, own = main_store(home)
    if identity is not None:
        name, reason = identity_name(identity), "flag"
    elif variable := environment.get(IDENTITY_VARIABLE):
        name, reason = identity_name(variable), "environment"
        if own not in (MAIN, name):
            raise InputError(
                f"No memory is used, because {IDENTITY_VARIABLE} names {name}, but {home.root} is the store of {own}.",
                "Leave one of them out, or choose with --identity.",
            )
    elif own != MAIN:
        name, reason = own, "data_dir"
    else:
        found = identity_under(listed_identities(main), directory)
        name, reason = (found, "directory") if found else (MAIN, "default")
        if kept not in (MAIN, name):
            name, reason = kept, "chat"
    if reason != "directory" and name != MAIN and name not in listed_identities(main):
        source = {"environment": f", which {IDENTITY_VARIABLE} names", "chat": ", which this chat started with"}
        raise InputError(
            f"No memory is used, because there is no identity {name}{source.get(reason, '')}.",
            f"`mdbrain identity list` shows those that there are, and `mdbrain identity add {name}` makes it.",
        )
    return Layout(store_of(main, name), identity=name, chosen_by=reason, home=home.root)


def main_store(home: Layout) -> tuple[Layout, str]:
    """Return the main store, and the identity whose folder `home` is. That is the main one, unless one lists it."""
    folder = os.path.basename(home.root)
    for ending in (folder[at:] for at in range(1, len(folder)) if folder[at] == "-"):
        main = Layout(home.root.removesuffix(ending))
        try:
            if ending[1:] != MAIN and ending[1:] in listed_identities(main):
                return main, ending[1:]
        except InputError:
            continue  # the folder was named outright, so it stands by itself
    return home, MAIN


def other_stores(layout: Layout) -> dict[str, Layout]:
    """Return the store of every identity but this store's, by name."""
    main, own = main_store(layout)
    return {name: Layout(store_of(main, name)) for name in (MAIN, *listed_identities(main)) if name != own}


def other_owner(layout: Layout, directory: str) -> str | None:
    """Return the identity that a directory belongs to, unless that is this store's.

    An identity without folders is named wherever it is wanted, so to it only the listed folders are another's.
    """
    main, own = main_store(layout)
    listed = listed_identities(main)
    owner = identity_under(listed, directory) or (MAIN if listed.get(own) else own)
    return None if owner == own else owner


def identity_under(listed: Listed, directory: str | None) -> str | None:
    """Return the identity with the deepest folder that holds a directory, or the repository of its worktree."""
    if not directory or not any(listed.values()):
        return None
    places = [os.path.realpath(directory)]
    project = find_project(directory, by_path=False)
    if project and project.root not in map(as_text, ancestors(places[0])):
        places.append(project.root)
    claims: dict[tuple[int, bool], dict[str, str]] = {}
    for name, folders in listed.items():
        for folder in folders:
            for place in places:
                if depth := _depth_of(folder, place):
                    claims.setdefault((depth, place == places[0]), {})[name] = folder
    if not claims:
        return None
    (name, folder), *rivals = claims[max(claims)].items()
    if rivals:
        raise InputError(
            f"No memory is used, because the identities {name} and {rivals[0][0]} are both under {folder}.",
            f"Take it from one of them in the main store's {CONFIG_FILE}.",
        )
    return name


def _depth_of(folder: str, place: str) -> int:
    """Return how deep a listed folder lies, or 0 if it does not hold the place."""
    folder = real_folder(folder)
    depth, above = len(ancestors(folder)), ancestors(place)
    if depth > len(above) or above[-depth].casefold() != folder.casefold():
        return 0
    try:
        return depth if os.path.samefile(folder, above[-depth]) else 0
    except OSError:
        return depth  # there are not two folders whose names differ in case, so this is the one that was meant
