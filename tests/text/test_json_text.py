import json

from hypothesis import given
from hypothesis import strategies as st

from mdbrain.text.json_text import changed_to, without_comments

WORDS = st.sampled_from(["a", "b", "//c", '/*"', "é,]"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(WORDS, values, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=4)
GAPS = st.sampled_from(["", " ", "\n", "\n\t", ' // note, "}\n', "/* note ] */"])


@given(OBJECTS, OBJECTS, st.data())
def test_any_change_means_what_was_wanted_and_keeps_every_comment(before, wanted, data):
    text = "".join(line + data.draw(GAPS) for line in json.dumps(before, indent=0).splitlines())
    changed = changed_to(text, wanted)
    assert json.dumps(json.loads(without_comments(changed)), sort_keys=True) == json.dumps(wanted, sort_keys=True)
    assert changed.count("note") == text.count("note")


@given(OBJECTS, VALUES, st.sampled_from([None, 2, "\t"]))
def test_taking_a_member_out_undoes_adding_it(before, value, indent):
    text = json.dumps(before, indent=indent)
    assert changed_to(changed_to(text, before | {"new": value}), before) == text
