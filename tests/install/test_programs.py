import json
import os
import subprocess

import pytest

from mdbrain import Brain, InputError
from mdbrain.install.hooks import configured_hooks
from mdbrain.install.installing import HOSTS
from mdbrain.install.programs import windows_command
from tests.support import SCRIPTS, problems


@pytest.mark.parametrize("is_on_path", [True, False])
def test_the_link_that_outlives_an_upgrade_is_installed(brain, home, tmp_path, monkeypatch, is_on_path):
    links = tmp_path / "my böx" / "bin"
    links.mkdir(parents=True)
    for name in ("mdbrain", "mdbrain-hook"):
        (links / name).symlink_to(SCRIPTS / name)
    if is_on_path:
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{links}")
        brain.install("claude-code")
    else:
        subprocess.run([links / "mdbrain", "install", "claude-code"], check=True, capture_output=True)
    assert json.loads((home / ".claude.json").read_bytes())["mcpServers"]["mdbrain"]["command"] == str(
        links / "mdbrain"
    )
    assert f"'{links}/mdbrain-hook'" in (home / ".claude/settings.json").read_text("utf-8")
    assert not problems(brain)


@pytest.mark.parametrize(
    ("host", "folder"),
    [
        *((host, "Zoë's 记忆 (old) & new") for host in ("claude-code", "codex", "gemini", "qwen")),
        ("claude-code", "记忆"),
    ],
)
def test_an_installed_hook_runs_in_the_systems_shell(project, tmp_path, monkeypatch, host, folder):
    """On Windows that is cmd.exe. There the program is not linked: .ci/test-windows installs it in such a folder."""
    brain = Brain(tmp_path / folder / "my store", project)
    brain.remember("Déployez le 星期五", pin=True)
    if os.name != "nt":
        (tmp_path / folder / "mdbrain-hook").symlink_to(SCRIPTS / "mdbrain-hook")
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tmp_path / folder}")
    brain.install(host)
    name = "BeforeAgent" if host == "gemini" else "SessionStart"
    command = HOSTS[host]().configured().hooks[name]
    assert os.name == "nt" or command.count("记忆") == 2
    event = json.dumps({"hook_event_name": name, "session_id": "chat", "prompt": "Hello", "cwd": str(project)}).encode()
    done = subprocess.run(command, shell=True, input=event, capture_output=True, check=True)
    assert "Déployez le 星期五" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert [line for line in problems(brain).splitlines() if "until you approve them" not in line] == []


def test_a_windows_command_quotes_folders_and_is_known_again():
    command = windows_command([r"C:\Users\Zoë O'Neil\bin\mdbrain-hook.exe", "--data-dir", r"D:\记忆 (old)"])
    assert command == """C:/Users/"Zoë O'Neil"/bin/mdbrain-hook.exe --data-dir D:/"记忆 (old)\""""
    assert configured_hooks({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}}) == {"Stop": command}
    with pytest.raises(InputError, match=r"would act on its \$"):
        windows_command([r"C:\$work\mdbrain-hook.exe"])
