"""Knows the names that file-sync tools give to the losing side of a conflict, and to a file that is only in the cloud.

Only names that no one would choose for a note count. `note 2.md` and `note (1).md` may be such copies, but may not.
"""

import os
import re

REASON = "is named as a file-sync tool's conflict copy. Merge it into the original and delete it, or rename it."
EVICTED_REASON = "has been moved off this disk by iCloud. Download it, and choose Keep Downloaded for its folder."
PLACEHOLDER_ENDING = ".icloud"

_DATE = r"\d{4}-\d\d-\d\d"
_CONFLICTED_COPY = (
    "conflicted copy|Konfliktkopie|in Konflikt stehende Kopie|copie en conflit|copia en conflicto|copia in conflitto"
    "|cópia em conflito|конфликтующая копия|冲突副本|衝突的?複本|競合コピー|충돌된 사본"
)
_MARKS = (
    # Dropbox, Nextcloud, ownCloud and Obsidian Sync. Dropbox translates the words.
    r"(?i:\((?:[^/]*['’]s )?conflicted copy(?: [^/]*\d)?\))",
    rf"(?i:\([^/(]*(?:{_CONFLICTED_COPY})[^/]*{_DATE}[\d ()]*\))",
    r"(?i:\((?:case|selective sync|unicode encoding|whitespace) conflict(?: \d+)?\))",
    r"_conflict-\d{8}-\d{6}",  # older Nextcloud and ownCloud
    r"\.sync-conflict-\d{8}-\d{6}(?:-\w+)?",  # Syncthing
    r"\.Conflict ?\d*",  # Resilio
    r"\(SFConflict [^/]*\)",  # Seafile
    r"_[A-Z][a-z]{2}-\d\d-\d{4,6}-\d{4}_\w*Conflict(?:_\d+)?",  # Synology Drive
    r" [(\[]conflicted(?: \d+)?[)\]]",  # pCloud
    r"\(# (?:Edit conflict|Name clash) [^/]*#\)",  # Proton Drive
)
# The mark ends the name of the file or of a folder above it, but for a number that tells two copies apart.
_COPY = rf"(?:{'|'.join(_MARKS)})(?: ?\(\d+\))?(?:/|\.(?i:md)$)"
# OneDrive adds only the computer's name, so it takes one that Windows or macOS made up, and the original beside it.
_COMPUTER = (
    r"(?:DESKTOP|LAPTOP|TABLET|WIN|PC)-(?=\d*[A-Z])[A-Z0-9]{6,11}"
    r"|[^\W\d_]+(?:['’]s |s-|的)(?:MacBook(?:[ -](?:Pro|Air))?|iMac|Mac[ -](?:mini|Studio|Pro))"
)
_ONEDRIVE_COPY = rf"(.+?)-(?:{_COMPUTER})(?:-\d+| \(\d+\))*(\.(?i:md))"


def is_sync_copy(path: str) -> bool:
    return re.search(_COPY, path) is not None


def is_onedrive_copy(file: bytes) -> bool:
    folder, name = os.path.split(file)
    match = re.fullmatch(_ONEDRIVE_COPY, name.decode("utf-8", "replace"))
    return bool(match and os.path.exists(os.path.join(folder, (match[1] + match[2]).encode())))


def placeholder_of(file: bytes) -> bytes:
    """Return where iCloud leaves a placeholder when it moves this file off the disk."""
    folder, name = os.path.split(file)
    return os.path.join(folder, b".%s%s" % (name, PLACEHOLDER_ENDING.encode()))


def is_evicted(file: bytes) -> bool:
    return os.path.lexists(placeholder_of(file)) and not os.path.lexists(file)
