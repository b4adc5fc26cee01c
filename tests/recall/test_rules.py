"""Rules have a room of their own, and their orders arrive whole."""

import json
import os
import random
import time

import pytest

from mdbrain import Brain
from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.recall.orders import without_reasons
from mdbrain.recall.parts import EACH
from mdbrain.store.layout import Layout
from tests.support import exchange, git, make_project, run, write

ADDRESS = "https://example.invalid/shop.git"
ENGLISH, CHINESE = "Check the ledger before each release. ", "发布之前必须先核对账本里的每一笔。"
STEPS = "Before committing:\n" + "".join(
    f"- Step {n}: run the checks of package {n}, unless it is vendored.\n" for n in range(40)
)
WHY = "**Why:** " + "It broke the build last spring. " * 12


def save_rules(folder, count, words=ENGLISH, header=""):
    rules = [f"Rule {number}: {words * 10}"[:159] + "!" for number in range(count)]
    for number, rule in enumerate(rules):
        write(folder, f"rule-{number}.md", f"---\nkind: instruction\n{header}---\n{rule}\n")
    return rules


def counts(rules, *texts):
    return {"".join(texts).count(rule) for rule in rules}


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "shop", ADDRESS)


@pytest.fixture
def chat(store, project):
    def at(part="", name="s"):
        return Chat(Layout(store), str(project), time.time(), Delivery("hook", stays=True, part=part), name)

    return at


@pytest.fixture
def start(chat):
    """Run a host's hooks for a start, in no set order."""
    shuffling = random.Random(1)

    def run_hooks(parts=EACH, *, is_empty=True):
        return [
            chat(part).start(is_empty=is_empty) if part == EACH[0] else chat(part).further_part(is_empty=is_empty)
            for part in shuffling.sample(parts, len(parts))
        ]

    return run_hooks


@pytest.mark.parametrize("words", [ENGLISH, CHINESE, "🚀" * 3 + ENGLISH])
def test_150_rules_come_once_in_parts_that_each_fit_a_hook(brain, store, chat, start, words):
    brain.remember("Billing events go through Kafka", key="kafka")
    rules = save_rules(store / "global", 150, words)
    parts = start()
    assert counts(rules, *parts) == counts(rules, brain.context().text) == {1}
    assert all(len(part.encode("utf-16-le")) <= 20000 for part in parts)
    assert all(part.startswith("<mdbrain-memory>\nThe user's saved") for part in parts if part)
    assert (brain.status().left_out, brain.status().last_context.memories) == ([], 150)
    told = chat().prompt("why are billing events in kafka lagging?")
    assert (counts(rules, told), "through Kafka" in told) == ({0}, True)
    assert not any(start(is_empty=False))
    chat().compacting()
    assert counts(rules, *start(), chat().prompt("go on")) == {1}


def test_ten_rules_need_one_part(brain, store, start):
    brain.remember("A fact")
    save_rules(store / "global", 10, CHINESE)
    assert list(filter(None, start())) == [brain.context().text]


def test_what_a_failed_hook_did_not_give_comes_with_the_next_prompts(brain, store, chat, start):
    brain.remember("A fact")
    rules = save_rules(store / "global", 150)
    assert counts(rules, *start(EACH[:1] + EACH[2:]), chat().prompt("go on"), chat().prompt("go on")) == {1}


def test_a_rule_from_a_further_part_is_withdrawn_like_any_other(brain, store, chat, start):
    brain.remember("A fact")
    save_rules(store / "global", 150)
    start()
    brain.forget("global/rule-99")
    assert "no longer true\n- [global/rule-99]" in chat().prompt("go on")


def test_an_install_that_was_not_renewed_names_what_waits_and_catches_up(brain, store, chat):
    brain.remember("A fact")
    rules = save_rules(store / "global", 100)
    first = chat().start()
    assert all(f"[global/rule-{number}]" in first for number in range(100))
    assert "mdbrain install" in chat().notices()
    told = [first, *(chat().prompt("go on") for _ in range(4))]
    assert (counts(rules, *told), told[-1]) == ({1}, "")
    assert all(len(json.dumps(text, ensure_ascii=False).encode()) < 9900 for text in told)


@pytest.mark.parametrize("options", [[["--part", part] for part in EACH], [["--part=all"]], [["--host", "qwen"]]])
@pytest.mark.parametrize(
    "event", [{"hook_event_name": "SessionStart"}, {"hook_event_name": "SubagentStart", "agent_id": "a"}]
)
def test_the_command_line_says_how_much_a_host_takes(brain, store, project, options, event):
    brain.remember("A fact")
    rules = save_rules(store / "global", 150)
    message = json.dumps({**event, "session_id": "s", "cwd": str(project)}).encode()
    assert counts(rules, *(run("mdbrain-hook", *words, stdin=message).stdout.decode() for words in options)) == {1}


@pytest.mark.parametrize(
    ("name", "value", "most"), [("max_chars", 3000, 3000), ("profile_bytes", 3000, 5800), ("max_memories", 9, 4500)]
)
def test_a_lowered_budget_holds_for_rules_too(brain, store, start, name, value, most):
    brain.configure({f"context.{name}": value})
    save_rules(store / "global", 60)
    context = brain.context()
    assert 0 < len("".join(start())) <= most
    assert len(context.standing) + len(context.left_out) == 60 > len(context.standing) > 0


def test_a_long_rule_keeps_every_step_beside_other_rules(brain, store, chat):
    brain.remember(STEPS, kind="instruction", key="steps")
    save_rules(store / "global", 30)
    assert (
        brain.context().text.count("unless it is vendored") == chat("all").start().count("unless it is vendored") == 40
    )
    brain.update("steps", text=STEPS.replace("vendored", "generated"))
    assert chat("all").prompt("go on").count("unless it is generated") == 40


def test_forty_feedback_notes_stand_and_only_their_reasons_give_way(brain, store):
    for number in range(40):
        header = f"description: Point {number}. {ENGLISH * 4}\nmetadata:\n  type: feedback"
        write(
            store,
            f"global/note-{number}.md",
            f"---\n{header}\n---\n{WHY}\n\n**How to apply:** Only on branch {number}.",
        )
    context = brain.context()
    assert (len(context.standing), context.left_out) == (40, [])
    assert all(f"Point {n}. " in context.text and f"Only on branch {n}." in context.text for n in range(40))
    assert "last spring" not in context.text
    for number in range(5, 40):
        (store / f"global/note-{number}.md").unlink()
    assert brain.context().text.count("**Why:**") == 5


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("Do it.\n\n**Why:** it broke\nlast spring.\n\nExcept on Fridays.", "Do it.\n\n\nExcept on Fridays."),
        ("Do it.\n**Why**: it broke.\n**How to apply:** always.", "Do it.\n**How to apply:** always."),
        ("Do it.\nWhy: it broke.\nException: Fridays.", "Do it.\nException: Fridays."),
        ("Do it.\n\n**Why**\nIt broke.", "Do it."),
        ("Do it.\n\n## Background\n\nIt broke.\n\nThen tag it.", "Do it.\n\n\nThen tag it."),
        ("先测试。\n\n**原因：** 上次出过事故。\n- 周五除外", "先测试。\n\n- 周五除外"),
        ("Do it.\n\n**Why:** it broke. **How to apply:** always.", None),
        ("End each commit with:\n\n```\nWhy: the cause\n```", None),
        ("Style cards so.\n\nBackground: white", None),
        ("Do it.\n\nWhy a test fails must be written down.", None),
        ("Do it.\n\n**Background jobs** must log.", None),
        ("Do it.\n\n**Reason** codes must be upper case.", None),
    ],
)
def test_only_a_labelled_paragraph_is_a_reason(text, order):
    assert without_reasons(text) == (order or text)


def test_each_of_far_too_many_rules_stands_or_is_left_out(brain, store):
    save_rules(store / "global", 400)
    context = brain.context()
    assert len(context.standing) + len(context.left_out) == 400 and 150 <= len(context.standing) < 350


def test_a_rule_that_cannot_fit_is_left_out_whole_and_named(brain):
    brain.remember("Sign every tag.", kind="instruction")
    assert brain.remember(STEPS * 5, kind="instruction", key="huge").left_out == ["global/huge"]
    text = brain.context().text
    assert ("gives each): [global/huge]" in text, "Before committing" in text, "Sign every" in text) == (
        True,
        False,
        True,
    )


def test_rules_with_paths_come_whole_or_are_named_and_come_next(brain, store, chat):
    brain.remember(f"{STEPS}\n{WHY}", kind="instruction", key="long", paths=["src/**"], scope="global")
    rules = save_rules(store / "global", 50, header='paths: ["src/**"]\n')
    first, second = (chat().tool_used(["src/a.py"]) for _ in range(2))
    assert (first.count("unless it is vendored"), "last spring" in first) == (40, False)
    assert all(f"[global/rule-{number}]" in first for number in range(50))
    assert counts(rules, first, second) == {1}


def test_attached_cursor_rules_are_not_shortened(brain, project):
    for name, header, count in (
        ("General", "alwaysApply: true", 24),
        ("Python", "globs: *.py\nalwaysApply: false", 36),
    ):
        lines = "".join(
            f"- {name} convention {number}: keep each function short and name it for its job.\n"
            for number in range(count)
        )
        write(project, f".cursor/rules/{name}.mdc", f"---\ndescription: {name} conventions\n{header}\n---\n{lines}")
    brain.attach(".cursor/rules")
    assert brain.context().text.count("name it for its job") == 24
    assert brain.context(file="a.py").text.count("name it for its job") == 36


def test_two_machines_give_the_same_block(brain, project, tmp_path):
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "-q", "--bare", remote)
    projects = [project, make_project(tmp_path / "theirs", ADDRESS)]
    for sign, folder in zip((1, -1), projects, strict=True):
        team = save_rules(folder / "docs", 10)
        for number in range(10):
            write(folder, f"docs/note-{number}.md", f"Fact {number}")
            for name in ("rule", "note"):
                os.utime(folder / f"docs/{name}-{number}.md", (1e9, 1e9 + sign * number))
    brain.attach("docs")
    brain.sync(str(remote))
    other = Brain(tmp_path / "other", projects[1])
    other.sync(str(remote))
    other.attach("docs")
    assert brain.context().text == other.context().text
    for number in range(30):
        (brain, other)[number % 2].remember(
            f"Own order {number}.\n\n{WHY}", kind="instruction", scope="global", key=f"own-{number}"
        )
    exchange(brain, other)
    text = brain.context().text
    assert text == other.context().text
    assert counts([*team, *(f"Own order {number}." for number in range(30))], text) == {1}
    assert 0 < text.count("**Why:**") < 30


def test_links_lead_to_any_scope_that_the_chat_sees(brain, project):
    write(project, "docs/retry.md", "Retries follow [[backoff]] and [[ports]]")
    write(project, "docs/backoff.md", "Wait twice as long each time")
    brain.attach("docs")
    brain.remember("Payments are in [[retry]], not in [[nowhere]]", key="ports", scope="workspace")
    brain.remember("My view on [[team/backoff]] differs", scope="global")
    dead = [report.message for report in brain.plan_consolidation().reports if report.kind == "dead link"]
    assert dead == ["[[nowhere]] leads to no memory"]
