"""How common a term is in what developers write, whatever their project. A store is too small to tell that itself."""

from __future__ import annotations

from mdbrain.store.layout import read_file
from mdbrain.template import template_path

# A small number or a lone letter only counts or points, while a port or a ticket's number names something.
_TELLING_DIGITS = 4
_COUNTING_SHARE = 0.005
# From this share on, a term is an everyday word.
EVERYDAY_SHARE = 0.001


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
