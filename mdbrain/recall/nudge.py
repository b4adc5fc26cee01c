"""Asks the chat's model to save what is lasting. The model judges, so a cue only has to say when to look.

This runs at every prompt, so cues are phrases to look for, which need no pattern compiled.
"""

from __future__ import annotations

from mdbrain.recall.block import STANDING_PARTS, Block, Entry, list_item
from mdbrain.recall.budget import shorten
from mdbrain.recall.standing import room_of
from mdbrain.search.query import typed_part
from mdbrain.store.chats.sent import WHOLE, Sent
from mdbrain.store.chats.turns import why_not_learning
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import on_the_record

_SAVING = "Save the user's corrections, conventions and decisions, and hard-won root causes, with brain_remember.\n"
_NUDGE = "If this message states something that will still hold in later chats, save it with brain_remember.\n"
_OUTDATES = "If it outdates one of these, give that id in replaces:\n"
_NAMED_CHARS = 80

# What a person types around a paste is at one of its ends.
_END_CHARS = 1500
_MAX_READ_CHARS = 200_000
_QUOTES = (("`", "`"), ('"', '"'), ("“", "”"), ("「", "」"))
_PASTED_STARTS = (">", "$", "#", "//", "/*", "[", "{", "|", "<", "+", "@", "at ", "error", "warn", "fatal", "hint:")
_QUESTION_ENDS = ("?", "吗", "嗎", "呢")
_PASTED_ENDS = ("{", "}", ";")
_BREAKS = str.maketrans(
    dict.fromkeys(",;:()—，；：（）", " , ")
    | dict.fromkeys("!。！", "\n")
    | dict.fromkeys("?？", " ?\n")
    | {"*": " ", "’": None, "'": None}
)

# Each kind of cue, in lower case and without apostrophes. A comma stands for the start of a clause.
_ASKS_TO_KEEP = ", remember|to remember|keep in mind|bear in mind|dont forget|do not forget|make a note|note this|, fyi"
_FOR_ALL_TIME = (
    "always|never|from now on|from here on|going forward|in future|in the future|for future|next time|every time you"
    "|each time you|whenever|wherever|as a rule|in general|generally|convention|conventions|our policy"
)
_SAID_BEFORE = "i told you|ive told you|i said|i already said|how many times|you keep|i keep telling|again and again"
_OUR_WAY = (
    "we use|we only|we dont|we do not|we no longer|were using|we are using|we prefer|we follow|we keep|we decided"
    "|weve decided|we agreed|we chose|we moved to|we switched|we migrated|on purpose|by design|intentional"
    "|intentionally|deliberately|this project|this repo|this codebase|our codebase|our team|project uses|repo uses"
)
_THE_PERSON = (
    "i prefer|id prefer|i dont like|i do not like|i dislike|i hate|i dont want|i do not want|i use|i usually"
    "|i dont use|my name is|call me|i live in|i work|allergic|my preference|my timezone|reply in|answer in|respond in"
)
_FORBIDS = (
    ", dont|, do not|, stop|, quit|, avoid|, no need|, no more|, prefer|, only use|, use|shouldnt|should not|must"
    "|mustnt|make sure|should only|should be using|should use|not allowed"
)
_FOUND_OUT = "turns out|turned out|root cause was|the cause was|the trick is|the fix was|only works|only pass|gotcha"
# These hold in a question too, which is often a polite order or a complaint.
_ANYWHERE = f"{_ASKS_TO_KEEP}|{_SAID_BEFORE}|from now on|going forward|should always|should never"
_IN_STATEMENTS = f"{_FOR_ALL_TIME}|{_OUR_WAY}|{_THE_PERSON}|{_FORBIDS}|{_FOUND_OUT}"
# Words that may come before an order without being part of it.
_LEAD_INS = frozenset(["please", "pls", "and", "but", "also", "so", "just", "no", "ok", "okay", "-", "oh", "btw"])
_FILLERS = frozenset(["really", "strongly", "absolutely", "actually", "personally", "much", "explicitly"])
_IDIOMS = ("never mind", "dont worry", "dont know", "dont think", "dont see", "dont understand", "must be", "must have")

_CHINESE_ANYWHERE = "记住|記住|牢记|记得|記得|别忘|多少次|多少遍|说过|說過|都说了|跟你说|强调"
_CHINESE_IN_STATEMENTS = (
    " 以后| 以後|以后都|今后|下次|从现在|每次都要|每次修改|永远|始终要|一律|统一用|统一使用|规范|约定|原则|惯例"
    "|我们用|我们使用|我们不|项目用|项目使用|本项目|我喜欢|我更喜欢|我不喜欢|我习惯|我偏好|我讨厌|我叫|我住在|用中文|用英文"
    "|不要|不用|不许|不准|不允许|禁止|严禁| 别| 別|你别|别再|別再|就别|也别|必须|必須|务必|一定要|尽量"
    "|应该|應該|优先用|只用|原来是|根因|根本原因"
)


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

    if rows := [row for row in similar_to(view, said, "") if row.scope != view.team]:
        view.confirm(row.path for row in rows)
        named = (list_item(f"[{row.told_id}] {shorten(row.point, _NAMED_CHARS)}") for row in rows)
        block.add(Entry("nudge", _OUTDATES + "".join(named)))


def may_be_lasting(prompt: str) -> bool:
    """Return whether the user's own words hold a correction, a convention, a decision or a hard-won fact."""
    sentences = _sentences(prompt)
    spaced = [(_spaced(sentence), sentence.endswith(_QUESTION_ENDS)) for sentence in sentences]
    everything = "".join(words for words, _ in spaced)
    statements = "".join(words for words, is_question in spaced if not is_question)
    return _holds(everything, _ANYWHERE, _CHINESE_ANYWHERE) or _holds(
        statements, _IN_STATEMENTS, _CHINESE_IN_STATEMENTS
    )


def _holds(words: str, english: str, chinese: str) -> bool:
    if any(f" {cue} " in words for cue in english.split("|")):
        return True
    return not words.isascii() and any(cue in words for cue in chinese.split("|"))


def _spaced(sentence: str) -> str:
    """Return a sentence's words between spaces, with a comma wherever an order could begin."""
    words = [f"{word} ," if word in _LEAD_INS else word for word in sentence.split() if word not in _FILLERS]
    spaced = f" , {' '.join(words)} ".replace(" no , need ", " no need ").replace(" no , more ", " no more ")
    for idiom in _IDIOMS:
        spaced = spaced.replace(f" {idiom} ", " ")
    return spaced.replace(" no , longer ", " no longer ")


def _sentences(prompt: str) -> list[str]:
    """Return the sentences at both ends of a prompt, less code, logs, quotations, commands and the host's notices."""
    text = typed_part(prompt).removeprefix("\ufeff").strip()
    if text.startswith("/") and "/" not in text[1:100].partition(" ")[0]:
        return []
    if len(text) > _MAX_READ_CHARS:
        text = f"{text[:_END_CHARS].partition('```')[0]}\n{text[-_END_CHARS:].rpartition('```')[2]}"
    text = "\n".join(text.split("```")[::2])
    if len(text) > 2 * _END_CHARS:
        text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    lines = [line.rstrip() for line in text.lower().splitlines() if not line.startswith(("    ", "\t"))]
    text = "\n".join(
        line for line in lines if not line.lstrip().startswith(_PASTED_STARTS) and not line.endswith(_PASTED_ENDS)
    )
    for opening, closing in _QUOTES:
        text = _without_quoted(text, opening, closing)
    text = f"{text}\n".replace(". ", "\n").replace(".\n", "\n").translate(_BREAKS)
    return [sentence for line in text.split("\n") if (sentence := line.strip())]


def _without_quoted(text: str, opening: str, closing: str) -> str:
    kept: list[str] = []
    while True:
        before, _, rest = text.partition(opening)
        _, closed, after = rest.partition(closing)
        if not closed:
            return " … ".join([*kept, text])
        kept.append(before)
        text = after
