"""Chooses which of the messages in hosts' histories may go to a model. When in doubt, it leaves one out."""

import math
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mdbrain.consolidation.by_model.asking import key_of
from mdbrain.consolidation.past_chats.found import view_from
from mdbrain.store import gate
from mdbrain.store.chats.marks import PRIVATE, STARTED, UNATTENDED, marked_at
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.layout import MAIN
from mdbrain.store.projects.identities import main_store, owner_of, sibling_stores
from mdbrain.store.state.names import DECIDED_MESSAGES
from mdbrain.store.view import View
from mdbrain.text.privacy.logins import speaks_of_credential
from mdbrain.text.privacy.off_record import asks_not_to_save, private_spans
from mdbrain.transcripts.histories import Typed, typed_in

# Most hosts do not mark a paste, and a longer message is mostly one.
MAX_CHARS = 2000
MAX_LINES = 20
# The agent's side is not read, so any reply this short may be the credential that it asked for.
_REPLY_WORDS = 4
# A shell line, a slash command, or a host's own notice.
_NOT_A_MESSAGE = r"\s*(?:[!/]|<[a-z]+[-_])"
_FENCED = r"(?s)(```|~~~).*?(?:\1|\Z)"
_UNSEEN = "mdbrain's hooks did not see their chat, as under MDBRAIN_OFF"

# A host's name, its settings folder, and the identity that it was installed for, if any.
History = tuple[str, Path, str | None]


@dataclass(frozen=True)
class Message:
    key: str
    host: str
    typed: Typed


class Places:
    """What holds in each directory that a chat was in."""

    def __init__(self, view: View) -> None:
        self._main, self._identity = main_store(view.layout)
        self._owners: dict[str, str | None] = {}
        self.view_of = cache(lambda directory: view_from(view, directory))
        self._exists = cache(lambda directory: Path(directory).is_absolute() and os.path.isdir(directory))

    def why_closed(self, directory: str, identity: str | None) -> str:
        """A folder that is gone may have been a checkout of a disabled project, or another identity's."""
        if not self._exists(directory):
            return "their folder is unknown or gone"
        if directory not in self._owners:
            self._owners[directory] = owner_of(self._main, directory)
        if ({self._owners[directory], identity} - {None} or {MAIN}) != {self._identity}:
            return "they are another identity's"
        return "memory is off in their project" if gate.why_closed(self.view_of(directory)) else ""

    def is_open(self, directory: str) -> bool:
        """Return whether what was once sent from a directory may still be used."""
        return not self.why_closed(directory, self._identity)


def _decided(view: View) -> set[str]:
    return set((read_file(view.layout.state_file(DECIDED_MESSAGES)) or b"").decode(errors="replace").split())


def never_send(view: View, moments: Iterable[tuple[float, str]]) -> None:
    """Record messages by time and chat. This outlasts a purge, after which the rest are read afresh."""
    keys = _decided(view) | {key_of(time, chat) for time, chat in moments}
    replace_file(view.layout.state_file(DECIDED_MESSAGES), "\n".join(sorted(keys)).encode(), durably=True)


def new_messages(
    view: View,
    places: Places,
    histories: Sequence[History],
    since: float,
    sent: Collection[str],
    left_out: Counter[str],
) -> Iterator[Message]:
    """Yield each message that has not been `sent`, as it may go. Those of closed places are counted, by cause."""
    seen = set(sent)
    decided = _decided(view)
    others = list(sibling_stores(view.layout).values())

    started = cache(lambda chat: marked_at(view.layout, chat, STARTED))

    @cache
    def closed_from(chat: str) -> float:
        """Return the time from which the hooks' marks keep a chat out."""
        if marked_at(view.layout, chat, UNATTENDED) or any(marked_at(other, chat, STARTED) for other in others):
            return 0
        return marked_at(view.layout, chat, PRIVATE) or math.inf

    for host, home, identity in histories:
        off_the_record: set[str] = set()
        spoke_of_secret: dict[str, bool] = {}
        history = list(typed_in(host, home))
        # A run that is switched off writes nothing. It is known by having no mark while the host's other chats got one.
        watched_since = min(filter(None, (started(typed.chat) for typed in history)), default=math.inf)
        for typed in history:
            is_unseen = typed.time > watched_since and not started(typed.chat)
            if why := places.why_closed(typed.directory, identity) or (_UNSEEN if is_unseen else ""):
                left_out[why] += typed.time >= since
                continue
            follows_secret = spoke_of_secret.get(typed.chat, False)
            spoke_of_secret[typed.chat] = speaks_of_credential(typed.text[-MAX_CHARS:])
            key = key_of(typed.time, typed.chat, typed.text)
            if typed.chat in off_the_record or typed.time >= closed_from(typed.chat):
                continue
            # Later messages may go on about it. The hooks' mark says the same, but it expires.
            if private_spans(typed.text):
                off_the_record.add(typed.chat)
            if key in seen:
                continue
            if decided and key_of(typed.time, typed.chat) in decided:
                continue
            # The request may be for all that follows, and not for this message alone.
            if asks_not_to_save(typed.text):
                off_the_record.add(typed.chat)
            elif typed.time >= since and (text := _own_words(typed.text, follows_secret)):
                seen.add(key)
                yield Message(key, host, typed._replace(text=text))


def _own_words(text: str, follows_secret: bool) -> str:
    def is_long(words: str) -> bool:
        return len(words) > MAX_CHARS or words.count("\n") >= MAX_LINES

    if re.match(_NOT_A_MESSAGE, text) or is_long(re.sub(_FENCED, "", text).strip()):
        return ""
    # The gate sees the code too, since a private span may begin or end in it.
    kept = gate.to_keep(text, is_typed=True, expects_secret=follows_secret or len(text.split()) <= _REPLY_WORDS)
    # What the gate takes out may be one end of a fence.
    if any(kept.count(fence) != text.count(fence) for fence in ("```", "~~~")):
        return ""
    kept = re.sub(_FENCED, "", kept).strip()
    return "" if kept.isascii() and len(kept.split()) < 2 else kept
