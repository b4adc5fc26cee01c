import json
import os
import sys
from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from mdbrain import Brain
from mdbrain.cli.main import cli as command_line
from mdbrain.hosts.tools.calls import call_tool
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store

pytest.register_assert_rewrite("tests.support")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def unknown_hosts(tmp_path_factory):
    """A folder of programs that have the hosts' names, and say nothing."""
    folder = tmp_path_factory.mktemp("hosts")
    for name in ("claude", "codex"):
        (folder / (f"{name}.cmd" if sys.platform == "win32" else name)).touch(0o755)
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, unknown_hosts):
    """Give every test its own home folder and store, and start it in the home folder."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(
            ("GIT_", "XDG_", "CLAUDE_", "CODEX_", "DSH_", "GEMINI_", "QWEN_", "OPENCODE_", "COPILOT_", "SSH_")
        ) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.delenv("MDBRAIN_IDENTITY", raising=False)
    monkeypatch.setenv("TEST_PYTHON", sys.executable)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("MDBRAIN_HOME", str(tmp_path / "store"))
    # `install` asks the hosts on PATH for their versions, and the developer's own must not be run.
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder / "bin"), str(unknown_hosts), os.environ["PATH"]]))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(autouse=sys.platform == "win32")
def real_links(monkeypatch):
    """Skip a test at the point where it needs a symbolic link, if none can be made."""
    make_link = os.symlink

    def symlink(target, link, *arguments, **options):
        with suppress(OSError):
            make_link(target, link, *arguments, **options)
        if not os.path.islink(link):
            pytest.skip("Wine makes no symbolic links, and Windows only with a privilege")

    monkeypatch.setattr(os, "symlink", symlink)


@pytest.fixture
def store(tmp_path):
    """The store's folder, which is not made until something needs it."""
    return tmp_path / "store"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    return folder


@pytest.fixture
def brain(store, project):
    return Brain(store, project)


@pytest.fixture
def tool(store, project):
    """Call a model's tool from the project. It returns the parsed answer, or with `fails` the error's text."""

    def call(name, *, fails=False, directory=project, **arguments):
        text, failed = call_tool(Store(Layout(store), directory and str(directory)), name, arguments)
        assert failed == fails, text
        return text if fails else json.loads(text)

    return call


@pytest.fixture
def stub_model(brain, tmp_path):
    """Configure a model command that gives a fixed answer. It returns the file in which prompts collect."""

    def configure(answer):
        prompts, reply = tmp_path / "prompts.txt", tmp_path / "reply.txt"
        reply.write_text(answer if isinstance(answer, str) else json.dumps(answer), encoding="utf-8")
        script = (
            "import sys; open(sys.argv[1], 'ab').write(sys.stdin.buffer.read() + b'\\f');"
            "sys.stdout.buffer.write(open(sys.argv[2], 'rb').read())"
        )
        brain.configure({"model.command": [sys.executable, "-c", script, str(prompts), str(reply)]})
        return prompts

    return configure


@pytest.fixture
def cli(project):
    """Run a command in this process, in the project. It returns the output, or with --json the parsed value."""

    def invoke(*arguments, stdin=None, fails=False):
        words = ["--workspace", str(project), *map(str, arguments)]
        result = CliRunner().invoke(command_line, words, input=stdin, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        if fails:
            return result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return invoke
