"""How each host's program is run as a plain model: with no tools, hooks, servers or attached files, and saving no chat.

`tests/e2e/test_host_as_model.py` holds each recipe to that, on the real host.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# In a recipe, this stands for the folder that the program runs in.
FOLDER = "<folder>"
# This takes the place of a host's own system prompt. Ours goes on stdin, where no shell of Windows can mangle it.
_SYSTEM = "Do as the message asks."
_SYSTEM_FILE = f"{FOLDER}/system.md"


@dataclass(frozen=True)
class Home:
    """The host's folder: `below` the one that `variable` names, or else below `usual`."""

    variable: str
    usual: str
    below: str = ""


@dataclass(frozen=True)
class Launch:
    """One run of a recipe, while it is being made ready."""

    folder: Path
    command: list[str]
    variables: dict[str, str]


@dataclass(frozen=True)
class Recipe:
    """`login` says how to log in, and `files` are written to the folder that the program runs in.

    A host that saves every chat gets a `scratch_home`. That has copies of the `login_files`, and of the `login_keys`
    of its JSON files, laid over the `settings`; a key with a dot is nested.

    What a host cannot turn off all at once, it is first asked to list: each of the `listings` is a command that prints
    JSON, and what turns those things off.
    """

    command: tuple[str, ...]
    login: str
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    # Whether it sends the file that a prompt names after an @, and has no switch for that.
    attaches: bool = False
    scratch_home: Home | None = None
    login_files: tuple[str, ...] = ()
    login_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    listings: Mapping[tuple[str, ...], Callable[[Any, Launch], None]] = field(default_factory=dict)


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_CODEX_FEATURES = """
    hooks shell_tool multi_agent multi_agent_v2 goals view_image apps plugins memories image_generation browser_use
    computer_use sleep_tool tool_suggest js_repl code_mode code_mode_only shell_snapshot unbounded_connection_retries
"""
# The user's settings are still read, since they say which provider may have the user's text.
_CODEX_SETTINGS = (
    *(f"features.{name}=false" for name in _words(_CODEX_FEATURES)),
    *_words("web_search=disabled tools.experimental_request_user_input.enabled=false project_doc_max_bytes=0"),
    *_words("notify=[] approval_policy=never skills.include_instructions=false"),
    f"model_instructions_file={_SYSTEM_FILE}",
)
_CODEX = ("codex", *(word for setting in _CODEX_SETTINGS for word in ("-c", setting)))

# Some are offered only once others are gone. One that a later version adds cannot run, with no calls allowed.
_QWEN_TOOLS = """
    agent artifact ask_user_question create_sub_session cron_create cron_delete cron_list display_image edit
    enter_plan_mode enter_worktree exec exit_plan_mode exit_worktree get_goal glob grep_search image_gen list_agents
    list_directory loop_wakeup lsp monitor notebook_edit propose_goal read_file read_mcp_resource record_artifact
    record_source report_findings run_shell_command save_memory send_message skill task_stop todo_write tool_call
    tool_search update_goal web_fetch web_search workflow write_file zoom_image
"""
_OPENCODE_AGENT = {"mode": "primary", "prompt": _SYSTEM, "permission": {"*": "deny"}}
_OPENCODE_SETTINGS = {"agent": {"mdbrain": _OPENCODE_AGENT}, "share": "disabled", "snapshot": False}


def _without_codex_servers(servers: Any, launch: Launch) -> None:
    for server in servers:
        launch.command.extend(["-c", f"mcp_servers.{server['name']}.enabled=false"])


def _without_codex_models_tools(catalog: Any, launch: Launch) -> None:
    """Codex's list of models gives each its own tools, whatever the settings say."""
    for model in catalog["models"]:
        model.update(dict.fromkeys(("apply_patch_tool_type", "tool_mode", "multi_agent_version")))
        model.update(experimental_supported_tools=[], supports_search_tool=False)
    file = launch.folder / "models.json"
    file.write_text(json.dumps(catalog), "utf-8")
    launch.command.extend(["-c", f"model_catalog_json={file.as_posix()}"])


def _without_opencode_servers(settings: Any, launch: Launch) -> None:
    servers = {name: {"enabled": False} for name in settings.get("mcp", {})}
    launch.variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(_OPENCODE_SETTINGS | {"mcp": servers})


RECIPES = {
    "claude-code": Recipe(
        (
            *_words("claude -p --safe-mode --strict-mcp-config --no-session-persistence"),
            *("--tools", "", "--system-prompt", _SYSTEM),
        ),
        login="run `claude` and type /login",
    ),
    "codex": Recipe(
        (*_CODEX, *_words("exec --ephemeral --skip-git-repo-check --sandbox read-only")),
        login="run `codex login`",
        files={"system.md": _SYSTEM},
        listings={
            (*_CODEX, "mcp", "list", "--json"): _without_codex_servers,
            (*_CODEX, "debug", "models"): _without_codex_models_tools,
        },
    ),
    "gemini": Recipe(
        _words("gemini --extensions none --allowed-mcp-server-names none"),
        login="run `gemini` and type /auth",
        variables={"GEMINI_SYSTEM_MD": _SYSTEM_FILE, "GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "true"},
        files={"system.md": _SYSTEM},
        attaches=True,
        scratch_home=Home("GEMINI_CLI_HOME", "~", ".gemini"),
        login_files=_words("oauth_creds.json google_accounts.json gemini-credentials.json .env ../.env"),
        login_keys={"settings.json": _words("security.auth model.name privacy general.enableAutoUpdate")},
        settings={"hooksConfig": {"enabled": False}, "tools": {"core": []}, "skills": {"enabled": False}},
    ),
    "qwen": Recipe(
        (
            *_words("qwen --safe-mode --chat-recording=false --max-tool-calls 0"),
            *("--system-prompt", _SYSTEM, "--exclude-tools", ",".join(_words(_QWEN_TOOLS))),
        ),
        login="run `qwen` and type /auth",
        attaches=True,
    ),
    "opencode": Recipe(
        _words("opencode run --pure --agent mdbrain --title mdbrain"),
        login="run `opencode auth login`",
        variables={
            "OPENCODE_DB": ":memory:",
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_DISABLE_CLAUDE_CODE": "1",
        },
        listings={_words("opencode debug config --pure"): _without_opencode_servers},
    ),
    "copilot": Recipe(
        _words("copilot --silent --available-tools=none --disable-builtin-mcps --no-custom-instructions")
        + _words("--no-auto-update --no-remote --no-remote-export"),
        login="run `copilot login`",
        attaches=True,
        scratch_home=Home("COPILOT_HOME", "~/.copilot"),
        login_keys={"config.json": _words("lastLoggedInUser loggedInUsers copilotTokens"), "settings.json": ("model",)},
        settings={"disableAllHooks": True},
    ),
}
