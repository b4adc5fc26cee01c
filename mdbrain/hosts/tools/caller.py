"""Which chat a tool call is from, and so where it works and what it may do.

A plugin names the chat, and so does a host whose hooks call this server. Any other call is matched by its project with
the chats whose hooks have been heard. If it may be from one of several, the strictest of them holds.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from mdbrain.errors import InputError
from mdbrain.operations.write.agent import Leave
from mdbrain.store.cache.catalog import Row
from mdbrain.store.chats.marks import UNATTENDED, marked_at
from mdbrain.store.chats.prompts import TURNED_OFF, Prompt, latest_prompt, recent_prompts, was_typed
from mdbrain.store.chats.records import SENT
from mdbrain.store.chats.sent import WHOLE, load_sent, save_sent
from mdbrain.store.chats.turns import note_saved
from mdbrain.store.layout import MAIN, Layout
from mdbrain.store.projects.identities import main_store
from mdbrain.store.projects.identity_list import listed_identities, store_of
from mdbrain.store.view import View
from mdbrain.text.terms import word_terms

_MAX_CHATS = 256


@lru_cache(maxsize=_MAX_CHATS)
def _shown_to(_root: str, _directory: str | None, _chat: str) -> dict[str, int]:
    """Return the version of each memory that this process has shown whole to a chat. Losing it costs one refusal."""
    return {}


@dataclass(frozen=True)
class Caller:
    """`prompts` has the latest of each chat that may be calling, the likeliest first. A plain MCP client has none."""

    layout: Layout
    directory: str | None
    # The chat's id, where its host gives one.
    chat: str = ""
    prompts: list[Prompt] = field(default_factory=list)

    @property
    def _shown(self) -> dict[str, int]:
        return _shown_to(self.layout.root, self.directory, self.chat or "".join(p.chat for p in self.prompts[:1]))

    @property
    def shows_notices(self) -> bool:
        """Whether the person will see a notice in this chat. If not, only the agent can tell them."""
        return any(prompt.is_open and prompt.shows_notices for prompt in self.prompts[:1]) and not self._is_unattended

    @property
    def _is_unattended(self) -> bool:
        at_work = (prompt for prompt in self.prompts if prompt.is_open or self.chat)
        return any(marked_at(self.layout, prompt.chat, UNATTENDED) for prompt in at_work)

    def note_shown(self, row: Row) -> None:
        self._shown[row.path] = row.version

    def note_written(self, row: Row) -> None:
        """Keep a memory that the chat has just written from being told to it. If the chat is in doubt, all are told."""
        chats = [self.chat] if self.chat else [prompt.chat for prompt in self.prompts if prompt.is_open]
        if len(chats) == 1:
            with suppress(OSError), SENT.lock(self.layout, chats[0]):  # the save has landed, and an echo does no harm
                sent = load_sent(self.layout, chats[0])
                sent.note(row.path, row.version, WHOLE)
                save_sent(self.layout, chats[0], sent)

    def has_seen(self, row: Row) -> bool:
        """Return whether the chat was given a memory whole and as it is now, by a tool or in its context."""
        if self._shown.get(row.path) == row.version:
            return True
        chats = [self.chat] if self.chat else [prompt.chat for prompt in self.prompts]
        told = (load_sent(self.layout, chat).told_of(row.path, row.version) for chat in chats)
        return bool(chats) and all(WHOLE in parts for parts in told)

    def quoting(self, quote: str) -> "Caller":
        """Return the caller as a quote gives it away: the chat in which those words were typed."""
        found = [prompt for prompt in self.prompts if was_typed(self.layout, prompt.chat, quote)]
        return replace(self, prompts=found[:1]) if found else self

    def refuse_off_record(self, text: str) -> None:
        if any(prompt.is_open and prompt.is_withheld for prompt in self.prompts):
            where = ", in this chat or another that is at work here" if len(self.prompts) > 1 else ""
            raise InputError(f"Nothing was saved, because the user's message is off the record{where}.")
        if any(prompt.echoes_private(text) for prompt in self.prompts):
            raise InputError(
                "Nothing was saved, because it shares words with what the user said off the record or in private.",
                "If it is about something else, they can save it with `mdbrain remember`.",
            )

    def leave(self, view: View, quote: str = "", text: str = "") -> Leave:
        """Return what this call may do, with a quote that is to back a text."""
        unattended = view.settings.text("learning.unattended") if self._is_unattended else "auto"
        if unattended == "off":
            raise InputError("Nothing is saved from a scripted chat, because learning.unattended is off.")
        is_reviewed = "review" in (unattended, view.settings.text("learning.mode"))
        if not self.prompts:
            return Leave(self.has_seen, is_reviewed, may_make_rule=True)
        prompt = self.prompts[0]
        # Any typed words would pass for a quote, so they must at least speak of something that the text does.
        is_about = not set(word_terms(quote)).isdisjoint(word_terms(text))
        is_backed = is_about and was_typed(self.layout, prompt.chat, quote)
        is_fresh = is_backed and prompt.is_open and was_typed(self.layout, prompt.chat, quote, in_latest=True)
        return Leave(self.has_seen, is_reviewed, may_make_rule=is_backed, asked_at=prompt.time if is_fresh else 0)

    def note_save(self, view: View, text: str) -> None:
        """Tell the open turns what was saved, so that the same thing is not learned from them again."""
        for prompt in self.prompts:
            if prompt.is_open:
                note_saved(view, prompt.chat + prompt.turn, text)


def find_caller(view: View, chat: str = "", parent: str = "") -> Caller:
    """Return who is calling a server that sees this view, or refuse a call that may come from where memory is off."""
    layout = view.layout
    if chat:
        prompts = [latest_prompt(layout, parent or chat) or _without_prompt(parent or chat)]
    else:
        prompts = _possible_callers(view)
    if refusal := TURNED_OFF if view.is_disabled else max((prompt.refusal for prompt in prompts), default=""):
        raise InputError(refusal)
    # What is saved in a project stays there, also if the chat or the server began outside it.
    directory = view.directory if view.project or not prompts else prompts[0].directory or view.directory
    return Caller(layout, directory, chat, prompts)


def _without_prompt(chat: str) -> Prompt:
    prompt = Prompt(chat)
    prompt.is_open = prompt.shows_notices = False
    return prompt


def _possible_callers(view: View) -> list[Prompt]:
    prompts = recent_prompts(view.layout, view.now)
    if view.project:
        prompts = [prompt for prompt in prompts if prompt.place == view.project.root]
    else:
        # A server outside any project may be serving a chat anywhere.
        _refuse_other_identities(view)
        prompts = [prompt for prompt in prompts if _may_be_calling(prompt) or not prompt.place]
    at_work = [prompt for prompt in prompts if prompt.is_open]
    # A sub-agent may outlive its turn, so a refused chat that is the only one here is still the likeliest caller.
    allowed = [prompt for prompt in prompts if not prompt.refusal]
    return sorted(at_work or allowed or prompts, key=lambda prompt: -prompt.time)


def _may_be_calling(prompt: Prompt) -> bool:
    return prompt.is_open and not prompt.names_itself


def _refuse_other_identities(view: View) -> None:
    if view.layout.chosen_by not in ("directory", "default"):
        return
    main = main_store(Layout(view.layout.home))[0]
    for name in {MAIN, *listed_identities(main)} - {view.layout.identity}:
        if any(map(_may_be_calling, recent_prompts(Layout(store_of(main, name)), view.now))):
            raise InputError(
                f"No memory is used, because this call may be from a chat of the identity {name}, "
                f"but its host runs mdbrain's server for {view.layout.identity}.",
                "Start the host in the chat's folder, or give the server --identity.",
            )
