"""A memory's guard in the forms, on its page and in Review."""

import time

import pytest

from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from tests.support import write
from tests.web.browsing import edit, fill, follow, notice, press, refusal, text, visit


def test_a_guard_is_added_changed_and_removed_and_a_refused_one_stays_in_the_form(page, brain):
    follow(page, "Add a memory")
    fill(page, text="Use pnpm", key="pnpm", guard="runs: npm")
    press(page, "Save")
    assert "A guard has no key 'runs'" in refusal(page)
    assert (page.input_value("[name=guard]"), brain.list()) == ("runs: npm", [])
    fill(page, guard="run: npm\nedit: *.lock")
    press(page, "Save")
    assert "It stops an agent from running" in notice(page)
    guard = [{"run": ["npm"], "edit": ["*.lock"]}]
    assert (brain.show("pnpm").guard, brain.show("pnpm").kind) == (guard, "instruction")

    edit(page, "pnpm", text="Use pnpm alone")
    press(page, "Save")
    assert brain.show("pnpm").guard == guard
    edit(page, "pnpm", guard="run: '*'")
    press(page, "Save")
    assert "would stop nearly everything" in refusal(page)
    assert page.input_value("[name=guard]") == "run: '*'"
    fill(page, guard="")
    press(page, "Save")
    assert brain.show("pnpm").guard == []


@pytest.mark.parametrize(
    ("locale", "words"),
    [("en-US", ("stops an agent", "Stopped: 2. Overridden: 1.")), ("zh-CN", ("已拦截 2 次，其中 1 次",))],
)
def test_a_memorys_page_says_what_its_guard_stops_and_has_stopped(page, brain, store, tmp_path, locale, words):
    brain.remember("只用 pnpm", key="pnpm", guard="run: npm")
    event = {"hook_event_name": "PreToolUse", "session_id": "chat", "cwd": str(tmp_path), "tool_name": "Bash"}
    for command in ("npm ci", "npm ci", "npm test"):
        answer(Layout(str(store)), event | {"tool_input": {"command": command}}, time.time())
    visit(page, "memory", id="pnpm")
    shown = page.inner_text("aside")
    assert all(part in shown for part in words)
    assert ("stops an agent" in shown) == (locale == "en-US")


def test_a_guard_that_changed_since_it_was_shown_is_not_approved(page, brain, store):
    waiting = "---\nreview: pending\nguard:\n  run: {}\n---\nUse pnpm\n"
    write(store, "global/pnpm.md", waiting.format("npm"))
    follow(page, "Review")
    assert "It stops an agent from running" in text(page)
    write(store, "global/pnpm.md", waiting.format("pytest"))
    press(page, "Approve")
    assert "has changed since you looked" in refusal(page)
    assert ("pytest" in text(page), brain.show("pnpm").state) == (True, "pending")
    press(page, "Approve")
    assert brain.show("pnpm").state == "valid"
