"""Saves the forms in templates/forms.txt with no model, if they are one clause that stands without the chat."""

import re
from dataclasses import dataclass

from mdbrain.learning.style import beside_style, style_feedback
from mdbrain.text import forms
from mdbrain.text.language_data import STOP_WORDS
from mdbrain.text.scoping import names_project, scope_for
from mdbrain.text.sentences import clauses, masked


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
_LONE_ORDER = "a standing instruction with no task beside it"
# The kind of memory that each form makes, and the reason that is given.
_FORMS = {
    "standing-order": ("instruction", "a standing instruction"),
    "project-fact": ("fact", "a fact about the project"),
    "project-rule": ("instruction", "a rule of the project"),
    "preference": ("preference", "a stated preference"),
    "about-you": ("fact", "a fact about the user"),
    "lone-order": ("instruction", _LONE_ORDER),
}
# A letter that stands alone, as in "plan B".
_LABEL = r"(?<![A-Za-z\d'.-])[A-HJ-Zb-hj-z](?![A-Za-z\d+#'-])"
# A number, a file, someone's, or a quotation: a certain thing, and no kind of thing.
_PARTICULAR = r"\d|\w[._/]\w|'s\b|xxx"


def objection(sentence: str) -> str:
    """Return why a sentence cannot be a memory whoever proposes it, or ""."""
    if forms.find("question", masked(sentence)):
        return "a question"
    return "" if is_lasting(sentence) else "only for the moment"


def is_lasting(sentence: str) -> bool:
    return not forms.find("passing", masked(sentence))


def statement(sentence: str) -> tuple[str, bool]:
    """Return a sentence without its "remember that", and whether it had one."""
    lead = forms.opening("asked-for", masked(sentence))
    return (sentence[lead.end() :].lstrip(), True) if lead else (sentence, False)


def judge(sentences: list[str], *, in_project: bool) -> list[Candidate]:
    """Return verdicts on the sentences. One with no kind is not to be learned, and `reason` says why."""
    verdicts = [verdict for sentence in sentences for verdict in _judge(sentence, in_project)]
    if all(verdict.kind or len(verdict.text) < _SMALL_TALK_CHARS for verdict in verdicts):
        return verdicts
    return [
        Candidate(item.text, "it may be part of a task") if item.reason == _LONE_ORDER else item for item in verdicts
    ]


def _judge(sentence: str, in_project: bool) -> list[Candidate]:
    text, asked = statement(sentence)
    plain = masked(text)
    if len(text.strip(" .:：。")) < _MIN_CHARS or text.endswith((":", "：")):
        return [Candidate(sentence, "incomplete")]
    if reason := objection(text) or ("a guess or a hypothetical" if not asked and forms.find("guess", plain) else ""):
        return [Candidate(sentence, reason)]
    form = next((form for form in _FORMS if forms.opening(form, plain)), "")
    kind, reason = _FORMS.get(form, ("", "not an explicit, lasting statement"))
    if asked:
        kind = kind or ("instruction" if forms.find("an-order", plain) else "fact")
        reason = "the user asked to have it remembered"
    verdicts = []
    if not names_project(plain) and (style := style_feedback(text if kind else clauses(text)[0])):
        verdicts.append(Candidate(text, "feedback on style", "style", style=style_feedback(text) or style))
        text = beside_style(text)
    if not kind or not text:
        return verdicts or [Candidate(sentence, reason)]
    # After "Remember:" all of it is what was asked for, so an "and" joins no task to it.
    if not _is_one_clause(text, at_and=not sentence.removesuffix(text).rstrip().endswith((":", "："))):
        return verdicts or [Candidate(sentence, "a task may follow in the sentence")]
    if _recalls(sentence) if asked else _points_at_chat(masked(text), kind):
        return verdicts or [Candidate(sentence, "it points at something in the chat")]
    scope = scope_for(text, in_project=in_project, is_personal=kind == "preference")
    return [*verdicts, Candidate(text, reason, kind, scope, is_asked_for=asked)]


def _is_one_clause(text: str, *, at_and: bool) -> bool:
    """Any verb can open a task, so every further clause counts as one. An "and" between single words is a list."""
    plain = re.sub(f"(?i)^(?:{forms.pattern('opener')} ?+)*", "", masked(text))
    plain = re.sub(r"(?i)^(?:the )?\S+ and |(?:, \S+)*,? (?:and|or) \S+$", " ", plain)
    first, *later = clauses(plain if at_and else plain.replace(" and ", " "))
    return all(forms.opening("goes-on", part) for part in later[1 if forms.opening("setting", first) else 0 :])


def _recalls(sentence: str) -> bool:
    """Return whether the agent is only asked to think back, as in "Remember that bug we fixed"."""
    return bool(forms.opening("recollection", masked(sentence)))


def _points_at_chat(plain: str, kind: str) -> bool:
    if forms.find("pointing", forms.without("names-project", plain)) or re.search(_LABEL, plain):
        return True
    if kind != "preference" or not (form := forms.opening("preference", plain)):
        return False
    # What is liked must be a kind of thing. With a small word at either end it is not: "to wait", "blue more".
    liked = plain[form.end() :]
    words = re.findall(r"\w+", liked.lower())
    is_open = not STOP_WORDS.isdisjoint(words[:1] + words[-1:]) or not (words or "过敏" in plain)
    return is_open or bool(forms.find("a-choice", liked) or re.search(_PARTICULAR, liked))
