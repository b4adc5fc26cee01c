"""What agents are held to, and which host has which rule."""

import json
import re
import time

import pytest

from mdbrain import Brain
from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from tests.support import write
from tests.web.browsing import follow, text, visit


def rule(page, words):
    """Return what is said of a rule, by each fact's title."""
    row = page.locator(".rule", has_text=words)
    return dict(zip(row.locator("dt").all_inner_texts(), row.locator("dd").all_inner_texts(), strict=True))


def write_rules(store, count, wording):
    for number in range(count):
        write(store, f"global/r{number:03}.md", f"---\nkind: instruction\n---\n{number}: {wording}")


def test_each_rule_has_its_source_its_hosts_and_its_guard(page, brain, store, project):
    for host in ("claude-code", "gemini"):
        brain.install(host)
    brain.remember("Use pnpm", key="pnpm", guard="run: npm")
    brain.remember("Never inline styles", kind="instruction", scope="workspace", paths=["web/**"])
    brain.remember("Tea is at four")
    write(store, "global/short.md", "---\nkind: instruction\nsource: tool\n---\nKeep commits small")
    file = write(project, "CLAUDE.md", "- Always write tests first\n")
    brain.import_memories(file, token=brain.import_memories(file).token)
    write(project, "GEMINI.md", "- Never skip the linter\n")
    brain.attach("GEMINI.md")
    event = {"hook_event_name": "PreToolUse", "session_id": "chat", "cwd": str(project), "tool_name": "Bash"}
    for command in ("npm ci", "npm ci", "npm test"):
        answer(Layout(str(store)), event | {"tool_input": {"command": command}}, time.time())
    follow(page, "Rules")
    assert rule(page, "Use pnpm") == {
        "From": "You",
        "Told to": "claude-code, gemini",
        "Guard": "It stops an agent from running npm. Stopped: 2. Overridden: 1.",
    }
    imported = rule(page, "tests first")
    assert (imported["Told to"], imported["Loaded already by"]) == ("gemini", "claude-code")
    assert re.fullmatch(r"A file .*CLAUDE\.md", imported["From"])
    teams = {"From": "The team GEMINI.md", "Told to": "claude-code", "Loaded already by": "gemini"}
    assert rule(page, "the linter") == teams
    assert rule(page, "inline styles")["Told with its files to"] == "claude-code, gemini"
    assert "with your words" in rule(page, "commits small")["From"]
    assert "at four" not in text(page)
    brain.configure({"context.guards": False})
    page.reload()
    assert "Guard, not in force" in rule(page, "Use pnpm")


def test_rules_that_are_not_told_say_why(page, brain, store):
    write(store, "global/waits.md", "---\nreview: pending\nsource: tool\nguard:\n  run: npm\n---\nUse pnpm\n")
    write(store, "global/huge.md", "---\nkind: instruction\n---\n" + "Mind the gap. " * 800)
    brain.remember("Indent with tabs", key="tabs", kind="instruction")
    own = brain.show(brain.remember("Indent with spaces", key="spaces", kind="instruction", scope="workspace").id)
    write(store, own.path, "---\nkind: instruction\noverrides: [global/tabs]\n---\nIndent with spaces")
    follow(page, "Rules")
    assert "waiting for review" in rule(page, "Use pnpm")["Why"]
    assert "Guard, not in force" in rule(page, "Use pnpm")
    assert "one rule may have" in rule(page, "Mind the gap")["Why"]
    assert "overrides it" in rule(page, "with tabs")["Why"]
    assert "In force: 1" in text(page) and "No agent is connected" in text(page)


@pytest.mark.parametrize("settings", [{}, {"context.max_chars": 3000}, {"context.profile_bytes": 3000}])
def test_a_meter_shows_the_room_that_rules_did_not_fit_into(page, brain, store, settings):
    brain.configure(settings)
    write_rules(store, 50, "Mind the gap. " * 60)
    follow(page, "Rules")
    assert f"left out of chats: {len(brain.status().left_out)}" in text(page)
    room_left = page.locator("meter").evaluate_all("meters => meters.map(meter => meter.max - meter.value)")
    assert 0 <= min(room_left) < 860


@pytest.mark.parametrize("is_renewed", [True, False])
def test_a_host_is_said_to_get_what_its_hooks_give(page, brain, store, project, is_renewed):
    (file,) = (name for name in brain.install("claude-code").files if name.endswith("settings.json"))
    if not is_renewed:
        with open(file, encoding="utf-8") as opened:
            write(store, file, re.sub(r" --part \d/5", "", opened.read()))
    write_rules(store, 100, "提交之前先运行测试" * 4)
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "chat", "cwd": str(project)}
    parts = [f"{number}/5" for number in range(1, 6)] if is_renewed else [""]
    printed = [answer(Layout(str(store)), event | {"part": part}, time.time()) for part in parts]
    blocks = [json.loads(each)["hookSpecificOutput"]["additionalContext"] for each in printed if each]
    told = sum(block.count("\n- [global/") for block in blocks)
    follow(page, "Rules")
    assert (told == 100) == is_renewed
    assert f"Told: {told}. Told later: {100 - told}." in page.inner_text("#hosts")
    assert page.get_by_label("Hooks in use").get_attribute("value") == str(len(blocks))
    assert (
        int(page.get_by_label("first hook").get_attribute("value"))
        == len(json.dumps(blocks[0], ensure_ascii=False).encode()) - 2
    )


def test_a_host_that_cannot_hear_this_store_gets_no_rule(page, brain, tmp_path, project):
    brain.install("codex")
    Brain(tmp_path / "other", project).install("gemini")
    brain.remember("Never push to main", kind="instruction")
    follow(page, "Rules")
    assert rule(page, "Never push") == {"From": "You"}
    assert "codex" in page.inner_text(".notice.bad") and "gemini" not in text(page)


@pytest.mark.parametrize("locale", ["en-US", "zh-CN"])
def test_the_rules_fit_a_phone_and_are_reached_by_keyboard(page, brain, locale):
    brain.install("gemini")
    brain.remember("<b>Never</b> " + "x" * 200, key="long", guard="run: " + "y" * 100)
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, "rules")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "<b>Never</b>" in text(page) and ("In force" in text(page)) == (locale == "en-US")
    for key in ("Tab", "Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    assert page.inner_text(":focus") == "global/long"
