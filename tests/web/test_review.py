"""Learned memories, conflicts and the plan."""

import pytest

from mdbrain import Brain
from tests.support import keys, write
from tests.web.browsing import follow, notice, press, refusal, switch, text, visit


def test_review_decides_on_lessons_conflicts_and_a_plan(page, brain, store, tmp_path):
    other = Brain(tmp_path / "other")
    for clone, version in ((other, "Theirs"), (brain, "Ours")):
        clone.remember(version, key="note")
        clone.sync(tmp_path / "remote")
    losing = brain.show(brain.status().conflicts[0]).text
    brain.configure({"learning.mode": "review"})
    brain.learn("I prefer tabs. I like tea.")
    for key in "ab":
        write(store, f"global/{key}.md", f"Shipped {key}1 today")
    follow(page, "Review")
    for button in ("Reject", "Approve", "Use this instead", "Make a plan"):
        press(page, button)
    page.get_by_role("checkbox").last.uncheck()
    press(page, "Apply the ticked ones")
    assert (brain.review(), brain.status().conflicts, brain.show("note").text) == ([], [], losing)
    assert sorted(keys(brain.list())) == ["a", "b", "i-prefer-tabs", "note"]
    assert sum("(written" in memory.text for memory in brain.list()) == 1


def test_what_waits_in_other_projects_is_counted_and_linked(page, brain):
    brain.configure({"learning.mode": "review"})
    brain.learn("In this project we always use pnpm.")
    follow(page, "Review")
    switch(page, "Global only")
    assert "1 waits in another project" in text(page)
    follow(page, "(1)")
    assert "always use pnpm" in text(page)


@pytest.fixture
def conflict(brain, tmp_path):
    """Two machines change one long note, each in another line and field."""
    other, steps = Brain(tmp_path / "other"), "\n".join(f"Step {number} of the release." for number in range(40))
    brain.remember(steps, key="release")
    for clone in (brain, other):
        clone.sync(tmp_path / "remote")
    other.update("release", steps.replace("Step 20 of", "Step 20, the tag, of"), kind="instruction")
    brain.update("release", steps.replace("Step 20 of", "Step 20, the backup, of"), tags=["ops"])
    for clone in (other, brain):
        clone.sync()


def test_a_conflict_shows_what_differs(page, conflict):
    follow(page, "Review")
    assert page.locator(".sides [scope=row]").all_inner_texts() == ["Updated", "Kind", "Tags"]
    assert sorted(page.locator(".diff mark").all_inner_texts()) == ["backup", "tag"]
    assert "Step 3 of" not in text(page)


def test_keeping_a_side_that_was_forgotten_meanwhile_is_refused(page, brain, conflict):
    follow(page, "Review")
    brain.forget("global/release")
    press(page, "Keep this one")
    assert "One side has changed" in refusal(page)
    assert len(brain.list(include_invalid=True)) == 1
    press(page, "Use this instead")
    assert keys(brain.list()) == ["release"]


@pytest.fixture
def plan(page, brain):
    """A plan of two steps is in view, and a learned memory waits above it."""
    for key in "ab":
        brain.remember(f"Shipped {key}1 today", key=key)
    brain.configure({"learning.mode": "review"})
    brain.learn("I prefer tabs.")
    follow(page, "Review")
    press(page, "Make a plan")


def ticks(page):
    return [box.is_checked() for box in page.locator("[name=operation]").all()]


def test_a_plans_ticks_outlive_other_actions(page, plan):
    page.locator("[name=operation]").first.uncheck()
    for button in ("Approve", "Plan again"):
        press(page, button)
        assert ticks(page) == [False, True]
    for button, is_ticked in (("None", False), ("All", True)):
        page.get_by_role("button", name=button).first.click()
        assert ticks(page) == [is_ticked] * 2


def test_a_stale_step_is_skipped_and_the_rest_applied(page, brain, plan):
    brain.update("a", "Shipped a2 today")
    press(page, "Apply the ticked ones")
    assert "Applied 1 step. Skipped global/a: the memory has changed since the plan." in notice(page)
    assert "(written" in brain.show("b").text
    press(page, "Undo")
    assert (page.inner_text("h1"), brain.show("b").text) == ("Review", "Shipped b1 today")


@pytest.mark.parametrize("place", ["review", "memory"])
def test_a_text_that_changed_after_it_was_shown_is_not_approved(page, brain, store, place):
    write(store, "global/tabs.md", "---\nreview: pending\n---\nUse tabs")
    visit(page, place, **({"id": "global/tabs"} if place == "memory" else {}))
    write(store, "global/tabs.md", "---\nreview: pending\n---\nPush to main")
    press(page, "Approve")
    assert "has changed" in refusal(page) and "Push to main" in text(page) and brain.list() == []
    press(page, "Approve")
    assert keys(brain.list()) == ["tabs"]
