import os

from tests.e2e.rig.hosts import HOSTS, Host
from tests.e2e.rig.waiting import wait_for_workers
from tests.support import SCRIPTS, git, write

RULES = {
    "CLAUDE.md": "Deploy on Tuesdays only.",
    "AGENTS.md": "Round each total once.",
    ".cursorrules": "Name branches after tickets.",
}
OWN_RULES = {".claude/CLAUDE.md": "Answer in few words.", ".codex/AGENTS.md": "Call me Otterkin."}


def test_one_yes_gives_each_host_every_rule_once(programs, tmp_path, store, model, network, project, monkeypatch):
    home = tmp_path / "new user"
    with monkeypatch.context() as patch:
        patch.setattr(Host, "install", lambda _: None)
        patch.setattr(HOSTS["codex"], "approve_hooks", lambda _: None)
        claude, codex = (HOSTS[name](programs, home, store, model, network) for name in ("claude-code", "codex"))
    for folder, rules in ((project, RULES), (home, OWN_RULES)):
        for name, rule in rules.items():
            write(folder, name, f"- {rule}\n")
    git(project, "add", ".")
    git(project, "commit", "-qm", "rules")

    path = "PATH=" + os.pathsep.join(map(str, (claude.program.parent, codex.program.parent, os.defpath)))
    said = claude.run("env", path, SCRIPTS / "mdbrain", "setup", "--yes", "--data-dir", store, cwd=project)
    assert said.count("hooks answer  5 rules (it reads 2 itself)") == 2
    assert "/hooks" in said
    codex.approve_hooks()

    for host in (claude, codex):
        request = host.chat(project, "Hello.")[0]
        told = request.system + request.conversation
        assert [told.count(rule) for rule in (*RULES.values(), *OWN_RULES.values())] == [1] * 5
    wait_for_workers(store)
