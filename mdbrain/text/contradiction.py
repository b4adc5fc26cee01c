"""Tells when one short statement takes back another.

Statements are compared only within one frame, such as "this project uses" or "I like". `SUPERSEDES`
is sure enough to act on; `MAY_CONFLICT` is only worth showing to the person.
"""

import re
from dataclasses import dataclass

from mdbrain.text.rivals import are_rivals
from mdbrain.text.terms import word_terms

SUPERSEDES = "supersedes"
MAY_CONFLICT = "may conflict"
MAX_STATEMENT_CHARS = 240

# Frames that hold one value at a time come first.
_ONE_AT_A_TIME = {
    "name": r"\bmy name is\b|\bcall me\b|^(?:以后|今后|请)*(?:我叫|叫我)|我的名字[是叫]",
    "language": (
        r"\b(?:reply|answer|respond)(?: to me)? in(?= (?:english|chinese|\w+(?:ese|ish|an|ch))\W*$)"
        r"|用(?=.[文语](?:回答|回复))"
    ),
    "time zone": r"\bmy time ?zone is\b",
}
_FRAMES = _ONE_AT_A_TIME | {
    "home": r"\bi (?:now )?live in\b|\bi(?:'ve| have)? moved to\b|我(?:现在)?住在|我搬到了?",
    "like": r"\b(?:prefer|like|love|enjoy|dislike|hate|avoid)s?\b|喜欢|偏好|讨厌",
    "use": r"\b(?:us(?:es?|ing)|switched|moved|migrated)\b|使用|采用|改用|换成|改成|迁移到|用",
    "is": r"^(?=.*\b(?:is|are|runs|listens)\b.*\d)",
}
_NEGATION = r"\b(?:not|never|no longer|dislikes?|hates?|avoids?|stopped)\b|n't\b|不|别|讨厌"
_CHANGE = r"\b(?:now|instead|anymore|no longer|actually|switched|moved|migrated|changed)\b|现在|改|换成|迁移|不再|以后"
_REJECTED = (
    r"(?:\binstead of|\brather than|\bover|\bfrom(?! now)|, not|而不是|而非|代替|从(?!现在))(.+?)(?=\bto\b"
    r"|\bfor\b|迁|换|改|$)"
)
_PURPOSE = r"(?:\b(?:for|as|when|in|on)\b|作为|来|做)(.+)"
_NOISE = r"\b(?:this|our|the) (?:project|repo\w*|code ?base)\b|\bfrom now on\b|\bany ?more\b|\bnow\b|\binstead\b|了"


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
    if len(text) > MAX_STATEMENT_CHARS or re.search(r"\n|[.!?;] +\S|[。！？；]\S", text.strip()):
        return None
    plain = text.lower().replace("’", "'").strip()
    for frame, pattern in _FRAMES.items():
        if verb := re.search(pattern, plain):
            rest = re.sub(_NOISE, " ", re.sub(r"\binstead of\b", "rather than", plain[verb.end() :]))
            rejected = re.search(_REJECTED, rest) or re.search(_REJECTED, plain[: verb.start()])
            rest = re.sub(_REJECTED, " ", rest)
            purpose = None if frame == "is" else re.search(_PURPOSE, rest)
            return Statement(
                frame=frame,
                negated=bool(re.search(_NEGATION, plain[: verb.end()])),
                announces_change=bool(re.search(_CHANGE, plain)),
                lists_several=bool(re.search(r"\b(?:and|too|also|as well)\b|[和、也]", plain)),
                is_proper_name=not text.strip()[verb.end() :].lstrip()[:1].islower(),
                value=frozenset(word_terms(rest[: purpose.start()] if purpose else rest)),
                rejected=frozenset(word_terms(rejected[1]) if rejected else ()),
                purpose=frozenset(word_terms(purpose[1]) if purpose else ()),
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
