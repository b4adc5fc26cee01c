"""Where on this machine hosts may have kept what the person typed."""

from contextlib import suppress
from pathlib import Path

from mdbrain.install.installing import UNREADABLE_SETTINGS, known_hosts
from mdbrain.install.programs import Target
from mdbrain.store.layout import Layout
from mdbrain.store.projects.identities import main_store


def history_homes(layout: Layout) -> list[tuple[str, Path, str | None]]:
    """Return each host's name and home, and the identity that it was installed for, if any."""
    main, _ = main_store(layout)
    homes: list[tuple[str, Path, str | None]] = []
    for host in known_hosts(main):
        with suppress(*UNREADABLE_SETTINGS):  # its chats could then be any identity's
            target = Target(main.root, None, ()).keeping_identity_of(host.configured().servers)
            homes.append((host.name, host.home, target.identity))
    return homes
