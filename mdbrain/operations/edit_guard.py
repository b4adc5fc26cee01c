"""Keeps an agent from replacing text that a person changed by hand, until the agent has been shown it."""

from mdbrain.errors import ConflictError
from mdbrain.memory.document import read_document
from mdbrain.operations.history import steps_of
from mdbrain.store.layout import id_of
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction

# By path: the text that an agent was last shown whole, and the store's newest commit at the time.
Shown = dict[str, tuple[str, str]]

_BY_HAND = ("hand", "git")
# These only bring a version back or in, so the commit that first had it says who wrote it.
_PASSING_ON = ("undo", "rollback", "merge")


class UnseenEditError(ConflictError):
    """The memory at `path` holds a hand edit that the agent has not been shown."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{id_of(path)} was edited by hand, so it was not replaced.", "Read it, then save again.")
        self.path = path


def note_shown(view: View, shown: Shown, path: str, text: str) -> None:
    shown[path] = (text, view.cache.note("head"))


def refuse_unseen_edit(transaction: Transaction, path: str, shown: Shown) -> None:
    """Follow a memory's text back to a version that was shown, or that a program wrote whole.

    A change of header or name, or an addition at the end, keeps a hand edit before it, so the search goes on.
    """
    view = transaction.view
    query = "SELECT old, new, actor, action FROM changes JOIN commits USING (sequence) WHERE sequence = ? AND path = ?"

    def text_of(blob: str | None) -> str | None:
        return read_document(transaction.git.blob(blob)).text if blob else None

    shown_text, shown_at = shown.get(path, (None, ""))
    (shown_sequence,) = view.cache.db.execute(
        "SELECT total(sequence) FROM commits WHERE id = ?", (shown_at,)
    ).fetchone()
    blob = view.catalog.committed(path)
    text = text_of(blob) or ""
    for step in steps_of(view, path):
        # The text alone is not enough: putting back what the agent once saw is a hand edit too.
        if text == shown_text and step.sequence <= shown_sequence:
            return
        old, new, actor, action = view.cache.db.execute(query, (step.sequence, step.path)).fetchone()
        if new != blob or action in _PASSING_ON:
            continue
        if step.renamed_from:
            old = view.cache.db.execute(query, (step.sequence, step.renamed_from)).fetchone()[0]
        earlier = text_of(old)
        if earlier != text and actor in _BY_HAND:
            break
        if not earlier or not text.startswith(earlier):
            return
        blob, text = old, earlier
    raise UnseenEditError(path)
