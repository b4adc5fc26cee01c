import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

import mdbrain
from tests.support import SCRIPTS, hook, run, write

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_a_session_reads_like_the_manual(cli):
    assert cli("remember", "tag first", "--key", "release") == "Saved global/release.\n"
    assert "Replaced the text of global/release. `mdbrain " in cli("remember", "announce after", "--key", "release")
    assert "-tag first\n+announce after" in cli("diff")
    assert "(user, remember): changed global/release." in cli("undo")
    assert cli("search", "tag") == "global/release\n    tag first\n"
    cli("invalidate", "release", "--reason", "no tags now")
    assert cli("list") == ""
    assert "(invalid) tag first" in cli("list", "--include-invalid")
    assert "valid again" in cli("remember", "tag first")
    assert cli("remember", "-w", "-", stdin="\ufeffUse pnpm\r\n") == "Saved workspace/use-pnpm.\n"
    assert "1 global, 1 workspace" in cli("status")
    assert "+  workspace/use-pnpm" in cli("context", "pnpm", "--explain")
    cli("config", "set", "context.max_memories", "4")
    assert cli("config", "get", "context.max_memories") == "4\n"


def test_json_has_the_promised_fields(cli):
    memory = {"id", "key", "scope", "kind", "description", "text", "created", "updated", "path"}
    assert cli("remember", "Use pnpm", "--json").keys() >= {"id", "merged", "commit"}
    assert cli("--json", "show", "use-pnpm").keys() >= memory
    assert cli("search", "pnpm", "--json")[0].keys() >= memory | {"score", "snippet"}
    assert cli("context", "--json")["standing"] == ["global/use-pnpm"]
    assert cli("history", "--json")[0].keys() >= {"commit", "time", "actor", "action", "ids"}
    for command in ("status", "doctor", "config", "diff", "reindex", "gc", "workspace disable", "workspace list"):
        assert cli(*command.split(), "--json")


def test_json_holds_the_exact_text(cli):
    text = "[red] " + "long line " * 30 + "\x1b[31m\x9b"
    cli("remember", text)
    assert cli("list", "--json")[0]["text"] == text


def test_a_memory_cannot_drive_the_terminal(cli):
    cli("remember", "a\x1b]0;title\x07b", "--key", "a")
    assert "a\\x1b]0;title\\x07b" in cli("show", "a")


@pytest.mark.parametrize("arguments", [["show", "nothing"], ["remember", " "], ["undo", "zzz"], ["list", "--nope"]])
def test_an_error_goes_to_stderr_with_status_1(arguments):
    done = run("mdbrain", *arguments)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"Error: " in done.stderr
    assert b"Traceback" not in done.stderr


def test_chinese_works_in_an_ascii_locale(store):
    write(store, "global/café.md", "crème")
    saved = run("mdbrain", "remember", "我喜欢简洁的中文回答", "--json", env=ASCII_LOCALE)
    assert json.loads(saved.stdout)["id"] == "global/我喜欢简洁的中文回答"
    assert "crème" in run("mdbrain", "show", "café", env=ASCII_LOCALE).stdout.decode()
    assert "] 我喜欢简洁的中文回答" in hook(name="SessionStart", env=ASCII_LOCALE)


def test_edit_commits_what_the_editor_saves(cli, tmp_path, monkeypatch):
    editor = write(tmp_path, "editor.py", "import sys; open(sys.argv[1], 'a').write('more')")
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" "{editor}"')
    cli("remember", "text", "--key", "a")
    assert cli("edit", "a") == "Updated global/a.\n"
    assert "+more" in cli("diff")


def test_every_public_name_loads():
    assert [getattr(mdbrain, name).__name__ for name in mdbrain.__all__] == mdbrain.__all__


def test_undo_says_what_it_did_and_a_hint_names_its_commit(cli, store):
    cli("remember", "Use Helix", "--key", "editor")
    advice = re.search(r"`mdbrain .*(undo \w+)`", cli("forget", "editor"))[1]
    assert re.search(r"rollback \w{8} global/editor`", cli("restore", "editor", fails=True))
    write(store, "global/diary.md", "Typed by hand")
    assert "(hand, edit): removed global/diary." in cli("undo")
    assert "(user, forget): restored global/editor." in cli(*advice.split())


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("serach", "Did you mean 'search'"),
        ("show edtor", "Did you mean global/editor?"),
        ("config set context.max_memoris 3", "Did you mean context.max_memories?"),
        ("remember I like tea", "Put quotes around it"),
        ("remember -w tabs --key global/tabs", "The key is in global"),
        ("export -", "not to stdout"),
        ("purge editor", "add --yes"),
    ],
)
def test_a_slip_gets_a_hint_and_changes_nothing(cli, typed, hint):
    cli("remember", "Use Helix", "--key", "editor")
    assert hint in cli(*typed.split(), fails=True)
    assert len(cli("history", "--json")) == 2


def test_an_id_given_as_the_key_chooses_the_scope(cli):
    assert cli("remember", "Use spaces", "--key", "workspace/spaces") == "Saved workspace/spaces.\n"


def test_help_is_also_a_command(cli):
    assert cli("help", "undo") == cli("undo", "--help")


def test_linking_elsewhere_says_how_to_bring_the_memories_along(brain, project):
    brain.remember("Use pnpm", scope="workspace")
    remark = run("mdbrain", "workspace", "link", "--new", cwd=project).stderr.decode()
    assert brain.list() == []
    command = shlex.split(re.search("here: `mdbrain (.+)`", remark)[1])
    token = json.loads(run("mdbrain", *command, "--json", cwd=project).stdout)["token"]
    run("mdbrain", *command, "--apply", "--token", token, cwd=project)
    assert [memory.id for memory in brain.list()] == ["workspace/use-pnpm"]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("sh", "plain,show"),
        ("show ed", "plain,editor"),
        ("forget global/", "plain,global/editor"),
        ("config get tools.allow", "plain,tools.allow_transfer"),
        ("import no", "file,no"),
        ("--data-dir missing show ed", ""),
    ],
)
def test_the_shell_completes_commands_ids_settings_and_files(brain, home, line, offered):
    brain.remember("Use Helix", key="editor")
    words = {"COMP_WORDS": f"mdbrain {line}", "COMP_CWORD": str(len(line.split()))}
    done = run("mdbrain", env={"_MDBRAIN_COMPLETE": "bash_complete", **words})
    assert (done.stdout.decode().strip(), done.stderr, list(home.iterdir())) == (offered, b"", [])


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send SIGINT to a process")
def test_ctrl_c_ends_the_mcp_server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([SCRIPTS / "mdbrain", "mcp"], **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert (server.wait(60), server.stderr.read()) == (-signal.SIGINT, b"")


def test_ctrl_c_does_not_claim_that_nothing_happened(cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("mdbrain.store.write.transaction.update_derived", interrupt)
    assert "`mdbrain history` shows which" in cli("remember", "Use pnpm", fails=True)


def test_a_closed_pipe_is_no_error_to_report(brain):
    brain.remember("Use pnpm")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SCRIPTS / "mdbrain", "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""
