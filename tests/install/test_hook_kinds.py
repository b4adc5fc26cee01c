import json
import re
import subprocess

import pytest

from mdbrain.install import host
from mdbrain.install.programs import program, shell_command, with_failure_shown
from tests.support import SCRIPTS, make_program, problems, write

FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
THEIRS = {"hooks": [{"type": "mcp_tool", "server": "other", "tool": "brain_event"}]}
FIRST_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact")


@pytest.fixture
def hosts_run(home):
    """Put programs with the hosts' names on PATH, which print a line and then run some Python."""

    def set_script(line, then=""):
        for name in ("claude", "codex"):
            make_program(home / "bin", name, f"import os, time\nos.write(1, {line.encode('latin-1')})\n{then}")

    return set_script


def hooks_in(home, host):
    return json.loads((home / FILES[host]).read_text("utf-8"))["hooks"]


def calling_server(home, host):
    return {event for event, groups in hooks_in(home, host).items() if groups[0]["hooks"][0]["type"] == "mcp_tool"}


def install_as_first_release(brain, home, store, host):
    brain.install(host)
    command = shell_command([program("mdbrain-hook"), "--data-dir", str(store)])
    ours = {"hooks": [{"type": "command", "command": command, "timeout": 7}]}
    write(home, FILES[host], json.dumps({"hooks": {event: [ours, THEIRS] for event in FIRST_EVENTS}}))


@pytest.mark.parametrize(
    ("host", "script", "is_new"),
    [
        ("claude-code", ["2.1.358 (Claude Code)"], True),
        ("claude-code", ["2.10.0 (Claude Code)"], True),
        ("claude-code", ["2.1.99 (Claude Code)"], False),
        ("codex", ["codex-cli 0.177.3"], True),
        ("codex", ["codex-cli 0.98.0"], False),
        ("codex", ["Needs Node 20.0.0", "os._exit(1)"], False),
        ("codex", ["\xff"], False),
    ],
)
def test_hooks_call_the_server_only_where_the_host_is_known_to(brain, home, hosts_run, host, script, is_new):
    hosts_run(*script)
    brain.install(host)
    events = set(hooks_in(home, host))
    assert {"PostToolUse", "SubagentStart", *FIRST_EVENTS} <= events
    commands = {
        "SessionStart",
        "PreCompact",
        "PostCompact",
        *(["SubagentStart", "PreToolUse"] if host == "codex" else []),
    }
    assert calling_server(home, host) == (events - commands if is_new else set())


@pytest.mark.parametrize(("version", "limit"), [("9.0.0", 0), ("unknown", 0), ("0.1.0", None)])
def test_codex_gets_every_rule_at_once_unless_it_is_too_old_to_lift_its_limit(brain, home, hosts_run, version, limit):
    hosts_run(version)
    brain.install("codex")
    (handler,) = hooks_in(home, "codex")["SessionStart"][0]["hooks"]
    assert (handler.get("additionalContextLimit"), "--part all" in handler["command"]) == (limit, limit == 0)


def test_a_host_that_hangs_gets_commands(brain, home, hosts_run, monkeypatch):
    monkeypatch.setattr(host, "_TIMEOUT_S", 0.1)
    hosts_run("9.9.9", "time.sleep(20)")
    brain.install("codex")
    assert not calling_server(home, "codex")


@pytest.mark.parametrize("host", FILES)
def test_an_earlier_install_is_upgraded_in_place_and_removed_whole(brain, home, store, hosts_run, host):
    install_as_first_release(brain, home, store, host)
    for version, kind in (("9.0.0", "mcp_tool"), ("0.1.0", "command"), ("9.0.0", "mcp_tool")):
        hosts_run(version)
        brain.install(host)
        ours, theirs = hooks_in(home, host)["UserPromptSubmit"]
        (handler,) = ours["hooks"]
        assert (handler["type"], handler["timeout"], theirs) == (kind, 7, THEIRS)
        assert ("command" in handler) != ("input" in handler)
        assert brain.install(host).files == []
    brain.uninstall(host)
    assert hooks_in(home, host) == {event: [THEIRS] for event in FIRST_EVENTS}


def test_doctor_only_notes_what_an_earlier_install_lacks(brain, home, store):
    install_as_first_release(brain, home, store, "claude-code")
    brain.install("dsh", profile="web")
    plugin = home / ".dsh/profiles/web/mdbrain"
    write(plugin, "index.js", "// other code")
    assert "is damaged" in problems(brain)
    write(plugin, "package.json", '{"name": "dsh-mdbrain"}')
    findings = brain.doctor()
    assert sum(finding.level == "note" and finding.message.endswith("` again.") for finding in findings) == 5
    assert not problems(brain)


def test_doctor_sends_an_event_through_the_server(brain, hosts_run):
    hosts_run("9.0.0")
    brain.install("claude-code")
    assert "claude-code: its hook through the MCP server answers." in [finding.message for finding in brain.doctor()]


def test_doctor_prints_nothing_of_its_mcp_client(brain, hosts_run):
    hosts_run("9.0.0")
    brain.install("claude-code")
    done = subprocess.run([SCRIPTS / "mdbrain", "doctor"], capture_output=True, text=True, check=True)
    assert "through the MCP server answers" in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("installed", "now", "said"),
    [("9.0.0", "0.1.0", ["problem"]), ("0.1.0", "9.0.0", ["note"]), ("9.0.0", "unknown", []), ("0.1.0", "0.1.1", [])],
)
def test_doctor_notices_a_version_that_no_longer_fits_the_hooks(brain, hosts_run, installed, now, said):
    hosts_run(installed)
    brain.install("codex")
    hosts_run(now)
    assert [finding.level for finding in brain.doctor() if "codex: version" in finding.message] == said


def test_doctor_asks_for_codexs_new_hooks_to_be_approved(brain, home):
    brain.install("codex")
    config = home / ".codex/config.toml"
    for events, is_enough in (
        (FIRST_EVENTS, False),
        (("PreToolUse", "PostToolUse", "SubagentStart", "PostCompact"), True),
    ):
        for event in events:
            key = f"{home / FILES['codex']}:{'_'.join(re.findall('[A-Z][a-z]+', event)).lower()}:0:0"
            approval = f'\n[hooks.state.{json.dumps(key)}]\ntrusted_hash = "x"\n'
            config.write_bytes(config.read_bytes() + approval.encode())
        assert ("/hooks" not in problems(brain)) == is_enough


@pytest.mark.parametrize(("host", "unit"), [("claude-code", 1), ("codex", 1), ("gemini", 1000), ("qwen", 1)])
def test_installing_again_gives_earlier_hooks_a_time_limit_and_todays_tools(brain, home, host, unit):
    def renewals():
        return [finding.level for finding in brain.doctor() if "earlier release" in finding.message]

    brain.install(host)
    file = home / FILES.get(host, f".{host}/settings.json")
    current, earlier = json.loads(file.read_bytes()), json.loads(file.read_bytes())
    for (group,) in earlier["hooks"].values():
        del group["hooks"][1:]
        (handler,) = group["hooks"]
        assert unit <= handler.pop("timeout") <= 30 * unit
        handler["command"] = with_failure_shown(handler["command"])
        group.update({"matcher": "Bash"} if "matcher" in group else {})
    file.write_text(json.dumps(earlier))
    assert renewals() == ["note"]
    brain.install(host)
    assert (json.loads(file.read_bytes()), renewals()) == (current, [])
