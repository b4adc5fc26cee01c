"""What plans hold of chats' summaries lasts no longer than the handoff that it was taken from."""

from __future__ import annotations

import json
import os

from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import HANDOFFS, PLANS, SUMMARY_PROPOSALS


def erase_orphaned_quotes(layout: Layout) -> None:
    """Erase the proposals whose handoff is gone, and the steps of saved plans that cite them."""
    cited = _prune_proposals(layout)
    try:
        names = os.listdir(layout.state_file(PLANS))
    except FileNotFoundError:
        return
    for name in names:
        if name.endswith(".json"):
            _prune_plan(layout.state_file(PLANS, name), cited)


def _prune_proposals(layout: Layout) -> set[str]:
    """Return the citations that remain."""
    file = layout.state_file(SUMMARY_PROPOSALS)
    try:
        state = json.loads(read_file(file) or "")
        readings = state["readings"]
        kept = {name: readings[name] for name in readings if os.path.exists(layout.state_file(HANDOFFS, name))}
        cited = {citation for reading in kept.values() for citation, _ in reading["found"]}
        cited.update(*(reading["decided"] for reading in kept.values()))
    except (ValueError, LookupError, TypeError):
        remove_file(file)
        return set()
    if kept != readings:
        replace_file(file, json.dumps(state | {"readings": kept}).encode())
    return cited


def _prune_plan(file: str, cited: set[str]) -> None:
    try:
        plan = json.loads(read_file(file) or "")
        orphaned = set(plan.get("citations", ())) - cited
        steps = [step for step in plan["steps"] if step["reason"] not in orphaned]
    except (ValueError, LookupError, TypeError, AttributeError):
        remove_file(file)
        return
    if orphaned:
        citations = [citation for citation in plan["citations"] if citation in cited]
        replace_file(file, json.dumps(plan | {"steps": steps, "citations": citations}).encode())
