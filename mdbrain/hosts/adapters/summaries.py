"""For hosts that do not report the end of a compaction, which only a new summary in their transcript shows."""

from __future__ import annotations

import os

from mdbrain.hosts.event import Event, Moment
from mdbrain.store.chats.marks import READ_TO, read_mark, set_mark
from mdbrain.store.layout import Layout
from mdbrain.transcripts.rows import read_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A transcript is searched from the place last noted, and noting a place costs about as much as searching this much.
_UNNOTED_BYTES = 1024 * 1024


def missed_compaction(
    layout: Layout, event: Event, transcript: str, last_summary: Callable[[bytes], str]
) -> list[Event]:
    """Return the events of a compaction since the last call, to come before this event."""
    compacted = event.at(Moment.COMPACTED)
    try:
        start = int(read_mark(layout, event.chat, READ_TO) or 0)
        start = start if start <= os.path.getsize(transcript) else 0
        part = read_part(transcript, start)
        compacted.summary = last_summary(part)
        if compacted.summary or len(part) > _UNNOTED_BYTES:
            set_mark(layout, event.chat, READ_TO, str(start + len(part)).encode())
    except (OSError, ValueError):
        return []
    if not compacted.summary:
        return []
    missed = [event.at(Moment.COMPACTING), compacted]
    # A start or a prompt brings the standing part by itself.
    return [*missed, event.at(Moment.RESTART)] if event.moment == Moment.AFTER_TOOL else missed
