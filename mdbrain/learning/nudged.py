"""What a chat's model saves after a nudge, or with no person there, is learning, and obeys the settings for that."""

from mdbrain.errors import InputError
from mdbrain.memory.terms import word_terms
from mdbrain.store.state.marks import UNATTENDED, marked_at
from mdbrain.store.state.nudges import Nudge, open_nudges
from mdbrain.store.state.turns import note_saved, open_text, why_not_learning
from mdbrain.store.view import View


def needs_review(view: View, chat: str, text: str) -> bool:
    """Return whether a save must wait, or refuse it. If it may be from one of several chats, any can make it wait."""
    nudges = open_nudges(view, chat)
    likeliest = _likeliest(view, nudges, text)
    if likeliest is None:
        return False
    if likeliest.is_shown and (reason := why_not_learning(view)):
        raise InputError(f"Nothing is learned, because {reason}.")
    if "off" in _modes(view, likeliest):
        raise InputError("Nothing is saved from a scripted chat, because learning.unattended is off.")
    return any(mode != "auto" for nudge in nudges for mode in _modes(view, nudge))


def note_save(view: View, chat: str, text: str) -> None:
    """Tell the turn that a save is from, so that the same thing is not learned from it again."""
    if nudge := _likeliest(view, open_nudges(view, chat), text):
        note_saved(view, nudge.chat + nudge.turn, text)


def _modes(view: View, nudge: Nudge) -> list[str]:
    applies = {"learning.mode": nudge.is_shown, "learning.unattended": marked_at(view.layout, nudge.chat, UNATTENDED)}
    return [view.settings.text(name) for name in applies if applies[name]]


def _likeliest(view: View, nudges: list[Nudge], text: str) -> Nudge | None:
    """Of several turns in one project, a save is taken to be from the one whose prompt is most like it."""
    if len(nudges) < 2:
        return next(iter(nudges), None)
    words = set(word_terms(text))
    return max(nudges, key=lambda nudge: len(words & set(word_terms(open_text(view.layout, nudge.chat + nudge.turn)))))
