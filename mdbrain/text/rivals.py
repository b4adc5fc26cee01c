"""Things of which a project or person usually has one. The table may propose a rivalry, and never settles one."""

from mdbrain.template import read_template
from mdbrain.text.terms import word_terms


def rival_groups() -> dict[str, int]:
    """Return, for each term in the table, the number of its line."""
    lines = read_template("rivals.txt").splitlines()
    return {term: group for group, line in enumerate(lines) for term in word_terms(line)}


def are_rivals(one: frozenset[str], other: frozenset[str], groups: dict[str, int]) -> bool:
    """Return whether each set of terms names an alternative to something in the other."""
    return bool({groups.get(term) for term in one - other} & {groups.get(term) for term in other - one} - {None})
