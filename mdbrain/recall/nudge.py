"""Asks the chat's model to save what is lasting. The model judges, so a cue only has to say when to look.

This runs at every prompt, so the cues in templates/cues.txt are phrases to look for, which need no pattern compiled.
"""

from __future__ import annotations

from mdbrain.recall.block import STANDING_PARTS, Block, Entry, list_item
from mdbrain.recall.budget import shorten
from mdbrain.recall.standing import room_of
from mdbrain.search.query import typed_part
from mdbrain.store.chats.sent import WHOLE, Sent
from mdbrain.store.chats.turns import why_not_learning
from mdbrain.store.view import View
from mdbrain.template import read_table
from mdbrain.text.privacy.off_record import on_the_record
from mdbrain.text.sentences import masked, split_sentences

_SAVING = "Save the user's corrections, conventions and decisions, and hard-won root causes, with brain_remember.\n"
_NUDGE = "If this message states something that will still hold in later chats, save it with brain_remember.\n"
_OUTDATES = "If it outdates one of these, give that id in replaces:\n"
_NAMED_CHARS = 80

# What a person types around a paste is at one of its ends.
_END_CHARS = 1500
_QUESTION_ENDS = ("?", "？", "吗", "嗎", "呢")
_AS_IN_CUES = str.maketrans(dict.fromkeys(",;:()—，；：（）", " , ") | dict.fromkeys("*!?。！？", " ") | {"'": None})


def add_reminders(view: View, block: Block, prompt: str, sent: Sent) -> None:
    """Add what is worth saving, once a chat, and a nudge if the prompt may hold some of it."""
    if why_not_learning(view) or not view.settings.flag("learning.nudge"):
        return
    has_room = all(view.settings.number(room_of(scope.is_project)) for scope in view.scopes)
    # It comes when a chat starts, or with the rest of the standing part, so that most prompts still get nothing.
    is_due = not prompt or any(map(block.has, STANDING_PARTS))
    if has_room and is_due and not sent.told("saving") and not block.add(Entry("saving", _SAVING)):
        sent.note("saving", 0, WHOLE)
    if prompt and may_be_lasting(said := on_the_record(prompt)) and not block.add(Entry("nudge", _NUDGE)):
        _name_outdated(view, block, typed_part(said))


def _name_outdated(view: View, block: Block, said: str) -> None:
    """Name the memories that a message may take back, or the agent would leave them standing."""
    from mdbrain.search.similar import similar_to

    if rows := [row for row in similar_to(view, said, "") if row.home.is_in_store]:
        view.confirm(row.path for row in rows)
        named = (list_item(f"[{row.told_id}] {shorten(row.point, _NAMED_CHARS)}") for row in rows)
        block.add(Entry("nudge", _OUTDATES + "".join(named)))


def may_be_lasting(prompt: str) -> bool:
    """Return whether the user's own words hold a correction, a convention, a decision or a hard-won fact."""
    cues = read_table("cues.txt")
    for sentence in split_sentences(_ends(prompt)):
        words = _spaced(sentence, cues)
        is_question = sentence.rstrip("。！!").endswith(_QUESTION_ENDS)
        for cue in cues["anywhere"] + ([] if is_question else cues["statement"]):
            if (f" {cue} " if cue.isascii() else cue) in words:
                return True
    return False


def _spaced(sentence: str, cues: dict[str, list[str]]) -> str:
    """Return a sentence's words between spaces, with a comma wherever an order could begin."""
    words = masked(sentence).lower().rstrip(".").translate(_AS_IN_CUES).split()
    spaced = " ".join(["", ",", *(f"{word} ," if word in cues["lead-in"] else word for word in words), ""])
    for phrase in cues["passed-over"]:
        spaced = spaced.replace(f" {phrase} ", " ")
    return spaced


def _ends(prompt: str) -> str:
    """Return both ends of what was typed, less blocks of code. Of a command, nothing is left."""
    text = typed_part(prompt).removeprefix("\ufeff").strip()
    if text.startswith("/") and "/" not in text[1:100].partition(" ")[0]:
        return ""
    text = "\n".join(text.split("```")[::2])
    return f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}" if len(text) > 2 * _END_CHARS else text
