import random
import unicodedata

import pytest

from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.letters import normalize
from mdbrain.text.terms import terms

# The Tibetan and half-width signs become marks only when they are decomposed.
MARKS = "\u0301\u0300\u0316\u0323\u0327\u0344\u05b0\u0f73\uff9e"
LETTERS = "ae éệ한\u1112\u1161\u11abｶﬁ中"


@pytest.mark.parametrize("form", ["NFC", "NFKC", "NFKD"])
def test_results_are_the_standard_ones(form):
    chance = random.Random(1)
    for _ in range(200):
        runs = (chance.choices(kind, k=chance.choice([1, 2, 40, 300])) for kind in (LETTERS, MARKS) * 2)
        text = "".join(char for run in runs for char in run)
        assert normalize(form, text) == unicodedata.normalize(form, text)


def test_a_long_run_of_marks_reads_the_same_in_any_order():
    mixed = "deploy" + "\u0301\u0316" * 60_000 + " notes"
    ordered = "deploy" + "\u0316" * 60_000 + "\u0301" * 60_000 + " notes"
    assert fingerprint(mixed) == fingerprint(ordered)
    assert terms(mixed) == terms("deploy notes")
