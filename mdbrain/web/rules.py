"""The rules that hold here, and the hosts that have them. Hosts' settings are read, and no program is run."""

import os
from collections.abc import Iterator
from itertools import pairwise

from starlette.responses import Response

from mdbrain.errors import Said
from mdbrain.install.host import Configured
from mdbrain.install.installing import UNREADABLE_SETTINGS, install_command, known_hosts, unguarded
from mdbrain.operations.page.rules import Connection, rules_here
from mdbrain.store.layout import Layout
from mdbrain.web.page import PAGE_SIZE, Page
from mdbrain.web.rendering import render


def show(page: Page) -> Response:
    hosts = list(_connections(page.store.layout))
    return render(page, "rules", rules=page.store.read(rules_here, hosts, page.offset, PAGE_SIZE))


def _connections(layout: Layout) -> Iterator[Connection]:
    for host in known_hosts(Layout(layout.home)):
        try:
            found = host.configured()
        except UNREADABLE_SETTINGS:
            fault = Said("Its settings cannot be read. `mdbrain doctor` says why.")
            yield Connection(host.name, 1, is_plugin=False, faults=[fault], unguarded="")
            continue
        if found.is_connected and _serves(found, layout):
            faults = list(found.problems)
            if not (found.hooks or found.bridges):
                faults.append(Said("It has no hooks. Run {command} again.", command=install_command(host)))
            why = unguarded(host) if found.is_unguarded else ""
            yield Connection(host.name, found.parts, is_plugin=bool(found.bridges), faults=faults, unguarded=why)


def _serves(found: Configured, layout: Layout) -> bool:
    """A host may be connected to another store, or be kept to another identity."""
    options = dict(pair for command in (*found.servers, *found.bridges) for pair in pairwise(command))
    folder = os.path.realpath(options.get("--data-dir", layout.home))
    is_ours = folder in map(os.path.realpath, (layout.home, layout.root))
    return is_ours and options.get("--identity", layout.identity) == layout.identity
