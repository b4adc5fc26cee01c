"""The rule files that each host loads by itself. Only what it surely loads is listed, since a rule told twice costs
less than one that is not told at all.
"""

from __future__ import annotations

import os

from mdbrain.rule_files.homes import home_of
from mdbrain.store.projects.project import ancestors

# Codex stops reading once a project's files come to this much.
_CODEX_MAX_BYTES = 32 * 1024


class Habits:
    """What one host loads, at a project's top and in its `own` folder.

    Of names joined by `|`, it takes only the first that is there. A name with a `*` stands for a folder's files.
    With `descends` it also looks in each folder on the way down to the chat's, and with `includes` it follows `@path`.
    """

    def __init__(self, project: str, own: str, *, descends: bool = False, includes: bool = False) -> None:
        self.project = project.split()
        self.own = own.split()
        self.descends = descends
        self.includes = includes


def habits_of(host: str) -> Habits | None:
    match host:
        case "claude-code":
            project = "CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md .claude/rules/*.md"
            return Habits(project, "CLAUDE.md rules/*.md", descends=True, includes=True)
        case "codex":
            names = "AGENTS.override.md|AGENTS.md"
            return Habits(names, names, descends=True)
        case "gemini":
            return Habits("GEMINI.md", "GEMINI.md", includes=True)
        case "qwen":
            project = "QWEN.md AGENTS.md .qwen/QWEN.local.md .qwen/rules/*.md"
            return Habits(project, "QWEN.md AGENTS.md rules/*.md", includes=True)
        case "opencode":
            return Habits("AGENTS.md|CLAUDE.md", "AGENTS.md|~/.claude/CLAUDE.md", descends=True)
        case "dsh":
            return Habits("AGENTS.md CLAUDE.md CLAUDE.local.md", "AGENTS.md")
        case "copilot":
            project = "AGENTS.md CLAUDE.md GEMINI.md .claude/rules/*.md .github/copilot-instructions.md"
            return Habits(project, "copilot-instructions.md", descends=True)
    return None


def loaded_files(host: str, habits: Habits, checkout: str, directory: str) -> list[str]:
    """Return the files that a host has loaded for a chat that began in a directory of a checkout, if there is one."""
    above = ancestors(directory) if checkout else []
    folders = above[: above.index(checkout) + 1][::-1] if checkout in above else []
    if len(folders) > 1 and not habits.descends:
        folders = []
    names = [name for name in habits.project if len(folders) == 1 or "/" not in name]
    files = _present(folders, names)
    if host == "claude-code" and not _present(above, ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]):
        files += _present(folders[-1:], ["AGENTS.md"])
    if host == "opencode" and len(folders) > 1:  # one folder's AGENTS.md may keep it from another's CLAUDE.md
        files = _present(folders, ["AGENTS.md"])
    if host == "codex" and sum(map(os.path.getsize, files)) > _CODEX_MAX_BYTES:
        files = []
    return files + _present([home_of(host)], habits.own)


def _present(folders: list[str], names: list[str]) -> list[str]:
    files: list[str] = []
    for folder in folders:
        for name in names:
            below, star, ending = name.partition("/*")
            if star:
                walk = os.walk(os.path.join(folder, below))
                files += sorted(
                    os.path.join(at, each) for at, _, found in walk for each in found if each.endswith(ending)
                )
            else:
                choices = (os.path.join(folder, os.path.expanduser(each)) for each in name.split("|"))
                files += [file for file in choices if os.path.isfile(file)][:1]
    return files
