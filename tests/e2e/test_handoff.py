import pytest

from tests.e2e.rig.calls import create
from tests.e2e.rig.model import DONE

TASK = "Move the cart to whole cents."
ENDING = "Refunds are still to do."


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("codex", "dsh"), ("dsh", "claude-code")])
def test_one_host_picks_up_where_another_stopped(installed, model, project, first, second):
    earlier = installed(first)
    model.on(TASK, create(earlier, project / "src" / "cents.txt"), ENDING)
    earlier.chat(project, TASK)
    model.on("Pick up where we left off.", "I will.")
    with installed(second).open(project) as chat:
        opening = chat.say("Hello.")[0]
        picked_up = chat.say("Pick up where we left off.")[0]
    assert "The last chat here stopped" in opening and ENDING not in opening
    assert TASK in picked_up and "src/cents.txt" in picked_up and ENDING in picked_up


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_the_hosts_summary_is_kept(installed, model, brain, project, name):
    brain.remember("Never force-push.", kind="instruction")
    with installed(name).open_running(project) as chat:
        chat.say(TASK)
        chat.compact()
        assert chat.say("Hello.")[0].conversation.count("Never force-push.") == 1
    assert DONE in brain.handoff().summary


def test_a_codex_chat_that_is_compacted_as_it_is_resumed_gets_its_rules_once(installed, model, brain, project):
    brain.remember("Never force-push.", kind="instruction")
    codex = installed("codex")
    with codex.open(project) as chat:
        chat.say(TASK)
        config = codex.home / ".codex" / "config.toml"
        config.write_text(f"model_auto_compact_token_limit = 1\n{config.read_text()}")
        assert chat.say("Hello.")[-1].conversation.count("Never force-push.") == 1
    assert DONE in brain.handoff().summary


def test_a_run_with_memory_off_gets_nothing_and_leaves_nothing(host, brain, store, project):
    brain.remember("Never force-push.", kind="instruction")
    before = {file: file.stat().st_mtime_ns for file in store.rglob("*")}
    host.env["MDBRAIN_OFF"] = "1"
    request = host.chat(project, "I prefer tabs over spaces.")[0]
    assert "force-push" not in request and "brain_remember" not in str(request.tools)
    assert {file: file.stat().st_mtime_ns for file in store.rglob("*")} == before
