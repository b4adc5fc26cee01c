import pytest

from mdbrain import InputError
from mdbrain.text.scoping import scope_for
from tests.support import traces, write


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("The orders table is partitioned by month", "workspace"),
        ("I renamed the queue to jobs", "workspace"),
        ("User sessions expire after an hour", "workspace"),
        ("订单表按月分区", "workspace"),
        ("In this project I prefer spaces", "workspace"),
        ("I found that the cache key is wrong", "workspace"),
        ("My migration needs pgcrypto", "workspace"),
        ("User is redirected to /login after logout", "workspace"),
        ("The user has a role and a team", "workspace"),
        ("The user's email is validated in forms.py", "workspace"),
        ("The user wants invoices exported as CSV", "workspace"),
        ("The linter prefers double quotes", "workspace"),
        ("I use Redis for the job queue", "workspace"),
        ("我用 Redis 做队列缓存", "workspace"),
        ("I use fish", "global"),
        ("My editor is Helix", "global"),
        ("The user is a data scientist", "workspace"),
        ("The user wants short answers", "workspace"),
        ("Ask me before deleting files", "workspace"),
        ("The user prefers short commits", "workspace"),
        ("用户喜欢简短的提交", "workspace"),
    ],
)
def test_in_a_project_only_what_people_say_of_themselves_is_global(text, scope):
    assert scope_for(text, in_project=True) == scope


def test_outside_a_project_a_fact_is_global(tool):
    assert tool("brain_remember", text="Backups run nightly", directory=None)["id"].startswith("global/")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("port 8080", "port 9090"),
        ("The dev server listens on port 8080", "Use port 9090 locally"),
        ("use pnpm", "we moved to bun"),
        ("Run the linter before committing", "Always run the linter before you commit anything"),
        ("部署前必须备份数据库", "部署之前要先备份数据库"),
    ],
)
def test_a_save_names_rewordings_and_rivals(tool, cli, old, new):
    assert "similar" not in tool("brain_remember", text="Invoices are rounded to the cent before tax")
    first = tool("brain_remember", text=old)
    assert "similar" not in first
    assert tool("brain_remember", text=new)["similar"] == [{"id": first["id"], "text": old}]
    assert f"Similar: {first['id']}" in cli("remember", "-w", new)


def test_replacing_is_one_commit(brain, tool):
    old = tool("brain_remember", text="use pnpm")["id"]
    answer = tool("brain_remember", text="we moved to bun", replaces=[old])
    assert (answer["supersedes"], answer.get("similar")) == ([old], None)
    assert [memory.text for memory in brain.list()] == ["we moved to bun"]
    brain.undo()
    assert [memory.text for memory in brain.list()] == ["use pnpm"]


def test_saving_again_with_replaces_takes_back_the_similar_one(brain, tool):
    brain.remember("port 8080", scope="workspace")
    similar = tool("brain_remember", text="port 9090")["similar"]
    tool("brain_remember", text="port 9090", replaces=[similar[0]["id"]])
    assert [(memory.scope, memory.text) for memory in brain.list()] == [("workspace", "port 9090")]


def test_nothing_is_saved_if_a_replaced_memory_is_unknown_or_holds_an_unseen_hand_edit(brain, tool, store):
    brain.remember("use pnpm", key="packages")
    write(store, "global/packages.md", "use pnpm, and npm for the docs")
    assert "missing" in tool("brain_remember", text="use bun", replaces=["global/missing"], fails=True)
    assert "npm for the docs" in tool(
        "brain_remember", text="use bun", scope="global", replaces=["global/packages"], fails=True
    )
    assert len(brain.list()) == 1
    assert tool("brain_remember", text="use bun", scope="global", replaces=["global/packages"])["supersedes"] == [
        "global/packages"
    ]


def test_no_save_keeps_a_private_span(brain, cli, store):
    hidden = "<Private>penicillin</private>"
    cli("remember", f"Book the clinic {hidden}", "--tag", f"health{hidden}")
    memory_id = brain.remember(f"{hidden}Call first", description=f"Clinic {hidden}").id
    brain.update(memory_id, "Call early <private>about penicillin")
    for arguments in ({"text": hidden}, {"text": "Call", "key": hidden}):
        with pytest.raises(InputError, match="private"):
            brain.remember(**arguments)
    assert {memory.text for memory in brain.list()} == {"Book the clinic", "Call early"}
    assert not traces(store, "penicillin")


@pytest.mark.parametrize(
    ("first", "second", "paths"),
    [(["web/**"], ["api/**", "web/**"], ["web/**", "api/**"]), (None, ["api/**"], []), (["web/**"], None, ["web/**"])],
)
def test_a_repeat_still_holds_wherever_it_did(brain, first, second, paths):
    for given in (first, second):
        brain.remember("Test with vitest", scope="workspace", paths=given)
    assert [memory.paths for memory in brain.list()] == [paths]
