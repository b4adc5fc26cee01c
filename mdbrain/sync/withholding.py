"""Hides what was made from a purged memory, and keeps it on this machine until the person has decided.

Sending it would bring the purged text back to the remote. So while any waits, a sync sends the other files as one
commit, in place of this store's own commits.
"""

from mdbrain.memory.dates import format_time
from mdbrain.memory.descent import text_of
from mdbrain.memory.document import read_document
from mdbrain.store.cache.catalog import DESCENT_REASON
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import blob_id, role_of
from mdbrain.store.purge.record import original_of, purges_in
from mdbrain.store.write.hand_edits import hidden
from mdbrain.sync.following import Side

_ACTION = "withhold"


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
            if side is ours:
                notes.append(f"Withheld: {blob}")
    if not files and not notes:
        return commit, paths
    return git.write_commit([commit], files, "sync", _ACTION, (now, now), notes), paths


def waiting(git: Git, head: str, sent: set[str]) -> list[str]:
    """Return the paths of the unsent descendants that the person has neither purged nor restored."""
    unsent = git.walk(head, sent.__contains__)
    if not any(revision.action == _ACTION for revision in unsent):
        return []
    places: dict[str, str] = {}
    open_cases: dict[str, str] = {}
    for revision in unsent:
        for path, old, new in git.changes(revision):
            if not new or role_of(path) != "memory" or (len(revision.parents) > 1 and new in places):
                continue
            places[new] = path
            if len(revision.parents) > 1:
                continue
            for case in {old or "", new}.intersection(open_cases):
                document = read_document(git.blob(new))
                # Writing something else over it says nothing about the text that it had.
                if document.invalid or document.text == text_of(git.blob(case)):
                    del open_cases[case]
                if document.invalid:
                    open_cases[new] = path
        # A version that has since been purged is in no commit, and so has no place.
        open_cases |= {blob: places[blob] for blob in revision.noted("Withheld") if blob in places}
    return sorted(set(open_cases.values()))


def without(git: Git, head: str, theirs: str, paths: list[str], now: int) -> tuple[str, str]:
    """Return a commit to send that has every file but these, and a new head that includes it."""
    outgoing = theirs
    known = purges_in(git.walk(theirs))
    for purge in (purge for purge in purges_in(git.walk(head)).values() if purge.id not in known):
        outgoing = git.write_commit(
            [outgoing] if outgoing else [], {}, "user", "purge", (purge.time, now), purge.notes()
        )
    carried = {
        name: leaf
        for name, (_, leaf) in git.diff_all(theirs, head).items()
        if {path := name.decode("utf-8", "replace"), original_of(path)}.isdisjoint(paths)
    }
    if carried:
        outgoing = git.write_commit([outgoing] if outgoing else [], {}, "sync", "send", (now, now), carried=carried)
    if outgoing == theirs:
        return outgoing, head
    return outgoing, git.write_commit([head, outgoing], {}, "sync", "merge", (now, now))
