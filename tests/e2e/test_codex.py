from tests.e2e.rig.waiting import wait_for_workers
from tests.support import SCRIPTS

RULE = "Never force-push."
FACT = "Deployments go through the Heron pipeline."
HINT = "Semicolons make my eyes hurt."


def test_the_first_request_has_rules_recall_and_tools_though_the_server_starts_slowly(installed, brain, project):
    brain.configure({"context.index_bytes": 0})  # so the fact arrives only if the prompt recalls it
    brain.remember(RULE, kind="instruction")
    brain.remember(FACT, scope="workspace")
    codex = installed("codex")
    codex.replace_programs(f'#!/bin/sh\nsleep 2\nexec "{SCRIPTS}/${{0##*/}}" "$@"\n')
    (request,) = codex.chat(project, "How do deployments work?")
    assert (RULE in request, FACT in request, "brain_remember" in request.tools) == (True, True, True)


def test_a_server_that_never_starts_in_time_leaves_the_rules(installed, brain, project):
    brain.remember(RULE, kind="instruction")
    codex = installed("codex")
    codex.replace_programs(f'#!/bin/sh\n[ "$1" = mcp ] && sleep 40\nexec "{SCRIPTS}/${{0##*/}}" "$@"\n')
    assert RULE in codex.chat(project, "Hello.")[0]


def test_the_models_key_reaches_learning(installed, model, brain, store, project):
    brain.configure({"model.base_url": f"{model.url}/v1", "model.name": "small", "model.api_key_env": "MY_API_KEY"})
    codex = installed("codex")
    codex.env["MY_API_KEY"] = "dummy"
    codex.chat(project, HINT)
    wait_for_workers(store)
    assert any(HINT in request for request in model.requests if not request.tools)
