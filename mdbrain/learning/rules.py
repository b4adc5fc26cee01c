"""Recognises explicit, lasting statements in English and Chinese, with no model. Precision comes first."""

import re
from dataclasses import dataclass

from mdbrain.learning import phrases
from mdbrain.learning.evidence import masked
from mdbrain.learning.style import style_feedback
from mdbrain.text.scoping import names_project, scope_for, without_project
from mdbrain.text.terms import word_terms


@dataclass(frozen=True)
class Candidate:
    """A sentence that may be learned. `style` holds (trait, direction) pairs, and `replaces` a path.

    It `is_asked_for` if the person said to remember it.
    """

    text: str
    reason: str
    kind: str = ""
    scope: str = "global"
    style: tuple[tuple[str, str], ...] = ()
    replaces: str = ""
    is_asked_for: bool = False


_MIN_CHARS = 4
# A sentence this short, such as "Thanks!", is no task.
_SMALL_TALK_CHARS = 12
_NO_RULE = "not an explicit, lasting statement"
_TASK_FOLLOWS = "a task may follow in the sentence"
_POINTS_AT_CHAT = "it points at something in the chat"


def objection(sentence: str) -> str:
    """Return why a sentence cannot be a memory whoever proposes it, or ""."""
    if re.search(phrases.QUESTION, masked(sentence).lower()):
        return "a question"
    return "" if is_lasting(sentence) else "only for the moment"


def is_lasting(sentence: str) -> bool:
    return not re.search(phrases.PASSING, masked(sentence).lower())


def statement(sentence: str) -> tuple[str, bool]:
    """Return a sentence without its "remember that" and any request after it, and whether it had one."""
    lead = re.match(phrases.OPENER + phrases.REMEMBER, masked(sentence), re.IGNORECASE)
    if not lead:
        return sentence, False
    text = sentence[lead.end() :]
    request = re.search(phrases.REQUEST_FOLLOWS, masked(text), re.IGNORECASE)
    return text[: request.start()] if request else text, True


def beside_style(text: str) -> str:
    """Return what else a sentence of style feedback asks for, as in "reply in Chinese, and be brief"; or ""."""
    clauses = re.split(r"(?=[,，;；]| and )", text)
    rest = "".join(clause for clause in clauses if not style_feedback(clause.lower(), lasting=True)).strip(",，;； ")
    return rest if len(word_terms(re.sub(r"(?i)from now on|going forward|always|以后|今后", "", rest))) >= 2 else ""


def judge(sentences: list[str], *, in_project: bool) -> list[Candidate]:
    """Return verdicts on the sentences. One with no kind is not to be learned, and `reason` says why."""
    verdicts = [verdict for sentence in sentences for verdict in _judge(sentence, in_project)]
    has_task = any(not (item.kind or _is_order(item) or len(item.text) < _SMALL_TALK_CHARS) for item in verdicts)
    return [
        Candidate(verdict.text, "a standing instruction", "instruction", scope_for(verdict.text, in_project=in_project))
        if _is_order(verdict) and not has_task
        else verdict
        for verdict in verdicts
    ]


def _starts(pattern: str, text: str) -> bool:
    return bool(re.match(f"{phrases.OPENER}(?:{pattern})", masked(text), re.IGNORECASE))


def _is_order(verdict: Candidate) -> bool:
    return verdict.reason == _NO_RULE and _starts(phrases.ORDER, verdict.text) and not _doubt(verdict.text)


def _task_follows(text: str) -> bool:
    plain = re.sub(f"^{phrases.OPENER}{phrases.SETTING}", "", masked(text).lower())
    if re.search(phrases.TASK_JOINED, plain):
        return True
    later = re.split(phrases.CLAUSE_BREAK, re.sub(phrases.LIST_OF_THINGS, " or ", plain))[1:]
    return any(clause.strip() and not re.match(phrases.GOES_ON, clause.strip()) for clause in later)


def _doubt(text: str, kind: str = "") -> str:
    """Return why a sentence that has the form of a lasting statement may be about the task at hand, or ""."""
    if _task_follows(text):
        return _TASK_FOLLOWS
    said = re.sub(f"(?i)^{phrases.OPENER}", "", without_project(masked(text)))
    first_clause = re.split(r"[;，；]| (?:because|as|since|and|due to|so i) |(?<=s) that ", said)[0]
    # In "small commits over large ones", the last word stands for a noun of the same sentence.
    first_clause = re.sub(r"(s (?:over|to) [\w-]+) ones\b", r"\1", first_clause)
    pointing = f"{phrases.POINTS_AT_CHAT}|{phrases.A_CHOICE}" if kind == "preference" else phrases.POINTS_AT_CHAT
    return _POINTS_AT_CHAT if re.search(pointing, first_clause, re.IGNORECASE) else ""


def _doubt_though_asked(sentence: str, text: str) -> str:
    """People also say "remember that" to remind the assistant of something that a task needs."""
    if _starts(phrases.RECALLS, sentence):
        return _POINTS_AT_CHAT
    if _task_follows(text):
        return _TASK_FOLLOWS
    is_news = re.search(phrases.STATE_OF_WORK, masked(text).lower()) and not _starts(phrases.IMPERATIVE, text)
    return "only for the moment" if is_news else ""


def _judge(sentence: str, in_project: bool) -> list[Candidate]:
    text, asked = statement(sentence)
    plain = masked(text).lower()
    if len(text.strip(" .:：。")) < _MIN_CHARS or text.endswith((":", "：")):
        return [Candidate(sentence, "incomplete")]
    if reason := objection(text):
        return [Candidate(sentence, reason)]
    if not asked and re.search(phrases.UNSURE, plain):
        return [Candidate(sentence, "a guess or a hypothetical")]
    rule = next((rule for rule, patterns in phrases.RULES.items() if _starts("|".join(patterns), text)), None)
    if rule is None and asked:
        kind = "instruction" if _starts(phrases.IMPERATIVE, text) else "fact"
        rule = (kind, "the user asked to have it remembered", False)
    if not names_project(plain) and (style := style_feedback(plain, lasting=rule is not None)):
        also = []
        if rule and (rest := beside_style(text)) and (asked or not _doubt(rest)):
            also = [Candidate(rest, rule[1], rule[0], _scope(rest, rule[0], in_project))]
        return [Candidate(text, "feedback on style", "style", style=style), *also]
    if rule is None:
        return [Candidate(sentence, _NO_RULE)]
    if reason := _doubt_though_asked(sentence, text) if asked else _doubt(text, rule[0]):
        return [Candidate(sentence, reason)]
    kind, reason, is_about_project = rule
    scope = "workspace" if is_about_project else _scope(text, kind, in_project)
    return [Candidate(text, reason, kind, scope, is_asked_for=asked)]


def _scope(text: str, kind: str, in_project: bool) -> str:
    return scope_for(text, in_project=in_project, is_personal=kind == "preference")
