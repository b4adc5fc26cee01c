import pytest

from mdbrain.hosts.slash import run_slash
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import write


@pytest.fixture
def listing(store, stub_model, cli):
    """Plan a merge (1), two guards (2-3) and twelve cues (4-15), as a script would, and return what is printed."""
    for key in ("a", "b", "npm", "yarn", *(f"n{number:02}" for number in range(12))):
        write(store, f"global/{key}.md", f"---\nupdated: 2026-03-01\n---\nAbout {key}\n")
    operations = [{"action": "label", "ids": [f"global/n{number:02}"], "when": ["a cue"]} for number in range(12)]
    operations += [{"action": "label", "ids": [f"global/{key}"], "guard": {"run": key}} for key in ("npm", "yarn")]
    operations += [{"action": "merge", "ids": ["global/a", "global/b"], "append": "And b", "reason": "the same"}]
    stub_model({"operations": operations})
    return cli("consolidate", "plan", "--model")


def applied(brain):
    return [entry.number for entry in brain.consolidation_log()[0].applied]


def test_a_long_plan_is_listed_by_group_with_diffs_on_request(listing, cli, store):
    assert listing.startswith("Merges (1)\n1. merge global/a, global/b (the same)\n\nGuards (2-3)\n")
    assert "2. guard global/npm (About npm → run: npm)" in listing and "Cues (4-15)" in listing
    assert "+++" not in listing
    assert "+And b" in cli("consolidate", "show", "1")
    assert run_slash(Store(Layout(store)), "consolidate show guards,4-5")[0].count("+++") == 2


def test_a_chats_command_shows_no_cues(listing, cli, store):
    assert "a cue" in cli("consolidate", "show", "cues")
    for words in ("show", "show cues", "plan --model", "apply", "log"):
        output, failed = run_slash(Store(Layout(store)), f"consolidate {words}")
        assert "global/n00" in output and "a cue" not in output and not failed


def test_groups_and_ranges_are_applied_as_one_commit_with_one_undo(listing, cli, brain, store):
    before = {file: file.read_bytes() for file in store.glob("global/[a-z]*.md")}
    cli("consolidate", "apply", "--only", "merges,3-99", "--skip", "6-14")
    assert applied(brain) == [1, 3, 4, 5, 15]
    record = next((store / "audit").iterdir()).read_text()
    assert not any(words in record for words in ("About", "a cue", "the same"))
    brain.undo()
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize("word", ["9-4", "cue", "1-", "99"])
def test_a_choice_that_names_nothing_is_refused(listing, cli, brain, word):
    cli("consolidate", "apply", "--only", word, fails=True)
    assert brain.consolidation_log() == []


def test_what_is_skipped_does_not_come_again_and_what_is_only_left_does(listing, cli, brain):
    cli("consolidate", "apply", "--only", "cues", "--skip", "1,2")
    assert [step.number for step in brain._current_plan().operations] == [3]
    assert [step.ids for step in brain.plan_consolidation(model=True).operations] == [["global/yarn"]]
    brain.update("npm", "Never use npm")
    assert ["global/npm"] in [step.ids for step in brain.plan_consolidation(model=True).operations]


def test_a_group_is_taken_with_one_answer_or_gone_through(listing, cli, brain):
    cli("consolidate", "apply", "--interactive", stdin="n\neach\nnever\ny\ny\n")
    assert applied(brain) == list(range(3, 16))
    assert [step.action for step in brain.plan_consolidation(model=True).operations] == ["merge"]
