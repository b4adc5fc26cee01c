"""The real hosts behind one interface, each in a scratch home and set up by a real `mdbrain install`."""

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import tomlkit

from tests.e2e.rig.wires import CONTEXT_TOKENS
from tests.support import SCRIPTS, require, write

TIMEOUT_S = 90
_PROGRAMS = ("mdbrain", "mdbrain-hook")
_RIG = Path(__file__).parent


class Host(ABC):
    name: str
    # Where .ci/install-hosts puts the program, as a glob.
    pattern: str
    hooks_file = None
    # What the host is started with, and what would let its model do anything without asking.
    options = ()
    permissive_options = ()
    wary_options = ()

    def __init__(self, programs, home, store, model, network):
        self.program = next(programs.glob(self.pattern), None)
        require(self.program, f"{self.name} in {programs}; run .ci/install-hosts")
        self.home, self.store, self.model, self._enter = home, store, model, network.enter
        # What the runs that have ended wrote for the person, on either stream.
        self.printed = ""
        temporary = home / "tmp"
        temporary.mkdir(parents=True, mode=0o700, exist_ok=True)
        self.env = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(home)}
        # The programs that a host starts are those of the checkout under test, whichever one is installed.
        self.env["PYTHONPATH"] = str(Path(__file__).parents[3])
        self.env |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(temporary))
        self.set_up()

    @abstractmethod
    def set_up(self):
        """Point the host at the model, and install mdbrain."""

    @abstractmethod
    def open(self, cwd):
        """Return a context manager that gives a new Chat."""

    def open_running(self, cwd):
        """Like `open`, but one process of the host, and so one server of mdbrain's, takes all the turns."""
        return self.open(cwd)

    def permit_everything(self):
        self.options = self.permissive_options

    def refuse_chmod(self):
        """Have the host itself refuse that command, or want a leave for it that nobody is there to give."""
        self.options = self.wary_options

    def chat(self, cwd, *prompts):
        """Hold a whole chat, and return its requests to the model."""
        with self.open(cwd) as chat:
            return [request for prompt in prompts for request in chat.say(prompt)]

    def install(self):
        """Install as a user does who has the host on their PATH, where the installer asks it for its version."""
        links = self.home / "bin"
        links.mkdir(exist_ok=True)
        for name in _PROGRAMS:
            (links / name).unlink(missing_ok=True)
            (links / name).symlink_to(SCRIPTS / name)
        path = "PATH=" + os.pathsep.join(map(str, (links, self.program.parent, self.env["PATH"])))
        self.run("env", path, SCRIPTS / "mdbrain", "install", self.name, "--data-dir", self.store)
        if self.hooks_file:
            assert "mcp_tool" in (self.home / self.hooks_file).read_text()

    def replace_programs(self, script):
        """Put a script in place of each program that the host's settings name, or with None remove them."""
        for name in _PROGRAMS:
            (self.home / "bin" / name).unlink()
            if script:
                write(self.home, f"bin/{name}", script).chmod(0o755)

    def run(self, *command, cwd=None, fails=False):
        """Run a command to its end as the host's user, and return its output."""
        with self.start(*command, cwd=cwd, stdin=subprocess.DEVNULL) as process:
            output = process.stdout.read()
            assert bool(process.wait()) == fails, output + process.logged()
            self.printed += output + process.logged()
        return output

    @contextmanager
    def start(self, *command, cwd=None, stdin=subprocess.PIPE):
        with (
            tempfile.TemporaryFile(dir=self.home) as log,
            _Process([*self._enter, *command], log, cwd=cwd or self.home, env=self.env, stdin=stdin) as process,
        ):
            yield process


class _Process(subprocess.Popen):
    """A process that is killed, with its children, if it overstays."""

    def __init__(self, command, log, **options):
        super().__init__(
            command, stdout=subprocess.PIPE, stderr=log, encoding="utf-8", start_new_session=True, **options
        )
        self._log = log
        # Every JSON line read so far, which is where a host puts what it shows to the user.
        self.said = []
        self._deadline = threading.Timer(TIMEOUT_S, self._kill_group)
        self._deadline.daemon = True
        self._deadline.start()

    def __exit__(self, *error):
        try:
            super().__exit__(*error)
        finally:
            self._deadline.cancel()

    def _kill_group(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)

    def logged(self):
        self._log.seek(0)
        return self._log.read().decode("utf-8", "replace")

    def ask(self, request, is_reply=None):
        """Send a JSON line, and return the reply: by default the next line, or the one with the request's id."""
        print(json.dumps(request), file=self.stdin, flush=True)
        return self.wait_for(is_reply or (lambda reply: "id" not in request or reply.get("id") == request["id"]))

    def wait_for(self, is_wanted):
        for line in self.stdout:
            self.said.append(line)
            if is_wanted(reply := json.loads(line)):
                return reply
        raise AssertionError(f"The host ended with no reply: {self.logged()}")


class Chat(ABC):
    def __init__(self, host, cwd, process=None):
        self.host, self.cwd, self._process = host, cwd, process

    def __enter__(self):
        return self

    def __exit__(self, *_):
        return None

    def say(self, prompt, *, fails=False):
        """Take a turn, which must complete unless it `fails`. Return its requests, but for side requests."""
        requests = self.host.model.requests
        before = len(requests)
        self._take_turn(prompt, fails)
        made = [request for request in requests[before:] if request.tools]
        assert made, f"{self.host.name} did not ask the model"
        return made

    @property
    def shown(self):
        """All that a running host has sent to its front end."""
        return "".join(self._process.said)

    @abstractmethod
    def _take_turn(self, prompt, fails): ...


class DeepSeekHarness(Host):
    name = "dsh"
    pattern = "dsh/bin/dsh"

    def set_up(self):
        self.profile = self.home / ".dsh" / "profiles" / "sdk"
        self.env |= {
            "DSH_HOME": str(self.home / ".dsh"),
            "DEEPSEEK_BASE_URL": self.model.url,
            "DEEPSEEK_API_KEY": "dummy",
            "DSH_TELEMETRY_DISABLED": "1",
        }
        self.run(self.program, "--profile", "sdk", "--dump-default-config")
        shutil.copy(_RIG / "dsh_commands.mjs", self.profile)
        rows = [
            # These two attach the chat's log and the list of plugins to each request.
            {"id": "session-log-deepseek", "disabled": True},
            {"id": "plugin-package-inventory-deepseek", "disabled": True},
            {"insert": [{"id": "typist", "name": "./dsh_commands.mjs"}]},
        ]
        (self.profile / "cordis.patch.yml").write_text("".join(f"- {json.dumps(row)}\n" for row in rows))
        self.install()

    @contextmanager
    def open(self, cwd):
        with self.start(self.program.with_name("python"), "-I", _RIG / "dsh_chat.py", cwd=cwd) as process:
            yield _HarnessChat(self, cwd, process)


class _HarnessChat(Chat):
    def _take_turn(self, prompt, fails):
        turn = self._process.ask({"prompt": prompt})
        assert turn["finish"] == ("error" if fails else "completed"), turn["log"]

    def move_to(self, directory):
        self._process.ask({"directory": str(directory)})

    def command(self, line):
        """Run a slash command, at the cost of one turn, and return its kind and text."""
        result = self.host.profile / "result.json"
        result.unlink(missing_ok=True)
        (self.host.profile / "typed.txt").write_text(line, "utf-8")
        self.say("Wait.")
        return json.loads(result.read_bytes())


class ClaudeCode(Host):
    name = "claude-code"
    pattern = "npm/node_modules/@anthropic-ai/claude-code-*/claude"
    hooks_file = ".claude/settings.json"
    permissive_options = ("--dangerously-skip-permissions",)
    wary_options = ("--permission-mode", "default")

    def set_up(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            # In the rig's own namespace the user is root, who may otherwise not skip permissions.
            "IS_SANDBOX": "1",
        }
        write(self.home, ".claude/settings.json", json.dumps({"permissions": {"allow": ["Write", "Bash(sh:*)"]}}))
        self.install()

    def open(self, cwd):
        return _ResumedChat(self, cwd)

    @contextmanager
    def open_running(self, cwd):
        streaming = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        with self.start(self.program, *self.options, "-p", *streaming, cwd=cwd) as process:
            yield _RunningClaudeChat(self, cwd, process)
            process.communicate()


class _RunningClaudeChat(Chat):
    def compact(self):
        self._take_turn("/compact", False)

    def _take_turn(self, prompt, fails):
        message = {"type": "user", "message": {"role": "user", "content": prompt}}
        result = self._process.ask(message, lambda reply: reply["type"] == "result")
        assert result["is_error"] == fails, result


class _ResumedChat(Chat):
    """Each turn is a run of a host that takes Claude Code's options."""

    _id = None

    def _take_turn(self, prompt, fails):
        option = "--resume" if self._id else "--session-id"
        self._id = self._id or str(uuid4())
        self.host.run(self.host.program, *self.host.options, option, self._id, "-p", prompt, cwd=self.cwd, fails=fails)


class Codex(Host):
    name = "codex"
    pattern = "npm/node_modules/@openai/codex-*/vendor/*/bin/codex"
    hooks_file = ".codex/hooks.json"
    permissive_options = ("-c", 'sandbox_mode="danger-full-access"', "-c", 'approval_policy="never"')
    wary_options = ("-c", 'sandbox_mode="read-only"')

    def set_up(self):
        self.env["SCRIPTED_KEY"] = "dummy"
        provider = {"name": "scripted", "base_url": f"{self.model.url}/v1", "env_key": "SCRIPTED_KEY"}
        online = "plugins remote_plugin apps daemon_auto_start daemon_updates unbounded_connection_retries"
        settings = {
            "model": "scripted",
            "sandbox_mode": "workspace-write",
            "model_provider": "scripted",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "otel": {"metrics_exporter": "none"},
            "features": dict.fromkeys(online.split(), False),
            "model_providers": {"scripted": provider | {"wire_api": "responses"}},
        }
        config = self.home / ".codex" / "config.toml"
        config.parent.mkdir()
        config.write_text(tomlkit.dumps(settings))
        self.install()
        self.approve_hooks()

    def approve_hooks(self):
        config = self.home / ".codex" / "config.toml"
        config.write_text(f"{config.read_text()}\n{tomlkit.dumps(self._approval())}")

    def _approval(self):
        """Return the settings that Codex saves when a user approves the hooks in /hooks."""
        with self._app_server() as server:
            listed = server.ask({"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.home)]}})
        hooks = listed["result"]["data"][0]["hooks"]
        return {"hooks": {"state": {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}}}

    def open(self, cwd):
        return _CodexChat(self, cwd)

    @contextmanager
    def open_running(self, cwd):
        with self._app_server() as server:
            yield _RunningCodexChat(self, cwd, server)

    @contextmanager
    def _app_server(self):
        with self.start(self.program, *self.options, "app-server") as server:
            server.ask({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}})
            yield server


class _RunningCodexChat(Chat):
    _id = None

    def compact(self):
        request = {"id": str(uuid4()), "method": "thread/compact/start", "params": {"threadId": self._id}}
        self._process.ask(request, lambda reply: reply.get("method") == "turn/completed")

    def _take_turn(self, prompt, fails):
        if self._id is None:
            started = self._process.ask({"id": 2, "method": "thread/start", "params": {"cwd": str(self.cwd)}})
            self._id = started["result"]["thread"]["id"]
        turn = {"threadId": self._id, "input": [{"type": "text", "text": prompt}]}
        request = {"id": str(uuid4()), "method": "turn/start", "params": turn}
        ended = self._process.ask(request, lambda reply: reply.get("method") == "turn/completed")
        assert ended["params"]["turn"]["status"] == ("failed" if fails else "completed"), ended


class _CodexChat(Chat):
    _id = None

    def _take_turn(self, prompt, fails):
        resume = ["resume", self._id] if self._id else []
        command = (self.host.program, *self.host.options, "exec", "--json", *resume, prompt)
        events = self.host.run(*command, cwd=self.cwd, fails=fails)
        self._id = json.loads(events.splitlines()[0])["thread_id"]


class _NodeHost(Host):
    """Gemini CLI or Qwen Code. The user's settings have a comment, as both allow."""

    permissive_options = ("--yolo",)

    def configure(self, settings):
        self.env["PATH"] = f"{Path(shutil.which('node')).parent}{os.pathsep}{self.env['PATH']}"
        offline = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        write(self.home, f".{self.name}/settings.json", f"// Mine.\n{json.dumps(settings | offline, indent=2)}\n")
        self.install()

    def open(self, cwd):
        return _ResumedChat(self, cwd)


class Gemini(_NodeHost):
    name = "gemini"
    pattern = "npm/node_modules/@google/gemini-cli/bundle/gemini.js"

    def set_up(self):
        self.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_MODEL": "gemini-2.5-flash",
            "GEMINI_CLI_NO_RELAUNCH": "1",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        tools = {"useRipgrep": False, "allowed": ["write_file", "run_shell_command(sh)"]}
        self.configure({"security": {"auth": {"selectedType": "gemini-api-key"}}, "tools": tools})


class Qwen(_NodeHost):
    name = "qwen"
    pattern = "npm/node_modules/@qwen-code/qwen-code/cli-entry.js"

    def set_up(self):
        self.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_MODEL": "scripted"}
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "memory": {"enableManagedAutoMemory": False},
            "tools": {"useRipgrep": False, "approvalMode": "auto-edit", "allowed": ["run_shell_command"]},
        }
        self.configure(settings)

    def refuse_chmod(self):
        file = self.home / ".qwen/settings.json"
        file.write_text(file.read_text().replace('"run_shell_command"', '"run_shell_command(sh *)"'))


class OpenCode(Host):
    name = "opencode"
    pattern = "npm/node_modules/opencode-*-*/bin/opencode"

    def set_up(self):
        online = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD"
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in online.split()} | {"npm_config_offline": "true"}
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        models = {"m": {"limit": {"context": CONTEXT_TOKENS, "output": 1000}}}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}
        settings = {"model": "scripted/m", "provider": {"scripted": provider}, "snapshot": False}
        write(self.home, ".config/opencode/opencode.json", json.dumps(settings))
        self.install()

    def permit_everything(self):
        self.env["OPENCODE_PERMISSION"] = json.dumps({"*": "allow"})

    def refuse_chmod(self):
        self.env["OPENCODE_PERMISSION"] = json.dumps({"bash": {"*": "allow", "chmod *": "deny"}})

    def open(self, cwd):
        return _OpenCodeChat(self, cwd)


class _OpenCodeChat(Chat):
    _id = None

    def _take_turn(self, prompt, fails):
        # On the command line, OpenCode would put quotes around the prompt.
        resume = ["--session", self._id] if self._id else []
        with self.host.start(self.host.program, "run", "--format", "json", *resume, cwd=self.cwd) as process:
            events, _ = process.communicate(prompt)
            assert bool(process.returncode) == fails, events + process.logged()
        self._id = json.loads(events.splitlines()[0])["sessionID"]


class Copilot(Host):
    name = "copilot"
    pattern = "npm/node_modules/@github/copilot-*/copilot"
    options = ("--allow-tool=write", "--allow-tool=shell(sh:*)", "--allow-tool=mdbrain")
    permissive_options = ("--yolo",)
    wary_options = ("--allow-all-tools", "--deny-tool=shell(chmod:*)")

    def set_up(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "scripted",
            # It unpacks itself here, which takes too long to do for each test.
            "XDG_CACHE_HOME": str(self.program.parent / "cache"),
        }
        self.install()

    def open(self, cwd):
        return _ResumedChat(self, cwd)

    @contextmanager
    def at_terminal(self, cwd):
        """Start the terminal front end. Give the terminal's descriptor, and a function for all that it has shown."""
        import termios  # Windows lacks it

        ours, theirs = os.openpty()
        termios.tcsetwinsize(ours, (50, 200))
        screen = bytearray()

        def shown():
            while select.select([ours], [], [], 0)[0]:
                screen.extend(os.read(ours, 65536))
            return screen.decode("utf-8", "replace")

        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command, env = [*self._enter, self.program], self.env | {"TERM": "xterm"}
        with subprocess.Popen(command, cwd=cwd, env=env, start_new_session=True, **streams) as process:
            try:
                yield ours, shown
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                os.close(ours)
                os.close(theirs)


HOSTS = {host.name: host for host in (DeepSeekHarness, ClaudeCode, Codex, Gemini, Qwen, OpenCode, Copilot)}
# The others take several seconds to start for each turn, so they go through fewer, longer tests.
QUICK_HOSTS = ("dsh", "claude-code", "codex")
