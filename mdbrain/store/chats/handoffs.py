"""Where each chat stopped: one small file a chat and project, holding what the gate lets through.

A file follows its chat from branch to branch, so it is found under the one on which the chat stopped.
"""

from __future__ import annotations

import os
import re
import zlib

from mdbrain.store import gate
from mdbrain.store.chats.forgotten import forgotten_since
from mdbrain.store.chats.records import HANDOFF_ORDER, HANDOFFS, load_fields, save_fields
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.projects.checkouts import made_at, stamp_of
from mdbrain.store.projects.project import Project, as_text, current_checkout
from mdbrain.store.view import View
from mdbrain.text.privacy.logins import speaks_of_credential

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

KEPT_SECONDS = HANDOFFS.kept_s
MAX_IN_PROJECT = 20
MAX_IN_ALL = 200
MAX_ASKED = 4
MAX_FILES = 20
ASKED_CHARS = 300
ANSWER_CHARS = 800
SUMMARY_CHARS = 6000
_PATH_CHARS = 200
# How much of a prompt is searched for secrets: its kept start, and enough beyond to judge that.
_SEARCHED_CHARS = 2000
# An answer that asks for something does so at its end.
_ASKING_CHARS = 300


class Record:
    """One chat's stopping place. `asked` has its first request and its last few, and `files` the newest last."""

    def __init__(self, file: str, root: str, chat: str) -> None:
        self.file = file
        self.root = root
        self.chat = chat
        self.directory = ""
        self.branch = ""
        # What tells its repository from another at the same path, and its worktree from the others.
        self.remote = ""
        self.stamp = ""
        self.worktree = ""
        self.began = 0.0
        self.time = 0.0
        # Its place among the project's records, which a wrong clock does not change.
        self.order = 0
        # Whether a credential was cut from a request. The model may repeat it, with no word to say what it is.
        self.had_secret = False
        self.asked: list[str] = []
        self.files: list[str] = []
        self.answer = ""
        self.summary = ""
        self.summary_time = 0.0


def is_kept(view: View) -> bool:
    """Return whether chats here leave and get handoffs."""
    return bool(view.project and view.settings.flag("context.handoff") and not gate.why_closed(view))


def is_of(record: Record, project: Project) -> bool:
    """Return whether a record is of this repository, and not of one that was at its path before."""
    if record.remote and [record.remote] == project.remotes[:1]:
        return True
    stamp = stamp_of(project)
    return record.stamp == stamp if record.stamp else not record.remote and made_at(stamp) <= record.time


def own_record(view: View, chat: str) -> Record:
    project = view.require_project()
    file = HANDOFFS.file(view.layout, chat, _prefix(project.root))
    record = _load(file, view.now)
    return record if record and is_of(record, project) else Record(file, project.root, chat)


def keep_request(view: View, record: Record, prompt: str) -> None:
    text = prompt.strip()
    if len(text) > _SEARCHED_CHARS:
        # Half of a credential would not be recognised, so the cut leaves no part of a word.
        text = re.sub(r"(?<![!-~])[!-~]+\Z", "", text[:_SEARCHED_CHARS])
    # The agent may have asked for a credential, or the person announced one.
    is_expected = speaks_of_credential("\n".join([*record.asked[-1:], record.answer[-_ASKING_CHARS:]]))
    text = " ".join(gate.to_keep(text, is_typed=True, expects_secret=is_expected, in_part=True).split())
    record.had_secret |= gate.LEFT_OUT in text
    text = text if len(text) <= ASKED_CHARS else text[: ASKED_CHARS - 1] + "…"
    if text and [text] != record.asked[-1:]:
        record.asked = [*record.asked[:1], *record.asked[1:][2 - MAX_ASKED :], text]
        _save(view, record)
    elif text and (record.had_secret or not record.time):  # it may repeat what it took over from the last chat
        _save(view, record)


def keep_edits(view: View, record: Record, files: list[str]) -> None:
    """Note the files of this checkout among those given. One that is edited again and again costs no write."""
    top = os.path.join(current_checkout(view.require_project())[0], "")
    inside = [path[len(top) :].replace(os.sep, "/") for path in map(os.path.realpath, files) if path.startswith(top)]
    if new := [path for path in inside if path not in record.files and len(path) <= _PATH_CHARS]:
        record.files = [*record.files, *(path for path in new[-MAX_FILES:] if gate.to_give(path) == path)][-MAX_FILES:]
        _save(view, record)


def keep_answer(view: View, record: Record, answer: str) -> None:
    text = gate.to_keep(answer, is_typed=False, expects_secret=record.had_secret).strip()
    record.answer = text if len(text) <= ANSWER_CHARS else "…" + text[1 - ANSWER_CHARS :]
    if record.time:
        _save(view, record)


def keep_summary(view: View, record: Record, summary: str) -> None:
    # Claude Code's begins with the model's thinking, and has the summary itself in a tag.
    text = summary.split("</analysis>", 1)[-1].strip().removeprefix("<summary>").removesuffix("</summary>")
    text = gate.to_keep(text, is_typed=False, expects_secret=record.had_secret).strip()
    if text:
        record.summary, record.summary_time = both_ends(text, SUMMARY_CHARS), view.now
        _save(view, record)


def both_ends(text: str, limit: int) -> str:
    """Cut the middle out of a long summary, which opens with the aim and closes with what is left to do."""
    half = (limit - 3) // 2
    return text if len(text) <= limit else f"{text[:half]} … {text[-half:]}"


def records_here(view: View) -> Iterator[Record]:
    """Yield those of this repository and branch, newest first. With no branch, those of this worktree."""
    if project := view.project:
        branch, worktree = current_checkout(project)[1], _worktree(project)
        for record in sorted(records(view.layout, view.now, _prefix(project.root)), key=lambda record: -record.order):
            is_here = (record.root, record.branch) == (project.root, branch) and (branch or record.worktree == worktree)
            if is_here and is_of(record, project):
                yield record


def records(layout: Layout, now: float, prefix: str = "") -> list[Record]:
    loaded = (_load(file, now) for file in HANDOFFS.files(layout, prefix))
    return sorted((record for record in loaded if record), key=lambda record: -record.time)


def given_out(view: View, record: Record) -> Record:
    """Take out of a record what has been forgotten since its chat began. Call this before it is told or sent."""
    texts = [gate.to_give(text) for text in (record.answer, record.summary, *record.asked)]
    if forgotten := forgotten_since(view.layout, record.began):
        texts = gate.without_forgotten(texts, forgotten)
    record.answer, record.summary, record.asked = texts[0], texts[1], [text for text in texts[2:] if text]
    return record


def _worktree(project: Project) -> str:
    """Return "" in the main checkout. A worktree that is made anew at the same path has a newer `.git` file."""
    top = current_checkout(project)[0]
    return "" if top == project.root else f"{as_text(top)} {os.stat(os.path.join(top, '.git')).st_mtime_ns}"


def project_files(view: View) -> list[str]:
    """Return the files of this project's handoffs, on every branch."""
    return HANDOFFS.files(view.layout, _prefix(view.require_project().root))


def clear_project(view: View) -> int:
    """Erase this project's handoffs, on every branch, and return how many there were."""
    files = project_files(view)
    for file in files:
        remove_file(file)
    _erase_quotes(view.layout)
    return len(files)


def expire_handoffs(layout: Layout, now: float, prefix: str = "", most: int = MAX_IN_ALL) -> None:
    if HANDOFFS.expire(layout, now, prefix, most):
        _erase_quotes(layout)


def _erase_quotes(layout: Layout) -> None:
    from mdbrain.store.chats.quotes import erase_orphaned_quotes

    erase_orphaned_quotes(layout)


def _prefix(root: str) -> str:
    return f"{zlib.crc32(root.encode()):08x}-"


def _load(file: str, now: float) -> Record | None:
    record = Record(file, "", "")
    return record if load_fields(record, file) and record.time and now - record.time <= KEPT_SECONDS else None


def _put_last(view: View, record: Record) -> None:
    """Place a record after the project's others. The last place given is noted, to spare a prompt reading them all."""
    file = HANDOFF_ORDER.file(view.layout, record.root)
    noted, _, holder = (read_file(file) or b"").partition(b" ")
    name = os.path.basename(record.file).encode()
    if (noted, holder) == (b"%d" % record.order, name):
        return
    if noted.isdigit():
        record.order = 1 + int(noted[:20])
    else:
        others = records(view.layout, view.now, _prefix(record.root))
        record.order = 1 + max((other.order for other in others), default=0)
    replace_file(file, b"%d %s" % (record.order, name))


def _save(view: View, record: Record) -> None:
    is_new = not record.time
    project = view.require_project()
    record.time, record.directory, record.branch = view.now, project.directory, current_checkout(project)[1]
    record.remote, record.stamp, record.worktree = "".join(project.remotes[:1]), stamp_of(project), _worktree(project)
    record.began = view.now if is_new and not record.began else min(record.began, view.now)
    _put_last(view, record)
    save_fields(record, record.file, errors="replace")
    if is_new:
        expire_handoffs(view.layout, view.now, _prefix(record.root), MAX_IN_PROJECT)
        expire_handoffs(view.layout, view.now)
