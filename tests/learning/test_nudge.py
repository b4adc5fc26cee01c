import pytest

from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.hosts.tools.calls import call_tool
from mdbrain.jobs.learning import drain
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import hook

NUDGE = "If this message states"
NUDGED = [
    "no, we use uv here",
    "stop adding comments to everything",
    "don't commit unless I ask",
    "Looks good. Please don’t touch the lock file",
    "turns out the tests only pass with TZ=UTC",
    "remember this for next time",
    "how many times do I have to say it?",
    "别再用 any 了",
    "回答用中文，代码注释用英文",
    "跟你说了多少次了，不要改 generated 目录",
    "```\n" + "log line\n" * 50_000 + "```\nwe never mock the database",
]
QUIET = [
    "fix the failing test",
    "never mind, I don't know",
    "does it always fail?",
    "这两个有什么区别",
    'why does it print "never do this"',
    "explain `always`",
    "```\n# never edit this file\n```",
    "> you must always sign in",
    "<task-notification>never mind the tests, always retry</task-notification>",
    "/review always",
]


@pytest.fixture
def chat(brain, store, project, monkeypatch):
    """Return a chat by its name. Its turns are learned only when the test says."""
    monkeypatch.setattr("mdbrain.jobs.table.start_worker", lambda *_: None)
    brain.configure({"learning.max_queue": 8})
    return lambda name="one", **options: Chat(
        Layout(store), str(project), brain._store.clock(), Delivery("hook", stays=True), name, **options
    )


def test_what_may_be_lasting_is_nudged_and_nothing_else(brain):
    assert [said[-60:] for said in NUDGED if not brain.context(said).nudge] == []
    assert [said for said in QUIET if brain.context(said).nudge] == []


def test_a_chat_is_told_once_what_to_save_and_a_lone_nudge_is_small(brain, project):
    brain.configure({"learning.mode": "review"})
    chat = {"session_id": "one", "cwd": project}
    assert "root causes" in hook(name="SessionStart", source="startup", **chat)
    assert hook("fix the build", **chat) == ""
    nudge = hook("no, we use uv here", **chat)
    assert NUDGE in nudge
    assert len(nudge) < 150
    assert hook("no, we use uv here", agent_id="sub", **chat) == ""


@pytest.mark.parametrize("setting", [{"learning.mode": "off"}, {"learning.nudge": False}])
def test_nothing_is_asked_when_it_is_turned_off(brain, setting):
    brain.configure(setting)
    assert brain.context("no, we use uv here").text == ""


def test_the_rules_leave_a_turn_to_the_model_that_saved_from_it(brain, chat, tool, store):
    for name, said in (("one", "I prefer tabs."), ("two", "Never push to main.")):
        assert NUDGE in chat(name).prompt(said, "turn")
    tool("brain_remember", text="The user prefers tabs")
    for name in ("one", "two"):
        chat(name).turn_ended("turn")
    drain(Store(Layout(store)))
    assert {memory.text for memory in brain.list()} == {"The user prefers tabs", "Never push to main."}


@pytest.mark.parametrize("is_prompt_given_late", [False, True])
@pytest.mark.parametrize(
    ("said", "saved", "learned"),
    [
        ("Remember that staging is on port 8443", "The cart bug came from rounding", ["staging is on port 8443"]),
        ("Remember that we use uv", "We use ruff", ["we use uv"]),
        (
            "Remember that staging is on port 8443",
            "Preview is on port 9000, unlike staging",
            ["staging is on port 8443"],
        ),
        ("Remember that we use uv. I prefer tabs.", "Packages are managed with uv", ["I prefer tabs."]),
        ("请记住：部署前要先跑迁移", "订单表按月分区", ["部署前要先跑迁移"]),
        ("请记住：部署前要先跑迁移", "部署前必须先跑迁移", []),
    ],
)
def test_a_save_stands_in_only_for_what_it_restates(
    brain, chat, tool, store, said, saved, learned, is_prompt_given_late
):
    chat().prompt(said, None if is_prompt_given_late else "")
    tool("brain_remember", text=saved)
    chat().turn_ended(*(("/1", said) if is_prompt_given_late else ("",)))
    drain(Store(Layout(store)))
    assert {memory.text for memory in brain.list()} == {saved, *learned}


@pytest.mark.parametrize(
    ("settings", "action"),
    [
        ({}, "pending"),
        ({"learning.nudge": False}, "pending"),
        ({"learning.mode": "off"}, "pending"),
        ({"learning.unattended": "auto"}, "created"),
    ],
)
def test_any_save_in_an_unattended_turn_follows_the_setting(brain, chat, tool, settings, action):
    brain.configure(settings)
    chat().set_unattended(True)
    assert NUDGE not in chat().prompt("fix the build", "turn")
    assert tool("brain_remember", text="The build takes an hour")["action"] == action
    chat().turn_ended("turn")
    assert tool("brain_remember", text="Deploy from main")["action"] == "created"


def test_a_script_saves_nothing_when_that_is_off(brain, chat, store, project):
    brain.configure({"learning.unattended": "off"})
    chat().set_unattended(True)
    chat().prompt("fix the build", "")
    said, failed = call_tool(Store(Layout(store), str(project)), "brain_remember", {"text": "Deploy from main"})
    assert failed and "learning.unattended" in said
    assert brain.list() == brain.review() == []


def test_a_persons_nudge_does_not_let_a_scripts_save_through(chat, tool):
    chat("script").set_unattended(True)
    chat("script").prompt("fix the build", "")
    chat("person").prompt("no, we use uv here", "")
    assert tool("brain_remember", text="We use uv here")["action"] == "pending"


def test_review_holds_a_save_whether_or_not_its_turn_was_nudged(brain, chat, tool, project):
    brain.configure({"learning.mode": "review"})
    hook("no, we use uv here", session_id="one", cwd=project)
    assert tool("brain_remember", text="Use uv")["action"] == "pending"
    hook("go on", session_id="one", cwd=project)
    assert tool("brain_remember", text="The build takes an hour")["action"] == "pending"


@pytest.mark.parametrize("naming", [{"key": "packages"}, {"replaces": ["workspace/packages"]}])
def test_a_held_save_replaces_nothing_until_it_is_approved(brain, chat, tool, naming):
    brain.remember("Use pip", key="packages", scope="workspace")
    brain.configure({"learning.mode": "review"})
    chat().prompt("no, we use uv here", "")
    held = tool("brain_remember", text="Use uv", **naming)["id"]
    assert "Use pip" in brain.context().text
    assert "Use uv" not in brain.context().text
    assert brain.review()[0].supersedes == ["workspace/packages"]
    assert brain.approve(held)[0].id == ("workspace/packages" if "key" in naming else held)
    assert [memory.text for memory in brain.list()] == ["Use uv"]
