"""Where each host keeps the person's own settings and rules. Installing, importing and the hook must agree on it."""

from __future__ import annotations

import os

# By host: its usual folder below the person's home, and each variable that moves it. The first that is set counts,
# and the host's folder is then the one with the given name below it, or with "" the very one that it names.
_HOMES = {
    "claude-code": (".claude", {"CLAUDE_CONFIG_DIR": ""}),
    "codex": (".codex", {"CODEX_HOME": ""}),
    "copilot": (".copilot", {"COPILOT_HOME": ""}),
    "dsh": (".dsh", {"DSH_HOME": ""}),
    "gemini": (".gemini", {"GEMINI_CLI_HOME": ".gemini"}),
    "opencode": (".config/opencode", {"OPENCODE_CONFIG_DIR": "", "XDG_CONFIG_HOME": "opencode"}),
    "qwen": (".qwen", {"QWEN_HOME": ""}),
}


def home_of(host: str) -> str:
    return moved_home(host) or usual_home(host)


def usual_home(host: str) -> str:
    return os.path.abspath(os.path.expanduser(f"~/{_HOMES[host][0]}"))


def moved_home(host: str) -> str:
    """Return the folder that the environment gives a host, or "" if it gives none."""
    for variable, below in _HOMES[host][1].items():
        if folder := os.environ.get(variable):
            return os.path.abspath(os.path.expanduser(os.path.join(folder, below)))
    return ""


def moved_homes() -> list[str]:
    return list(filter(None, map(moved_home, _HOMES)))
