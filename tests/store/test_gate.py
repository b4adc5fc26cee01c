import json
import time

import pytest

from mdbrain import Brain, InputError
from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from tests.support import all_objects, git, make_project, write

PUBLIC = "Refunds go through the ledger service."
SPAN = "<private>The Zanzibar team closes in March.</private>"
RULE = "Never run migrations against production"


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "shop")


@pytest.fixture
def say(brain, store, project):
    """Send a prompt, and return what the agent is told and what the person is."""
    brain.configure({"learning.mode": "off", "context.handoff": False})

    def prompt(chat, text="hello"):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": chat, "cwd": str(project), "prompt": text}
        output = json.loads(answer(Layout(store), event, time.time()) or "{}")
        return output.get("hookSpecificOutput", {}).get("additionalContext", ""), output.get("systemMessage", "")

    return prompt


@pytest.mark.parametrize(
    "content",
    [
        f"{PUBLIC} {SPAN}\n",
        f"\ufeff{SPAN.upper()}\r\n\r\n{PUBLIC}\r\n",
        f"---\npinned: true\ndescription: Refunds {SPAN}\n---\n{PUBLIC}\n\n{'More on it. ' * 60}\n<private>Zanzibar",
    ],
)
def test_a_private_span_stays_in_its_file(brain, store, say, tool, stub_model, tmp_path, content):
    write(store, "global/refunds.md", content)
    prompts = stub_model({"operations": []})
    brain.configure({"tools.allow_transfer": True})
    tool("brain_export", file=str(tmp_path / "out.json"))
    tool("brain_consolidate", model=True)
    given = [
        say("one", "How do refunds go through the ledger?")[0],
        str(tool("brain_read", id="refunds")),
        str(tool("brain_search", query="refunds ledger")),
        (tmp_path / "out.json").read_text("utf-8"),
        prompts.read_text("utf-8"),
    ]
    assert all(PUBLIC in text for text in given)
    given += [(store / "global/MEMORY.md").read_text("utf-8"), str(tool("brain_remember", text=f"{PUBLIC} Always."))]
    assert "zanzibar" not in "".join(given).lower()
    assert tool("brain_search", query="Zanzibar")["records"] == []
    assert "zanzibar" in brain.show("global/refunds").text.lower()


@pytest.mark.parametrize("pinned", [False, True])
def test_an_agents_save_keeps_the_spans_that_it_never_saw(brain, store, tool, pinned):
    header = f"---\npinned: {pinned}\ndescription: Ledger <private>Ask Bob</private>\n---\n"
    file = write(store, "global/refunds.md", f"{header}{PUBLIC} {SPAN}\n")
    tool("brain_read", id="refunds")
    saved = tool("brain_remember", text="Cashiers handle returns.", key="global/refunds", description="")
    if pinned:
        brain.approve(saved["id"])
    assert SPAN in file.read_text() and "<private>Ask Bob</private>" in file.read_text()
    assert tool("brain_read", id="refunds")["text"] == "Cashiers handle returns."


def test_a_note_with_a_private_span_is_not_shared(brain, store, project):
    write(store, "global/refunds.md", f"{PUBLIC} {SPAN}\n")
    write(project, "docs/notes/other.md", "Another note.\n")
    brain.attach(project / "docs/notes")
    with pytest.raises(InputError, match="private"):
        brain.move("global/refunds", "team/refunds")
    assert SPAN in brain.show("global/refunds").text and not (project / "docs/notes/refunds.md").exists()


def test_a_span_over_several_rules_is_not_imported(brain, project):
    file = write(
        project, "CLAUDE.md", "- Use tabs.\n<private>\n- Never tell Zanzibar.\n- Never call Bob.\n</private>\n"
    )
    brain.import_memories(file, token=brain.import_memories(file).token)
    assert [memory.text for memory in brain.list()] == ["Use tabs."]


def test_a_rule_stands_without_its_credential(brain, store, say):
    brain.remember(RULE, key="db", pin=True)
    say("open")
    with (store / "global/db.md").open("a") as file:
        file.write("Use postgres://app:s3cretpw@localhost/shop for development\n")
    for chat in ("open", "new"):
        told, notice = say(chat)
        assert RULE in told and "@localhost/shop" in told and "no longer true" not in told
        assert "global/db" in notice and "s3cretpw" not in told + notice
        assert say(chat) == ("", "")
    assert brain.show("db").pinned and b"s3cretpw" not in all_objects(store)


@pytest.mark.parametrize("damage", [b"<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n", b"caf\xe9\n"])
def test_a_rule_that_is_held_out_is_named_to_both(brain, store, say, damage):
    brain.remember(RULE, key="db", kind="instruction")
    say("open")
    with (store / "global/db.md").open("ab") as file:
        file.write(damage)
    for chat in ("open", "new"):
        told, notice = say(chat)
        assert "[global/db]" in told and "no longer true" not in told and "global/db is held out" in notice


def test_a_password_that_git_has_already_is_left_out_and_can_be_forgotten(brain, store, say):
    brain.remember("Use tabs.")
    write(store, "global/the-pw-is-zebra-2291.md", "The pw is Zebra!2291\n")
    git(store, "add", "-A")
    git(store, "commit", "-m", "Saved before such words were known")
    told = say("one")[0]
    assert "The pw is" in told and "2291" not in told
    assert brain.forget("the-pw-is-zebra-2291")


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "value"),
    [
        ("My salary is 91000 euros", "My salary is private", "91000"),
        ("The staging port is 7100", "The staging port is 7200", "7100"),
        ("我的工资是九万一", "我的工资不公开", "九万一"),
    ],
)
def test_a_value_that_left_the_text_leaves_the_id(brain, store, say, tool, old, new, value, by_hand):
    given = brain.remember(old).id
    if by_hand:
        write(store, f"{given}.md", f"{new}\n")
    else:
        brain.update(given, new)
    told = say("one")[0]
    assert new in told and value not in told
    name = told.partition("- [")[2].partition("]")[0]
    (store / ".git/mdbrain/cache.sqlite").unlink()
    assert brain.show(name).id == brain.show(given).id == given
    assert value not in say("two")[0] + (store / "global/MEMORY.md").read_text("utf-8") + str(tool("brain_list"))
    brain.update(name, "Something else")
    assert brain.show(name).text == "Something else"


def test_a_value_that_left_the_text_is_in_no_plan_error_or_notice(brain, tool):
    given = brain.remember("My salary is 91000 euros").id
    brain.update(given, "My salary is private", expires="2001-01-01")
    answers = [tool("brain_consolidate"), tool("brain_read", id="global/my-salary-is-euros", fails=True)]
    answers.append(tool("brain_consolidate", action="apply"))
    assert all("my-salary-is-private~" in str(answer) and "91000" not in str(answer) for answer in answers), answers


def test_a_password_that_history_has_opens_and_exports_whole_for_its_owner(brain, store, say, tmp_path):
    text = "The staging login is admin / Tr0ub4dor&3"
    brain.remember("Start.")
    write(store, "global/old.md", f"{text}\n")
    git(store, "add", "global/old.md")
    git(store, "commit", "-m", "Add a note")
    assert brain.show("old").text == text
    assert brain.export(tmp_path / "all.json").held_out == []
    assert text in (tmp_path / "all.json").read_text("utf-8")
    assert "Tr0ub4dor" not in say("one", "what is the staging login?")[0]
    other = Brain(tmp_path / "other")
    preview = other.import_memories(tmp_path / "all.json")
    assert other.import_memories(tmp_path / "all.json", token=preview.token).blocked == []
    assert other.show("old").text == text
    told = other.context("what is the staging login?").text
    assert "staging login" in told
    assert "Tr0ub4dor" not in told


def test_a_chosen_key_and_one_that_still_fits_stay_as_they_are(brain, say):
    brain.update(brain.remember("The port is 7100", key="port-7100").id, "The port is 7200")
    brain.update(brain.remember("Use tabs").id, "In Go, use tabs")
    told = say("one")[0]
    assert "[global/port-7100]" in told and "[global/use-tabs]" in told
