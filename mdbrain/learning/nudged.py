"""What a chat's model saves after a nudge is learning: it obeys `learning.mode`, and stands in for the rules."""

from mdbrain.errors import InputError
from mdbrain.memory.terms import word_terms
from mdbrain.store.state.marks import UNATTENDED, marked_at
from mdbrain.store.state.nudges import Nudge, open_nudges
from mdbrain.store.state.turns import open_text, why_not_learning
from mdbrain.store.view import View


def answered_nudge(view: View, chat: str, text: str) -> Nudge | None:
    """Return the nudge that a save answers. Of several in one project, it is the one whose prompt is most like it."""
    nudges = open_nudges(view, chat)
    if len(nudges) < 2:
        return next(iter(nudges), None)
    words = set(word_terms(text))
    return max(nudges, key=lambda nudge: len(words & set(word_terms(open_text(view.layout, nudge.chat + nudge.turn)))))


def needs_review(view: View, nudge: Nudge) -> bool:
    """Return whether a save that answers a nudge must wait. Learning may also have been turned off since."""
    if marked_at(view.layout, nudge.chat, UNATTENDED):
        view.go_unattended()
    if reason := why_not_learning(view):
        raise InputError(f"Nothing is learned, because {reason}.")
    return view.settings.text("learning.mode") == "review"
