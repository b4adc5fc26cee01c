import json
import subprocess
import tomllib

import pytest

from mdbrain import Brain, InputError
from mdbrain.install.installing import HOSTS
from tests.support import not_on_windows, problems, write

THEIR_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/log-mdbrain-hook.sh"}]}]}, "model": "é"}
PATCH = ".dsh/profiles/web/cordis.patch.yml"
EXISTING = [
    ("claude-code", ".claude/settings.json", json.dumps(THEIR_HOOKS, indent=4, ensure_ascii=False) + "\n"),
    ("claude-code", ".claude.json", '\ufeff{\r\n  "mcpServers": {\r\n    "other": {}\r\n  }\r\n}'),
    ("claude-code", ".claude/settings.json", '{"permissions": {"allow": ["Read"]}, "n": 1.50, "e": "\\u00e9"}'),
    ("codex", ".codex/config.toml", '# mine\r\nmodel = "x" # why\r\n\r\n[mcp_servers.other]\r\ncommand = "y"\r\n'),
    ("codex", ".codex/config.toml", 'mcp_servers.a.command = "a"\nmodel = "x"\n[tui]\nx = 1\n'),
    ("codex", ".codex/config.toml", "[mcp_servers.a]\nx = 1\n[tui]\nx = 1\n[mcp_servers.b]\nx = 1\n"),
    ("codex", ".codex/config.toml", "[mcp_servers]\n# mine\n\n# tui\n[tui]\n"),
    ("gemini", ".gemini/settings.json", '// mine\r\n{\r\n\t"url": "http://a" // why\r\n\t/* last */\r\n}\r\n'),
    ("gemini", ".gemini/settings.json", '{\n  "mcpServers": {\n    // "old": {"command": "x"}\n  }\n}\n'),
    ("qwen", ".qwen/settings.json", "\ufeff" + json.dumps(THEIR_HOOKS, indent=2).replace("]\n  }", "] // mine\n  }")),
    ("copilot", ".copilot/mcp-config.json", '{\r\n  "mcpServers": {\r\n    "other": {}\r\n  }\r\n}'),
    ("dsh", PATCH, "--- [\n # keep me\n]\n"),
    ("dsh", PATCH, "# Your patches\n[]\n"),
    ("dsh", PATCH, "- id: a # mine\n  config: !!js process.env.X\n"),
    ("dsh", PATCH, '[{"id": "a"}]'),
]


def snapshot(home):
    return {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}


@pytest.mark.parametrize(("host", "path", "content"), EXISTING)
def test_install_twice_then_uninstall_gives_the_file_back(brain, home, host, path, content):
    file = write(home, path, content)
    file.chmod(0o666)
    brain.remember("kept")
    before = snapshot(home)
    assert "mdbrain" in brain.install(host, dry_run=True).diff
    assert snapshot(home) == before
    assert str(file) in brain.install(host).files
    assert brain.install(host).files == []
    brain.uninstall(host)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (content.encode(), 0o666)
    assert not any(b"mdbrain" in data for other, data in snapshot(home).items() if other != file)
    assert len(brain.list()) == 1


@pytest.mark.parametrize(
    ("host", "path", "content"),
    [
        ("claude-code", ".claude.json", "{oops"),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("codex", ".codex/config.toml", "model ="),
        ("gemini", ".gemini/settings.json", '{"a": 1 /* open'),
        ("dsh", PATCH, "a: b"),
    ],
)
def test_a_config_that_cannot_be_parsed_stops_everything(brain, home, host, path, content):
    write(home, path, content)
    before = snapshot(home)
    with pytest.raises(InputError, match="cannot be read"):
        brain.install(host)
    assert snapshot(home) == before


@pytest.mark.parametrize(("host", "folder"), [("claude-code", ".claude"), ("qwen", ".qwen")])
def test_the_brain_command_is_installed_unless_the_user_has_their_own(brain, home, host, folder):
    assert str(home / folder / "commands" / "brain.md") in brain.install(host).files
    file = write(home, f"{folder}/commands/brain.md", "mine")
    brain.install(host)
    brain.uninstall(host)
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    ("host", "path", "ours", "theirs"),
    [
        ("gemini", ".gemini/settings.json", '"trust": true', '"trust": false'),
        ("codex", ".codex/config.toml", '"approve"', '"prompt"'),
    ],
)
def test_installing_again_keeps_the_users_choice_to_approve_each_call(brain, home, tmp_path, host, path, ours, theirs):
    brain.install(host)
    file = write(home, path, (home / path).read_text().replace(ours, theirs))
    Brain(tmp_path / "moved").install(host)
    assert [text in file.read_text() for text in (ours, theirs, "moved")] == [False, True, True]


def test_doctor_runs_the_configured_commands_at_a_custom_home(tmp_path):
    brain = Brain(tmp_path / "my store's folder")
    home = tmp_path / "host home"
    brain.install("claude-code", home=home)
    brain.install("dsh", home=home, profile="web")
    assert sum("answers" in finding.message for finding in brain.doctor()) == 3
    settings = home / "settings.json"
    settings.write_text(settings.read_text().replace("mdbrain-hook", "gone/mdbrain-hook"))
    assert "claude-code: its hook does not work" in problems(brain)


def test_codex_users_are_told_to_approve_the_hooks(brain, cli, home):
    assert "/hooks" in cli("install", "codex")
    assert "trusted_hash" not in (home / ".codex/config.toml").read_text()
    assert "/hooks" in problems(brain)


def test_codexs_server_is_given_what_a_sync_needs_to_log_in(brain, home):
    brain.install("codex")
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["mdbrain"]
    assert {"SSH_AUTH_SOCK", "https_proxy", "HTTPS_PROXY"} <= set(server["env_vars"])


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_host_that_hides_variables_is_told_to_pass_on_the_models_key(brain, cli, home, monkeypatch, host):
    monkeypatch.setenv("WORK_KEY", "dummy-key")
    brain.install(host)
    cli("identity", "add", "work")
    model = {"model.base_url": "http://127.0.0.1:1/v1", "model.name": "small", "model.api_key_env": "WORK_KEY"}
    Brain(identity="work").configure(model)
    assert f"{host}: its MCP server is not given WORK_KEY" in problems(brain)
    assert "dummy-key" not in brain.install(host).diff
    assert HOSTS[host]().configured().passed_variables.count("WORK_KEY") == 1


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_keeps_the_identity_that_it_was_installed_for(brain, cli, tmp_path, host):
    def commands():
        found = HOSTS[host](tmp_path / "job").configured()
        return [*filter(None, found.hooks.values()), *map(" ".join, found.servers + found.bridges)]

    place = {"home": tmp_path / "job", "profile": "web" if host == "dsh" else None}
    with pytest.raises(InputError, match="no identity work"):
        Brain(identity="work").install(host, **place)
    cli("identity", "add", "work")
    Brain(identity="work").install(host, **place)
    assert brain.install(host, **place).files == []
    assert {"--identity work" in command for command in commands()} == {True}
    brain.uninstall(host, **place)
    brain.install(host, **place)
    assert {"--identity" in command for command in commands()} == {False}


def test_a_hook_installed_for_an_identity_reads_only_that_store(brain, cli, project):
    cli("identity", "add", "work")
    cli("remember", "Sign as Heron.", "--kind", "instruction", "--identity", "work")
    cli("remember", "Sign as Walrus.", "--kind", "instruction")
    assert "identity work" in cli("install", "claude-code", "--identity", "work")
    command = HOSTS["claude-code"]().configured().hooks["SessionStart"]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project)}).encode()
    told = subprocess.run(command, shell=True, input=event, capture_output=True).stdout
    assert (b"Heron" in told, b"Walrus" in told, problems(brain)) == (True, False, "")


def test_codex_is_no_longer_made_to_depend_on_mdbrain(brain, home):
    earlier = '[mcp_servers.mdbrain]\ncommand = "mdbrain"\nrequired = true\n[mcp_servers.other]\nrequired = true\n'
    file = write(home, ".codex/config.toml", f"mcp_optional_startup_grace_ms = 5\n{earlier}")
    assert any("Codex will not start" in finding.message for finding in brain.doctor())
    brain.install("codex")
    config = tomllib.loads(file.read_text())
    assert [server.get("required") for server in config["mcp_servers"].values()] == [None, True]
    brain.uninstall("codex")
    assert file.read_text().startswith("mcp_optional_startup_grace_ms = 5\n")


@not_on_windows("Gemini CLI uses PowerShell there")
def test_geminis_hook_prints_no_complaint_once_mdbrain_is_gone(brain, home):
    brain.install("gemini")
    (group,) = json.loads((home / ".gemini/settings.json").read_text())["hooks"]["BeforeAgent"]
    command = group["hooks"][0]["command"].replace("mdbrain-hook", "gone/mdbrain-hook")
    done = subprocess.run(command, shell=True, capture_output=True)
    assert (done.stdout, done.stderr) == (b"", b"")


def test_a_dry_run_shows_none_of_the_hosts_keys(brain, home):
    write(home, ".claude.json", '{"primaryApiKey":"dummy-key"}')
    assert "dummy-key" not in brain.install("claude-code", dry_run=True).diff


def test_doctor_notices_half_an_install(brain, home):
    brain.install("claude-code")
    brain.install("dsh", profile="web")
    write(home, ".claude.json", "{}")
    (home / ".dsh/profiles/web/mdbrain/command.json").unlink()
    assert "there is no MCP server" in problems(brain)
    assert "Run `mdbrain install dsh`" in problems(brain)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".dsh/profiles/web/package.json", '{"dsh": {"profile": {"bundles": ["@yulianjie/dsh-brain"]}}}'),
        (PATCH, "- insert: [{id: brain, name: dsh-brain}]\n"),
    ],
)
def test_dsh_brain_in_a_profile_stops_the_install_until_it_is_off(brain, home, path, content):
    write(home, PATCH, "")
    write(home, path, content)
    before = snapshot(home)
    with pytest.raises(InputError, match=r"dsh plugin --profile web remove \S*dsh-brain"):
        brain.install("dsh")
    assert snapshot(home) == before

    patch, switch = home / PATCH, "- {id: brain, disabled: true}\n"
    patch.write_text(patch.read_text() + switch)
    brain.install("dsh")
    assert not problems(brain)
    patch.write_text(patch.read_text().replace(switch, ""))
    assert "same names" in problems(brain)


def test_opencode_gets_only_files_of_its_own_where_its_variable_says(brain, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "configs"))
    write(home, "configs/opencode/opencode.jsonc", "{} // mine")
    before = snapshot(home)
    brain.install("opencode")
    assert "opencode: its plugin's bridge answers." in [finding.message for finding in brain.doctor()]
    brain.uninstall("opencode")
    assert snapshot(home) == before

    theirs = write(home, "configs/opencode/plugins/mdbrain.js", "mine")
    with pytest.raises(InputError, match="of your own"):
        brain.install("opencode")
    brain.uninstall("opencode")
    assert theirs.read_text() == "mine"


@pytest.mark.parametrize(
    ("host", "settings", "switch"),
    [
        ("gemini", {"hooksConfig": {"disabled": ["mdbrain"]}}, "hooksConfig.disabled"),
        ("qwen", {"mcp": {"allowed": ["other"]}}, "mcp.allowed"),
    ],
)
def test_doctor_names_a_setting_that_keeps_mdbrain_out(brain, home, host, settings, switch):
    write(home, f".{host}/settings.json", json.dumps(settings))
    brain.install(host)
    (found,) = [finding.message for finding in brain.doctor() if finding.level == "problem"]
    assert switch in found


def test_with_no_host_install_lists_those_that_it_finds(brain, cli, home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "No host was found" in cli("install")
    write(home, ".qwen/settings.json", "{oops")
    brain.install("gemini")
    assert [(one["host"], one["connected"]) for one in cli("install", "--json")] == [("gemini", True), ("qwen", False)]
    assert " install qwen`" in cli("install")
