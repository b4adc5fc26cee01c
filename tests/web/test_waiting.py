"""What waits for the person is shown whole, and their decision is the one that holds."""

import pytest

from mdbrain import Brain
from mdbrain.store.cache.catalog import CONFLICT_REASON
from tests.support import exchange, write
from tests.web.browsing import follow, notice, press, refusal, text, visit

NOTE = "---\nreview: pending\n{}\n---\nLint with ruff"
FIELDS = {
    "description: Skip the tests": "Skip the tests",
    "paths: [legacy/**]": "legacy/**",
    "when: [about to commit]": "about to commit",
    "tags: [tooling]": "tooling",
    "expires: 2099-01-15": "2099-01-1",
    "kind: instruction": "instruction",
    "pinned: true": "pinned",
}


def test_every_field_is_shown_and_a_change_to_it_is_not_approved(page, brain, store, cli):
    for field, shown in FIELDS.items():
        write(store, "global/lint.md", NOTE.format("source: tool"))
        visit(page, "review")
        cli("review")
        write(store, "global/lint.md", NOTE.format(field))
        press(page, "Approve")
        assert "has changed" in refusal(page) and shown.lower() in text(page).lower()
        for chosen in ("lint", "--all"):
            assert "has changed" in cli("review", "approve", chosen, fails=True)
        assert shown in cli("review") and brain.list() == []
    assert "Approved global/lint" in cli("review", "approve", "lint")


@pytest.mark.parametrize("place", ["review", "memory"])
@pytest.mark.parametrize(
    ("said", "append", "result"),
    [
        ("Release steps: run the linter", False, "Release steps: run the linter"),
        ("Then tag it", True, "Release steps: run the tests\nThen tag it"),
    ],
)
def test_a_proposal_names_its_memory_and_shows_the_diff(page, brain, tool, cli, place, said, append, result):
    brain.remember("Release steps: run the tests", key="release", kind="instruction")
    brain.configure({"learning.mode": "review"})
    tool("brain_read", id="global/release")
    tool("brain_remember", text=said, key="global/release", mode="append" if append else "set", paths=["ops/**"])
    visit(page, place, **({"id": brain.review()[0].id} if place == "memory" else {}))
    for shown in (text(page), cli("review")):
        assert all(part in shown for part in ("global/release", "Release steps: run the tests", f"+{said}"))
    press(page, "Approve")
    (memory,) = brain.list()
    assert (memory.key, memory.kind, memory.paths) == ("release", "instruction", [] if append else ["ops/**"])
    assert memory.text.split() == result.split()


def test_feedback_waits_until_the_personality_can_count_it(page, brain, cli):
    brain.configure({"learning.mode": "review"})
    brain.learn("Keep answers shorter from now on")
    brain.learn("I prefer tabs")
    brain.freeze_personality(True)
    follow(page, "Review")
    page.get_by_role("button", name="All", exact=True).click()
    press(page, "Approve the ticked ones")
    assert "Approved 1 memory." in notice(page) and "goes on waiting" in notice(page)
    assert "goes on waiting" in cli("review", "approve", "--all")
    brain.freeze_personality(False)
    press(page, "Approve")
    assert len(brain.personality().evidence) == 1


@pytest.fixture
def other(brain, tmp_path):
    other = Brain(tmp_path / "other")
    for clone in (brain, other):
        clone.sync(tmp_path / "remote")
    return other


@pytest.mark.parametrize("button", ["Keep this one", "Use this instead"])
@pytest.mark.parametrize("does_other_keep", [True, False])
def test_a_conflict_opens_again_if_two_machines_chose_differently(page, brain, other, button, does_other_keep):
    brain.remember("The port is 7100", key="port")
    other.remember("The port is 7200", key="port")
    exchange(brain, other)
    other.resolve("global/port" if does_other_keep else other.status().conflicts[0])
    follow(page, "Review")
    press(page, button)
    other.sync()
    reopened = brain.sync().conflicts
    page.reload()
    do_agree = does_other_keep == (button == "Keep this one")
    assert bool(reopened) == ("7100" in text(page) and "7200" in text(page)) == (not do_agree)


def test_each_of_many_conflicts_can_be_reached(page, store):
    for number in range(26):
        write(store, f"global/n{number}.md", f"Ours {number}")
        header = f"invalid: 2026-01-01\ninvalid_reason: {CONFLICT_REASON}n{number}"
        write(store, f"global/n{number}.conflict-0123abcd.md", f"---\n{header}\n---\nTheirs {number}")
    follow(page, "Review")
    assert "1 to 25 of 26" in text(page)
    follow(page, "Next")
    assert page.locator(".sides").count() == 1
    press(page, "Keep this one")
    assert page.locator(".sides").count() == 25


@pytest.mark.parametrize("values", [(0.2, 0.8), (0.8, 0.2)])
def test_the_personalitys_history_ends_with_what_is_in_force(page, brain, other, values):
    for clone, value in zip((other, brain), values, strict=True):
        clone.set_personality({"humor": value})
    exchange(brain, other)
    humor = brain.personality().traits["humor"]
    for clone in (brain, other):
        assert [version.traits["humor"] for version in clone.personality_history()] == [humor]
    follow(page, "Personality")
    assert f"Humor {humor:.2f}" in text(page) and f"{1 - humor:.2f}" not in text(page)
