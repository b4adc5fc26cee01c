"""What an agent would be told: the block for a prompt with its reasons, and where the last chat stopped."""

import os
from dataclasses import dataclass
from functools import partial

from mdbrain.errors import InputError, Said
from mdbrain.guards.call import ToolCall, ToolKind
from mdbrain.guards.checking import breaches
from mdbrain.guards.listing import Places
from mdbrain.operations.read.listing import find
from mdbrain.operations.read.reach import for_its_paths, why_hidden
from mdbrain.recall.block import RECALLED_PARTS, RULE_PARTS, STANDING_PARTS, Block
from mdbrain.recall.budget import UNLIMITED, estimate_tokens, lowered
from mdbrain.recall.context import compose, compose_for_tool, left_out
from mdbrain.recall.recap import Recap, recent_chats
from mdbrain.recall.standing import room_of, rules_chars
from mdbrain.recall.stops import reason_for_stop, rule_of
from mdbrain.results.learning import Handoff
from mdbrain.results.memories import Choice, Context
from mdbrain.search.query import Query, typed_part
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import OTHER_TIER, Filter
from mdbrain.store.chats.handoffs import Record, expire_handoffs
from mdbrain.store.chats.sent import Sent
from mdbrain.store.layout import id_of
from mdbrain.store.scopes import scope_of
from mdbrain.store.view import View, look
from mdbrain.text.dates import to_datetime

MOMENTS = ("prompt", "file", "failure")
_RULE_KINDS: dict[str, str] = {kind: kind for kind in (Said("instruction"), Said("preference"))}


def context(view: View, prompt: str, explain: bool, file: str | None = None, failure: str | None = None) -> Context:
    """Return what a hook would send for the first prompt of a chat, or for its first use of a file or failure."""
    reasons: dict[str, str] = {}
    is_for_tool = file is not None or failure is not None
    if is_for_tool and prompt.strip():
        raise InputError("A file or a failure is a moment of its own, and takes no prompt.", "Give one or the other.")
    if is_for_tool:
        block = compose_for_tool(view, [file] if file else [], failure or "", "", Sent(), reasons)
    else:
        block = compose(view, prompt, reasons=reasons if explain else None, recap=Recap())
    is_crowded = not is_for_tool and (any(entry.part == "left out" for entry in block.entries) or not block.entries)
    return Context(
        text=block.text(),
        standing=block.ids(*STANDING_PARTS),
        recalled=block.ids(*RECALLED_PARTS),
        nudge=block.has("nudge"),
        previewed=block.ids("previews", "failure"),
        left_out=[row.id for row in left_out(view)] if is_crowded else [],
        explanation=_explain(view, block, None if is_for_tool else prompt, reasons) if explain else [],
    )


def try_call(view: View, other_moment: str | None, run: str | None, edit: str | None) -> Context:
    """Return what the guards would do about a command or an edit, in a chat that has run nothing yet."""
    if other_moment or (run is not None and edit is not None):
        raise InputError("A command or an edit is a moment of its own.", "Give only one.")
    directory = view.directory or os.getcwd()
    call = ToolCall(ToolKind.EDIT if run is None else ToolKind.SHELL, directory, command=run or "", files=[edit or ""])
    broken = breaches(call, Places(view.layout, directory, view.now), {})
    # A command may go to another project, whose rules this view would leave out.
    rules = {
        guard.path: look(view.layout, guard.directory, view.now, partial(_rule_at, guard.path)) for guard in broken
    }
    text = reason_for_stop(list(rules.values()), broken) if broken else ""
    return Context(text=text, standing=[], recalled=[], explanation=[], stopped=list(map(id_of, rules)))


def _rule_at(path: str, view: View) -> str:
    row = view.catalog.at(path)
    return rule_of(view, row) if row else ""


def _explain(view: View, block: Block, prompt: str | None, reasons: dict[str, str]) -> list[Choice]:
    """Account for every memory in scope: the chosen, then the nearest misses, then the rest. A tool has no prompt."""
    chosen: dict[str, str] = {}
    for entry in block.entries:
        if row := entry.row:
            kind = Said("pinned") if row.pinned else _RULE_KINDS.get(row.kind, row.kind)
            why = (
                Said("stands as a rule ({reason})", reason=kind)
                if entry.part in RULE_PARTS
                else Said("stands as one of the newest notes")
            )
            chosen[row.path] = why if entry.part in STANDING_PARTS else reasons[row.path]
    choices = [Choice(id=id_of(path), chosen=True, reason=reason) for path, reason in chosen.items()]
    choices += [
        Choice(id=id_of(path), chosen=False, reason=Said("held out: {reason}", reason=reason))
        for path, reason in view.catalog.held(view.team).items()
        if scope_of(path) in view.roots and not view.catalog.at(path)
    ]

    everything, typed = Filter(view.roots), typed_part(prompt or "")
    matches = find(view, typed, everything, None, wide=False) if Query(typed).terms else []
    sharing = {match.row.path: place for place, match in enumerate(matches)}
    judged = {path: place for place, (path, reason) in enumerate(reasons.items()) if "(relevance " in reason}

    def why_not_standing(row: Row) -> str:
        if row.path_pattern:
            return (
                for_its_paths(row)
                if view.settings.flag("context.tools")
                else Said("a memory with paths does not stand")
            )
        room = room_of(row.home.is_project)
        if not view.settings.number(room):
            return Said("{name} is 0", name=room)
        if row.tier == OTHER_TIER:
            return reasons.get(row.path, Said("the standing part has no room for more notes"))
        return reasons.get(row.path, Said("the standing part has no room for more rules"))

    def reason_against(row: Row) -> str:
        if reason := why_hidden(view, row):
            return reason
        if row.path in judged:
            return reasons[row.path]
        if prompt is None:
            if not view.settings.flag("context.tools"):
                return Said("{name} is false", name="context.tools")
            return for_its_paths(row) if row.path_pattern else Said("it is not about this file or failure")
        standing = why_not_standing(row)
        if not prompt.strip():
            return standing
        if not typed.strip():
            return Said("{reason}, and the prompt is the host's own notice", reason=standing)
        if row.path in sharing:
            return Said(
                "{reason}, and it shares only everyday words with the prompt, or fewer than others do", reason=standing
            )
        return Said("{reason}, and it shares no word with the prompt", reason=standing)

    rows = [row for row in view.catalog.select(everything) if row.path not in chosen]
    rows.sort(key=lambda row: (judged.get(row.path, len(reasons)), sharing.get(row.path, len(sharing)), row.tier))
    return choices + [Choice(id=row.id, chosen=False, reason=reason_against(row)) for row in rows]


@dataclass(frozen=True)
class Trial:
    context: Context
    # Each budget's name, how much of it is used, and its limit.
    budgets: list[tuple[str, int, int]]


def try_moment(view: View, moment: str, text: str) -> Trial:
    """`text` is the prompt, the file's path or the failed command's output, as the `moment` is."""
    file, failure = text.strip() if moment == "file" else None, text if moment == "failure" else None
    result = context(view, text if moment == "prompt" else "", True, file, failure)
    entries = compose(view, "").entries if moment == "prompt" else []
    rules = "".join(entry.line for entry in entries if entry.part in RULE_PARTS)

    def counts_rules(name: str) -> bool:
        """Rules have their own room, and count against a budget only if it was lowered."""
        return lowered(view.settings, f"context.{name}") != UNLIMITED

    used = {
        name: amount - (0 if counts_rules(name) else of_rules)
        for name, amount, of_rules in (
            (
                "max_memories",
                len(result.standing + result.recalled),
                sum(entry.part in RULE_PARTS for entry in entries),
            ),
            ("max_chars", len(result.text), len(rules)),
            ("max_tokens", estimate_tokens(result.text), estimate_tokens(rules)),
        )
    }
    for is_project in (False, True) if moment == "prompt" else ():
        name = room_of(is_project).removeprefix("context.")
        counted = (entry for entry in entries if counts_rules(name) or entry.part not in RULE_PARTS)
        lines = (entry.line for entry in counted if entry.row and entry.row.home.is_project == is_project)
        used[name] = len("".join(lines).encode())
    budgets = [(name, amount, view.settings.number(f"context.{name}")) for name, amount in used.items()]
    if moment == "prompt":
        budgets.append(("rules", len(rules), rules_chars(view)))
    return Trial(result, budgets)


def show(view: View) -> Handoff | None:
    expire_handoffs(view.layout, view.now)
    records = recent_chats(view)
    return _handoff(records[0], records[1:]) if records else None


def _handoff(record: Record, beside: list[Record]) -> Handoff:
    return Handoff(
        time=to_datetime(int(record.time)),
        branch=record.branch or None,
        asked=record.asked,
        files=record.files,
        answer=record.answer or None,
        summary=record.summary or None,
        others=[_handoff(other, []) for other in beside],
    )
