"""Starts the workers at the moments of a chat when they have something to do. Nothing here waits for them."""

from __future__ import annotations

from mdbrain.store.view import View


def start_work(view: View, trigger: str, *, has_turns: bool = False) -> None:
    """`trigger` is the moment: "start", "turn" or "compaction"."""
    wake_sync(view, trigger)
    if trigger == "start":
        return
    from mdbrain.store.state.schedule import is_upkeep_due

    if has_turns or is_upkeep_due(view):
        from mdbrain.hosts.worker import NO_SYNC, start_worker

        options = [NO_SYNC] if view.is_disabled else []
        start_worker(view.layout, trigger, *options)


def wake_sync(view: View, trigger: str) -> None:
    """With `sync.auto`, pass on what earlier syncs have to tell, and start one if this moment calls for it."""
    if not view.settings.flag("sync.auto") or view.is_disabled:
        return
    if trigger != "compaction" and not view.is_unattended:
        from mdbrain.store.state.auto_sync import deliver_news

        deliver_news(view.layout)
    start_sync_if_due(view, is_chat_starting=trigger == "start")


def start_sync_if_due(view: View, *, is_chat_starting: bool = False) -> None:
    from mdbrain.store.state.schedule import is_sync_due

    if is_sync_due(view, is_chat_starting=is_chat_starting):
        from mdbrain.store.state.background import start_detached

        start_detached(view.layout, "mdbrain.hosts.sync_worker")
