"""Reads a prompt into a bounded number of terms, however long a paste it is."""

from __future__ import annotations

import re

from mdbrain.store.disk import read_file
from mdbrain.template import template_path
from mdbrain.text.terms import own_terms, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_TERMS = 192
_MAX_SENTENCES = 40
# This many are read for their place alone. The rest of a long paste is skimmed for the store's own words.
_SURE_SENTENCES = 8
_MOST_SENTENCES_SKIMMED = 600
_MAX_SENTENCE_CHARS = 600
_STRANGE_WORD_COST = 0.2
_TAIL_CHARS = 80
_DIGITS = dict.fromkeys(range(ord("0"), ord("9") + 1))
_END_CHARS = 100_000
_SHORT_PROMPT_SENTENCES = 3
_END_SENTENCES = 4
_ASKING = ("why ", "how ", "what ", "what'", "where ", "which ")
_QUESTION_MARKS = ("?", "？")
# Hosts wrap what they add to a prompt in tags of several words, such as <task-notification> or <ide_selection>.
_HOST_TAG = r"\s*<([a-zA-Z]+[-_][\w-]+)[^<>]{0,300}>"
# A small number or a lone letter only counts or points, while a port or a ticket's number names something.
_TELLING_DIGITS = 4
_COUNTING_SHARE = 0.005
# From this share on, a term is an everyday word.
EVERYDAY_SHARE = 0.001


class Sentence:
    """`line` numbers the line of the prompt that it is from."""

    __slots__ = ("is_question", "line", "terms", "text")

    def __init__(self, text: str, line: int) -> None:
        self.text = text
        self.line = line
        self.is_question = text.endswith(_QUESTION_MARKS) or text[:6].lower().startswith(_ASKING)
        self.terms: list[str] = []


class Query:
    """A prompt's distinct terms, the sentences that they came from, and each term's share of everyday text."""

    __slots__ = ("sentence_count", "sentences", "terms", "text", "usual")

    def __init__(self, prompt: str, spreads: Callable[[list[str]], dict[str, int]] | None = None) -> None:
        """`spreads` says how widely the store uses some terms, which helps to choose among a paste's sentences."""
        sentences = _by_promise(prompt)
        self.sentence_count = len(sentences)
        if spreads and len(sentences) > _SURE_SENTENCES * 2:
            sentences[_SURE_SENTENCES:] = _by_familiarity(sentences[_SURE_SENTENCES:_MOST_SENTENCES_SKIMMED], spreads)
        found: dict[str, None] = {}
        self.sentences: list[Sentence] = []
        for sentence in sentences[:_MAX_SENTENCES]:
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
        for sentence in self.sentences if len(self.sentences) <= _SHORT_PROMPT_SENTENCES else ():
            for term in own_terms(sentence.text) if sentence.is_question or len(self.terms) == 1 else ():
                sentence.terms.append(term)
                self.terms.append(term)
                self.usual[term] = 0


def typed_part(prompt: str) -> str:
    """Return a prompt without what its host put before it. Of the host's own notice, nothing is left."""
    start = 0
    while prompt[start : start + 100].lstrip().startswith("<") and (tag := re.compile(_HOST_TAG).match(prompt, start)):
        end = prompt.find(f"</{tag[1]}>", tag.end())
        if tag[1] == "task-notification" or (end > 0 and tag[1].endswith("notification")):
            return ""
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
    for sentence in ordered:
        if len(sentence.text) > _MAX_SENTENCE_CHARS:
            chosen.append(Sentence(sentence.text[-_TAIL_CHARS:], sentence.line))
        chosen.append(Sentence(sentence.text[:_MAX_SENTENCE_CHARS], sentence.line))
    return chosen


def _by_familiarity(sentences: list[Sentence], spreads: Callable[[list[str]], dict[str, int]]) -> list[Sentence]:
    """Return sentences, first those with most words that only a few memories hold, and fewest that none does."""
    own = {sentence: set(terms(sentence.text)) for sentence in sentences}
    spread = spreads(sorted(set().union(*own.values())))
    usual = usual_shares(list(spread))
    worth = {term: count**-0.5 * (usual[term] < EVERYDAY_SHARE) for term, count in spread.items()}
    return sorted(sentences, key=lambda sentence: -sum(worth.get(term, -_STRANGE_WORD_COST) for term in own[sentence]))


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


def usual_shares(terms: list[str]) -> dict[str, float]:
    """Return each term's share of such text, which is 0 for one that is rare."""
    # Searching the table's bytes for a few terms is several times quicker than parsing it.
    table = read_file(template_path("common-words.txt")) or b""
    shares = dict.fromkeys(terms, 0.0)
    for term in terms:
        if term.isascii() and len(term) < (_TELLING_DIGITS if term.isdigit() else 2):
            shares[term] = _COUNTING_SHARE
        elif (found := table.find(f" {term} ".encode())) > 0:
            line = table.rfind(b"\n", 0, found) + 1
            shares[term] = int(table[line : table.find(b" ", line)]) / 1_000_000
    return shares
