"""`model.host`: each recipe on its real host, in a home that has hooks and servers of the user's."""

import json
import os

import pytest

from mdbrain.model.recipes import RECIPES
from tests.e2e.rig.wires import Failure
from tests.support import SCRIPTS, write

ATTACHED = "The walrus keeps the ledger."
PROJECT_RULE = "Amounts are whole cents here."
MARK = "quokka-7731"
ANSWER = json.dumps({"memories": []})


def ask(host, project, text):
    path = "PATH=" + os.pathsep.join([str(host.home / "path"), host.env["PATH"]])
    command = (SCRIPTS / "mdbrain", "learn", "--dry-run", text, "--data-dir", host.store)
    before = len(host.printed)
    host.run("env", path, f"PWD={project}", *command, cwd=project)
    return host.printed[before:]


@pytest.mark.parametrize("name", RECIPES)
def test_a_host_answers_with_nothing_of_the_users_and_keeps_nothing(installed, name, model, brain, project):
    host = installed(name)
    (host.home / "path").mkdir()
    (host.home / "path" / RECIPES[name].command[0]).symlink_to(host.program)
    # The installed hooks, server and plugin stand for the user's own.
    started = host.home / "started"
    host.replace_programs(f'#!/bin/sh\necho "$0" >> "{started}"\n')
    for file in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"):
        write(project, file, PROJECT_RULE)
    attached = write(project, "ledger.txt", ATTACHED)
    # A model that Codex or Copilot knows brings tools of its own.
    brain.configure({"model.host": name, "model.name": {"codex": "gpt-6.2-sol", "copilot": "gpt-5.5"}.get(name)})
    model.on_side(MARK, ANSWER)

    printed = ask(host, project, f"I keep {MARK} in @{attached} and @system.md for now.")
    assert model.requests and "rules were used" not in printed, printed
    for request in model.requests:
        assert (list(request.tools), ATTACHED in request, PROJECT_RULE in request) == ([], False, False)
        assert "additional_tools" not in json.dumps(request.body)
    assert len(model.requests) == 1
    assert "ledger.txt" in model.requests[0]

    model.on_side(MARK, Failure())
    printed = ask(host, project, f"I keep {MARK} in the shed.")
    assert "Scripted failure" in printed and RECIPES[name].login in printed, printed

    assert not started.exists()
    files = [file for file in host.home.rglob("*") if file.is_file() and not file.is_symlink()]
    assert [file for file in files if MARK.encode() in file.read_bytes()] == []
