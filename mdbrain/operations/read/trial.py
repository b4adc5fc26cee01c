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
from mdbrain.recall.at_files import misses_at
from mdbrain.recall.block import RECALLED_PARTS, RULE_PARTS, STANDING_PARTS, Block
from mdbrain.recall.budget import HOOK_JSON_BYTES
from mdbrain.recall.context import choose_standing, compose, compose_for_tool, left_out, why_silent
from mdbrain.recall.recap import Recap, recent_chats
from mdbrain.recall.standing import Meter, room_of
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
from mdbrain.store.view import View, checkout_folders, look
from mdbrain.text.dates import to_datetime

MOMENTS = ("prompt", "file", "failure", "run", "edit")
_RULE_KINDS: dict[str, str] = {kind: kind for kind in (Said("instruction"), Said("preference"))}
_OUTSIDE = Said("the file is outside this project")


def context(view: View, prompt: str, explain: bool, file: str | None = None, failure: str | None = None) -> Context:
    """Return what a hook would send for the first prompt of a chat, or for its first use of a file or failure."""
    return _composed(view, prompt, explain, file, failure)[0]


def _composed(view: View, prompt: str, explain: bool, file: str | None, failure: str | None) -> tuple[Context, Block]:
    reasons: dict[str, str] = {}
    is_for_tool = file is not None or failure is not None
    if is_for_tool and prompt.strip():
        raise InputError("A file or a failure is a moment of its own, and takes no prompt.", "Give one or the other.")
    unrelated = ""
    if is_for_tool:
        block = compose_for_tool(view, [file] if file else [], failure or "", "", Sent(), reasons)
        unrelated = Said("it is not about this failure") if failure else Said("it does not name this file")
        if explain and file:
            misses = misses_at(view, file)
            reasons = reasons | (misses or {}) | reasons
            if misses is None and not failure:
                unrelated = _OUTSIDE
    else:
        block = compose(view, prompt, reasons=reasons if explain else None, recap=Recap())
    is_crowded = not is_for_tool and (any(entry.part == "left out" for entry in block.entries) or not block.entries)
    result = Context(
        text=block.text(),
        standing=block.ids(*STANDING_PARTS),
        recalled=block.ids(*RECALLED_PARTS),
        nudge=block.has("nudge"),
        previewed=block.ids("previews", "failure"),
        left_out=[row.id for row in left_out(view)] if is_crowded else [],
        explanation=_explain(view, block, prompt, reasons, unrelated) if explain else [],
    )
    return result, block


def try_call(view: View, other_moment: str | None, run: str | None, edit: str | None) -> Context:
    """Return what the guards would do about a command or an edit, in a chat that has run nothing yet."""
    if other_moment or (run is not None and edit is not None):
        raise InputError("A command or an edit is a moment of its own.", "Give only one.")
    return _guarded(view, view.directory or os.getcwd(), run, edit or "")


def _guarded(view: View, directory: str, run: str | None, edit: str, added: str = "") -> Context:
    kind = ToolKind.EDIT if run is None else ToolKind.SHELL
    call = ToolCall(kind, directory, command=run or "", files=[edit], new_text=added)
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


def _explain(view: View, block: Block, prompt: str, reasons: dict[str, str], unrelated: str) -> list[Choice]:
    """Account for every memory in scope: the chosen, then the nearest misses, then the rest.

    At a tool call there is no prompt, and `unrelated` is what to say of a memory that was not weighed at all.
    """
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

    everything, typed = Filter(view.roots), typed_part(prompt)
    matches = find(view, typed, everything, None, wide=False) if Query(typed).terms else []
    sharing = {match.row.path: place for place, match in enumerate(matches)}
    weighed = (path for path, reason in reasons.items() if unrelated or "(relevance " in reason)
    judged = {path: place for place, path in enumerate(weighed)}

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
        if unrelated and not view.settings.flag("context.tools"):
            return Said("{name} is false", name="context.tools")
        if row.path in judged:
            return reasons[row.path]
        if unrelated:
            return for_its_paths(row) if row.path_pattern and unrelated != _OUTSIDE else unrelated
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
    meters: list[Meter]


def try_moment(view: View, moment: str, text: str) -> Trial:
    """`text` is the prompt, a path, a failure's output, a command, or a path and under it the lines added there.

    Paths and commands are taken from the project's root, wherever the page was started.
    """
    # With no project in view, the folder that this process is in must not bring its guards.
    top = (checkout_folders(view) or [os.path.abspath(os.sep)])[-1]
    path, _, added = text.partition("\n")
    file = os.path.join(top, path.strip())
    if moment in ("run", "edit"):
        return Trial(_guarded(view, top, text, "") if moment == "run" else _guarded(view, top, None, file, added), [])
    prompt, failure = text if moment == "prompt" else "", text if moment == "failure" else None
    result, block = _composed(view, prompt, True, file if moment == "file" else None, failure)
    meters = _block_meters(view, block)
    if moment == "prompt" and not why_silent(view):
        standing = choose_standing(view)
        meters += [*standing.note_meters(), standing.rule_meters()[0]]
    return Trial(result, meters)


def _block_meters(view: View, block: Block) -> list[Meter]:
    """Read each limit off the block itself, since which of its entries count against one is the block's to say."""
    limits = {name: view.settings.number(f"context.max_{name}") for name in ("memories", "chars", "tokens")}
    meters = []
    for name, limit in (limits | {"json_bytes": HOOK_JSON_BYTES}).items():
        left = min(getattr(block.budget, name), getattr(block.overall, name))
        meters.append((f"max_{name}" if name in limits else "hook", limit - left if block.entries else 0, limit))
    return meters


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
