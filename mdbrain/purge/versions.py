"""Works out which versions in history are one memory's, for a purge.

A name can be used again, and notes can begin from one template, so neither shows that two files are one memory. A
memory is one unbroken life of a file, with the earlier lives that it provably continues under other names.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mdbrain.memory.descent import continues, is_form, prose_of, text_of
from mdbrain.memory.document import read_document
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import role_of
from mdbrain.store.purge.record import DESCENDANT, WITHHOLDING, original_of
from mdbrain.store.view import View
from mdbrain.text.fingerprint import fingerprint

# These commits bring a version back, or bring it over, and do not write it anew.
_RESTORING = ("undo", "rollback", "send")
_WRITTEN_ELSEWHERE = ("hand", "git", "import")


@dataclass(frozen=True)
class Version:
    path: str
    blob: str
    sequence: int = field(compare=False)
    time: int = field(compare=False)
    actor: str = field(compare=False)


@dataclass(eq=False)
class _Life:
    """A file from when it appeared, oldest version first. `source` is the (path, blob) that git says it was before."""

    versions: list[Version] = field(default_factory=list)
    source: tuple[str, str] | None = None


@dataclass
class Found:
    """The versions to erase, oldest first, and the paths of files that only seem related.

    `identifying` are the versions whose text could be no other memory's. `common` are those whose text could.
    """

    versions: list[Version]
    identifying: list[Version]
    common: list[Version]
    spared: list[str]


class _History:
    def __init__(self, view: View, git: Git) -> None:
        self._git = git
        self._lives: dict[str, list[_Life]] = {}
        self._rows: dict[str, list[tuple[Version, str | None, str | None, str]]] = {}
        self._prose: dict[str, str] = {}
        # The blobs that a sync has put before the person, as made from a purged memory.
        self.descendants: set[str] = set()
        for revision in git.walk(view.layout.head()):
            self.descendants.update(revision.noted(DESCENDANT) if revision.action == WITHHOLDING else ())

        self._removed: dict[tuple[int, str], str] = {}
        # The descendants that each commit changed.
        self._touched: dict[int, list[tuple[str, str, str]]] = {}
        for change, point in view.history.every_change():
            if change.new is None:
                self._removed[change.sequence, change.path] = change.old or ""
            elif role_of(change.path) == "memory":
                version = Version(change.path, change.new, change.sequence, point.time, point.actor)
                self._rows.setdefault(change.path, []).append((version, change.old, change.renamed_from, point.id))
                if change.old and change.old in self.descendants:
                    self._touched.setdefault(change.sequence, []).append((change.path, change.old, change.new))

    def prose(self, blob: str) -> str:
        if blob not in self._prose:
            self._prose[blob] = prose_of(self._git.blob(blob))
        return self._prose[blob]

    def saying(self, version: Version) -> str:
        """Return a value that is equal for two versions which say the same, in the text and in the header."""
        return fingerprint(self.prose(version.blob))

    @property
    def paths(self) -> list[str]:
        return list(self._rows)

    def versions(self) -> Iterator[Version]:
        return (row[0] for rows in self._rows.values() for row in rows)

    def lives(self, path: str) -> list[_Life]:
        """Return each life of a path, the one that changed last at the end."""
        if path not in self._lives:
            self._lives[path] = sorted(self._split(path), key=lambda life: life.versions[-1].sequence)
        return self._lives[path]

    def _split(self, path: str) -> list[_Life]:
        lives: list[_Life] = []
        holders: dict[str | None, _Life] = {}
        for version, old, source, commit in self._rows.get(path, ()):
            revision = self._git.revision(commit)
            is_merge = len(revision.parents) > 1
            if version.blob in holders and (is_merge or revision.action in _RESTORING):
                life = holders[version.blob]
            elif old in holders and not self._writes_over_descendant(old, version.blob):
                life = holders[old]
            else:
                gone = self._removed.get((version.sequence, source or ""))
                lives.append(life := _Life(source=(source, gone) if source and gone else self._moved_from(version)))
            if is_merge and version.blob not in holders:  # it combines both sides' texts
                sides = (holders.get(self._git.blob_at(parent, path)) for parent in revision.parents)
                for other in {side for side in sides if side and side is not life}:
                    life.versions[:0] = other.versions
                    holders |= dict.fromkeys((item.blob for item in other.versions), life)
                    lives.remove(other)
            life.versions.append(version)
            holders[version.blob] = life
        return lives

    def _moved_from(self, born: Version) -> tuple[str, str] | None:
        """Return the descendant that a file continues, if its name was used again at once and so git sees no rename."""
        for path, old, new in self._touched.get(born.sequence, ()):
            if self._writes_over_descendant(old, new) and continues(self.prose(old), self.prose(born.blob)):
                return path, old
        return None

    def _writes_over_descendant(self, old: str | None, new: str) -> bool:
        return bool(old and old in self.descendants and not continues(self.prose(old), self.prose(new)))

    def holding(self, path: str, blob: str | None, before: float = float("inf")) -> _Life | None:
        """Return the life in which a path last had this blob."""
        found = [
            (version.sequence, number)
            for number, life in enumerate(self.lives(path))
            for version in life.versions
            if version.blob == blob and version.sequence < before
        ]
        return self.lives(path)[max(found)[1]] if found else None


def find_versions(view: View, git: Git, path: str) -> Found:
    history = _History(view, git)
    lives = history.lives(path)
    if not lives:
        return Found([], [], [], [])
    # What a sync has asked about comes first, even if its name has since been used again.
    asked = (life for life in lives if history.descendants.intersection(item.blob for item in life.versions))
    current = next(asked, None) or history.holding(path, view.catalog.committed(path)) or lives[-1]
    own, spared = _own_lives(history, current)
    mine = sorted((version for life in own for version in life.versions), key=lambda version: version.sequence)
    last = current.versions[-1]
    sayings = set(map(history.saying, mine))

    others = _lives_with_the_same_text(history, git, mine, own)
    repeats = [life for life in others if _is_repeat(history, git, life, mine, last)]
    # What another memory began from, or moved on from, is a template.
    templates = {history.saying(version) for life in others if life not in repeats for version in life.versions}
    templates |= {history.saying(version) for version in mine if is_form(history.prose(version.blob))}
    copies = [item for life in repeats for item in life.versions if history.saying(item) in sayings - templates]
    theirs = {version for life in others for version in life.versions}.difference(copies, [last])
    versions = list(dict.fromkeys(version for version in (*mine, *copies) if version not in theirs))
    if any(version not in versions for life in lives if life not in own for version in life.versions):
        spared.add(path)

    # What was first typed or pasted may be a template too, which only another machine has used again.
    first = next((version for version in mine if history.prose(version.blob)), last)
    is_doubtful = first.actor in _WRITTEN_ELSEWHERE and history.saying(first) != history.saying(last)
    doubtful = templates | {history.saying(first)} if is_doubtful else templates
    return Found(
        versions=versions,
        identifying=[version for version in versions if history.saying(version) not in doubtful],
        common=[version for version in versions if history.saying(version) in templates],
        spared=sorted(spared),
    )


def _lives_with_the_same_text(history: _History, git: Git, mine: list[Version], own: list[_Life]) -> list[_Life]:
    """Return the other lives that ever had one of a memory's texts. This reads every version, so it skips headers."""
    texts = {blob: fingerprint(text_of(git.blob(blob))) for blob in {item.blob: None for item in history.versions()}}
    wanted = {texts[version.blob] for version in mine}
    paths = {version.path for version in history.versions() if texts[version.blob] in wanted}
    return [life for path in sorted(paths) for life in history.lives(path) if life not in own]


def _own_lives(history: _History, current: _Life) -> tuple[list[_Life], set[str]]:
    """Return a memory's lives under each of its names and as conflict copies, and names that it only may have had."""
    own, spared = [current], set()
    for life in own:
        born = life.versions[0]
        found: list[_Life | None] = []
        if life.source and continues(history.prose(life.source[1]), history.prose(born.blob)):
            found.append(history.holding(*life.source, before=born.sequence))
        elif life.source and history.prose(life.source[1]):
            spared.add(life.source[0])
        for name in history.paths:
            if name != born.path and ".conflict-" in name and original_of(name) == born.path:
                found += [copy for copy in history.lives(name) if copy.versions[0].sequence >= born.sequence]
        own += [other for other in found if other and other not in own]
    return own, spared


def _is_repeat(history: _History, git: Git, life: _Life, mine: list[Version], last: Version) -> bool:
    """Return whether a life ends by saying what this memory does.

    One that was put aside as a duplicate, or that lost a conflict over the name, may say what any version did.
    """
    end = life.versions[-1]
    has_lost = read_document(git.blob(end.blob)).invalid or any(version.path == end.path for version in mine)
    return history.saying(end) in map(history.saying, mine if has_lost else [last])
