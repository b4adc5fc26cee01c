"""Finds the memories that a new one may reword or contradict. They are only shown: whoever saved it decides."""

from collections import Counter
from itertools import pairwise

from mdbrain.search.query import EVERYDAY_SHARE, usual_shares
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.postings import CUES, FIELD_BITS, FIELD_MASK, MEMORY_SHIFT, Postings
from mdbrain.store.view import View
from mdbrain.text.rivals import are_rivals, rival_groups
from mdbrain.text.terms import word_terms

_SHOWN = 3
_MAX_RULES = 500
_COMPARED = 16
_COMPARED_CHARS = 600
# Terms are read rarest first until this many postings have been, so a large store costs no more than a small one.
_MAX_POSTINGS = 1000
# The share of two texts' words that makes them alike. One sign of rivalry is worth as much.
_ALIKE = 0.5
# A longer text names many things, so a rival among them says nothing.
_STATEMENT_TERMS = 20


def similar_to(view: View, text: str, own_path: str) -> list[Row]:
    """Return a few valid memories in view, the most alike first."""
    words = word_terms(text[:_COMPARED_CHARS])
    groups = rival_groups()
    own_groups = {groups.get(word) for word in words}
    wanted = {*words, *(term for term, group in groups.items() if group in own_groups)}
    among = Filter.injectable(view.roots)
    among.is_new_to_host = False
    among.except_path = own_path
    scored = [
        (_likeness(words, word_terms(view.catalog.wording(row)[:_COMPARED_CHARS]), groups), row)
        for row in view.catalog.numbered(_sharing(view, sorted(wanted)), among)
    ]
    scored.sort(key=lambda pair: (-pair[0], -pair[1].updated, pair[1].path))
    alike = [row for likeness, row in scored if likeness >= _ALIKE]
    rules = _rules_naming(view, words, among)
    return list({row.path: row for row in (*alike[:1], *rules, *alike)}.values())[:_SHOWN]


def _rules_naming(view: View, words: list[str], among: Filter) -> list[Row]:
    """Return the rules that share an uncommon word with a text. A rule is often outdated by naming one thing in it."""
    shares = usual_shares(sorted(set(words)))
    telling = [term for term in shares if shares[term] < EVERYDAY_SHARE]
    among.rules = True
    rules = {row.rowid: row for row in view.catalog.each(among, "standing", _MAX_RULES)}
    index = Postings(view.cache, view.roots)
    weights: dict[int, float] = {}
    for term, count in index.row_counts(telling).items() if rules else ():
        holders = _saying(index, term).keys() & rules.keys() if count <= _MAX_POSTINGS else set()
        # A word that many rules have is what they are about, and points at none of them.
        for rule in holders if len(holders) <= _SHOWN else ():
            weights[rule] = weights.get(rule, 0) + 1 / len(holders)
    return [rules[rule] for rule in sorted(weights, key=lambda rule: (-weights[rule], rules[rule].path))]


def _sharing(view: View, terms: list[str]) -> list[int]:
    """Return the memories that hold most of the rarer terms, and of those that tie, the shortest."""
    index = Postings(view.cache, view.roots)
    weights: dict[int, float] = {}
    lengths: dict[int, int] = {}
    room = _MAX_POSTINGS
    for term, count in reversed(Counter(index.row_counts(terms)).most_common()):
        room -= count
        if room < 0:
            break
        holders = _saying(index, term)
        lengths |= holders
        for memory in holders:
            weights[memory] = weights.get(memory, 0) + len(holders) ** -0.5
    return sorted(weights, key=lambda memory: -weights[memory] / (lengths[memory] + _STATEMENT_TERMS))[:_COMPARED]


def _saying(index: Postings, term: str) -> dict[int, int]:
    """Return the length of each memory that holds a term. A cue is no part of what a memory says."""
    return {row >> MEMORY_SHIFT: row & FIELD_MASK for row in index.of(term) if row >> FIELD_BITS & FIELD_MASK != CUES}


def _likeness(new: list[str], old: list[str], groups: dict[str, int]) -> float:
    one, other = (frozenset(word for word in words if not word.isdigit()) for words in (new, old))
    shared = len(one & other)
    # A text that adds detail to another still rewords it, so the shorter of the two counts for more.
    shorter, longer = sorted((len(one), len(other)))
    likeness = shared / max(1, (2 * shorter + longer) / 3 if shared > 1 else longer)
    if longer <= _STATEMENT_TERMS and (are_rivals(one, other, groups) or _numbered(new) & _numbered(old)):
        likeness += _ALIKE
    return likeness


def _numbered(words: list[str]) -> set[str]:
    """Return the words that are given a number, as "port" is in "port 8080"."""
    return {word for word, following in pairwise(words) if following.isdigit() and not word.isdigit()}
