"""Where a chat is: it keeps the project, and so the identity, that it started in, wherever its agent goes.

Once it has been in another identity's folder it has no memory, since what it says could be either's.
"""

from __future__ import annotations

import json
import os

from mdbrain.errors import BrainError, InputError
from mdbrain.store.chats.marks import STARTED, clear_mark, marked_at, read_mark, set_mark
from mdbrain.store.layout import MAIN, Layout
from mdbrain.store.projects.identities import choose_store, main_store, owner_of
from mdbrain.store.projects.identity_list import listed_identities, names_beside, store_of
from mdbrain.store.projects.project import ancestors, current_checkout, find_project
from mdbrain.store.scopes import GLOBAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# The mark of a chat that has been in another identity's folder.
CROSSED = "crossed"


def locate_chat(
    home: Layout, chat: str, first: str | None, identity: object = None, *, begins: bool = False, parent: str = ""
) -> tuple[Layout, str | None]:
    """Return a chat's store and the directory that it started in, which is `first` if it is new or `begins` again.

    The start is recorded in the chat's own store and no other. A sub-agent takes that of its `parent`. A chat
    that begins again under another identity keeps its start, as if its agent had gone there.
    """
    layout = choose_store(home, first, identity)
    is_named = _is_named(layout)

    def recorded(name: str) -> tuple[Layout, str] | None:
        return _start_among([layout], name) if is_named else _start_anywhere(home, name)

    own = recorded(chat) if chat else None
    if begins and is_named:
        if chat and not own and _start_under_another_name(home, chat):
            _cross(layout, chat)
    elif begins and own:
        # The main store's chat goes along when its folder is given to an identity.
        was = own[0].identity if own[0].identity != MAIN else owner_of(main_store(home)[0], own[1]) or MAIN
        begins = layout.identity == was
        if not begins and layout.chosen_by == "directory":
            _cross(own[0], chat)
    earlier = None if begins else own or (recorded(parent) if parent else None)
    start = first
    if earlier:
        start = earlier[1] if os.path.isdir(earlier[1]) else first
        if (start, earlier[0].identity) != (first, layout.identity):
            layout = choose_store(home, start, identity, kept=earlier[0].identity)
    make_room(layout)
    if chat and start and not (own and (own[0].root, own[1]) == (layout.root, start)):
        try:
            layout.prepare_to_read()
            set_mark(layout, chat, STARTED, json.dumps([layout.identity, start]).encode())
            if own and own[0].root != layout.root:
                clear_mark(own[0], chat, STARTED)
        except (BrainError, OSError):
            pass  # whatever uses the store next says what is wrong with it
    return layout, start


def _is_named(layout: Layout) -> bool:
    return layout.chosen_by in ("flag", "environment", "data_dir")


def _cross(layout: Layout, chat: str) -> None:
    make_room(layout)
    if chat and os.path.isdir(layout.root):
        layout.prepare_to_read()
        set_mark(layout, chat, CROSSED)
    raise _crossed()


def _require_uncrossed(layout: Layout, chat: str) -> None:
    if chat and marked_at(layout, chat, CROSSED):
        raise _crossed()


def _crossed() -> InputError:
    return InputError(
        "No memory is used, because this chat has worked for two identities.",
        "Start a new chat in the project's folder.",
    )


def recorded_start(home: Layout, chat: str) -> tuple[str, str] | None:
    """Return the identity and the directory that a chat started with, if a hook has seen it."""
    found = _start_anywhere(home, chat)
    return (found[0].identity, found[1]) if found else None


def make_room(layout: Layout) -> None:
    """Give an identity that was listed by hand a folder that a prompt can use. The first write makes it a store."""
    if layout.identity != MAIN and not os.path.lexists(layout.root):
        os.makedirs(layout.file(GLOBAL), mode=0o700, exist_ok=True)
        layout.make_state_folder()


def _start_anywhere(home: Layout, chat: str) -> tuple[Layout, str] | None:
    """Look in every identity's store, and then in those that are no longer listed, so that their chats are refused."""
    main = main_store(home)[0]

    def stores(names: list[str]) -> list[Layout]:
        return [Layout(store_of(main, name), identity=name) for name in names]

    return _start_among(stores([*listed_identities(main), MAIN]), chat) or _start_among(
        stores(names_beside(main)), chat
    )


def _start_under_another_name(home: Layout, chat: str) -> tuple[Layout, str] | None:
    try:
        return _start_anywhere(home, chat)
    except InputError:
        return None  # the list cannot be read, which does not stop a main store that is named


def _start_among(layouts: list[Layout], chat: str) -> tuple[Layout, str] | None:
    for layout in layouts:
        try:
            identity, directory = json.loads(read_mark(layout, chat, STARTED) or "[0, 0]")
        except (ValueError, TypeError):
            continue
        # A store that only has the name of an identity's is its own main store, and its chats say so.
        if identity == layout.identity and isinstance(directory, str):
            return layout, directory
    return None


def follow(
    layout: Layout, start: str | None, current: str | None, now: float, chat: str = "", files: Sequence[str] = ()
) -> tuple[str | None, bool]:
    """Return the directory to answer from, now that the agent is in `current`, and whether memory is off there.

    That is the start, or the same place in another checkout of its repository, which has that checkout's files.
    Raise if the agent is in another identity's folder or has just used `files` there, or if this `chat` ever has.
    """
    _require_uncrossed(layout, chat)
    if not _is_named(layout) and _is_anothers(layout, None if current == start else current, files):
        _cross(layout, chat)
    if not start or not current or current == start or not os.path.isdir(layout.state):
        return start, False
    moved = _in_other_checkout(start, current)
    is_off = _scopes_at(layout, current, now) is None
    if moved and (here := _scopes_at(layout, start, now)) and here == _scopes_at(layout, moved, now):
        return moved, is_off
    return start, is_off


def _scopes_at(layout: Layout, directory: str, now: float) -> tuple[str | None, str | None] | None:
    """Return the project and the workspace of a directory, or None if memory is turned off in it."""
    from mdbrain.store.cache.database import despite_damage
    from mdbrain.store.view import View

    def attempt() -> tuple[str | None, str | None] | None:
        with View(layout, directory, now, hurried=True) as view:
            found = (view.project.root if view.project else None, view.workspace.scope if view.workspace else None)
            return None if view.is_disabled else found

    return despite_damage(layout, attempt)


def _is_anothers(layout: Layout, directory: str | None, files: Sequence[str]) -> bool:
    """A folder that no identity claims, such as one for temporary files, is open to every chat."""
    main = main_store(Layout(layout.home))[0]
    if not (directory or files) or not any(listed_identities(main).values()):
        return False
    from mdbrain.store.projects.owners import Owners

    owners = Owners(main)
    return not {owners.owner(directory), *map(owners.listing, files)} <= {None, layout.identity}


def _in_other_checkout(start: str, current: str) -> str | None:
    project = find_project(start, by_path=False)
    if project is None:
        return None
    top = current_checkout(project)[0]
    for folder in ancestors(os.path.realpath(current)):
        if folder == top:
            return None
        other = find_project(folder, by_path=False) if os.path.exists(os.path.join(folder, ".git")) else None
        if other and other.root == project.root:
            same_place = os.path.normpath(os.path.join(folder, os.path.relpath(project.directory, top)))
            return same_place if os.path.isdir(same_place) else folder
    return None
