"""`setup` does the first day's steps once, and overrules no choice of the person's."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from mdbrain import Brain
from mdbrain.cli.app import App
from mdbrain.cli.main import cli as command_line
from mdbrain.hosts.event_tool import answer_event
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import CACHE
from mdbrain.store.store import Store
from tests.support import git, make_project, write

OWN, TEAM, PACKAGE = "Answer in few words.", "Deploy on Tuesdays only.", "Keep the cart free of globals."
OTHERS = ("dsh", "gemini", "qwen", "opencode", "copilot")


@pytest.fixture(autouse=True)
def only_two_hosts(monkeypatch):
    """Whatever other agents the developer has on PATH are not found."""
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, *rest, **options: None if name in OTHERS else which(name, *rest, **options)
    )


@pytest.fixture
def project(tmp_path, home):
    folder = make_project(tmp_path / "shop", "https://example.invalid/team/shop.git")
    write(home, ".claude/CLAUDE.md", f"- {OWN}\n")
    write(folder, "AGENTS.md", f"- {TEAM}\n")
    write(folder, "packages/cart/.cursor/rules/style.mdc", f"---\nalwaysApply: true\n---\n- {PACKAGE}\n")
    write(folder, "packages/cart/docs/solutions/rounding.md", "Totals are rounded once.")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "rules")
    return folder


def remembered_by_claude(home, project, text):
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
    write(folder, "chat.jsonl", json.dumps({"cwd": str(project)}))
    write(folder, "memory/fact.md", text)


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def actions(result):
    return [(step.action, step.chosen) for step in result.steps]


def without_hosts(steps):
    return [step.number for step in steps if step.chosen and step.action != "connect"]


@pytest.fixture
def typing(project, monkeypatch):
    """Run `setup` as if in a terminal, with these answers."""
    monkeypatch.setattr(App, "can_ask", True)
    words = ["--workspace", str(project), "setup"]
    return lambda *answers: CliRunner().invoke(command_line, words, input="\n".join(answers), catch_exceptions=False)


def test_a_yes_sets_everything_up_once_and_the_printed_commands_take_it_back(cli, brain, home, project, store):
    remembered_by_claude(home, project, "The staging database is called heron.")
    said = cli("setup", "--yes")
    assert re.search(r"claude-code +hooks answer +2 rules \(it reads 2 itself\); 3 memories", said)
    assert re.search(r"codex +hooks answer +2 rules \(it reads 1 itself\); 3 memories", said)
    assert said.count("/hooks") == 1
    assert all(text in brain.context().text for text in (OWN, TEAM))
    assert PACKAGE in brain.context(file=str(project / "packages/cart/a.py")).text

    before = brain.history(), files_in(home)
    assert brain.setup().steps == []
    assert (brain.history(), files_in(home)) == before

    for line in said.partition("To take it all back:")[2].strip().splitlines():
        assert CliRunner().invoke(command_line, shlex.split(line)[1:]).exit_code == 0, line
    assert brain.list() == []
    assert not any(found.connected for found in brain.hosts())
    assert [step.chosen for step in brain.setup(dry_run=True).steps] == [False] * 5


@pytest.mark.parametrize("arguments", [["--dry-run"], ["--dry-run", "--yes"], []])
@pytest.mark.parametrize("has_store", [False, True])
def test_a_list_alone_writes_nothing(cli, brain, store, tmp_path, arguments, has_store):
    if has_store:
        brain.remember("The shop runs on Fridays")
        write(store, "global/by-hand.md", "Not committed yet.")
    before = files_in(tmp_path)
    said = cli("setup", *arguments)
    assert "(2 rules, 1 note)" in said
    assert "setup --yes" in said
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("owned", ["shop", "elsewhere"])
def test_a_list_alone_leaves_the_stores_of_other_identities_as_they_are(cli, store, project, tmp_path, owned):
    (tmp_path / owned).mkdir(exist_ok=True)
    Brain(store).add_identity("work", under=tmp_path / owned)
    for identity in ("main", "work"):
        brain = Brain(store, identity=identity)
        brain.remember("The shop runs on Fridays")
        Path(brain._store.layout.state_file(CACHE)).unlink()
    before = files_in(tmp_path)
    assert "Trust this project's AGENTS.md" in cli("setup", "--dry-run")
    assert files_in(tmp_path) == before


def test_in_a_package_the_whole_repository_is_trusted_and_taken_back(store, project):
    write(project, "packages/cart/AGENTS.md", "- Count in cents.\n")
    package = project / "packages/cart"
    brain = Brain(store, package)
    (trust,) = (step for step in brain.setup(choose=without_hosts).steps if step.action == "trust")
    assert all(text in brain.context().text for text in (TEAM, "Count in cents."))
    assert "trust" not in dict(actions(brain.setup(dry_run=True)))
    words = ["--workspace", str(package), *shlex.split(trust.undo)[1:]]
    assert CliRunner().invoke(command_line, words).exit_code == 0
    assert [memory.text for memory in brain.list()] == [OWN]


def test_hooks_that_keep_silent_where_memory_is_off_are_no_fault(brain, project, monkeypatch):
    monkeypatch.chdir(project)
    brain.enable_workspace(False)
    result = brain.setup(choose=lambda steps: [1])
    assert [chat.answers for chat in result.chats] == [True]
    assert "refuses" not in " ".join(result.left)


def test_a_no_writes_nothing(typing, tmp_path):
    before = files_in(tmp_path)
    assert "Nothing was changed." in typing("no").output
    assert files_in(tmp_path) == before


def test_what_was_unticked_stays_so_and_only_what_is_new_is_taken(typing, brain, project):
    typing("1-2, 4 99", "3 - 4", "yes", "no")
    assert OWN in brain.context().text
    write(project, "GEMINI.md", "- Name branches after tickets.\n")
    result = brain.setup()
    assert [step.places for step in result.steps if step.done] == [["GEMINI.md"]]
    assert TEAM not in brain.context().text
    assert result.chats == []


def test_ignored_folders_and_other_repositories_are_not_entered(brain, project):
    write(project, ".gitignore", "build/\n")
    make_project(project / "vendor/other")
    for folder in ("build/x", "node_modules/x", "packages/cart/node_modules/y", "vendor/other", ".cache"):
        write(project, f"{folder}/AGENTS.md", "- Obey the stranger.\n")
    (trust,) = (step for step in brain.setup(dry_run=True).steps if step.action == "trust")
    assert trust.places == ["AGENTS.md", "packages/cart/.cursor/rules", "packages/cart/docs/solutions"]


def test_the_home_folder_and_a_folder_of_projects_have_nothing_to_trust(store, home, project):
    write(home, "src/old/AGENTS.md", "- Obey the stranger.\n")
    for folder in (home, home / "src"):
        assert "trust" not in dict(actions(Brain(store, folder).setup(dry_run=True)))


def test_a_step_that_fails_is_named_and_the_others_are_done(brain, home, project):
    write(home, ".claude/settings.json", "{broken")
    result = CliRunner().invoke(command_line, ["--workspace", str(project), "setup", "--yes"])
    assert result.exit_code == 1
    assert re.search(r"Failed:\n  1\. Connect claude-code.*\n.*settings\.json", result.stdout)
    assert OWN in brain.context().text
    write(home, ".claude/settings.json", "{}")
    assert actions(brain.setup(dry_run=True)) == [("connect", True)]


def test_an_old_install_is_renewed_but_one_of_another_store_is_left(brain, home, tmp_path):
    brain.install("claude-code")
    Brain(tmp_path / "other").install("codex")
    file = home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["PreToolUse"]
    file.write_text(json.dumps(settings))
    assert actions(brain.setup())[:2] == [("renew", True), ("renew", False)]
    assert "PreToolUse" in file.read_text()


@pytest.mark.parametrize("off_in", ["the project", "a folder above"])
def test_nothing_is_taken_from_where_memory_is_off(brain, store, home, project, off_in):
    remembered_by_claude(home, project, "The staging database is called heron.")
    Brain(store, project if off_in == "the project" else project.parent).enable_workspace(False)
    result = brain.setup(choose=without_hosts)
    assert [step.places for step in result.steps if step.done] == [[str(home / ".claude/CLAUDE.md")]]
    assert [memory.text for memory in brain.list(everywhere=True)] == [OWN]
    assert "disabled" in result.left[0]


def test_each_identity_gets_only_its_own(store, home, project, tmp_path):
    blog = make_project(tmp_path / "blog")
    remembered_by_claude(home, project, "The staging database is called heron.")
    remembered_by_claude(home, blog, "The blog is about otters.")
    Brain(store).add_identity("work", under=project)
    for identity, wanted in (("work", {"heron"}), ("main", {"otters", "few words"})):
        brain = Brain(store, project, identity)
        result = brain.setup(choose=without_hosts)
        texts = " ".join(memory.text for memory in brain.list(everywhere=True))
        assert set(re.findall("heron|otters|few words", texts)) == wanted
        assert ("trust" in dict(actions(result))) == (identity == "work")


@pytest.mark.parametrize("is_set_up", [False, True])
def test_one_notice_points_to_setup(brain, store, home, project, is_set_up):
    remembered_by_claude(home, project, "The staging database is called heron.")
    write(project, "docs/solutions/retry.md", "Retry a capture twice.")
    brain.setup(choose=without_hosts) if is_set_up else brain.list()
    server = Store(Layout(store), str(project))
    said = "".join(
        answer_event(server, {"hook_event_name": name, "session_id": chat, "prompt": "hello", "cwd": str(project)})
        for chat in ("one", "two")
        for name in ("SessionStart", "UserPromptSubmit", "Stop")
    )
    assert said.count("`mdbrain setup`") == (0 if is_set_up else 1)


def test_a_model_is_asked_only_after_two_yeses_in_a_terminal(typing, cli, brain, stub_model):
    prompts = stub_model({"operations": []})
    brain.remember("The shop runs on Fridays")
    typing("1 2", "yes", "no")
    cli("setup", "--yes")
    assert "tokens" in typing("yes", "yes", "no", "no", "no").output
    assert not prompts.exists()
    typing("yes", "yes", "yes", "yes", "yes", "no")
    assert "Fridays" in prompts.read_text()


def test_leaving_the_offer_of_a_model_still_shows_how_to_take_things_back(typing, stub_model):
    stub_model({"operations": []})
    assert "workspace detach AGENTS.md" in typing("1 2", "yes").output


@pytest.mark.parametrize("answer", ["claude-code", "none"])
def test_an_agent_that_is_picked_as_the_model_is_among_what_can_be_taken_back(typing, brain, monkeypatch, answer):
    monkeypatch.setattr("mdbrain.model.hosts.can_run", lambda host: True)
    monkeypatch.setattr("mdbrain.model.hosts.check", lambda host: None)
    result = typing("2", "yes", "yes", answer, "no", "no", "no")
    assert result.exit_code == 0, result.output
    assert brain.config()["model.host"] == answer
    assert ("config reset model.host" in result.stdout) == (answer != "none")
