"""Tells a chat where the last one stopped: one line at its start, and the rest when the user asks to pick up."""

from __future__ import annotations

import re
import time
import zlib

from mdbrain.recall.block import Block, Entry, list_item
from mdbrain.recall.budget import estimate_tokens, shorten
from mdbrain.search.query import Query, typed_part
from mdbrain.store.chats.handoffs import Record, both_ends, given_out, is_kept, own_record, records_here
from mdbrain.store.chats.marks import UNATTENDED, marked_at
from mdbrain.store.chats.sent import WHOLE, Sent
from mdbrain.store.view import View
from mdbrain.text.terms import terms

# The two parts of a block, and their names among what a chat has been sent.
_LINE, _REST = "last chat", "handoff"
_TOPIC_CHARS = 100
_ENDING_CHARS = 160
# Chats that stopped this near to the last one may be what the person means, and so many of them are mentioned.
_BESIDE_SECONDS = 3 * 86400
_MAX_BESIDE = 3
# A longer message after they were mentioned is a task, and no choice among them.
_CHOICE_TOKENS = 10
# A word tells chats apart up to this share of everyday text. Among so few texts, it need not be as rare as for recall.
_NAMING_SHARE = 0.004
_SUMMARY_CHARS = (2400, 600)
# A request to pick up opens a message; further in, such words are part of a paste or a task.
_OPENING_CHARS = 300

_EARLIER_CHAT = r"(?:last|previous|prior|earlier|other|yesterday'?s) (?:chat|session|conversation)"
# With an object or a place after them, as in "where did we stop the server", such words are about the code.
_NOTHING_MORE = r"(?= ?(?:$|[^\w ]|(?:last|yesterday|before|earlier|again|and|then|please|with|on)\b))"
_PICK_UP = (
    r"\bwhere (?:did |had |have )?(?:we|you|i)(?:'d| had| last)? (?:left off|leave off"
    rf"|(?:left (?:it|things)|stop(?:ped)?|g[oe]t to){_NOTHING_MORE})|\bwhere (?:were we|was i|we were){_NOTHING_MORE}"
    rf"|\bwhat (?:were we|was i|we were) (?:last )?(?:doing|working on){_NOTHING_MORE}"
    r"|\b(?:continue|resume|carry on|pick(?: \w+)?(?: back)? up|finish|recap|what)\b[^.?!\n]{0,40}"
    rf"\b(?:{_EARLIER_CHAT}|(?:from|we|i) (?:\w+ ){{0,3}}(?:last time|yesterday)|yesterday's work)\b"
    r"|\bcatch me up\b|\b(?:let'?s|please) pick (?:\w+ )?(?:back )?up(?: again)?\W*$|\bthe hand-?off\W*$"
    r"|(?:继续|繼續|接着|接著|接上)[^，。\n]{0,4}(?:上次|上回|昨天|之前|上一?[个個](?:会话|對話|对话))"
    r"|(?:上次|上回|昨天|(?:^|\W|我[们們]?)之前)[^，。\n]{0,6}(?:到哪|到了哪|在做什|做了什|继续|繼續|[没沒]做完)"
)
_PICK_UP_HINTS = ("where", "what w", "last", "previous", "prior", "earlier", "other ", "yesterday", "catch", "pick")
_MORE_HINTS = ("handoff", "hand-off", "上", "昨天", "之前")
# A message that says to go on and names no work of its own: a verb, and words that could stand for any work.
_GO_ON = ("continue", "resume", "go on", "carry on", "keep going", "keep working", "pick up", "proceed")
_GO_ON_ZH = ("继续", "繼續", "接着", "接著")
_ANY_WORK = (
    r"\b(?:please|pls|ok|okay|hi|hey|let'?s|let us|now|can|could|shall|we|you|i|with|on|from|the|our|my|your|it|that"
    r"|this|there|work|working|task|job|previous|last|earlier|before|unfinished|again|then|so|just|thanks)\b"
    r"|[我咱][们們]?|[刚剛][才刚剛]|工作|任[务務]|[没沒未]?(?:做完|完成)|一?下去?|[请請吧你好那的做干幹来來活事儿啊呀了]|\W"
)
_GO_ON_CHARS = 60


def _earlier_chats(view: View, chat: str) -> list[Record]:
    """Return the other chats of this project and branch, newest first. A script's run does not hide a person's chat."""
    others = [record for record in records_here(view) if record.chat != chat] if is_kept(view) else []
    return [record for record in others if not marked_at(view.layout, record.chat, UNATTENDED)] or others[:1]


def recent_chats(view: View, chat: str = "") -> list[Record]:
    """Return the last chat, and then those beside it that had other work."""
    records = _earlier_chats(view, chat)
    by_work: dict[str, Record] = {}
    for record in records:
        if records[0].time - record.time <= _BESIDE_SECONDS:
            # A chat that picks up takes over the first request.
            by_work.setdefault("".join(record.asked[:1]) or record.chat, record)
    return [given_out(view, record) for record in list(by_work.values())[: 1 + _MAX_BESIDE]]


def _named_chat(view: View, chat: str, prompt: str) -> Record | None:
    """Return the newest chat of those with most of a prompt's words. A word counts less the more chats have it."""
    query = Query(prompt[:_OPENING_CHARS])
    asking = terms(re.sub(r"\\\w", " ", " ".join([_PICK_UP, _ANY_WORK, *_GO_ON])))
    wanted = {term for term in query.terms if query.usual[term] < _NAMING_SHARE and len(term) > 1} - set(asking)
    if not wanted:
        return None
    held: dict[Record, tuple[set[str], set[str]]] = {}
    for record in (given_out(view, record) for record in _earlier_chats(view, chat)):
        asked = "\n".join(text for text in record.asked if not asks_to_pick_up(text, is_first=True))
        rest = "\n".join([*record.files, record.answer, record.summary])
        held[record] = (wanted.intersection(terms(asked)), wanted.intersection(terms(rest)))
    spread = {term: sum(term in asked | rest for asked, rest in held.values()) for term in wanted}

    def worth(record: Record) -> float:
        asked, rest = held[record]
        return sum((2 if term in asked else 1) / spread[term] for term in sorted(asked | rest))

    return max(filter(worth, held), key=worth, default=None)


def has_only_picked_up(record: Record) -> bool:
    """Return whether a chat has no work of its own yet, only a request that it took over and its asking for it."""
    return not record.time or (0 < len(record.asked) <= 2 and asks_to_pick_up(record.asked[-1], is_first=True))


def says_go_on(prompt: str) -> bool:
    """Return whether a message is just "continue", or the like."""
    lowered = prompt[:_GO_ON_CHARS].lower().replace("’", "'")
    verb = next((words for words in (*_GO_ON, *_GO_ON_ZH) if words in lowered), "")
    return bool(verb) and len(prompt.strip()) <= _GO_ON_CHARS and not re.sub(_ANY_WORK, "", lowered.replace(verb, " "))


def asks_to_pick_up(prompt: str, *, is_first: bool) -> bool:
    opening = " ".join(prompt[:_OPENING_CHARS].lower().replace("’", "'").split())
    is_likely = any(hint in opening for hint in (*_PICK_UP_HINTS, *_MORE_HINTS))
    return (is_first and says_go_on(prompt)) or (is_likely and re.search(_PICK_UP, opening) is not None)


class Recap:
    """What one chat is told of the last, in one block. `picked_up` is the handoff that it got whole, if any.

    A host that asks for the standing part again and again passes `lines`, in which each chat's first line is kept, so
    that a chat running beside it does not change its bytes.
    """

    def __init__(self, chat: str = "", lines: dict[str, str] | None = None) -> None:
        self._chat = chat
        self._lines = lines
        self.picked_up: Record | None = None

    def add(self, view: View, block: Block, prompt: str, sent: Sent) -> None:
        if not is_kept(view):
            return
        own = own_record(view, self._chat)
        is_first = not (self._chat and own.time)
        if self._lines is None:
            line = _opening_line(view, self._chat) if is_first and not sent.told(_LINE) else ""
        elif self._chat in self._lines:
            line = self._lines[self._chat]
        else:
            line = self._lines[self._chat] = _opening_line(view, self._chat)
        if line and not block.add(Entry(_LINE, list_item(line))):
            sent.note(_LINE, 0, WHOLE)
        records = self._meant(view, typed_part(prompt), own, is_first=is_first)
        if not records:
            return
        number = zlib.crc32(records[0].file.encode("utf-8", "replace"))
        if number not in sent.told(_REST) and _add_handoff(block, records[0], records[1:]):
            sent.note(_REST, 0, number)
            self.picked_up = records[0]

    def _meant(self, view: View, prompt: str, own: Record, *, is_first: bool) -> list[Record]:
        """Return the chat that a prompt names, or all the recent ones if it asks to pick up and names none."""
        asks = asks_to_pick_up(prompt, is_first=is_first)
        # "Continue the migration" opens a chat, and "the Redis one" follows an answer that mentioned several.
        if is_first:
            may_name = prompt.lstrip().lower().startswith((*_GO_ON, *_GO_ON_ZH))
        else:
            may_name = estimate_tokens(prompt) <= _CHOICE_TOKENS and has_only_picked_up(own)
        if (asks or may_name) and (named := _named_chat(view, self._chat, prompt)):
            return [named]
        return recent_chats(view, self._chat) if asks else []


def _opening_line(view: View, chat: str) -> str:
    """Return the line for a chat's start. Its time is absolute, so its bytes do not change as the chat goes on."""
    records = _earlier_chats(view, chat)
    if not records:
        return ""
    record = given_out(view, records[0])
    # A script's prompt is no one's request, and should not be in front of every later chat.
    is_quoted = record.asked and not marked_at(view.layout, record.chat, UNATTENDED)
    topic = f' It began with "{shorten(record.asked[0], _TOPIC_CHARS)}"' if is_quoted else ""
    return f"The last chat here stopped {_when(record)}; the rest comes if the user asks to pick up.{topic}"


def _add_handoff(block: Block, record: Record, beside: list[Record]) -> bool:
    """Add as much of a handoff as fits, and return whether any did."""

    def add(text: str) -> bool:
        return not block.add(Entry(_REST, list_item(text)))

    if not add(f"Stopped {_when(record)}."):
        return False
    parts = [f"{'Then' if number else 'First'} asked: {text}" for number, text in enumerate(record.asked)]
    parts += [f"Edited: {', '.join(record.files)}"] if record.files else []
    parts += [f"The last answer ended: {record.answer}"] if record.answer else []
    fitted = [add(part) for part in parts]
    if record.summary:
        fitted.append(any(add(f"Summary: {both_ends(record.summary, limit)}") for limit in _SUMMARY_CHARS))
    fitted += [add(_in_brief(other)) for other in beside]
    if not all(fitted):
        add("`mdbrain handoff` shows what did not fit.")
    return True


def _in_brief(record: Record) -> str:
    topic = f' It began with "{shorten(record.asked[0], _TOPIC_CHARS)}"' if record.asked else ""
    ending = record.answer if len(record.answer) <= _ENDING_CHARS else "…" + record.answer[-_ENDING_CHARS:]
    return f"The user may mean another chat, which stopped {_when(record)}.{topic}" + (
        ending and f"\nIt ended: {ending}"
    )


def _when(record: Record) -> str:
    branch = f" on branch {shorten(record.branch, _TOPIC_CHARS)}" if record.branch else ""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(record.time)) + branch
