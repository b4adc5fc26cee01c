"""Starts the worker at the moments of a chat when it has something to do. Nothing here waits for it."""

from __future__ import annotations

from mdbrain.store.view import View


def start_work(view: View, trigger: str, *, has_turns: bool = False) -> None:
    """`trigger` is the moment: "start", "turn" or "compaction"."""
    if trigger == "start":
        return
    from mdbrain.store.state.schedule import is_upkeep_due

    if has_turns or is_upkeep_due(view):
        from mdbrain.hosts.worker import start_worker

        start_worker(view.layout, trigger)
