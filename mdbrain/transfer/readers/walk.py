"""Finds a folder's Markdown and rule files. What is passed over is counted or named.

A link is followed only to rules, and only within the project, since a clone must not bring in the user's other files.
"""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from mdbrain.rule_files.places import (
    TOOL_FOLDERS,
    is_rule_file,
    is_rules_folder,
    is_tool_folder,
    is_users_own,
    rules_folder,
)
from mdbrain.store.projects.project import current_checkout, find_project
from mdbrain.transfer.readers.clutter import Filter, filters_in, reason_to_leave
from mdbrain.transfer.readers.inputs import MARKDOWN_SUFFIXES, label, unreadable
from mdbrain.transfer.source import MAX_IMPORT_BYTES, Source, too_large


@dataclass
class Listing:
    """Files by relative name, how many files of other types there are, and how many were left out for each reason."""

    files: dict[str, Path] = field(default_factory=dict)
    others: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    total_bytes: int = 0

    def remark(self) -> str:
        total = self.left_out.total()
        reasons = ", ".join(f"{count} {reason}" for reason, count in sorted(self.left_out.items()) if count)
        return f"{total} Markdown {'file was' if total == 1 else 'files were'} left out: {reasons}." if total else ""


def list_folder(folder: Path, source: Source) -> Listing:
    listing = Listing()
    above = [found for parent in folder.parents for found in filters_in(parent, source, is_above=True)]
    # A folder that was asked for by name is wanted, even if its vault leaves it out.
    waiting = [(folder, [found for found in above if not found.verdict(f"{label(folder, found.folder)}/")])]
    while waiting:
        current, filters = waiting.pop()
        try:
            own = filters_in(current, source)
            filters = filters + [found for found in own if current != folder or not found.hides_its_folder]
            waiting += [(child, filters) for child in _list_one(current, folder, filters, listing, source)]
        except OSError as error:
            if current == folder:
                raise unreadable(folder, error) from error
            source.damaged.append((label(current, folder), f"It cannot be read: {error.strerror}."))
        if listing.total_bytes > MAX_IMPORT_BYTES:
            raise too_large(folder)
    listing.files = dict(sorted(listing.files.items()))
    return listing


def _list_one(current: Path, top: Path, filters: list[Filter], listing: Listing, source: Source) -> list[Path]:
    """Add one folder's files to the listing, and return the folders to go on with."""
    with os.scandir(current) as scanned:
        entries = sorted(scanned, key=lambda entry: entry.name)
    in_tool_folder = is_tool_folder(current)
    folders = []
    for entry in entries:
        path = Path(entry.path)
        is_folder = os.path.isdir(path)
        is_markdown = path.suffix.lower() in MARKDOWN_SUFFIXES
        if is_folder:
            is_for_rules = is_rules_folder(path) or (not in_tool_folder and entry.name.lower() in TOOL_FOLDERS)
        else:
            is_for_rules = is_rule_file(path, any_case=False) or (in_tool_folder and is_rule_file(path, any_case=True))
        reason = reason_to_leave(path, filters, is_folder=is_folder, is_for_rules=is_for_rules)
        if in_tool_folder and not is_for_rules and not (current == top and is_markdown):
            reason = "in a tool's folder and not rules"
        name = label(path, top)
        if reason:
            listing.left_out[reason] += _count_markdown(path) if is_folder else is_markdown
        elif entry.is_symlink() and not is_for_rules and not (is_folder and rules_folder(path)):
            if is_markdown or is_folder:
                source.damaged.append((name, "It is a link, and only links to rules are followed."))
        elif entry.is_symlink() and not _may_follow(path, top):
            source.damaged.append((name, "It is a link that leads out of the project, or to no rules."))
        elif is_folder:
            folders.append(path)
        elif not entry.is_file() or not (is_markdown or is_for_rules):
            listing.others += 1
        elif listing.files.setdefault(name, path) != path:
            source.damaged.append((name, "Its name is not UTF-8."))
        else:
            listing.total_bytes += entry.stat().st_size
    return folders


def _may_follow(link: Path, imported: Path) -> bool:
    """The user's own rules may lead anywhere, as into a folder of dotfiles."""
    target = Path(os.path.realpath(link))
    if not os.path.exists(target) or any(folder.resolve().is_relative_to(target) for folder in link.parents):
        return False
    if not (
        target.is_dir() or target.suffix.lower() in (*MARKDOWN_SUFFIXES, ".txt") or is_rule_file(target, any_case=True)
    ):
        return False
    project = find_project(str(imported), by_path=True)
    top = Path(current_checkout(project)[0]) if project else imported.resolve()
    return is_users_own(link) or (target.is_relative_to(top) and ".git" not in target.relative_to(top).parts)


def _count_markdown(folder: Path) -> int:
    walked = () if folder.name == ".git" or folder.is_symlink() else os.walk(folder)
    return sum(name.lower().endswith(MARKDOWN_SUFFIXES) for _, _, names in walked for name in names)
