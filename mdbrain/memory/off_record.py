"""What a person asks to keep off the record: a `<private>` span, a whole message, or a whole run."""

from __future__ import annotations

import os
import re

from mdbrain.errors import InputError

OFF_VARIABLE = "MDBRAIN_OFF"
SWITCHED_OFF = f"Memory is off for this run, because {OFF_VARIABLE} is set."
# Of a huge paste, the start is all that could be kept, and the person's own words are there or at its end.
_START_CHARS = 50_000
_END_CHARS = 5_000

_TAG = r"(?i)<\s*+(/?)\s*+private(?:\s[^<>]{0,200})?>"

_KEEPING = r"(?:save|store|remember|memori[sz]e|record|log|keep|retain|learn|note(?: down)?)"
_WHAT_WAS_SAID = (
    r"(?:(?:any|all) of )?(?:(?:this|that)(?: (?:one|part|bit|message|chat|conversation|session|info\w*))?"
    r"|the following|what follows|what i(?:'m| am)? (?:just |about to )?(?:say|said|tell you|told you)|anything)"
)
_IN_MEMORY = r"(?:to|in|into|as) (?:your |my |a |the |long.term )*(?:memory|memories|mdbrain)"
# The request has to end with its object: "don't save this file" and "don't log that to stdout" are about code.
_CLAUSE_END = r"(?= ?(?:$|[\n.,;:!?()—–-]|(?:please|anywhere|but|though|ok|okay|because|for later|down)\b))"
_ENGLISH = (
    rf"\b(?:don'?t|do not|never|no need to|not to|rather you (?:didn'?t|not)) (?:ever |please )?"
    rf"(?:{_KEEPING} {_WHAT_WAS_SAID}|(?:{_KEEPING}|put|add|write)(?: [\w']+){{1,5}} {_IN_MEMORY}){_CLAUSE_END}"
    rf"|\boff[ -]the[ -]record\b(?! (?:type|class|object|field|list)s?\b)|\bnot for the record\b"
    rf"|\b(?:keep|leave) (?:this|that|it) out of (?:your )?(?:memory|memories|mdbrain)\b"
    rf"|\b(?:just )?between (?:you and me|us) ?[,:]|\b(?:this|that) stays between us\b"
)
# "I don't remember that" tells of the speaker, and asks for nothing.
_SUBJECT = r"\b(?:i|we|they|who|that|which)(?: \w+ly| just| still| also)? $"

_NOT = r"(?:不要|不用|不必|无需|無需|不许|不許|请勿|請勿|(?<![分特区區个個识識类類级級性])[别別])"
_KEEPING_ZH = r"(?:保存|储存|儲存|存储|存儲|记住|記住|记录|記錄|记|記|存)(?:下来|下來|下)?"
_THIS_ZH = (
    r"(?:[这這那](?:[个個条條些段句件次]|一[条條段句])?|以下|下面|接下来|接下來)的?"
    r"(?:话|話|事|消息|訊息|信息|内容|內容|对话|對話)?"
)
_END_ZH = r"[了啊哦吧哈]?(?=$|[\s，。；：！,.;:!])"
_CHINESE = (
    rf"{_NOT}(?:{_KEEPING_ZH}{_THIS_ZH}|把{_THIS_ZH}{_KEEPING_ZH}){_END_ZH}"
    rf"|(?:^|[\s，。；：！,.;:!])(?:{_THIS_ZH})?[请請就你]{{0,2}}(?:{_NOT}|[别別]){_KEEPING_ZH}{_END_ZH}"
    rf"|{_NOT}[^，。\n]{{0,8}}[进進到入](?:你的)?(?:记忆|記憶)(?!体|體)|私下[说說]"
)
# Compiling the patterns costs more than the rest of a prompt, so a message must first hold such words.
_KEEPING_HINTS = ("save", "store", "mem", "record", "log ", "keep", "retain", "learn", "note", "between", "mdbrain")
_REFUSING_HINTS = ("n't", "dont", "not", "never", "no need", "off", "out of", "between")
_CHINESE_HINTS = ("存", "记", "記", "私下")


def is_switched_off() -> bool:
    return os.environ.get(OFF_VARIABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def refuse_if_switched_off() -> None:
    if is_switched_off():
        raise InputError(SWITCHED_OFF, "Unset it to use memory.")


def without_private(text: str) -> str:
    """Return text less its `<private>` spans. They may nest, and one that is never closed runs to the end."""
    if "<" not in text or "private" not in text.lower():
        return text
    kept = []
    depth = position = 0
    for tag in re.finditer(_TAG, text):
        if not depth:
            kept.append(text[position : tag.start()])
        depth = max(0, depth - 1) if tag[1] else depth + 1
        position = tag.end()
    return "".join(kept if depth else [*kept, text[position:]])


def asks_not_to_save(text: str) -> bool:
    """Return whether a message asks that it be kept nowhere."""
    if len(text) > _START_CHARS + _END_CHARS:
        text = f"{text[:_START_CHARS]}\n{text[-_END_CHARS:]}"
    lowered = text.lower().replace("’", "'")
    if any(hint in lowered for hint in _KEEPING_HINTS) and any(hint in lowered for hint in _REFUSING_HINTS):
        spaced = re.sub(r"[^\S\n]+", " ", lowered)
        for match in re.finditer(_ENGLISH, spaced):
            if not (match[0].startswith(("do", "never")) and re.search(_SUBJECT, _before(spaced, match.start()))):
                return True
    return any(hint in text for hint in _CHINESE_HINTS) and re.search(_CHINESE, text) is not None


def _before(text: str, position: int) -> str:
    return text[max(0, position - 30) : position]


def on_the_record(text: str) -> str:
    """Return as much of a user's message as may be kept."""
    return "" if asks_not_to_save(text) else without_private(text)
