"""Starts the workers at the moments of a chat when they have something to do. Nothing here waits for them."""

from __future__ import annotations

from mdbrain.store.view import View


def start_work(view: View, trigger: str, *, has_turns: bool = False) -> None:
    """`trigger` is the moment: "start", "turn" or "compaction"."""
    if view.settings.flag("sync.auto") and not view.is_disabled and trigger != "compaction":
        _wake_sync(view, is_chat_starting=trigger == "start")
    if trigger == "start":
        return
    from mdbrain.store.state.schedule import is_upkeep_due

    if has_turns or is_upkeep_due(view):
        from mdbrain.jobs.worker import start_worker

        start_worker(view.layout, trigger)


def _wake_sync(view: View, *, is_chat_starting: bool) -> None:
    """Pass on what earlier syncs have to tell, and start one if there may be something to receive or to send."""
    from mdbrain.store.state.auto_sync import deliver_news, has_unsent, start_sync

    if not view.is_unattended:
        deliver_news(view.layout, view.now)
    if is_chat_starting or has_unsent(view.layout) or view.catalog.outside_changes():
        start_sync(view.layout)
