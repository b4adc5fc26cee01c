"""Gemini CLI, Qwen Code, OpenCode and Copilot CLI. Each turn starts the host anew, so one chat checks many things."""

import json
from dataclasses import replace

import pytest

from tests.e2e.rig.calls import create, delegate, read, shell
from tests.e2e.rig.hosts import HOSTS, QUICK_HOSTS
from tests.e2e.rig.waiting import learned, until
from tests.e2e.rig.wires import Call, Failure, Summary
from tests.support import problems, write

RULE = "Never force-push，并且写 {{ x }}。"
FACT = "Deployments go through the Heron pipeline."
SOURCES = "Amounts are whole cents here."
MANUAL = "Headings take no full stop."
ERROR = "heronctl: ledger lease expired for shard walrus"
FIX = f"When it says `{ERROR}`, run `heronctl renew` and retry."
PREFERENCE = "I prefer tabs over spaces."
TASK = "I prefer pnpm over yarn."
SUMMARY = Summary("<state_snapshot>The cart is half moved.</state_snapshot>")


@pytest.fixture(params=[name for name in HOSTS if name not in QUICK_HOSTS])
def host(request, installed, brain, store):
    brain.configure({"context.index_bytes": 0})  # so a note arrives only when it is recalled
    brain.remember(RULE, kind="instruction", scope="global")
    write(store, "global/sources.md", f'---\npaths: ["src/**"]\n---\n{SOURCES}\n')
    return installed(request.param)


def times(text, requests):
    return [(request.system + request.conversation).count(text) for request in requests]


def told_on_the_side(model):
    """Return the requests for a title or a summary that hold the standing part, or what a prompt brought."""
    told = (RULE, FACT, "If this message states")
    return [request for request in model.requests if not request.tools and any(text in request for text in told)]


def test_a_chat_gets_each_thing_at_its_moment_and_once(host, model, brain, store, project):
    brain.remember(FACT, scope="workspace")
    brain.remember(FIX, scope="workspace")
    write(store, "global/manual.md", f'---\npaths: ["docs/**"]\n---\n{MANUAL}\n')
    # Qwen Code often loses what a command printed just before it ended.
    write(project, "report.sh", f"echo '{ERROR}' >&2; sleep 1; exit $1\n")
    source, listing = write(project, "src/pay.py", "total = 0\n"), Call("brain_list", {})
    (project / "docs").mkdir()
    model.on(TASK, read(host, source))
    model.on(
        "How do deployments work?",
        delegate(host, TASK),
        read(host, source),
        create(host, project / "docs" / "new.md"),
        shell(host, "sh report.sh 0"),
        shell(host, "sh report.sh 3"),
        listing,
    )
    requests = host.chat(project, f"{PREFERENCE} How do deployments work?")
    own = [request for request in requests if PREFERENCE in request]
    assert times(RULE, own[:-1]) == times(FACT, own[:-1]) == [1] * 6
    assert times(SOURCES, own[:-1]) == [0, 0, 1, 1, 1, 1]
    assert times(MANUAL, own[:-1]) == [0, 0, 0, 1, 1, 1]
    assert times("heronctl renew", own[:-1]) == [0, 0, 0, 0, 0, 1]
    assert "global/manual" in own[-1].result_of(listing)

    before, after = [request for request in requests if request not in own][:2]
    assert (SOURCES in before, times(SOURCES, [after]), times(RULE, [after])) == (False, [1], [1])
    assert not told_on_the_side(model)

    assert brain.handoff().files == ["docs/new.md"]
    assert PREFERENCE in (texts := learned(brain, store)) and TASK not in texts
    assert not problems(brain)


def test_rules_outlast_a_failed_turn_a_resumption_and_a_compaction(host, model, brain, project):
    brain.configure({"learning.unattended": None})
    source = write(project, "src/pay.py", "total = 0\n")
    model.on(TASK, Failure())
    model.on(PREFERENCE, replace(read(host, source), fills_context=True), read(host, source))
    model.on("produce the <state_snapshot>", SUMMARY)
    model.on("Provide a concise 2-6 word title", SUMMARY)
    for words in ("state_snapshot", "summary"):
        model.on_side(words, SUMMARY)
    with host.open(project) as chat:
        chat.say("Hello.")
        brain.remember("Sign every tag.", kind="instruction")
        chat.say(TASK, fails=True)
        resumed, *_, compacted = chat.say(PREFERENCE)
    assert "Hello." in resumed
    assert "The cart is half moved." in compacted
    assert times(RULE, [resumed, compacted]) == [1, 1]
    assert (times("Sign every tag.", [resumed]), "Sign every tag." in compacted) == ([1], True)
    assert "The cart is half moved." in brain.handoff().summary
    if host.name == "opencode":  # the others cannot take text out of the chat that is summarised
        assert not told_on_the_side(model)
    until(brain.review, "what a script said to be held")
    assert [memory.text for memory in brain.review()] == [PREFERENCE]


@pytest.mark.parametrize(("name", "event"), [("gemini", "AfterAgent"), ("qwen", "Stop")])
def test_another_hooks_reason_to_go_on_teaches_nothing(installed, brain, store, project, name, event):
    host, reason = installed(name), "From now on always run the linter before you finish."
    blocking = json.dumps({"decision": "block", "reason": reason})
    script = write(project, "once.sh", f"[ -e blocked ] || echo '{blocking}'; touch blocked\n")
    file = host.home / f".{name}/settings.json"
    settings = json.loads(file.read_text().partition("\n")[2])
    settings["hooks"][event].append({"hooks": [{"type": "command", "command": f"sh {script}"}]})
    file.write_text(json.dumps(settings))
    assert reason in host.chat(project, PREFERENCE)[-1]
    assert (learned(brain, store), brain.handoff().asked) == ([PREFERENCE], [PREFERENCE])


def test_qwens_brain_command_keeps_its_text_as_typed(installed, model, brain, project):
    qwen, text = installed("qwen"), "Don't expand $& or !{echo hi}，它是字面量。"
    qwen.run(qwen.program, "-p", f"/brain remember {text}", cwd=project)
    assert ([memory.text for memory in brain.list()], model.requests) == ([text], [])
