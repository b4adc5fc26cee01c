import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdbrain.errors import InputError
from mdbrain.memory.keys import check_key, made_keys


@given(st.one_of(st.text(), st.sampled_from(["memory", "CON", "!!!", "很" * 200, "x" * 200])))
def test_a_made_key_is_always_legal(text):
    key = next(key for key in made_keys(text) if key.endswith("-3"))
    assert check_key(key) == key


@pytest.mark.parametrize("key", ["../x", "/x", "a//b", ".hidden", "a:b", "a\\b", "NUL", "Memory", "a.", "x" * 65, ""])
def test_a_key_that_cannot_name_a_file_is_refused(key):
    with pytest.raises(InputError, match="cannot be a key"):
        check_key(key)
