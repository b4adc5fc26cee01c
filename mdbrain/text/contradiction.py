"""Tells when one short statement takes back another.

Statements are compared only within one frame, such as "this project uses" or "I like". `SUPERSEDES`
is sure enough to act on; `MAY_CONFLICT` is only worth showing to the person.
"""

import re
from dataclasses import dataclass

from mdbrain.text import forms
from mdbrain.text.rivals import are_rivals
from mdbrain.text.sentences import split_sentences
from mdbrain.text.terms import word_terms

SUPERSEDES = "supersedes"
MAY_CONFLICT = "may conflict"
MAX_STATEMENT_CHARS = 240

# Each is a row of templates/forms.txt. Those that hold one value at a time come first.
_ONE_AT_A_TIME = ("name", "language", "zone")
_FRAMES = (*_ONE_AT_A_TIME, "home", "like", "use", "is")


@dataclass(frozen=True)
class Statement:
    frame: str
    negated: bool
    announces_change: bool
    lists_several: bool
    is_proper_name: bool
    value: frozenset[str]
    rejected: frozenset[str]
    purpose: frozenset[str]


def read_statement(text: str) -> Statement | None:
    """Return the parts of a single short sentence in a known frame."""
    if len(text) > MAX_STATEMENT_CHARS or len(split_sentences(text)) != 1 or "\n" in text.strip():
        return None
    plain = text.replace("’", "'").strip()
    for frame in _FRAMES:
        verb = forms.find(f"frame-{frame}", plain)
        if not verb or (frame == "is" and not re.search(r"\d", plain)):
            continue
        before, rest = (forms.without("noise", part) for part in (plain[: verb.start()], plain[verb.end() :]))
        rejecting = f"(?i)(?:{forms.pattern('rejecting')}|, not)(.+?)(?={forms.pattern('rejecting-end')})"
        rejected = re.search(rejecting, rest) or re.search(rejecting, before)
        rest = re.sub(rejecting, " ", rest)
        purpose = None if frame == "is" else forms.find("purpose", rest)
        return Statement(
            frame=frame,
            negated=bool(forms.find("negation", plain[: verb.end()])),
            announces_change=bool(forms.find("change", plain)),
            lists_several=bool(forms.find("several", plain)),
            is_proper_name=not rest.lstrip()[:1].islower(),
            value=frozenset(word_terms(rest[: purpose.start()] if purpose else rest)),
            rejected=frozenset(word_terms(rejected[1]) if rejected else ()),
            purpose=frozenset(word_terms(rest[purpose.end() :]) if purpose else ()),
        )
    return None


def compare(new: Statement, old: Statement, groups: dict[str, int]) -> str:
    """Return SUPERSEDES, MAY_CONFLICT or "". `groups` are the known rivals, which never make it sure."""
    if new.frame != old.frame or not new.value or not old.value:
        return ""
    same_purpose = new.purpose == old.purpose
    if new.value == old.value:
        return SUPERSEDES if same_purpose and new.negated != old.negated else ""
    if new.negated or old.negated:
        return ""
    differing = new.value ^ old.value
    is_renumbered = same_purpose and bool(new.value & old.value) and all(term.isdigit() for term in differing)
    has_moved = new.frame == "home" and new.is_proper_name and old.is_proper_name and differing.isdisjoint(groups)
    is_named = old.value == new.rejected and (same_purpose or not new.purpose)
    if new.frame in _ONE_AT_A_TIME or is_named or (new.announces_change and (is_renumbered or has_moved)):
        return MAY_CONFLICT if new.lists_several or old.lists_several else SUPERSEDES
    has_one_place = new.frame == "home" or (new.frame == "use" and bool(new.purpose))
    is_unknown = len(new.value) == len(old.value) == 1 and not differing <= groups.keys() and new.frame != "is"
    is_likely = is_renumbered or has_one_place or are_rivals(new.value, old.value, groups)
    return MAY_CONFLICT if same_purpose and (is_likely or (new.announces_change and is_unknown)) else ""
