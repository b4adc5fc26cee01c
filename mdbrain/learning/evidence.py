"""Keeps only the sentences of a prompt that are the user's own words. When in doubt, it leaves them out."""

import re

from mdbrain.memory.header import unix_lines
from mdbrain.memory.outline import prose_blocks
from mdbrain.text.sentences import masked, split_sentences, without_long_quotations

_MAX_SENTENCE_CHARS = 400
# Hosts send their own notices as prompts, in tags; a slash starts a command.
_NOT_A_MESSAGE = r"\s*(?:<(?:task-notification|[\w-]*(?:message|command|notification|task)[\w-]*)\b|/\w)"
_TAGGED = r"(?s)<([a-zA-Z][\w-]*[-_][\w-]*|document|context|text|email|log|quote)\b[^<>]{0,300}>.*?(?:</\1>|\Z)"
_LONG_QUOTATION = r"(?s)\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|/\*\s.*?\*/"
# What follows one of these is material to work on, whoever it speaks for.
_PASTE_FOLLOWS = (
    r"(?i)\b(?:translat|summari[sz]|proofread|rewrit|rephras|paraphras|polish|classif|correct the|fix the grammar)"
    r"|\b(?:role-?play|pretend|act as|imagine)\b|\bthe following\b|\bbelow\W*$(?<!\.)|\bhere(?:'s| is| are)\b"
    r"|\bforwarded message"
    r"|\b(?:wrote|said|says|reads|writes|replied|sent me|e-?mail|message|text|transcript|log|output|error"
    r"|example)s?\b.{0,40}:"
    r"|\b(?:this|these)\b.{0,40}:\s*$|翻译|润色|改写|总结|扮演|假装|如下|以下|下面|(?:说|写道|日志|报错|邮件|原文|内容)[：:]"
)
_ASKS_TO_REMEMBER = r"(?i)\W*(?:please\W+)?(?:remember|from now on|going forward|always|never|请?记住|请?以后)"
# A line of a log, a dialogue or a program.
_MACHINE_LINE = (
    r"^(?:File \"|Traceback|\d{4}-\d\d-\d\d|\d\d:\d\d|(?:INFO|DEBUG|TRACE|FAIL\w*)\b"
    r"|(?i:user|assistant|human|ai|system|customer|agent|q|a)\s?[:：])|[=!]=|=>|\w = |\w=[\"']"
)


def own_sentences(text: str) -> list[str]:
    text = unix_lines(text).removeprefix("\ufeff").replace("\0", " ")
    if re.match(_NOT_A_MESSAGE, text):
        return []
    text = re.sub(_LONG_QUOTATION, "\n\n", re.sub(_TAGGED, "\n\n", text))
    lines = (line for block in prose_blocks(without_long_quotations(text)) for line in _unwrapped(block))
    sentences: list[str] = []
    for sentence in split_sentences("\n".join(line for line in lines if not re.search(_MACHINE_LINE, masked(line)))):
        if re.search(_PASTE_FOLLOWS, masked(sentence)) and not _is_own_statement(sentence):
            break
        if len(sentence) <= _MAX_SENTENCE_CHARS:
            sentences.append(sentence)
    return sentences


def _is_own_statement(sentence: str) -> bool:
    return bool(
        re.match(_ASKS_TO_REMEMBER, sentence) or (re.match(r"I |我", sentence) and not re.search("[:：]", sentence))
    )


def _unwrapped(block: str) -> list[str]:
    """Return a paragraph's lines, joining those that were only wrapped."""
    return [line.strip() for line in re.sub(r"(?<=[^\n]{59}[a-z,])\n(?=[a-z])", " ", block).split("\n")]
