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
from mdbrain.recall.budget import HOOK_JSON_BYTES, Budget, estimate_tokens
from mdbrain.recall.held import add_held, tell_person, unreadable
from mdbrain.recall.nudge import add_reminders
from mdbrain.recall.personality import guidance
from mdbrain.recall.recalled import add_recalled
from mdbrain.recall.recap import Recap
from mdbrain.recall.standing import Standing
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.chats.sent import NAMED, PINNED, WHOLE, Sent
from mdbrain.store.layout import PERSONALITY_FILE, Layout, key_of, read_file, remove_file, replace_file
from mdbrain.store.scopes import scope_of
from mdbrain.store.state.names import LAST_CONTEXT
from mdbrain.store.state.usage import note_given
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import asks_not_to_save, without_private

# Its entries, and why each memory that was tried is not among them.
_StandingPart = tuple[list[Entry], dict[str, str]]

# The name, among what a chat has been sent, of the line that counts what was left out.
_LEFT_OUT = "left out"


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
    frames: int = 1,
    reasons: dict[str, str] | None = None,
    learns: bool = True,
    recap: Recap | None = None,
    lasting: Sent | None = None,
) -> Block:
    """Return the block for a prompt.

    `sent` is what the chat already holds: that is not repeated, and it is updated with what this block adds.
    `reasons` is filled with why memories were or were not chosen, by path. Unless the chat `learns`, its model is
    not asked to save anything. `recap` adds the handoff. `lasting` is for a host that takes each prompt's block back,
    but keeps what came with its tools: that is corrected, and not updated.
    """
    sent = sent or Sent()
    block = Block(_budget(view, json_bytes), frames)
    if not view.is_disabled:
        _add_off_record(block, prompt)
        _add_personality(view, block, sent)
    if why_silent(view):
        return block
    if view.unread:
        block.add(Entry("notices", f"Notes not read yet, and so left out here: {len(view.unread)}.\n"))
    standing, refusals = _standing_part(view, json_bytes, frames)
    if reasons is not None:
        reasons |= refusals
    _add_corrections(view, block, sent, standing)
    corrected = {entry.row.path for entry in block.entries if entry.row}
    for entry in (entry for entry in standing if entry.part != "personality"):
        name, version = (entry.row.path, entry.row.version) if entry.row else (_LEFT_OUT, 0)
        told = sent.told(name)
        # A note that was only named before it became a rule is told again, as one.
        is_news = not told or (entry.part in RULE_PARTS and entry.told == WHOLE and WHOLE not in told)
        is_newly_pinned = entry.row and entry.row.pinned and not told & {WHOLE, PINNED}
        if is_news or (is_newly_pinned and name not in corrected):
            if block.add(entry):
                continue
            sent.note(name, version, entry.told)
        if is_newly_pinned and entry.told != WHOLE:
            sent.note(name, sent.version(name) or version, PINNED)
    add_held(view, block, sent)
    block.is_for_prompt = learns
    if lasting:
        view.confirm(lasting.items)
        _add_corrections(view, block, lasting, [])
        for entry in block.entries:
            if entry.row and entry.part == "changed":
                sent.note(entry.row.path, entry.row.version, entry.told)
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
    block = Block(_budget(view, HOOK_JSON_BYTES))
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


def compose_for_subagent(view: View, sent: Sent) -> Block:
    """Return the rules alone. A sub-agent has one task, and is told of notes as it meets their files."""
    block = Block(_budget(view, HOOK_JSON_BYTES))
    for entry in compose(view, "").entries if view.settings.flag("context.subagents") else ():
        if entry.row and entry.part in RULE_PARTS and not sent.told(entry.row.path) and not block.add(entry):
            sent.note(entry.row.path, entry.row.version, entry.told)
    return block


def left_out(view: View) -> list[Row]:
    """Return the rules that do not fit into a chat here."""
    return [] if why_silent(view) else Standing(view, _with_personality(view, HOOK_JSON_BYTES)).left_out()


def _with_personality(view: View, json_bytes: int, frames: int = 1) -> Block:
    block = Block(_budget(view, json_bytes), frames)
    if text := guidance(view):
        block.add(Entry("personality", list_item(text)))
    return block


def _standing_part(view: View, json_bytes: int, frames: int) -> _StandingPart:
    def make() -> _StandingPart:
        block = _with_personality(view, json_bytes, frames)
        return block.entries, Standing(view, block).reasons

    def lasts_until(part: _StandingPart) -> float:
        birthdays = (age_changes_at(view, entry.row) for entry in part[0] if entry.row)
        return min([view.catalog.next_expiry(view.roots), *birthdays])

    return view.kept(("standing", json_bytes, frames), make, lasts_until)


def _budget(view: View, json_bytes: int) -> Budget:
    number = view.settings.number
    return Budget(
        chars=number("context.max_chars"),
        tokens=number("context.max_tokens"),
        memories=number("context.max_memories"),
        json_bytes=json_bytes,
    )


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
            was_whole = WHOLE in sent.told(path)
            if row.is_short or (was_whole and row.chars <= PREVIEW_CHARS * 3):
                entry = memory_entry(view, "changed", row, view.catalog.wording(row), WHOLE)
            else:
                entry = memory_entry(
                    view, "changed", row, f"(read it again) {row.point.rstrip('.…')}{SHORTENED}", NAMED
                )
            if not block.add(entry):
                sent.note(path, row.version, entry.told)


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
    if text := block.text():
        recalled = [entry.row.path for entry in block.entries if entry.row and entry.part in RECALLED_PARTS]
        standing = (entry for entry in block.entries if entry.part in RULE_PARTS or entry.told == WHOLE)
        note_given(view, chat, [*view.own_roots, *(entry.row.path for entry in standing if entry.row)], recalled)
        memories = sum(1 for entry in block.entries if entry.row)
        size = {"time": int(view.now), "memories": memories, "chars": len(text), "tokens": estimate_tokens(text)}
        # Renaming over a file makes ext4 start a write to the disk first, which this record is not worth.
        remove_file(view.layout.state_file(LAST_CONTEXT))
        replace_file(view.layout.state_file(LAST_CONTEXT), json.dumps(size).encode())


def last_injection(layout: Layout) -> dict[str, int]:
    try:
        return dict(json.loads(read_file(layout.state_file(LAST_CONTEXT)) or "{}"))
    except (ValueError, TypeError):
        return {}
