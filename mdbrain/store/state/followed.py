"""The imported sources that only this machine has: a host's own rule files and memory folders.

A job imports what changes in them, so that it syncs. Each record has the blobs that its source last gave, and no text.
"""

from __future__ import annotations

import json
import os
import time
import zlib

from mdbrain.store.cache.scan import UNTRUSTED, signature_of
from mdbrain.store.disk import read_file, remove_file, replace_file, safe_name
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import FOLLOWED


class Followed:
    """One source, with the directory and the options that it was imported with."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.directory: str | None = None
        self.scope: str | None = None
        self.maps: dict[str, str] = {}
        self.skip_profile = False
        self.blobs: list[str] = []
        # The blobs that it has ever put into the store.
        self.added: list[str] = []
        # What `files_state` gave before it was last read.
        self.state = ""

    def save(self, layout: Layout) -> None:
        replace_file(layout.state_file(FOLLOWED, safe_name(self.source)), json.dumps(vars(self)).encode())

    def remove(self, layout: Layout) -> None:
        remove_file(layout.state_file(FOLLOWED, safe_name(self.source)))

    @property
    def is_folder(self) -> bool:
        return not self.source.lower().endswith(".md")

    @property
    def is_emptied(self) -> bool:
        """Whether its file, or the last one in its folder, has been deleted."""
        return not _markdown_files(self.source)

    @property
    def has_changed(self) -> bool:
        is_in_reach = os.path.exists(self.source if self.is_folder else os.path.dirname(self.source))
        return is_in_reach and (not self.state or self.state != files_state(self.source))


def followed_sources(layout: Layout) -> list[Followed]:
    folder = layout.state_file(FOLLOWED)
    found = []
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        followed = Followed("")
        try:
            vars(followed).update(json.loads(read_file(os.path.join(folder, name)) or ""))
        except (ValueError, TypeError):
            continue
        if name == safe_name(followed.source):
            found.append(followed)
    return found


def files_state(source: str) -> str:
    """Return a value that changes with a source's Markdown files, or "" if one is too new to tell."""
    now = time.time_ns()
    signatures = {file: signature_of(file, now) for file in _markdown_files(source)}
    return "" if UNTRUSTED in signatures.values() else f"{zlib.crc32(ascii(signatures).encode()):08x}"


def _markdown_files(source: str) -> list[str]:
    files = [source] if os.path.isfile(source) else []
    for folder, below, names in os.walk(source):
        files += (os.path.join(folder, name) for name in names if name.lower().endswith(".md"))
        # Beside a host's rules and memories lie its transcripts, which are many.
        if os.path.basename(os.path.dirname(folder)) == "projects":
            below[:] = {"memory"} & {*below}
        elif folder == source and os.path.basename(folder) not in ("projects", "memory", "memories", "rules"):
            below[:] = {"rules"} & {*below}
    return sorted(files)
