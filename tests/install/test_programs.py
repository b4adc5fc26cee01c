import json
import os
import subprocess

import pytest

from mdbrain import Brain, InputError
from mdbrain.install.hooks import configured_hooks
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


@pytest.mark.parametrize("folder", ["Zoë's 记忆 (old) & new", "记忆"])
def test_an_installed_hook_runs_in_the_systems_shell(home, project, tmp_path, folder):
    """On Windows that is cmd.exe, and .ci/test-windows keeps the hook's program in such a folder too."""
    brain = Brain(tmp_path / folder / "my store", project)
    brain.remember("Déployez le 星期五", pin=True)
    brain.install("claude-code")
    command = configured_hooks(json.loads((home / ".claude/settings.json").read_bytes()))["SessionStart"]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project)}).encode()
    done = subprocess.run(command, shell=True, input=event, capture_output=True, check=True)
    assert "Déployez le 星期五" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert not problems(brain)


def test_a_windows_command_quotes_folders_and_is_known_again():
    command = windows_command([r"C:\Users\Zoë O'Neil\bin\mdbrain-hook.exe", "--data-dir", r"D:\记忆 (old)"])
    assert command == """C:/Users/"Zoë O'Neil"/bin/mdbrain-hook.exe --data-dir D:/"记忆 (old)\""""
    assert configured_hooks({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}}) == {"Stop": command}
    with pytest.raises(InputError, match=r"would act on its \$"):
        windows_command([r"C:\$work\mdbrain-hook.exe"])
