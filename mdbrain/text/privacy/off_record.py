"""What a person asks to keep off the record: a `<private>` span, a whole message, or a whole run."""

from __future__ import annotations

import os
import re

from mdbrain.errors import InputError

# Set for a model's command, so that an agent started by mdbrain neither recalls nor learns.
INNER_VARIABLE = "MDBRAIN_INNER"
OFF_VARIABLE = "MDBRAIN_OFF"
SWITCHED_OFF = f"Memory is off for this run, because {OFF_VARIABLE} is set."
# Of a huge paste, the start is all that could be kept, and the person's own words are there or at its end.
_START_CHARS = 50_000
_END_CHARS = 5_000

_TAG = r"(?i)<\s*+(/?)\s*+private(?:\s[^<>]{0,200})?>"

# How sure it is that a message refuses to be kept. A likely refusal may as well be about the code.
_NONE, _LIKELY, _CERTAIN = range(3)
# How far around a negated verb its sentence is read.
_AROUND_CHARS = 120

_IN_SO_MANY_WORDS = (
    r"(?:^ ?|[^\w ] ?|\b(?:is|'s|be|stays?|this|that|it|but|and|so|ok|okay|btw|just|all|\w+ly|go|\w+ing|speak|you) )"
    r"off[ -]the[ -]record\b(?! (?:type|class|object|field|list)s?\b)|\bnot for the record\b"
    r"|\b(?:keep|leave) (?:this|that|it) out of (?:your )?(?:memory|memories|mdbrain)\b"
    r"|\b(?:just )?between (?:you and me|us) ?[,:]|\b(?:this|that) stays between us\b"
)
_NOT = (
    r"\b(?:don'?t|do not|never|no need to|not(?: to)?|(?:should|must|need)n'?t|you didn'?t|avoid|stop|without|no)"
    r"(?: (?:ever|please|pls|\w+ly|bother|try|need|have|want|you|to|be)){0,3}"
)
_KEEP = (
    r"(?:(?:sav|stor|memori[sz]|archiv)(?:e|ed|ing)|(?:remember|record|retain|learn|keep|persist)(?:ed|ing)?"
    r"|kept|log|note|put|add|write)\b"
)
_NEGATED = rf"{_NOT} (?P<verbs>{_KEEP}(?:(?:,? n?or |,? and |, | ?/ ?){_KEEP}){{0,3}})"
# These verbs are about keeping only with "down", or with memory as their goal.
_OTHER_WORK = ("put", "add", "write")
_IN_MEMORY = r"\b(?:to|in|into|as) (?:your |my |a |the |long.term )*(?:memory|memories|mdbrain)$"
_COURTESY = (
    r"\b(?:please|pl[sz]|thanks|thank you|thx|ok|okay|anywhere|though|tho|down|at all|either|lol|btw|oh|also|just|and"
    r"|but|so|(?:can|could|would) you|you|do|should|must|i(?:'d| would)? (?:rather|prefer|want)"
    r"|for (?:later|now|privacy)|if (?:possible|you (?:can|could|don't mind)))\b|[^\w' ]"
)
_WHAT_WAS_SAID = (
    r"(?:(?:any|all) of )?(?:(?:this|that)(?: (?:one|part|bit|message|chat|conversation|session|info\w*))?"
    r"|the (?:following|above)|what follows|(?:what|anything) i(?:'m| am)? (?:just |about to )?(?:say|said|tell|told))"
)
_UNNAMED = ("", "it", "anything", "any of it")
_POINTS_AT_SPEAKER = r"\b(?:this|that|these|those|it|my|me|i|what|anything|following|above|next|last)\b"
_SPEAKS_OF_ONESELF = r"\b(?:i|we|they|who|that|which)(?: \w+ly| just| still| also| do| did| can)? $"
# A condition or a place says when or where a program should not save.
_CONDITION = r"\b(?:if|when|whenever|unless|until|otherwise|else|while)\b|^(?:on|for|in|during|after|before)\b"
_OF_A_PROGRAM = r"\b(?!you\b)\w+ (?:should|must|does|will) $"
# "Don't save anything, just print it" says what to do instead.
_INSTEAD = r"[^.\n]{0,20}\b(?:just|only|instead) (?!fyi|so|say|between|\w+ing\b)\w"
_PLACE = r"\b(?:to|in|into|on|as|inside)\b"

# 别 is "don't" unless it ends a word, as in 分别.
_NOT_ZH = r"(?:不要|不用|不必|无需|無需|不需要|不许|不許|不准|请勿|請勿|(?<![分特区區识識类類级級性])[别別])"
_KEEP_ZH = (
    r"(?:持久化(?:保存|存[储儲])?|保留|留存|存[档檔]|保存|储存|儲存|存储|存儲|记住|記住|记录|記錄|记|記|存(?!在))"
    r"(?:下来|下來|下)?"
)
_THIS_ZH = (
    r"(?:[这這那](?:[个個条條些段句件次]|一[条條段句])?|以下|下面|上面|接下来|接下來|它)的?"
    r"(?:话|話|事|消息|訊息|信息|内容|內容|对话|對話)?"
)
_NEGATED_ZH = (
    rf"{_NOT_ZH}再?(?:[帮幫给給]我)?(?P<ahead>把[^，。\n]{{1,12}}?)?(?P<verbs>{_KEEP_ZH}(?:[或和、]者?{_KEEP_ZH})?)"
)
_IN_SO_MANY_WORDS_ZH = rf"{_NOT_ZH}[^，。\n]{{0,8}}[进進到入](?:你的)?(?:记忆|記憶)(?!体|體)|私下[说說]"
# Chinese is often typed with no marks, and then "I" opens the next clause.
_END_ZH = r"[了啊哦吧哈呀]?(?:$|\W|我(?!的)|[谢謝])"
_CONDITION_ZH = r"如果|假如|要是|若|否[则則]|的[话話]|[时時]候?[，,就]?$|(?<![个個条條些事话話])[就则則]$"

# Other ways to say it: that the message is secret, is to be forgotten, or is for this chat alone. Each must be a whole
# clause, since "keep this private method" and "this is confidential data" are about the work.
_IT = (
    r"(?:(?:all (?:of )?)?(?:this|that|it)(?: (?:one|part|bit|message|chat|conversation|info\w*))?|what follows"
    r"|the following|(?:what|everything) i(?:'m about to| just)? (?:say|said|tell you|told you))"
)
_SECRET = r"(?:(?:strictly|highly|very|all|a) )?(?:confidential|private|secret)(?: and \w+)?"
_THIS_CHAT = r"(?:for|in|within|to) (?:this|the current) (?:one )?(?:chat|conversation|session)"
_AFTERWARDS = (
    r"(?:afterwards?|later"
    r"|(?:right )?(?:after|once|when|as soon as) (?:you|we|answering|replying|reading|this)[\w' ]{0,30})"
)
_OURS = r"(?:just |strictly )?between (?:us|you and me)"
_CLAUSES = (
    rf"(?!it ){_IT}(?: is|'s| (?:must |should )?(?:stay|remain)s?) (?:{_SECRET}|sensitive|personal|{_OURS})",
    rf"this is {_SECRET} info(?:rmation)?",
    rf"(?:keep|treat|consider) {_IT} (?:as )?(?:{_SECRET}|to yourself|{_OURS}|in confidence)",
    r"(?:strictly )?(?:confidential(?:ly)?|in (?:strict )?confidence)(?= ?[:,.!)\]—])",
    r"i'm telling you this in confidence|for your eyes only|not for (?:your )?memory",
    rf"(?:don't|do not) (?:tell any(?:one|body)|share (?!it){_IT}(?: with any(?:one|body))?)",
    rf"(?:forget|erase|discard) {_IT} {_AFTERWARDS}|{_AFTERWARDS},? forget {_IT}|(?<=then )forget {_IT}",
    r"forget (?:that )?i (?:ever )?(?:said|told you|mentioned) (?:this|that|it)",
    rf"(?:(?:(?:keep |use )?{_IT}(?: is|'s| stays)? )?(?:(?:just|only) {_THIS_CHAT}|{_THIS_CHAT} (?:only|alone)))",
    rf"(?:keep {_IT}|{_IT} stays) {_THIS_CHAT}|this (?:chat|conversation|session) only",
    rf"(?:don't|do not) (?:keep|make|leave) (?:a|any) (?:record|note|trace)s?(?: of {_IT})?",
)
_CLAUSE = (
    r"(?:^|[^\w ]|\b(?:please|pls|but|and|then|so|btw|fyi|can you|could you)\b) ?(?:{})"
    r"(?: please| pls| though| ok| btw)? ?(?:$|[^\w '`])"
)
_CLAUSE_HINTS = (
    *("confiden", "private", "secret", "sensitive", "personal", "yourself", "between", "forget", "erase", "discard"),
    *("this chat", "this conversation", "this session", "the current", "this one", "record", "a note", "trace"),
    *("tell any", "share th", "eyes only", "not for"),
)
_THIS_CHAT_ZH = r"(?:本次?|[这這][次个個轮輪]|此次|[当當]前)(?:对话|對話|会话|會話|聊天)"
_CLAUSE_ZH = (
    rf"(?:^|\W)(?:(?:{_THIS_ZH})?(?:[请請要得需须須是属屬于於]|[帮幫替给給]我|[严嚴]格|[务務]必|注意){{0,3}}"
    r"(?:保密|[机機秘]密|[隐隱]私|私密|(?:不要|[别別]|勿)(?:外[传傳]|告[诉訴](?:[别別]|任何)人))(?:的|信息|内容|內容|一下)?"
    rf"|(?:{_THIS_ZH})?[仅僅只](?:限于?|限於|在|用[于於]|[对對]|供){_THIS_CHAT_ZH}[中里裡内內]?(?:有效|使用|用)?"
    rf"|[^\W]{{0,6}}(?:[答看用聊说說读讀]完|回答|回[复覆])[之以]?[后後]?[就请請]{{0,2}}(?:把{_THIS_ZH})?忘[掉了记記]{{1,2}}(?:{_THIS_ZH})?"
    rf"|[阅閱][后後]即焚|(?:[请請]|就)?[当當]我[没沒][说說][过過]?){_END_ZH}"
)
_CLAUSE_HINTS_ZH = (
    "密",
    "私",
    "外传",
    "外傳",
    "对话",
    "對話",
    "会话",
    "會話",
    "聊天",
    "忘",
    "即焚",
    "没说",
    "沒說",
    "告",
)
# Compiling the patterns costs more than the rest of a prompt, so a message must first hold such words.
_KEEPING_HINTS = (
    "sav",
    "stor",
    "mem",
    "record",
    "log ",
    "keep",
    "retain",
    "learn",
    "note",
    "down",
    "between",
    "mdb",
    "kept",
    "persist",
    "archiv",
)
_REFUSING_HINTS = ("n't", "dont", "dnt", "not", "never", "no ", "avoid", "stop", "out", "off", "between")
_CHINESE_HINTS = ("存", "记", "記", "私下", "持久", "保留")


def is_switched_off() -> bool:
    return os.environ.get(OFF_VARIABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def refuse_if_switched_off() -> None:
    if is_switched_off():
        raise InputError(SWITCHED_OFF, "Unset it to use memory.")


def private_spans(text: str) -> list[tuple[int, int]]:
    """Return where each `<private>` span starts and ends. They may nest, and one never closed runs to the end."""
    if "<" not in text or "private" not in text.lower():
        return []
    tags = list(re.finditer(_TAG, text))
    last_closing = max((tag.start() for tag in tags if tag[1]), default=0)
    spans = []
    depth = start = 0
    for tag in tags:
        # With nothing to close it, a tag in backticks is being talked about.
        if tag.start() > last_closing and text[tag.start() - 1] == "`" == text[tag.end() : tag.end() + 1]:
            continue
        start = start if depth else tag.start()
        depth = max(0, depth - 1) if tag[1] else depth + 1
        if not depth:
            spans.append((start, tag.end()))
    return [*spans, (start, len(text))] if depth else spans


def without_private(text: str) -> str:
    edges = [0, *(edge for span in private_spans(text) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def asks_not_to_save(text: str) -> bool:
    """Return whether a message asks, beyond doubt, that it be kept nowhere."""
    return _refusal(text) == _CERTAIN


def on_the_record(text: str) -> str:
    """Return as much of a user's message as may be kept. A likely refusal is enough to keep none of it."""
    return "" if _refusal(text) else without_private(text)


def _refusal(text: str) -> int:
    if len(text) > _START_CHARS + _END_CHARS:
        text = f"{text[:_START_CHARS]}\n{text[-_END_CHARS:]}"
    lowered = text.lower().replace("’", "'")
    spaced = re.sub(r"[^\S\n]+", " ", lowered)
    if any(hint in spaced for hint in _CLAUSE_HINTS) and re.search(_CLAUSE.format("|".join(_CLAUSES)), spaced):
        return _CERTAIN
    if any(hint in text for hint in _CLAUSE_HINTS_ZH) and re.search(_CLAUSE_ZH, text):
        return _CERTAIN
    found = [_NONE]
    if any(hint in lowered for hint in _KEEPING_HINTS) and any(hint in lowered for hint in _REFUSING_HINTS):
        found += [_LIKELY] if "off the record" in spaced else []
        found += [_CERTAIN] if re.search(_IN_SO_MANY_WORDS, spaced) else map(_in_english, re.finditer(_NEGATED, spaced))
    if any(hint in text for hint in _CHINESE_HINTS):
        found += (
            [_CERTAIN] if re.search(_IN_SO_MANY_WORDS_ZH, text) else map(_in_chinese, re.finditer(_NEGATED_ZH, text))
        )
    return max(found)


def _around(negated: re.Match[str]) -> tuple[str, str]:
    """Return the sentence before a negated verb, and the clause after it."""
    text, start, end = negated.string, negated.start(), negated.end()
    before = re.split(r"[.!?] |[\n。！？]", text[max(0, start - _AROUND_CHARS) : start])[-1]
    after = re.split(
        r"\.(?!\w)|[\n,;:!?()—–，。；：！？]| -| (?:because|but|since)\b", text[end : end + _AROUND_CHARS]
    )[0]
    return before, after


def _bare(words: str) -> str:
    return " ".join(re.sub(_COURTESY, " ", words).split())


def _in_english(negated: re.Match[str]) -> int:
    """Judge a negated verb of keeping by who is to do it, to what, and whether only at times or in some place."""
    before, after = _around(negated)
    if re.search(_SPEAKS_OF_ONESELF, before) and " want " not in negated[0] and " you " not in negated[0]:
        return _NONE
    lead, target = _bare(before), _bare(after)
    is_conditional = re.search(_CONDITION, lead) or re.search(_CONDITION, f". {target}")
    if re.search(_IN_MEMORY, target):
        return _CERTAIN if re.search(f"{_POINTS_AT_SPEAKER}|^{_IN_MEMORY}", target) and not is_conditional else _LIKELY
    if negated["verbs"] in _OTHER_WORK and "down" not in after.split():
        return _NONE
    is_request = not negated[0].startswith(("no ", "without", "stop")) or negated[0].startswith("no need")
    if re.fullmatch(_WHAT_WAS_SAID, target):
        return _CERTAIN if is_request and not re.search(_CONDITION, f". {lead}") else _LIKELY
    # Programs save and store, but it is the assistant that remembers.
    if "mem" in negated["verbs"]:
        return _CERTAIN if target in _UNNAMED and not is_conditional else _LIKELY
    if re.match(r"(?:this|that) i\b|(?:that|what) (?:i|my)\b", target):
        return _LIKELY
    is_of_program = negated[0].startswith("without") or (re.search(_OF_A_PROGRAM, before) and " be " not in negated[0])
    if is_conditional or re.search(_PLACE, target) or (is_of_program and target in _UNNAMED):
        return _NONE
    if target in _UNNAMED and is_request and lead in ("", "this", "this is"):
        rest = negated.string[negated.end() : negated.end() + _AROUND_CHARS]
        return _LIKELY if re.match(_INSTEAD, rest) else _CERTAIN
    return _LIKELY if not target or re.search(_POINTS_AT_SPEAKER, target) else _NONE


def _in_chinese(negated: re.Match[str]) -> int:
    before, after = _around(negated)
    target = (negated["ahead"] or "")[1:] + after
    is_remembering = not re.search("[存录錄留久]", negated["verbs"])
    if not is_remembering and re.search(_CONDITION_ZH, before):
        return _NONE
    if re.match(_THIS_ZH if is_remembering else _THIS_ZH + _END_ZH, target):
        return _CERTAIN
    if re.match(_END_ZH, target.strip()):
        stands_alone = re.search(rf"(?:^|\W)(?:{_THIS_ZH})?(?:[请請就你也可]|千[万萬])*$", before)
        return _CERTAIN if is_remembering or stands_alone else _LIKELY
    return (
        _LIKELY
        if re.match(f"{_THIS_ZH}|我|[刚剛]|任何", target) and not re.search("[到在进進]", target[:12])
        else _NONE
    )
