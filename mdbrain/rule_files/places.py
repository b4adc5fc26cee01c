"""Which files are agents' rule files, and where each applies. Both follow from a file's name and place alone."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mdbrain.rule_files.homes import moved_homes

_NAMED = r"(?:CLAUDE|AGENTS?|GEMINI|QWEN)(?i:(?:\.local|\.override)?\.md)"
# Each of these is one file of rules, or a folder of them.
_FILE_OR_FOLDER = r"(?i:\.(?:cursor|windsurf|cline|roo)rules)"
_OWN_NAME = rf"(?i){_FILE_OR_FOLDER}|copilot-instructions\.md|.+\.mdc|.+\.instructions\.md"
TOOL_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".github", ".kiro", ".qwen", ".roo", ".trae", ".windsurf")
RULE_FOLDERS = ("rules", "instructions", "steering")
# Where hosts keep the user's own rules, besides a tool's folder in the home folder and those that were moved.
_USER_FOLDERS = ("~", "~/.config/opencode", "~/.dsh", "~/.copilot")


@dataclass(frozen=True)
class Place:
    """The folder that a rule file speaks for, and the top of its project."""

    folder: Path
    top: Path

    @property
    def below(self) -> str:
        below = "" if self.folder == self.top else self.folder.relative_to(self.top).as_posix()
        return os.fsencode(below).decode("utf-8", "replace")


def _user_folders() -> list[Path]:
    named = [*_USER_FOLDERS, *moved_homes()]
    return [Path(folder).expanduser().resolve() for folder in named]


def is_user_folder(folder: Path) -> bool:
    """Return whether a host keeps the user's own rules in a folder that its name and place would not give away."""
    return folder.resolve() in _user_folders()[1:]


def is_tool_folder(folder: Path) -> bool:
    return folder.name.lower() in TOOL_FOLDERS or is_user_folder(folder)


def is_rules_folder(folder: Path) -> bool:
    if re.fullmatch(_FILE_OR_FOLDER, folder.name):
        return True
    return folder.name.lower() in RULE_FOLDERS and is_tool_folder(folder.parent)


def rules_folder(file: Path) -> Path | None:
    """Return the folder of rules that a file is in, such as .claude/rules."""
    return next(filter(is_rules_folder, file.parents), None)


def is_rule_file(file: Path, *, any_case: bool) -> bool:
    """Among notes, Claude.md and agents.md are notes on those subjects, so there only capitals make a rule file."""
    if re.fullmatch(_NAMED, file.name, re.IGNORECASE if any_case else 0) or re.fullmatch(_OWN_NAME, file.name):
        return True
    folder = rules_folder(file) if file.suffix.lower() in (".md", ".txt") else None
    # Cline runs a workflow only when it is called for.
    return folder is not None and file.parent.parts[-2:] != (".clinerules", "workflows")


def is_users_own(file: Path) -> bool:
    """Return whether a file is among the user's rules for every project, where no one else can have put it."""
    folder = (rules_folder(file) or file).parent
    return not {folder.resolve(), folder.parent.resolve() if is_tool_folder(folder) else None}.isdisjoint(
        _user_folders()
    )


def place_of(file: Path, imported: Path, top_of: Callable[[Path], Path | None], *, is_global: bool) -> Place | None:
    """Return where a rule file applies, or None if everywhere. `top_of` gives the top of a folder's project, if any.

    Outside git, and for rules that are to hold in every project, the imported folder stands for the project's top.
    """
    folder = (rules_folder(file) or file).parent
    if folder.name.lower() in TOOL_FOLDERS and folder.resolve() not in _user_folders():
        folder = folder.parent
    folder = folder.resolve()
    top = None if folder in _user_folders() else top_of(folder)
    if top is None:
        return None
    imported = imported.resolve()
    if is_global or not (top / ".git").exists():
        top = imported if imported in folder.parents and imported not in _user_folders() else folder
    return Place(folder, top)
