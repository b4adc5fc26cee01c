import hashlib

import pytest

from mdbrain.text.fingerprint import fingerprint


@pytest.mark.parametrize(
    ("text", "reduced"),
    [
        ("Please DON'T use the cache, it's slow!", "do not use cache it is slow"),
        ("A team uses plan A, ls -R and userId at 10 Mb", "team use plan a ls -R and userId at 10 Mb"),
        ("不要，用我的ＴＡＢ。", "不 要 , 用 我 tab"),
    ],
)
def test_the_recipe_that_names_tombstones_never_changes(text, reduced):
    assert fingerprint(text) == hashlib.sha256(reduced.encode()).hexdigest()
