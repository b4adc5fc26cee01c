"""Every command reaches the store through the one Brain."""

import shlex
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from mdbrain.cli.main import cli
from mdbrain.install.installing import HOSTS


def examples(group):
    """Yield the example in the help of each command that does something."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from examples(command)
        yield command.help.partition("Example: mdbrain ")[2].strip()


@pytest.mark.parametrize("example", sorted(set(examples(cli))))
def test_every_command_refuses_a_missing_workspace(example, store, tmp_path):
    result = CliRunner().invoke(cli, [*shlex.split(example), "--workspace", str(tmp_path / "missing")])
    assert result.exit_code == 1
    assert "missing is not a folder" in result.stderr
    assert not store.exists()


def test_install_offers_the_installers_hosts():
    assert "|".join(HOSTS) in CliRunner().invoke(cli, ["install", "--help"], terminal_width=120).stdout


def test_the_help_does_not_load_the_installer():
    program = "import sys; from mdbrain.cli.main import cli; cli(['-h'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "mdbrain.cli.hosts" in loaded
    assert "mdbrain.install.installing" not in loaded
