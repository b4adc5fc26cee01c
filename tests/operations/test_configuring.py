import pytest

from mdbrain import InputError
from tests.support import git, hook, problems, write


def test_a_change_keeps_comments_and_line_endings(brain, store):
    file = write(store, "config.toml", "\ufeff# mine\r\n[Context]\r\nMax_Chars = 900 # small\r\n")
    assert brain.config()["context.max_chars"] == 900
    brain.configure({"context.max_chars": "800"})
    assert file.read_bytes() == b"# mine\r\n[Context]\r\nMax_Chars = 800 # small\r\n"
    assert brain.configure({"context.max_chars": None}) == {"context.max_chars": 10000}
    assert "config.toml" not in git(store, "ls-files")


@pytest.mark.parametrize("value", [-1, 50001, "many", 1.5, True, "nan"])
def test_one_bad_value_changes_nothing(brain, value):
    with pytest.raises(InputError, match="from 0 to 50000"):
        brain.configure({"context.max_memories": 3, "context.max_chars": value})
    assert brain.config()["context.max_memories"] == 100


@pytest.mark.parametrize(("content", "cause"), [("[context\n", "line 1"), ("[context]\nmax_chars = -4", "max_chars")])
def test_a_bad_file_stops_commands_but_not_prompts(brain, store, content, cause):
    brain.remember("Lint with ruff")
    write(store, "config.toml", content)
    with pytest.raises(InputError, match=cause):
        brain.list()
    assert cause in problems(brain)
    assert "ruff" in hook("lint")


def test_a_misspelt_setting_is_reported(brain, store):
    write(store, "config.toml", "[context]\nmax_char = 4")
    assert "context.max_char is not a setting" in problems(brain)


def test_a_typo_does_not_undo_an_opt_out(brain, store):
    brain.remember("Lint with ruff")
    write(store, "config.toml", "[context]\nmemories = false\n")
    assert hook("lint") == ""
    write(store, "config.toml", "[context]\nmemories = false\nmax_chars = 5,000")
    assert hook("lint") == ""
