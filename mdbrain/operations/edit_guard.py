"""Keeps an agent from replacing text that a person changed by hand, until the agent has been shown it."""

from mdbrain.errors import ConflictError
from mdbrain.memory.document import read_document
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
    shown[path] = (text, view.bookmarks.head())


def refuse_unseen_edit(transaction: Transaction, path: str, shown: Shown) -> None:
    """Follow a memory's text back to a version that was shown, or that a program wrote whole.

    A change of header or name, or an addition at the end, keeps a hand edit before it, so the search goes on.
    """
    view = transaction.view
    history = view.history

    def text_of(blob: str | None) -> str | None:
        return read_document(transaction.git.blob(blob)).text if blob else None

    shown_text, shown_at = shown.get(path, (None, ""))
    shown_sequence = history.sequence_of(shown_at) or 0
    blob = view.catalog.committed(path)
    text = text_of(blob) or ""
    for step in history.changes_to(path):
        # The text alone is not enough: putting back what the agent once saw is a hand edit too.
        if text == shown_text and step.sequence <= shown_sequence:
            return
        point = history.point(step.sequence)
        if step.new != blob or point.action in _PASSING_ON:
            continue
        old = history.change_in(step.sequence, step.renamed_from).old if step.renamed_from else step.old
        earlier = text_of(old)
        if earlier != text and point.actor in _BY_HAND:
            break
        if not earlier or not text.startswith(earlier):
            return
        blob, text = old, earlier
    raise UnseenEditError(path)
