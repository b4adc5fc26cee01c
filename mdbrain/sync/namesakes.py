"""Two memories that two machines each made at one path: whether they are one memory, or only share a name."""

from mdbrain.memory.descent import text_of
from mdbrain.memory.document import read_document
from mdbrain.memory.keys import fold, made_keys
from mdbrain.memory.splice import new_file
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import key_of, role_of
from mdbrain.store.scopes import scope_of
from mdbrain.sync.sides import Work
from mdbrain.text.fingerprint import fingerprint


def common_start(git: Git, path: str, here: Work, there: Work) -> bytes | None:
    """Return what stands in for the version that both began from, or None if their texts cannot be combined."""
    files = [git.content(side.changes[path].new) or b"" for side in (here, there)]
    texts = {text_of(data) for data in files}
    if len(texts) == 1 or "" in texts:
        return b""
    if len({read_document(data).pending for data in files}) > 1:
        return None  # text that waits for review joins none that is in force
    if path in here.only_appended | there.only_appended:
        return new_file({"kind": "fact"}, "")
    saved = {_first_text(git, path, side) for side in (here, there)}
    text = saved.pop()
    return new_file({"kind": "fact"}, text) if text and not saved else None


def part_namesakes(git: Git, here: Work, there: Work, now: int) -> tuple[str, str]:
    """Return the two heads, with another key for one of any two memories whose key was only made from their words.

    Ours moves if it can, since no other machine knows it by that key. The move is a commit of its own, which purge and
    history follow as they do any rename.
    """
    moves: dict[Work, dict[str, bytes | None]] = {here: {}, there: {}}
    taken: dict[Work, dict[str, str | None]] = {}
    for path, (_, old, blob) in here.changes.items():
        theirs = there.changes[path].new if path in there.changes else None
        if (
            old
            or not blob
            or not theirs
            or role_of(path) != "memory"
            or common_start(git, path, here, there) is not None
        ):
            continue
        for side, other in ((here, there), (there, here)):
            if text := _text_behind_key(git, path, side):
                taken = taken or {
                    work: {fold(name): new for name, _, new in git.diff(None, work.head)} for work in (here, there)
                }
                free = _free_path(git, scope_of(path), text, taken[side], taken[other])
                moves[side] |= {path: None, free: git.content(side.changes[path].new)}
                taken[side][fold(free)] = side.changes[path].new
                break
    ours, theirs = (
        git.write_commit([side.head], files, "sync", "move", (now, now)) if files else side.head
        for side, files in moves.items()
    )
    return ours, theirs


def _first_text(git: Git, path: str, side: Work) -> str:
    """Return the text that a memory was first saved with. A file that the person made themselves has none."""
    start = side.starts.get(path)
    return text_of(git.blob(start.blob)) if start and start.revision.action not in ("edit", "commit") else ""


def _text_behind_key(git: Git, path: str, side: Work) -> str:
    """Return the text that a memory's key was made from, or "" if someone chose the key."""
    text, key = _first_text(git, path, side), key_of(path)
    stem, _, number = key.rpartition("-")
    made = next(made_keys(text))
    return text if key == made or (stem == made and number.isdigit()) else ""


def _free_path(git: Git, scope: str, text: str, own: dict[str, str | None], others: dict[str, str | None]) -> str:
    """Return the first path for a text that neither side uses, or at which the other side has the same text."""

    def is_free(path: str) -> bool:
        blob = others.get(fold(path))
        return fold(path) not in own and (not blob or fingerprint(text_of(git.blob(blob))) == fingerprint(text))

    return next(filter(is_free, (f"{scope}/{key}.md" for key in made_keys(text))))
