import random

import pytest

from mdbrain.text.lines import merge_lines

# The base, the earlier side, the later side and the result, with | for a line break.
CASES = {
    "appends": ("a", "a|b", "a|c", "a|b|c"),
    "an append after a merged one": ("a|c", "a|b|c", "a|c|d", "a|b|c|d"),
    "neighbouring lines": ("a|b", "A|b", "a|B", "A|B"),
    "the last line and an append": ("a|b", "a|b|c", "a|B", "a|B|c"),
    "a deletion and an append": ("a|b", "a", "a|b|c", "a|c"),
    "one line that became two": ("a", "a|c", "A1|A2", "A1|A2|c"),
    "the same change and another": ("a|b|c", "A|B|c", "A|b|C", "A|B|C"),
    "sections": ("# H|a||# P|b", "# H|a|x||# P|b", "# H|a||# P|b|y", "# H|a|x||# P|b|y"),
    "equal lines in any order": ("a", "a|b|c", "a|c|d|b", "a|b|c|d"),
    "an equal line in two places": ("a|b", "x|a|b", "a|b|x", "x|a|b"),
    "an equal line in two sections": ("# H|# P", "# H|none|# P", "# H|# P|none", "# H|none|# P|none"),
    "equal lines in new sections": ("a", "a|# H|80", "a|# P|80", "a|# H|80|# P|80"),
    "one new section": ("a", "a||# H|x", "a||# H|y|x", "a||# H|x|y"),
    "a line stays in its section": ("a", "a||# H|x", "a|b", "a|b||# H|x"),
    "code": ("a", "a|```|x|end|```", "a|```|y|end|```", "a|```|x|end|```|```|y|end|```"),
    "nested lists": ("a", "a|- x|  - done", "a|- y|  - done", "a|- x|  - done|- y|  - done"),
    "an append that repeats the base": ("a", "a|b|a", "a|c", "a|b|a|c"),
    "no base": ("", "a", "b", "a|b"),
    "two changes to a line": ("a|b", "a|x", "a|y", None),
    "a change and a deletion": ("a|b", "a", "a|B", None),
    "two rewrites": ("a", "x|y", "z", None),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_only_changes_to_one_line_clash(case):
    *sides, result = (text and text.replace("|", "\n") for text in case)
    assert merge_lines(*sides) == result


def test_no_added_line_is_lost_or_doubled_and_no_removed_one_returns():
    chance = random.Random(0)
    for _ in range(500):
        base = [f"line {number}" for number in range(chance.randrange(6))]
        sides = [[line for line in base if chance.random() < 0.8] for _ in "ab"]
        removed = {line for side in sides for line in base if line not in side}
        for name, side in zip("ab", sides, strict=True):
            for number in range(chance.randrange(4)):
                side.insert(chance.randint(0, len(side)), f"{chance.choice(['', '# ', '  ', '```'])}{name} {number}")
        merged = merge_lines(*("\n".join(lines) for lines in (base, *sides)))
        if merged is None:
            assert any(line not in sides[0] and line not in sides[1] for line in base)
        else:
            assert sorted(merged.splitlines()) == sorted({*sides[0], *sides[1]} - removed)
