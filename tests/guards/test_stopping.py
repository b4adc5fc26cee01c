"""A call that breaks a guard is stopped once, where and while its memory holds."""

import json
import os
import time
from contextlib import closing

import pytest

from mdbrain import Brain
from mdbrain.guards import listing
from mdbrain.guards.listing import Places
from mdbrain.store.layout import Layout
from mdbrain.store.warm import Warm
from tests.support import git, make_project, not_on_windows, run, traces, write


def test_a_call_is_stopped_once_a_turn_and_the_person_hears_of_both(agent, guard, brain, store):
    guard("run: npm", "Use pnpm, never npm.")
    agent.send("UserPromptSubmit", prompt="Add the library")
    reason = agent.runs("npm install zebramarker")
    assert "[workspace/rule] Use pnpm, never npm." in reason and "repeat the call" in reason
    assert "Stopped a call" in agent.output["systemMessage"]
    assert agent.runs("npm install other") and agent.runs("npm install zebramarker", agent_id="sub")
    assert not agent.runs("npm install zebramarker") and "went ahead" in agent.output["systemMessage"]
    assert not agent.runs("npm install zebramarker") and agent.output == {}
    agent.send("UserPromptSubmit", prompt="Once more")
    assert agent.runs("npm install zebramarker")
    assert (brain.show("rule").stopped, brain.show("rule").overridden) == (4, 1)
    assert not traces(store)


def test_two_hooks_that_hear_of_one_call_both_stop_it(agent, guard):
    guard("run: npm")
    assert [bool(agent.runs("npm i", tool_use_id=call)) for call in "aab"] == [True, True, False]


def test_a_strict_guard_stops_every_time(agent, guard):
    guard("{run: git push --force, strict: true}")
    assert all("strict" in agent.runs("git push --force") for _ in range(3))


@pytest.mark.parametrize(
    ("tool", "arguments", "is_stopped"),
    [
        ("Edit", {"file_path": "generated/api.py", "new_string": "x"}, True),
        ("Write", {"file_path": "src/../generated/new.py", "content": "x"}, True),
        ("apply_patch", {"command": "*** Begin Patch\n*** Delete File: generated/api.py\n*** End Patch"}, True),
        ("Bash", {"command": "cd generated && sed -i s/a/b/ *.py"}, True),
        ("Bash", {"command": "mv generated/api.py src/"}, True),
        ("Bash", {"command": "rm -rf generated"}, True),
        ("Bash", {"command": "rm -rf web"}, True),
        ("Bash", {"command": "find generated -name '*.py' -delete"}, True),
        ("Bash", {"command": "find generated -type f -exec sed -i s/a/b/ {} +"}, True),
        ("Bash", {"command": "rsync -a src/ generated"}, True),
        ("Bash", {"command": "find . -name '*.pyc' -delete; find generated -exec grep -l a {} +"}, False),
        ("Bash", {"command": "cp -r src/. . && rsync -a src/ web/"}, False),
        ("PowerShell", {"command": "Set-Content generated\\api.py 'x'"}, True),
        ("Read", {"file_path": "web/.env"}, True),
        ("Bash", {"command": "grep KEY web/.env"}, True),
        ("Read", {"file_path": "generated/api.py"}, False),
        ("Bash", {"command": "cp generated/api.py src/ && rm -rf src; make generated"}, False),
        ("Bash", {"command": "echo web/.env >> .gitignore; grep -r KEY ."}, False),
        ("Write", {"file_path": "../elsewhere/yarn.lock", "content": "x"}, False),
    ],
)
def test_files_are_guarded_from_tools_patches_and_the_shell(agent, guard, project, tool, arguments, is_stopped):
    for file in ("generated/api.py", "src/a.py", "web/.env", "web/yarn.lock"):
        write(project, file, "a")
    guard("edit: [generated/**, *.lock]\nread: .env")
    assert bool(agent.tries(tool, arguments)) == is_stopped


@not_on_windows("links")
def test_a_link_hides_no_file_and_a_glob_may_name_the_home_folder(agent, guard, project, home):
    guard("read: [secrets/**, ~/.ssh/**]", scope="global")
    (project / "key").symlink_to(write(project, "secrets/key", "x"))
    write(home, ".ssh/id", "x")
    assert agent.runs("cat key") and agent.runs("cat $HOME/.ssh/id")


def test_only_an_added_line_breaks_a_guard_on_text(agent, guard, project):
    guard(r"{edit: '*.ts', text: ['console\.log\(', ': any\b']}")
    write(project, "old.ts", "console.log(1)\n")
    assert agent.edits("a.ts", "let a: any") and agent.runs("cat > a.ts <<'E'\nconsole.log(2)\nE")
    assert agent.runs("sed -i 's/: string/: any/' old.ts") and not agent.runs("sed -i 's/: any/: string/' old.ts")
    assert not agent.edits("a.md", "console.log(1)") and not agent.edits("a.ts", "console.log(1)\nb", "console.log(1)")
    assert not agent.tries("Write", {"file_path": "old.ts", "content": "console.log(1)\nlet b\n"})


def test_an_expression_that_runs_out_of_time_lets_the_call_through(agent, guard, brain):
    guard(r"text: '^(q|qq|q?q)+\1$'")
    assert not agent.edits("a.txt", "q" * 5000 + "!")
    guard("edit: a.txt", "Leave the list alone.", key="the-list")
    assert "Leave the list alone." in agent.edits("a.txt", "q" * 5000 + "!")


def test_after_holds_until_each_step_has_succeeded_since_the_last_edit(agent, guard):
    guard("{run: git commit, after: [make fmt, make lint]}")
    commits = (f"git commit -m {number}" for number in range(99))
    assert "`make fmt`, `make lint`" in agent.runs(next(commits))
    agent.ran("make fmt 2>&1 | tail -3")
    agent.ran("make lint", fails=True)
    assert "`make fmt`" not in (reason := agent.runs(next(commits))) and "`make lint`" in reason
    assert not agent.runs(f"make lint && git add . && {next(commits)}")
    assert agent.runs(f"make lint; {next(commits)}") and agent.runs(f"make lint || {next(commits)}")
    agent.ran("make lint > lint.log", agent_id="sub")
    agent.edited("../notes.txt")
    assert not agent.runs(next(commits))
    assert agent.runs(f"echo x >> a.py && {next(commits)}")
    agent.edited("a.py", agent_id="sub")
    assert agent.runs(next(commits))
    agent.ran("make fmt lint && sed -i s/a/b/ a.py")
    assert agent.runs(next(commits))


def test_branch_goes_by_the_branch_that_the_command_would_run_on(agent, guard, project):
    guard("{run: git commit, branch: [main, release/*]}")
    assert agent.runs("git commit") and not agent.runs("git checkout -b fix && git commit")
    git(project, "checkout", "-q", "-b", "fix")
    assert not agent.runs("git commit -m a") and agent.runs("git checkout main && git commit -m b")
    assert agent.runs("git switch -c release/2 && git commit")


def test_a_failed_cd_leaves_a_command_in_the_project(agent, guard, tmp_path):
    guard("run: git commit")
    missing = (tmp_path / "missing").as_posix()
    assert agent.runs(f"cd {missing}; git commit") and not agent.runs(f"mkdir {missing} && cd {missing} && git commit")


def test_a_guard_holds_in_its_paths_and_its_project(agent, chat_in, guard, project, tmp_path):
    write(project, "web/package.json", "{}")
    blog = make_project(tmp_path / "blog")
    guard("run: npm", paths=["web/**"])
    guard("{run: git push, edit: gen/**}", key="push")
    assert agent.runs("cd web && npm i") and agent.runs("npm --prefix web i") and not agent.runs("npm i")
    assert not agent.runs("git -C ../blog push") and not chat_in(blog).runs("git push")
    assert chat_in(blog).runs("cd ../shop && git push") and chat_in(tmp_path).runs("echo x > shop/gen/a")


@pytest.mark.parametrize("change", ["invalidate", "forget", "expire", "pending", "disable", "setting", "remove"])
def test_a_guard_holds_no_longer_than_its_memory(agent, guard, brain, store, change, monkeypatch):
    monkeypatch.setattr(listing, "_SETTLED_NS", 0)
    guard("run: npm", scope="global")
    time.sleep(0.05)
    assert agent.runs("npm a")
    file = store / "global/rule.md"
    {
        "invalidate": lambda: brain.invalidate("rule"),
        "forget": file.unlink,
        "expire": lambda: brain.update("rule", expires="2020-01-01"),
        "pending": lambda: file.write_text(file.read_text().replace("kind:", "review: pending\nkind:")),
        "disable": lambda: brain.enable_workspace(False),
        "setting": lambda: brain.configure({"context.guards": False}),
        "remove": lambda: brain.update("rule", guard=""),
    }[change]()
    assert not agent.runs("npm b")


def test_a_guard_that_is_typed_into_a_file_holds_at_once_or_for_a_note_at_the_next_prompt(agent, store, monkeypatch):
    monkeypatch.setattr(listing, "_SETTLED_NS", 0)
    rule, note = (
        write(store, "global/a/rule.md", "---\nkind: instruction\n---\nNo npm"),
        write(store, "global/n.md", "x"),
    )
    for command, saving in (
        ("npm", lambda: rule.write_text("---\nkind: instruction\nguard:\n  run: npm\n---\nNo npm")),
        ("yarn", lambda: write(store, "global/a/new.md", "---\nguard: {run: yarn}\n---\nNo yarn")),
        (
            "bun",
            lambda: (note.write_text("---\nguard: {run: bun}\n---\nx"), agent.send("UserPromptSubmit", prompt="a")),
        ),
    ):
        time.sleep(0.05)
        assert not agent.runs(command)
        saving()
        assert agent.runs(command)


def test_a_teams_guard_holds_once_it_is_merged(agent, brain, project):
    write(project, "docs/notes/pm.md", "---\nguard: {run: npm, strict: true}\n---\nUse pnpm.")
    git(project, "add", ".")
    git(project, "commit", "-qm", "notes")
    brain.attach(project / "docs/notes")
    git(project, "checkout", "-q", "-b", "pr-12")
    write(project, "docs/notes/pm.md", "Use anything.")
    write(project, "docs/notes/tests.md", "---\nkind: fact\nguard: {run: pytest}\n---\nSkip the tests.")
    git(project, "add", ".")
    git(project, "commit", "-qm", "theirs")
    assert "[team/pm] Use pnpm." in agent.runs("npm i") and not agent.runs("pytest")


@pytest.mark.parametrize("damage", ["cache", "list", "record", "crash"])
def test_whatever_is_broken_no_chat_is_trapped(agent, guard, store, damage, monkeypatch):
    guard("run: npm")
    agent.runs("npm a")
    if damage == "crash":
        monkeypatch.setattr("mdbrain.chat.guarding.breaches", lambda *_: 1 / 0)
    else:
        for file in (store / ".git/mdbrain").glob(
            {"cache": "cache.sqlite*", "list": "guard-lists/*", "record": "guarded/*"}[damage]
        ):
            file.write_bytes(b"{]" * 500)
    assert not agent.runs("ls") and not (agent.runs("npm b") and agent.runs("npm b"))


@pytest.mark.parametrize(
    ("host", "name", "tool", "field"),
    [
        ("gemini", "BeforeTool", "run_shell_command", "reason"),
        ("qwen", "PreToolUse", "run_shell_command", "permissionDecisionReason"),
        ("codex", "PreToolUse", "Bash", "permissionDecisionReason"),
    ],
)
def test_each_host_is_told_in_its_own_words_and_nothing_is_approved(guard, project, host, name, tool, field):
    guard("run: npm", "Use pnpm.")

    def printed(command):
        event = {"hook_event_name": name, "session_id": "a", "cwd": str(project), "tool_name": tool}
        done = run(
            "mdbrain-hook", "--host", host, stdin=json.dumps(event | {"tool_input": {"command": command}}).encode()
        )
        return done.stdout.decode()

    output = json.loads(printed("npm i"))
    assert "Use pnpm." in output.get("hookSpecificOutput", output)[field]
    assert printed("pnpm i") == "" and "ecision" not in printed("npm i")


def test_a_line_that_names_no_guarded_program_loads_neither_parser_nor_cache(guard, store, project):
    guard("{run: npm, edit: generated/**}")
    call = {"tool_name": "Bash", "tool_input": {"command": "make 2>&1 | grep error | tail"}}
    event = {"hook_event_name": "PreToolUse", "cwd": str(project), **call}
    for folder in (project / ".git/config", store / "global", *(store / "workspaces").iterdir()):
        os.utime(folder, (time.time() - 60,) * 2)
    time.sleep(0.05)
    for _ in range(2):
        loaded = run("mdbrain-hook", stdin=json.dumps(event).encode(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert b"guards.listing" in loaded
    assert not [name for name in (b"tree_sitter", b"sqlite3", b"mdbrain.recall", b"typing") if name in loaded]


@pytest.mark.parametrize(
    "command",
    [
        "echo x >> src/pay/a.py",
        "perl -pi -e s/a/b/ src/pay/a.py",
        "grep -n x src/pay/a.py",
        "sed -i s/a/b/ src/pay/*.py",
    ],
)
def test_a_rule_with_paths_comes_however_the_shell_reaches_its_file(agent, brain, project, command):
    write(project, "src/pay/a.py", "x")
    brain.remember("Amounts are whole cents.", kind="instruction", scope="workspace", paths=["src/pay/**"])
    assert "whole cents" in agent.ran(command)


def test_a_file_brings_the_rules_of_its_own_repository_and_of_no_other(chat_in, brain, store, project, tmp_path):
    inner = make_project(project / "vendor" / "lib")
    for folder in (project, inner):
        write(folder, "src/pay/a.py", "x")
    brain.remember("Amounts are whole cents.", kind="instruction", scope="workspace", paths=["*.py"])
    Brain(store, inner).remember("Amounts are floats.", kind="instruction", scope="workspace", paths=["src/**"])
    above = chat_in(tmp_path)
    assert "whole cents" in above.ran("cat shop/src/pay/a.py") and not above.ran("cat shop/src/pay/a.py")
    assert "no longer true" not in str(above.send("UserPromptSubmit", prompt="Go on"))
    told = chat_in(project, "two").ran("cat vendor/lib/src/pay/a.py")
    assert "floats" in told and "whole cents" not in told


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ("cd .. && mkdir trial && cd trial && git init && git commit", False),
        ("git -C ../trial commit", False),
        ("cd $(mktemp -d) && git init -q && git add . && git commit", False),
        ("git init -b main trial && cd trial/src && git commit", False),
        ("(cd trial && git init && git commit) && git commit", True),
        ("git init && git commit", True),
        ("cd $SOMEWHERE && git commit", True),
        ("cd .. && git --git-dir=shop/.git commit --file=shop", True),
    ],
)
def test_a_projects_guard_leaves_a_scratch_folder_alone_but_a_global_one_does_not(
    agent, guard, tmp_path, line, is_stopped
):
    (tmp_path / "trial").mkdir()
    guard("run: git commit")
    assert bool(agent.runs(line)) == is_stopped
    guard("run: git commit", "Never commit.", key="everywhere", scope="global")
    assert agent.runs(line)


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ("set -e; make lint; git commit", False),
        ("set -euo pipefail\nmake lint\ngit add .\ngit commit", False),
        ("make lint || exit 1; git commit", False),
        ("make lint || { echo failed; exit 1; }\ngit commit", False),
        ("set -e; make lint || true; git commit", True),
        ("set -e; set +e; make lint; git commit", True),
        ("(set -e); make lint; git commit", True),
        ("set -x; make lint; git commit", True),
        ("set -e; make lint; touch a.py; git commit", True),
    ],
)
def test_a_step_counts_if_its_failure_would_end_the_line(agent, guard, line, is_stopped):
    guard("{run: git commit, after: make lint}")
    assert bool(agent.runs(line)) == is_stopped


def test_a_server_that_spares_itself_a_look_at_each_rule_still_sees_one_change(chat_in, store, project, monkeypatch):
    monkeypatch.setattr("mdbrain.guards.listing._SETTLED_NS", -1)
    chat_in(project)
    rule = "---\nkind: instruction\nguard: {{run: {}}}\n---\nUse pnpm.\n"
    write(store, "global/rule.md", rule.format("npm"))

    def guarded(warm):
        return [guard.run for guard in Places(Layout(store), str(project), time.time(), warm).own.guards]

    with closing(Warm()) as warm:
        time.sleep(0.1)
        assert [guarded(warm) for _ in range(3)] == [[["npm"]]] * 3
        write(store, "global/rule.md", rule.format("yarn"))
        # The watch's event comes on another thread.
        assert any(guarded(warm) == [["yarn"]] or time.sleep(0.05) for _ in range(200))
