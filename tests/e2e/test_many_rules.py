import threading

import pytest

from tests.e2e.rig.calls import delegate, read
from tests.e2e.rig.hosts import HOSTS
from tests.e2e.rig.model import DONE
from tests.e2e.rig.waiting import PATIENCE_S
from tests.support import write

TASK = "Count the files."
WORDS = ("Check the ledger before each release. ", "发布之前必须先核对账本里的每一笔。")
RULES = [f"Rule {number}: {WORDS[number % 3 > 0] * 10}"[:159] + "!" for number in range(150)]


@pytest.mark.parametrize("name", HOSTS)
def test_a_chat_and_its_sub_agent_get_150_rules_once(installed, name, model, brain, store, project):
    for number, rule in enumerate(RULES):
        text = f"---\nkind: instruction\n---\n{rule}\n"
        if number < 100:
            write(store, f"global/check-the-ledger-before-each-release-{number}.md", text)
        else:
            write(project, f"docs/rules/check-the-ledger-before-each-release-{number}.md", text)
    brain.attach("docs/rules")
    host, has_run = installed(name), threading.Event()
    # Two hosts take a sub-agent's rules only with the result of its first tool.
    model.on(TASK, read(host, write(project, "a.py", "total = 0\n")), lambda: has_run.set() or DONE)
    model.on("Delegate this.", delegate(host, TASK), lambda: has_run.wait(PATIENCE_S) and DONE)
    host.chat(project, "Delegate this.")
    requests = [request for request in model.requests if request.tools]
    own = next(request for request in requests if "Delegate this." in request)
    delegated = [request for request in requests if "Delegate this." not in request][-1]
    for request in (own, delegated):
        assert [(request.system + request.conversation).count(rule) for rule in RULES] == [1] * 150
        assert "Rules left out" not in request
