"""Whether background work is due. Every automatic trigger asks here, and consolidation's all share one clock."""

from __future__ import annotations

import os

from mdbrain.store.cache.vectors import is_embedding_due
from mdbrain.store.layout import Layout, read_file, replace_file
from mdbrain.store.state.names import LAST_CONSOLIDATION
from mdbrain.store.view import View

# Objects are spread evenly over 256 folders, so one folder in this many tells of them all.
_SAMPLE_STEP = 4
_MAX_LOOSE_BYTES = 2_500_000
# In a very wide folder a single write can pass the limit on bytes, and packing after each would be waste.
_MIN_LOOSE_OBJECTS = 64
_BLOCK_BYTES = 4096
_MAX_PACKS = 30


def why_not_due(view: View) -> str:
    if not view.settings.flag("consolidation.auto") or view.setting_errors:
        return "consolidation.auto is off"
    last_ms = (read_file(view.layout.state_file(LAST_CONSOLIDATION)) or b"").strip()
    # A last run in the future means that the clock was put back.
    is_recent = last_ms.isdigit() and 0 <= view.now * 1000 - int(last_ms) < view.settings.number(
        "consolidation.min_interval_ms"
    )
    return "the last run was within consolidation.min_interval_ms" if is_recent else ""


def note_run(view: View) -> None:
    replace_file(view.layout.state_file(LAST_CONSOLIDATION), b"%d" % (view.now * 1000))


def is_upkeep_due(view: View) -> bool:
    return not why_not_due(view) or is_embedding_due(view) or is_packing_due(view.layout)


def is_packing_due(layout: Layout) -> bool:
    """Estimate whether loose objects or packs have piled up. Every write asks, so this looks at only a sample."""
    objects = os.path.join(layout.git, "objects")
    count = size = 0
    for number in range(0, 256, _SAMPLE_STEP):
        for file_size in _sizes(os.path.join(objects, f"{number:02x}")):
            count += _SAMPLE_STEP
            size += _SAMPLE_STEP * -(-file_size // _BLOCK_BYTES) * _BLOCK_BYTES
        if size > _MAX_LOOSE_BYTES and count >= _MIN_LOOSE_OBJECTS:
            return True
    return len(_sizes(os.path.join(objects, "pack"), ".pack")) > _MAX_PACKS


def _sizes(folder: str, ending: str = "") -> list[int]:
    try:
        return [entry.stat().st_size for entry in list(os.scandir(folder)) if entry.name.endswith(ending)]
    except OSError:  # there is no such folder, or it is being packed this moment
        return []
