"""Chooses the store for a command, a chat or a call. When in doubt it raises, and never falls back on the main store.

Background processes do not come here: each is given one store's folder, and stays in it.
"""

from __future__ import annotations

import os

from mdbrain.errors import InputError
from mdbrain.store.layout import MAIN, Layout
from mdbrain.store.projects.identity_list import identity_name, listed_identities, names_ever_listed, store_of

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
        found = owner_of(main, directory)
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
        main = home.beside(home.root.removesuffix(ending))
        try:
            if ending[1:] != MAIN and ending[1:] in listed_identities(main):
                return main, ending[1:]
        except InputError:
            continue  # the folder was named outright, so it stands by itself
    return home, MAIN


def other_stores(layout: Layout) -> dict[str, Layout]:
    """Return the store of every identity but this store's, by name."""
    main, own = main_store(layout)
    return {name: main.beside(store_of(main, name)) for name in (MAIN, *listed_identities(main)) if name != own}


def sibling_stores(layout: Layout) -> dict[str, Layout]:
    """Like `other_stores`, with those that have left the list, since an opt-out in one of them still holds."""
    main, own = main_store(layout)
    return {name: main.beside(store_of(main, name)) for name in (MAIN, *names_ever_listed(main)) if name != own}


def other_owner(layout: Layout, directory: str) -> str | None:
    """Return the identity that a directory belongs to, unless that is this store's.

    An identity without folders is named wherever it is wanted, so to it only the listed folders are another's.
    """
    main, own = main_store(layout)
    owner = owner_of(main, directory) or (MAIN if listed_identities(main).get(own) else own)
    return None if owner == own else owner


def owner_of(main: Layout, directory: str | None) -> str | None:
    """Return the identity that claims a directory, if any does."""
    if not any(listed_identities(main).values()):
        return None
    # Imported here, since most people have no identities and their prompts must not pay for the module.
    from mdbrain.store.projects.owners import Owners

    return Owners(main).owner(directory)
