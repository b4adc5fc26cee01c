"""Names the memories that a chat does not get, or gets without a credential, so that none lapses in silence."""

from __future__ import annotations

import zlib

from mdbrain.recall.block import Block, Entry, list_item
from mdbrain.store.cache.filter import OTHER_TIER
from mdbrain.store.cache.indexer import COPY_REASONS
from mdbrain.store.chats.marks import TOLD_OF_HELD, read_mark, set_mark
from mdbrain.store.chats.sent import WHOLE, Sent
from mdbrain.store.layout import id_of
from mdbrain.store.scopes import place_of
from mdbrain.store.state.notices import add_notice
from mdbrain.store.view import View

_PART = "held out"
_MAX_NAMED = 3


def unreadable(view: View) -> dict[str, str]:
    """Return the chat's memories of which nothing can be given, each with the reason."""
    faults = view.catalog.faulty(view.roots)
    return {path: reason for path, reason, tier in faults if tier is None and reason not in COPY_REASONS}


def add_held(view: View, block: Block, sent: Sent) -> None:
    """Tell the agent. A file that cannot be read may be a rule, so each counts."""
    if paths := list(unreadable(view)):
        names = ", ".join(f"[{view.catalog.told_id(path)}]" for path in paths[:_MAX_NAMED])
        more = f" and {len(paths) - _MAX_NAMED} more" if len(paths) > _MAX_NAMED else ""
        line = list_item(f"Held out until the user mends the file, though what it says may still hold: {names}{more}")
        version = zlib.crc32(line.encode("utf-8", "replace"))
        if sent.version(_PART) != version and not block.add(Entry(_PART, line)):
            sent.note(_PART, version, WHOLE)


def tell_person(view: View, block: Block, chat: str) -> None:
    """Leave a notice of each, once a chat. A plain note that lost a credential is named only when it is given."""
    given = {entry.row.path for entry in block.entries if entry.row}
    lines = [
        f"{id_of(path)} {'is held out of this chat' if tier is None else 'is given without its credential'}: "
        f"{place_of(path)} {reason}"
        for path, reason, tier in view.catalog.faulty(view.roots)
        if reason not in COPY_REASONS and (tier != OTHER_TIER or path in given)
    ]
    if not (lines and view.settings.flag("context.notices")):
        return
    told = set((read_mark(view.layout, chat, TOLD_OF_HELD) or b"").split())
    marked = {b"%x" % zlib.crc32(line.encode("utf-8", "replace")): line for line in lines}
    if new := [line for mark, line in marked.items() if mark not in told]:
        set_mark(view.layout, chat, TOLD_OF_HELD, b" ".join(told | marked.keys()))
        more = [f"{len(new) - _MAX_NAMED} more are held out too. `mdbrain doctor` lists them."]
        for line in new[:_MAX_NAMED] + (more if len(new) > _MAX_NAMED else []):
            add_notice(view.layout, line)
