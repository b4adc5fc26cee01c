"""Reads a prompt into a bounded number of terms, however long a paste it is."""

from __future__ import annotations

import re

from mdbrain.memory.terms import own_terms, terms
from mdbrain.recall.common_words import EVERYDAY_SHARE, usual_shares

MAX_TERMS = 192
_MAX_SENTENCES = 40
_MAX_SENTENCE_CHARS = 600
_TAIL_CHARS = 80
_DIGITS = dict.fromkeys(range(ord("0"), ord("9") + 1))
_END_CHARS = 100_000
_END_SENTENCES = 4
_QUESTION_MARKS = ("?", "？")
# Hosts wrap what they add to a prompt in tags of several words, such as <task-notification> or <ide_selection>.
_HOST_TAG = r"\s*<([a-zA-Z]+[-_][\w-]+)[^<>]{0,300}>"


class Sentence:
    """`line` numbers the line of the prompt that it is from."""

    __slots__ = ("is_question", "line", "terms", "text")

    def __init__(self, text: str, line: int) -> None:
        self.text = text
        self.line = line
        self.is_question = text.endswith(_QUESTION_MARKS)
        self.terms: list[str] = []


class Query:
    """A prompt's distinct terms, the sentences that they came from, and each term's share of everyday text."""

    __slots__ = ("sentences", "terms", "text", "usual")

    def __init__(self, prompt: str) -> None:
        found: dict[str, None] = {}
        self.sentences: list[Sentence] = []
        for sentence in _by_promise(prompt):
            own = list(dict.fromkeys(terms(sentence.text)))
            found.update(dict.fromkeys([term for term in own if term not in found][: MAX_TERMS - len(found)]))
            sentence.terms = [term for term in own if term in found]
            if sentence.terms:
                self.sentences.append(sentence)
            if len(found) == MAX_TERMS:
                break
        self.terms = list(found)
        self.text = "\n".join(sentence.text for sentence in self.sentences)
        self.usual = usual_shares(self.terms)

    def is_slight(self, term: str) -> bool:
        """Return whether a term says little alone: an everyday word, or one Chinese, Japanese or Korean character."""
        return self.usual[term] >= EVERYDAY_SHARE or (len(term) == 1 and not term.isascii())

    def add_questions_about_the_user(self) -> None:
        """Let "what's my name?" meet "My name is …" by the phrase, since its words alone are too common to tell."""
        for sentence in self.sentences if len(self.sentences) == 1 else ():
            for term in own_terms(sentence.text) if sentence.is_question or len(sentence.terms) == 1 else ():
                sentence.terms.append(term)
                self.terms.append(term)
                self.usual[term] = 0


def typed_part(prompt: str) -> str:
    """Return a prompt without what its host put before it. Of the host's own notice, nothing is left."""
    start = 0
    while prompt[start : start + 100].lstrip().startswith("<") and (tag := re.compile(_HOST_TAG).match(prompt, start)):
        if "notification" in tag[1].lower():
            return ""
        end = prompt.find(f"</{tag[1]}>", tag.end())
        if end < 0:
            break
        start = end + len(f"</{tag[1]}>")
    return prompt[start:]


def _by_promise(prompt: str) -> list[Sentence]:
    """Return sentences, likeliest to be the request first: questions, then either end, then the rest, then code."""
    if len(prompt) > 2 * _END_CHARS:
        prompt = f"{prompt[:_END_CHARS]}\n{prompt[-_END_CHARS:]}"
    pieces = prompt.encode("utf-8", "replace").decode().split("```")
    prose = _sentences(pieces[::2], first_line=0)
    code = _sentences(pieces[1::2], first_line=len(prompt))
    questions = [sentence for sentence in prose if sentence.is_question]
    from_the_end = slice(-1, -_END_SENTENCES - 1, -1)
    ordered = dict.fromkeys([*questions[from_the_end], *prose[from_the_end], *prose[:1], *questions, *prose, *code])
    chosen = []
    for sentence in list(ordered)[:_MAX_SENTENCES]:
        if len(sentence.text) > _MAX_SENTENCE_CHARS:
            chosen.append(Sentence(sentence.text[-_TAIL_CHARS:], sentence.line))
        chosen.append(Sentence(sentence.text[:_MAX_SENTENCE_CHARS], sentence.line))
    return chosen


def _sentences(pieces: list[str], first_line: int) -> list[Sentence]:
    text = "\n".join(pieces).replace("\0", " ")
    for mark in (". ", "? ", "! ", "。", "？", "！"):
        text = text.replace(mark, mark + "\0")
    # The lines of a log differ mostly in their numbers, and one of them speaks for the rest.
    distinct = {
        sentence.translate(_DIGITS): (sentence, number)
        for number, line in enumerate(text.split("\n"), first_line)
        for sentence in map(str.strip, line.split("\0"))
        if sentence
    }
    return [Sentence(*found) for found in distinct.values()]
