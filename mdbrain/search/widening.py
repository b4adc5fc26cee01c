"""Two signals that let a search find more than the query's own words would. A prompt is better off without them."""

from collections import defaultdict

from mdbrain.search.keywords import Keywords, idf
from mdbrain.search.query import EVERYDAY_SHARE, usual_shares
from mdbrain.search.ranking import Ranking
from mdbrain.store.cache.catalog import Row

# Someone who types a word or two, or has few memories, expects exactly those that hold the words.
_MIN_TERMS = 3
_MIN_MEMORIES = 30

_LENDERS = 20
_NEIGHBOUR_SECONDS = 3600
# What the nearest and the next memory borrow, after and before the one that matched.
_LENT_AFTER = (0.55, 0.4)
_LENT_BEFORE = (0.45, 0.3)
_OWN_SHARE = 0.7

_EXAMPLES = 3
_RELATED_TERMS = 10
_RELATED_WEIGHT = 0.3
_MAX_EXAMPLE_TERMS = 40


def widen(ranking: Ranking) -> None:
    if ranking.keywords.memories < _MIN_MEMORIES or len(ranking.query.terms) < 2:
        return
    leaders = ranking.leaders(ranking.words, _LENDERS)
    ranking.signals["neighbours"] = _neighbours(ranking, leaders)
    if leaders and len(ranking.query.terms) >= _MIN_TERMS:
        ranking.signals["related"] = _related(ranking, leaders[:_EXAMPLES])


def _neighbours(ranking: Ranking, leaders: list[Row]) -> dict[int, float]:
    """Memories written in one sitting lean on each other's words. Only one that matches a little borrows any."""
    borrowed: dict[int, dict[str, float]] = {}
    for row in leaders:
        lent = ranking.keywords.term_scores(row.rowid, ranking.weights)
        for shares, seconds in ((_LENT_AFTER, _NEIGHBOUR_SECONDS), (_LENT_BEFORE, -_NEIGHBOUR_SECONDS)):
            near = ranking.view.catalog.created_near(row, seconds, len(shares))
            for memory, share in zip(near, shares, strict=False):
                terms = borrowed.setdefault(memory, {})
                terms |= {term: max(terms.get(term, 0), share * score) for term, score in lent.items()}
    gains = {}
    for memory in borrowed.keys() & ranking.words.keys():
        own = ranking.keywords.term_scores(memory, ranking.weights)
        gains[memory] = sum(max(0, score - _OWN_SHARE * own.get(term, 0)) for term, score in borrowed[memory].items())
    return {memory: gain for memory, gain in gains.items() if gain}


def _related(ranking: Ranking, examples: list[Row]) -> dict[int, float]:
    """Search again, faintly, for the rarer words that the best matches share with other memories."""
    view, first = ranking.view, ranking.keywords
    votes: dict[str, float] = defaultdict(float)
    for row in examples:
        for term in list(dict.fromkeys(first.index.section_terms(row.rowid, 1)))[:_MAX_EXAMPLE_TERMS]:
            votes[term] += ranking.words[row.rowid]
    usual = usual_shares(list(votes.keys() - ranking.weights.keys()))
    spreads = first.index.row_counts([term for term, share in usual.items() if share < EVERYDAY_SHARE])
    worth = {term: votes[term] * idf(first.memories, spread) for term, spread in sorted(spreads.items()) if spread > 1}
    chosen = sorted(worth, key=lambda term: -worth[term])[:_RELATED_TERMS]
    second = Keywords(view, chosen)
    unit = _RELATED_WEIGHT / ranking.perfect
    return second.scores({term: unit * second.rarity(term) * worth[term] / worth[chosen[0]] for term in chosen})
