"""What the agent and the person are told when a guard stops a call."""

from __future__ import annotations

from mdbrain.guards.guard import Guard
from mdbrain.recall.block import SHORTENED, list_item
from mdbrain.recall.budget import shorten
from mdbrain.store.cache.catalog import Row
from mdbrain.store.view import View

_RULE_CHARS = 1500
_MAX_RULES = 3
_NOTICE_CHARS = 100
_STOPPED = "mdbrain stopped this call, and nothing of it ran. It would break the user's rule:\n"
_ONCE = (
    "Follow the rule, and do not reach the same end another way. If you cannot, ask the user. "
    "Only if they asked for exactly this, repeat the call unchanged: it will then go ahead, and they are told."
)
_STRICT = "This rule is strict, so the call is stopped every time. Do not work around it: follow it, or ask the user."


def rule_of(view: View, row: Row) -> str:
    return list_item(f"[{row.told_id}] {shorten(view.catalog.wording(row), _RULE_CHARS, SHORTENED)}")


def reason_for_stop(rules: list[str], broken: dict[Guard, list[str]]) -> str:
    """`broken` has, for each guard, the commands that must succeed first."""
    due = list(dict.fromkeys(f"`{pattern}`" for patterns in broken.values() for pattern in patterns))
    first = f"Not yet run with success since the last edit:\n{list_item(', '.join(due))}" if due else ""
    advice = _STRICT if any(guard.is_strict for guard in broken) else _ONCE
    return "".join([_STOPPED, *rules[:_MAX_RULES], first, advice])


def stop_notice(row: Row, *, is_overridden: bool) -> str:
    rule = f'"{shorten(" ".join(row.point.split()), _NOTICE_CHARS)}" ({row.id})'
    if is_overridden:
        return f"The agent repeated a stopped call, and it went ahead despite {rule}."
    return f"Stopped a call that breaks {rule}."
