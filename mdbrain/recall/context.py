"""Composes what an agent is told at a prompt."""

from __future__ import annotations

import json
import zlib

from mdbrain.errors import Said
from mdbrain.recall.block import (
    PREVIEW_CHARS,
    RECALLED_PARTS,
    RULE_PARTS,
    SHORTENED,
    Block,
    Entry,
    age_changes_at,
    list_item,
    memory_entry,
)
from mdbrain.recall.budget import HOOK_JSON_BYTES, UNLIMITED, Budget, estimate_tokens, lowered
from mdbrain.recall.held import add_held, tell_person, unreadable
from mdbrain.recall.nudge import add_reminders
from mdbrain.recall.orders import rule_entries
from mdbrain.recall.parts import NO_LIMIT, add_names, split
from mdbrain.recall.personality import guidance
from mdbrain.recall.recalled import add_recalled
from mdbrain.recall.recap import Recap
from mdbrain.recall.standing import Standing
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter, is_rule
from mdbrain.store.chats.sent import NAMED, ORDER, WHOLE, Sent
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import PERSONALITY_FILE, Layout, key_of
from mdbrain.store.scopes import scope_of
from mdbrain.store.state.names import LAST_CONTEXT
from mdbrain.store.state.usage import note_given
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import asks_not_to_save, without_private

# The rules and the notes that stand, the rules that do not fit, and why each memory that was tried does not stand.
_StandingPart = tuple[list[Entry], list[Entry], list[Row], dict[str, str]]

# The names, among what a chat has been sent, of the lines on the notes and the rules that were left out.
_LEFT_OUT = "left out"
_RULES_LEFT_OUT = "rules left out"
# A changed rule that is longer than this may never find room among the corrections.
_CHANGED_RULE_BYTES = HOOK_JSON_BYTES * 85 // 100


def why_silent(view: View) -> str:
    """Return why no memory reaches any prompt here, or ""."""
    if view.is_in_doubt:
        return Said("workspaces/ links to a drive that is away, so it is not known whether this project is disabled")
    if view.is_disabled and view.disabled_at:
        return Said(
            "this workspace is disabled (`mdbrain workspace enable` in {folder} turns it on)", folder=view.disabled_at
        )
    if view.is_disabled:
        return Said("this workspace is disabled (`mdbrain workspace enable` turns it on)")
    for name in ("context.memories", "context.max_tokens", "context.max_chars", "context.max_memories"):
        if not (value := view.settings.value(name)):
            return Said("{name} is false", name=name) if value is False else Said("{name} is 0", name=name)
    return ""


def compose(
    view: View,
    prompt: str,
    *,
    sent: Sent | None = None,
    json_bytes: int = HOOK_JSON_BYTES,
    parts: int = NO_LIMIT,
    frames: int = 1,
    reasons: dict[str, str] | None = None,
    learns: bool = True,
    recap: Recap | None = None,
    lasting: Sent | None = None,
) -> Block:
    """Return the block for a prompt.

    A host that limits each hook says how many `parts` it takes, and this is the first of them.
    `sent` is what the chat already holds: that is not repeated, and it is updated with what this block adds.
    `reasons` is filled with why memories were or were not chosen, by path. Unless the chat `learns`, its model is
    not asked to save anything. `recap` adds the handoff. `lasting` is for a host that takes each prompt's block back,
    but keeps what came with its tools: that is corrected, and not updated.
    """
    sent = sent or Sent()
    block = _block(view, json_bytes, frames, parts)
    if not view.is_disabled:
        _add_off_record(block, prompt)
        _add_personality(view, block, sent)
    if why_silent(view):
        return block
    if view.unread:
        block.add(Entry("notices", f"Notes not read yet, and so left out here: {len(view.unread)}.\n"))
    rules, notes, unfitting, refusals = _standing_part(view, json_bytes, frames)
    if reasons is not None:
        reasons |= refusals
    _add_corrections(view, block, sent, rules + notes)
    _add_rules(block, rules, unfitting, sent, parts)
    for entry in notes:
        name, version = (entry.row.path, entry.row.version) if entry.row else (_LEFT_OUT, 0)
        if not sent.told(name) and not block.add(entry):
            sent.note(name, version, entry.told)
    add_held(view, block, sent)
    block.is_for_prompt = learns
    if lasting:
        view.confirm(lasting.items)
        _add_corrections(view, block, lasting, [])
        for entry in block.entries:
            if entry.row and entry.part == "changed":
                sent.note(entry.row.path, entry.row.version, entry.told)
        for path, (version, *told) in lasting.items.items():
            if scope_of(path) and WHOLE in told and sent.version(path) in (None, version):
                sent.note(path, version, WHOLE)
    if learns:
        add_reminders(view, block, prompt, sent)
    if recap:
        recap.add(view, block, prompt, sent)
    add_recalled(view, block, prompt, sent, reasons)
    view.confirm(sent.items)
    return block


def compose_for_tool(
    view: View, files: list[str], failure: str, command: str, sent: Sent, reasons: dict[str, str]
) -> Block:
    """Return the block for a tool call that used some files, or ran a command that failed with this output."""
    block = _block(view, parts=1)
    if why_silent(view) or not view.settings.flag("context.tools"):
        return block
    if files:
        from mdbrain.recall.at_files import add_for_files

        add_for_files(view, block, files, sent, reasons)
    if failure:
        from mdbrain.recall.at_failures import add_for_failure

        add_for_failure(view, block, failure, command, sent, reasons)
    view.confirm(entry.row.path for entry in block.entries if entry.row)
    return block


def compose_for_subagent(view: View, sent: Sent, parts: int) -> Block:
    """Return the rules alone. A sub-agent has one task, and is told of notes as it meets their files."""
    block = _block(view, parts=parts)
    if view.settings.flag("context.subagents") and not why_silent(view):
        rules, _, unfitting, _ = _standing_part(view)
        view.confirm(rule.row.path for rule in rules if rule.row)
        _add_rules(block, rules, unfitting, sent, parts)
    return block


def compose_further_part(view: View, sent: Sent, part: int, parts: int) -> Block:
    """Return the rules that fall to one of a host's further hooks, and that the chat lacks."""
    block = _block(view)
    if not why_silent(view):
        rules = _standing_part(view)[0]
        view.confirm(rule.row.path for rule in rules if rule.row)
        for rule in _lacking(split(rules, parts)[part - 1], sent):
            block.add(rule)
    return block


def left_out(view: View) -> list[Row]:
    """Return the rules that do not fit into a chat here."""
    return [] if why_silent(view) else _standing_part(view)[2]


def _lacking(rules: list[Entry], sent: Sent) -> list[Entry]:
    """A note that was only named before it became a rule is told again, as one."""
    return [rule for rule in rules if rule.row and not sent.told(rule.row.path) & {WHOLE, ORDER}]


def _add_rules(block: Block, rules: list[Entry], unfitting: list[Row], sent: Sent, parts: int) -> None:
    """Add the first part of the rules, and name those that no part has. A later block has room for the next ones."""
    shared = split(rules if parts > 1 else _lacking(rules, sent), parts)
    first, *further, waiting = (_lacking(part, sent) for part in shared)
    for rule in first:
        if block.add(rule):
            waiting.append(rule)
        elif rule.row:
            sent.note(rule.row.path, rule.row.version, rule.told)
    block.elsewhere = [rule for part in further for rule in part]
    for rule in block.elsewhere:
        block.overall.spend((*rule.size[:3], 0, 0))  # a lowered budget is for all the parts, and the bytes for each
    block.is_overfull = bool(waiting)
    add_names(block, [*(rule.row for rule in waiting if rule.row), *unfitting], sent, _RULES_LEFT_OUT)


def choose_standing(view: View, json_bytes: int = HOOK_JSON_BYTES, frames: int = 1) -> Standing:
    block = _block(view, json_bytes, frames)
    if text := guidance(view):
        block.add(Entry("personality", list_item(text)))
    return Standing(view, block)


def _standing_part(view: View, json_bytes: int = HOOK_JSON_BYTES, frames: int = 1) -> _StandingPart:
    def make() -> _StandingPart:
        standing = choose_standing(view, json_bytes, frames)
        return standing.rules, standing.notes, standing.left_out, standing.reasons

    def lasts_until(part: _StandingPart) -> float:
        birthdays = (age_changes_at(view, entry.row) for entry in part[0] + part[1] if entry.row)
        return min([view.catalog.next_expiry(view.roots), *birthdays])

    return view.kept(("standing", view.directory, json_bytes, frames), make, lasts_until)


def _block(view: View, json_bytes: int = HOOK_JSON_BYTES, frames: int = 1, parts: int = NO_LIMIT) -> Block:
    names = {limit: f"context.max_{limit}" for limit in ("chars", "tokens", "memories")}
    budget = Budget(json_bytes=json_bytes, **{limit: view.settings.number(name) for limit, name in names.items()})
    overall = Budget(**{limit: lowered(view.settings, name) for limit, name in names.items()})
    overall.json_bytes = UNLIMITED if parts == NO_LIMIT else HOOK_JSON_BYTES
    return Block(budget, overall, frames)


def _add_off_record(block: Block, prompt: str) -> None:
    if asks_not_to_save(prompt):
        block.add(Entry("notices", "This message is off the record: save nothing from it, now or later.\n"))
    elif without_private(prompt) != prompt:
        block.add(Entry("notices", "What this message marks as private is off the record: never save it.\n"))


def _add_personality(view: View, block: Block, sent: Sent) -> None:
    text = guidance(view)
    entry = Entry("personality", list_item(text or "The earlier note on style no longer applies."))
    version = zlib.crc32(text.encode())
    if version != (sent.version(PERSONALITY_FILE) or 0) and not block.add(entry):
        sent.note(PERSONALITY_FILE, version, WHOLE)


def _add_corrections(view: View, block: Block, sent: Sent, standing: list[Entry]) -> None:
    """Tell the chat of each memory that it was sent and that has since changed or gone."""
    among = Filter.injectable(view.roots)
    among.is_new_to_host = False  # a rule that has entered the host's own file is not withdrawn
    # Most of what a chat holds still stands as it was sent, and needs no look-up.
    current = {entry.row.path: entry.row.version for entry in standing if entry.row}
    doubtful = (path for path in sent.items if current.get(path) != sent.version(path))
    among.paths = [path for path in doubtful if scope_of(path) and path not in view.unread]
    if among.paths and (held := unreadable(view)):  # what cannot be read has not been taken back
        among.paths = [path for path in among.paths if path not in held]
    rows = {row.path: row for row in view.catalog.at_paths(among)} if among.paths else {}
    for path in among.paths:
        row = rows.get(path)
        if row is None and (moved := _moved_to(view, path, sent)):
            sent.items[moved.path] = sent.items.pop(path)
        elif row is None:
            if not block.add(Entry("withdrawn", list_item(f"[{view.catalog.told_id(path)}]"))):
                del sent.items[path]
        elif row.version != sent.version(path):
            entry = _correction(view, row, was_whole=WHOLE in sent.told(path))
            if not block.add(entry):
                sent.note(path, row.version, entry.told)


def _correction(view: View, row: Row, *, was_whole: bool) -> Entry:
    if is_rule(row):
        order, whole = rule_entries(view, "changed", row)
        if row.chars <= PREVIEW_CHARS * 3:
            return whole
        if order.size[-1] <= _CHANGED_RULE_BYTES:
            return order
        return Entry("changed", list_item(f"[{row.told_id}] (read it again)"), row, NAMED)
    if row.is_short or (was_whole and row.chars <= PREVIEW_CHARS * 3):
        return memory_entry(view, "changed", row, view.catalog.wording(row), WHOLE)
    return memory_entry(view, "changed", row, f"(read it again) {row.point.rstrip('.…')}{SHORTENED}", NAMED)


def _moved_to(view: View, path: str, sent: Sent) -> Row | None:
    """Return what still says the same under the same key: in another scope, or in another checkout of the project."""
    from mdbrain.memory.keys import fold

    among = Filter.injectable(view.roots)
    among.folded_keys = [fold(key_of(path))]
    return next((row for row in view.catalog.each(among, "newest") if row.version == sent.version(path)), None)


def note_injection(view: View, block: Block, chat: str) -> None:
    """Record a block that was handed to an agent: its size, and what it gave. A shortened index line gives nothing."""
    if chat and block.is_for_prompt:
        tell_person(view, block, chat)
    if text := block.text() + "".join(rule.line for rule in block.elsewhere):
        entries = block.entries + block.elsewhere
        recalled = [entry.row.path for entry in block.entries if entry.row and entry.part in RECALLED_PARTS]
        standing = (entry for entry in entries if entry.part in RULE_PARTS or entry.told == WHOLE)
        note_given(view, chat, [*view.own_roots, *(entry.row.path for entry in standing if entry.row)], recalled)
        memories = sum(1 for entry in entries if entry.row)
        size = {"time": int(view.now), "memories": memories, "chars": len(text), "tokens": estimate_tokens(text)}
        # Renaming over a file makes ext4 start a write to the disk first, which this record is not worth.
        remove_file(view.layout.state_file(LAST_CONTEXT))
        replace_file(view.layout.state_file(LAST_CONTEXT), json.dumps(size).encode())


def last_injection(layout: Layout) -> dict[str, int]:
    try:
        return dict(json.loads(read_file(layout.state_file(LAST_CONTEXT)) or "{}"))
    except (ValueError, TypeError):
        return {}
