"""Hides what was made from a purged memory, and keeps it on this machine until the person has decided.

Sending it would bring the purged text back to the remote. So while any waits, a sync sends the other files as one
commit, in place of this store's own commits.
"""

from mdbrain.memory.descent import continues, prose_of
from mdbrain.memory.document import read_document
from mdbrain.store.cache.catalog import DESCENT_REASON
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import blob_id, conflict_path, role_of
from mdbrain.store.purge.record import DESCENDANT, WITHHOLDING, purges_in
from mdbrain.store.write.hand_edits import hidden
from mdbrain.sync.following import Side
from mdbrain.text.dates import format_time

_WITHHELD = "Withheld"


def _is_hidden(git: Git, blob: str | None) -> bool:
    return read_document(git.content(blob) or b"").invalid_reason == DESCENT_REASON


def make_way(git: Git, ours: Side, base: str | None, theirs: str, now: int) -> str:
    """Return our head with a new name for each unsent descendant whose name the remote has given to something else."""
    files: dict[str, bytes | None] = {}
    for path, old, blob in git.diff(base, ours.head):
        is_taken = blob and not old and git.blob_at(theirs, path) not in (None, blob)
        if blob and is_taken and ((path, blob) in ours.descendants or _is_hidden(git, blob)):
            moved = conflict_path(path, blob, "undecided")
            files |= {path: None, moved: git.blob(blob)}
            ours.descendants = {(moved, blob) if item == (path, blob) else item for item in ours.descendants}
    return git.write_commit([ours.head], files, "sync", "move", (now, now)) if files else ours.head


def set_aside(git: Git, commit: str, ours: Side, theirs: Side, now: int) -> tuple[str, list[str]]:
    """Return a commit that hides the descendants and gives the namesakes back, and the descendants' paths."""
    files: dict[str, bytes | None] = {}
    notes = []
    for side in (ours, theirs):
        files |= {path: git.blob(blob) for path, blob in sorted(side.namesakes) if not git.blob_at(commit, path)}
    paths = sorted({path for path, _ in ours.descendants | theirs.descendants})
    for side, descendants in ((theirs, theirs.descendants), (ours, ours.descendants - theirs.descendants)):
        for path, blob in sorted(descendants):
            present = git.blob_at(commit, path)
            is_lost = not present and git.blob_at(side.heads[0], path) == blob and not git.blob_at(side.head, path)
            if present == blob or is_lost:
                fields = {"invalid": format_time(now), "invalid_reason": DESCENT_REASON}
                files[path] = hidden(path, git.blob(blob), fields)
                blob = blob_id(files[path] or b"")
            notes += [f"{name}: {blob}" for name in ((DESCENDANT, _WITHHELD) if side is ours else (DESCENDANT,))]
    if not files and not notes:
        return commit, paths
    return git.write_commit([commit], files, "sync", WITHHOLDING, (now, now), notes), paths


def waiting(git: Git, head: str, sent: set[str]) -> list[str]:
    """Return where the unsent descendants are, or last were, that the person has neither purged nor restored."""
    unsent = git.walk(head, sent.__contains__)
    if not any(revision.action == WITHHOLDING for revision in unsent):
        return []
    places: dict[str, str] = {}
    cases: dict[str, str] = {}
    for revision in (revision for revision in unsent if len(revision.parents) < 2 or not cases):
        changes = [change for change in git.changes(revision) if role_of(change.path) == "memory"]
        written = {new: path for path, _, new in changes if new}
        places |= written
        for case in cases.keys() & {blob for _, *blobs in changes for blob in blobs}:
            if still_hidden := {blob: path for blob, path in written.items() if _is_hidden(git, blob)}:
                del cases[case]
                cases |= still_hidden
            elif any(continues(prose_of(git.blob(case)), prose_of(git.blob(blob))) for blob in written):
                del cases[case]  # it is valid again, whereas deleting it or writing over it decides nothing
        # A version that has since been purged is in no commit, and so has no place.
        cases |= {blob: places[blob] for blob in revision.noted(_WITHHELD) if blob in places}
    return sorted(set(cases.values()))


def without(git: Git, head: str, theirs: str, paths: list[str], now: int) -> tuple[str, str]:
    """Return a commit to send that has every file but the hidden ones among these, and a new head that includes it."""
    outgoing = theirs
    known = purges_in(git.walk(theirs))
    for purge in (purge for purge in purges_in(git.walk(head)).values() if purge.id not in known):
        outgoing = git.write_commit(
            [outgoing] if outgoing else [], {}, "user", "purge", (purge.time, now), purge.notes()
        )
    carried = {
        name: leaf
        for name, (_, leaf) in git.diff_all(theirs, head).items()
        if not (leaf and name.decode("utf-8", "replace") in paths and _is_hidden(git, leaf[1]))
    }
    if carried:
        outgoing = git.write_commit([outgoing] if outgoing else [], {}, "sync", "send", (now, now), carried=carried)
    if outgoing == theirs:
        return outgoing, head
    return outgoing, git.write_commit([head, outgoing], {}, "sync", "merge", (now, now))
