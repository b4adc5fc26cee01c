"""Repeats every purge on both sides of a sync, so that their shared commits are the same again.

Only the versions that a purge names are erased. What was made from them without the purging person's knowledge is
found here, to be hidden and put before the person.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from mdbrain.memory.descent import continues, is_form, prose_of, text_of
from mdbrain.store.git.objects import Git, Revision
from mdbrain.store.layout import role_of
from mdbrain.store.purge.record import Purge, original_of, purge_id, purges_in
from mdbrain.store.purge.rewrite import BY_FILE, BY_GUESS, BY_SAYING, Rewriter
from mdbrain.text.fingerprint import fingerprint

# A path and its blob.
Version = tuple[str, str]


@dataclass
class Side:
    """One side's history without what was purged, and what the purges left on it that their makers never saw.

    `descendants` are the newest versions of what was made from a purged memory, and `namesakes` are files that were
    only erased for having the same name and the same empty or template text.
    """

    head: str
    descendants: set[Version] = field(default_factory=set)
    namesakes: set[Version] = field(default_factory=set)
    # The head before any purge was applied, and before each one.
    heads: list[str] = field(default_factory=list)

    @property
    def is_rewritten(self) -> bool:
        return bool(self.heads) and self.head != self.heads[0]


@dataclass
class Alignment:
    ours: Side
    theirs: Side
    last_seen: str
    # In the order in which they were applied.
    rewriters: list[Rewriter] = field(default_factory=list)
    # The ids of the purges whose text this store's objects may still hold.
    to_erase: list[str] = field(default_factory=list)
    followed: int = 0


def align(git: Git, ours: str, theirs: str, last_seen: str, checked: str, progress: Callable[[str], None]) -> Alignment:
    """`checked` is where the last sync ended. Its history was clean then, so only later commits are looked at."""
    here, there, settled, seen = (purges_in(git.walk(head)) for head in (ours, theirs, checked, last_seen))
    result = Alignment(Side(ours), Side(theirs), last_seen)
    for name, purge in (here | there).items():
        earlier = [(result.theirs.head, there), (result.last_seen, seen), (checked, settled)]
        published = git.ancestry(*(head for head, known in earlier if purge.followed and name not in known))
        clean = git.ancestry(checked) if name in settled else set()
        rewriter = Rewriter(git, purge, clean=clean, published=published, progress=progress)
        for side in (result.theirs, result.ours):
            side.heads.append(side.head)
            side.head = rewriter.rewrite(side.head)
        result.last_seen, checked = rewriter.rewrite(result.last_seen), rewriter.rewrite(checked)
        result.rewriters.append(rewriter)
        result.followed += result.ours.head != result.ours.heads[-1]
        if name not in settled or any(side.head != side.heads[-1] for side in (result.ours, result.theirs)):
            result.to_erase.append(name)

    for side, other, known in ((result.ours, result.theirs, there), (result.theirs, result.ours, here)):
        for step, rewriter in enumerate(result.rewriters):
            if rewriter.erased:
                # Whoever had the purge has judged all that their history holds.
                judged = [other.head] if rewriter.purge.id in known else _records(git, side.head, rewriter.purge)
                _find_unseen(git, side, side.heads[step], result.rewriters[step:], git.ancestry(*judged))
    return result


def _records(git: Git, head: str, purge: Purge) -> list[str]:
    return [revision.id for revision in git.walk(head) if purge_id(revision) == purge.id and revision.is_own]


def _find_unseen(git: Git, side: Side, head: str, rewriters: list[Rewriter], judged: set[str]) -> None:
    """Add to a side what the first rewriter's purge has left in the commits of `head` that no one has judged."""

    def is_unseen(commit: str) -> bool:
        if commit not in rewriters[0].commits:
            return False
        for rewriter in rewriters:
            commit = rewriter.commits.get(commit, commit)
        return commit not in judged

    trail = _Trail(git, rewriters[0])
    for revision in git.walk(head):
        if is_unseen(revision.id):
            trail.follow(revision)
    live = {(path, blob) for path, _, blob in git.diff(None, head) if blob}
    found = trail.newest_descendants(live)
    side.namesakes |= (trail.namesakes & live) - found
    for rewriter in rewriters:
        # A later purge may name outright what this one only suspects.
        kept = (version for version in found if rewriter is rewriters[0] or version not in rewriter.erased)
        found = {(path, rewriter.scrubbed.get((path, blob), blob)) for path, blob in kept}
    side.descendants |= found


class _Trail:
    """Follows a purge's versions through commits that its maker never saw. Give it each after its parents."""

    def __init__(self, git: Git, rewriter: Rewriter) -> None:
        self._git = git
        self._purge = rewriter.purge
        self._erased = rewriter.erased
        self._deliberate = rewriter.deliberate
        self._telling = {self._prose(version) for version, cause in self._erased.items() if cause == BY_SAYING}
        # Made afresh on this side, with the same name and bytes as a version that may have been a template.
        self.namesakes: set[Version] = set()
        self._descendants: set[Version] = set()
        self._superseded: set[Version | None] = set()
        self._others: set[Version] = set()

    def follow(self, revision: Revision) -> None:
        for version, source in _steps(self._git, revision, self._leads_to):
            if version in self._erased:
                # A commit that git has made again, in a rebase, makes nothing afresh.
                is_fresh = source is None and (revision.is_own or not self._has_purged_text(version))
                if self._erased[version] == BY_FILE and is_fresh:
                    self.namesakes.add(version)
            elif not source and revision.id in self._deliberate:
                continue
            elif source or any(continues(prose, self._prose(version)) for prose in self._telling):
                self._descendants.add(version)
                self._superseded.add(source)
            else:
                self._others.add(version)

    def newest_descendants(self, live: set[Version]) -> set[Version]:
        """Return the last version of each descendant, and the files that it would be a guess to erase or to serve."""
        repeats = {version for version in (self.namesakes | self._others) & live if self._has_purged_text(version)}
        guessed = {version for version in live if self._erased.get(version) == BY_GUESS}
        return {
            *(version for version in self._descendants if version in live or version not in self._superseded),
            *repeats,
            *(version for version in guessed if not self._has_purged_text(version)),
        }

    def _leads_to(self, source: Version, path: str) -> bool:
        if source in self.namesakes:
            return source[0] == path and self._has_purged_text(source)
        return source in self._descendants or (source in self._erased and bool(self._prose(source)))

    def _prose(self, version: Version) -> str:
        return prose_of(self._git.blob(version[1]))

    def _has_purged_text(self, version: Version) -> bool:
        text = text_of(self._git.blob(version[1]))
        return not is_form(text) and fingerprint(text) in self._purge.fingerprints


def _steps(
    git: Git, revision: Revision, leads_to: Callable[[Version, str], bool]
) -> list[tuple[Version, Version | None]]:
    """Return each version of a memory that a commit made, with any purged or suspect one that it seems made from."""
    parent, *others = revision.parents or [""]
    changes = [change for change in git.changes(revision) if role_of(change.path) == "memory"]
    before = {path: (path, old) for path, old, _ in changes if old}
    has_left = any(leads_to(before[path], "") for path, _, new in changes if not new)
    renames = git.renames(git.revision(parent).tree, revision.tree) if has_left else {}
    steps = []
    for path, _, new in changes:
        sides = [(original_of(path), blob) for other in others if (blob := git.blob_at(other, original_of(path)))]
        if new and (path, new) not in sides:
            names = (path, renames.get(path, ""), original_of(path))
            sources = [*(before[name] for name in names if name in before), *sides]
            steps.append(((path, new), next((source for source in sources if leads_to(source, path)), None)))
    return steps
