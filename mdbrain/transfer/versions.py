"""Works out which versions in history are one memory's, for a purge.

A name can be used again, and notes can begin from one template, so neither shows that two files are one memory. A
memory is one unbroken life of a file, with the earlier lives that it provably continues under other names.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mdbrain.memory.descent import continues, is_blank, text_of
from mdbrain.memory.document import read_document
from mdbrain.memory.fingerprint import fingerprint
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import role_of
from mdbrain.store.purge.record import original_of, saying_mark
from mdbrain.store.view import View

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
        self._removed: dict[tuple[int, str], str] = {}
        for change, point in view.history.every_change():
            if change.new is None:
                self._removed[change.sequence, change.path] = change.old or ""
            elif role_of(change.path) == "memory":
                version = Version(change.path, change.new, change.sequence, point.time, point.actor)
                self._rows.setdefault(change.path, []).append((version, change.old, change.renamed_from, point.id))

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
            elif old in holders:
                life = holders[old]
            else:
                gone = self._removed.get((version.sequence, source or ""))
                lives.append(life := _Life(source=(source, gone) if source and gone else None))
            if is_merge and version.blob not in holders:  # it combines both sides' texts
                sides = (holders.get(self._git.blob_at(parent, path)) for parent in revision.parents)
                for other in {side for side in sides if side and side is not life}:
                    life.versions[:0] = other.versions
                    holders |= dict.fromkeys((item.blob for item in other.versions), life)
                    lives.remove(other)
            life.versions.append(version)
            holders[version.blob] = life
        return lives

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
    current = history.holding(path, view.catalog.committed(path)) or lives[-1]
    last = current.versions[-1]
    own, spared = _own_lives(history, git, current)
    mine = sorted((version for life in own for version in life.versions), key=lambda version: version.sequence)
    if len(lives) > 1:
        spared.add(path)

    texts = {version.blob: text_of(git.blob(version.blob)) for version in history.versions()}
    marks = {blob: fingerprint(text) for blob, text in texts.items()}
    wanted = {marks[version.blob] for version in mine}
    alike = {version.path for version in history.versions() if marks[version.blob] in wanted}
    others = [life for name in sorted(alike) for life in history.lives(name) if life not in own]
    repeats = _repeats(git, others, mine, last)

    # A text that another memory began from, or moved on from, is a template.
    common = {marks[version.blob] for version in mine if is_blank(texts[version.blob])}
    common |= wanted & {marks[item.blob] for life in others if life not in repeats for item in life.versions}
    copies = [item for life in repeats for item in life.versions if marks[item.blob] in wanted - common]
    theirs = {version for life in others for version in life.versions}.difference(copies, [last])
    versions = list(dict.fromkeys(version for version in (*mine, *copies) if version not in theirs))
    if all(version in versions for life in lives for version in life.versions):
        spared.discard(path)

    # What was first typed or pasted may be a template too, which only another machine has used again.
    first = next((version for version in mine if not is_blank(texts[version.blob])), last)
    may_be_common = {marks[first.blob]} - {marks[last.blob]} if first.actor in _WRITTEN_ELSEWHERE else set()
    taken = {saying_mark(git.blob(version.blob)) for version in theirs if marks[version.blob] in wanted}
    identifying = [
        version
        for version in versions
        if marks[version.blob] not in common | may_be_common and saying_mark(git.blob(version.blob)) not in taken
    ]
    return Found(versions, identifying, [item for item in versions if marks[item.blob] in common], sorted(spared))


def _own_lives(history: _History, git: Git, current: _Life) -> tuple[list[_Life], set[str]]:
    """Return a memory's lives under each of its names and as conflict copies, and names that it only may have had."""
    own, spared = [current], set()
    for life in own:
        born = life.versions[0]
        found: list[_Life | None] = []
        if life.source and continues(git.blob(life.source[1]), git.blob(born.blob)):
            found.append(history.holding(*life.source, before=born.sequence))
        elif life.source and not is_blank(text_of(git.blob(life.source[1]))):
            spared.add(life.source[0])
        for name in history.paths:
            if name != born.path and ".conflict-" in name and original_of(name) == born.path:
                found += [copy for copy in history.lives(name) if copy.versions[0].sequence >= born.sequence]
        own += [other for other in found if other and other not in own]
    return own, spared


def _repeats(git: Git, others: list[_Life], mine: list[Version], last: Version) -> list[_Life]:
    """Return the lives that end by saying what this memory does.

    One that was put aside as a duplicate, or that lost a conflict over the name, may say what any version did.
    """

    def read(version: Version) -> tuple[tuple[str, str], bool]:
        document = read_document(git.blob(version.blob))
        return (fingerprint(document.text), fingerprint(document.description)), document.invalid

    sayings = {read(version)[0] for version in mine}
    names = {version.path for version in mine}
    repeats = []
    for life in others:
        saying, is_invalid = read(life.versions[-1])
        if saying == read(last)[0] or (saying in sayings and (is_invalid or life.versions[-1].path in names)):
            repeats.append(life)
    return repeats
