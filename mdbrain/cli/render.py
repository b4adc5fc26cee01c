"""Results as text for people."""

import unicodedata
from collections.abc import Sequence
from datetime import datetime

import click

from mdbrain.errors import command
from mdbrain.recall.budget import shorten
from mdbrain.results.memories import Change, Commit, Memory

_LINE_CHARS = 100
_ALIGNED_UP_TO = 48
_IDS_SHOWN = 3
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CHANGES = {
    "created": "Saved {id}.",
    "merged": "Already known as {id}.",
    "replaced": "Replaced the text of {id}. {undo} brings the old text back.",
    "appended": "Added to {id}.",
    "updated": "Updated {id}.",
    "moved": "Moved to {id}.",
    "invalidated": "Invalidated {id}. {restore} brings it back.",
    "restored": "Restored {id}.",
    "forgotten": "Forgot {id}. Its text stays in history, and {undo} brings it back.",
    "approved": "Approved {id}.",
    "rejected": "Rejected {id}. It will not be proposed again.",
    "resolved": "Settled the conflict over {id}. The other side stays in history, and {undo} brings it back.",
    "pending": "{id} goes on waiting: the personality is frozen or not set to learn, so this feedback would not count.",
    "unchanged": "Nothing to change in {id}.",
}


def plural(count: int, noun: str = "memory") -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count} memories" if noun == "memory" else f"{count} {noun}s"


def when(time: datetime) -> str:
    try:
        return f"{time.astimezone():%Y-%m-%d %H:%M}"
    except (OverflowError, OSError, ValueError):  # too long ago for this system's zone rules
        return f"{time:%Y-%m-%d}"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Return rows in aligned columns. One very wide cell does not widen its whole column."""
    widths = [
        max((width for width in map(_width, column) if width <= _ALIGNED_UP_TO), default=0)
        for column in zip(*rows, strict=True)
    ]
    lines = ([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in rows)
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def undo_command(commit: str | None) -> str:
    """Name the commit, since a hand edit or the learner may have made a later one by the time this is run."""
    return f"`mdbrain undo {commit[:8]}`" if commit else "`mdbrain undo`"


def change(result: Change) -> str:
    revived = " It is valid again." if result.restored and result.action != "restored" else ""
    dropped = " Its description was for the old text, so it was dropped; --description gives a new one."
    outcome = _CHANGES[result.action].format(
        id=result.id, undo=undo_command(result.commit), restore=command("restore", result.id)
    )
    lines = [outcome + revived + (dropped if result.description_dropped else "")]
    if result.when_dropped:
        lines.append("Its cues were for the old text, so they were dropped; --when gives new ones.")
    lines += [*result.changed, *result.stops]
    if result.unlinked:
        lines.append(f"Links in these no longer lead to it: {', '.join(result.unlinked)}.")
    lines += [f"It replaces {memory_id}." for memory_id in result.supersedes]
    lines += [f"{memory_id} stays, as it has been rewritten or pinned." for memory_id in result.spared]
    lines += [f"Similar: {item.id}  {shorten(item.description, _LINE_CHARS)}" for item in result.similar]
    return "\n".join(lines)


def changes(results: Sequence[Change]) -> str:
    """Report on one commit that was to change several memories."""
    done = [result for result in results if result.commit]
    lines = [change(result) for result in results if not result.commit or len(done) == 1]
    if len(done) > 1:
        verb = _CHANGES[done[0].action].split()[0]
        ids = some_ids([result.id for result in done])
        lines.append(f"{verb} {plural(len(done))}: {ids}. {undo_command(done[0].commit)} takes that back.")
    return "\n".join(lines)


def given(item: Memory) -> str:
    return f"{plural(item.given, 'time')}, last on {when(item.last_given)[:10]}" if item.last_given else "never"


def marks(memory: Memory) -> str:
    words = ["pinned"] if memory.pinned else []
    if memory.state != "valid":
        words.append(memory.state)
    return f"({', '.join(words)}) " if words else ""


def memory_list(memories: Sequence[Memory]) -> str:
    rows = [(item.id, item.kind, marks(item) + shorten(item.description, _LINE_CHARS)) for item in memories]
    if not any(item.given for item in memories):
        return table(rows)
    uses = (
        f"given {item.given}x, {when(item.last_given)[:10]}" if item.last_given else "never given" for item in memories
    )
    return table([(*row[:2], use, row[2]) for row, use in zip(rows, uses, strict=True)])


def memory(item: Memory) -> str:
    facts = {
        "id": item.id,
        "kind": item.kind + (", pinned" if item.pinned else ""),
        "state": "" if item.state == "valid" else f"{item.state} {item.invalid_reason and f'({item.invalid_reason})'}",
        "tags": ", ".join(item.tags),
        "when": "; ".join(item.when),
        "paths": ", ".join(item.paths),
        "guard": " ".join(item.stops),
        "stopped": f"{plural(item.stopped, 'call')}, {item.overridden} overridden" if item.guard else "",
        "updated": when(item.updated),
        "expires": when(item.expires) if item.expires else "",
        "given": given(item),
        "file": item.path,
    }
    return table([(name, value) for name, value in facts.items() if value]) + f"\n\n{item.text}"


def some_ids(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _IDS_SHOWN} more" if len(ids) > _IDS_SHOWN else ""
    return ", ".join(ids[:_IDS_SHOWN]) + more


def left_out(ids: Sequence[str]) -> str:
    verb = "does" if len(ids) == 1 else "do"
    return f"{plural(len(ids), 'rule')} {verb} not fit into a chat: {some_ids(ids)}. `mdbrain doctor` says what to do."


def commits(items: Sequence[Commit]) -> str:
    return table([(item.commit[:8], when(item.time), item.actor, item.action, some_ids(item.ids)) for item in items])


def paint_diff(line: str) -> str:
    if line.startswith(("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")):
        return click.style(line, bold=True)
    return click.style(line, fg=_DIFF_COLOURS[line[0]]) if line[:1] in _DIFF_COLOURS else line
