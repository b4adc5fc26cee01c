"""Finds setup's steps, and writes nothing. What is in force is no step, so a second run finds only what is new."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from mdbrain.errors import BrainError
from mdbrain.install import installing
from mdbrain.install.host import TOOLS_ALLOWED, Host
from mdbrain.memory.document import read_document
from mdbrain.recall.context import why_silent
from mdbrain.results.setup import Setup, SetupStep
from mdbrain.rule_files.places import is_rule_file
from mdbrain.setup.project_files import rules_and_notes
from mdbrain.store.cache.database import despite_damage
from mdbrain.store.cache.scan import scan
from mdbrain.store.disk import safe_name
from mdbrain.store.layout import Layout, is_legal_path
from mdbrain.store.projects.host_files import habits_of
from mdbrain.store.projects.identities import other_owner
from mdbrain.store.projects.project import current_checkout
from mdbrain.store.projects.suggestions import NOTE_FOLDERS, is_decided, unknown
from mdbrain.store.projects.team import entry_for
from mdbrain.store.scopes import GLOBAL, team_root
from mdbrain.store.state.followed import followed_sources
from mdbrain.store.state.names import CACHE
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.transfer.importing import items_added, read_for
from mdbrain.transfer.planning import Options
from mdbrain.transfer.readers.detect import read_source
from mdbrain.transfer.source import Item

# Where a host, or a plugin of it, keeps memories below its settings folder, and the files that show that it has some.
_MEMORIES = {
    "claude-code": {"projects": "projects/*/memory/*.md"},
    "codex": {"memories": "memories/*.md"},
    "dsh": {"brain/brain.json": "brain/brain.json", "user-memory": "user-memory/*.md"},
}
_NAMED_PLACES = 5


class _Untouched(Layout):
    """A store whose cache is a copy in another folder, so that reading it neither makes nor changes anything."""

    def __init__(self, root: str, scratch: str) -> None:
        super().__init__(root)
        self._scratch = scratch

    def beside(self, root: str) -> Layout:
        return _Untouched(root, self._scratch)

    def state_file(self, *names: str) -> str:
        file = super().state_file(*names)
        if names != (CACHE,):
            return file
        copy = os.path.join(self._scratch, safe_name(self.root))
        if not os.path.exists(copy):
            with suppress(FileNotFoundError):
                shutil.copyfile(file, copy)
        return copy


def find_steps(home: Layout, directory: str | None, choose_store: Callable[[Layout], Layout]) -> Setup:
    """Hosts are connected to the main store, `home`. Rules and notes go to the store of the identity that is chosen."""

    def attempt() -> Setup:
        left: list[str] = []
        with View(store.layout, directory, store.clock()) as view:
            view.require_settings()
            view.refresh_everything()
            steps = [step for host in hosts for step in _connecting(view, main, host)]
            steps += _trusting(view, left)
            steps += [step for host in hosts for step in _importing(view, host, left)]
        if not hosts:
            left.append("No agent was found. Install one, then run `mdbrain setup` again.")
        return Setup(steps=[replace(step, number=number) for number, step in enumerate(steps, 1)], left=left)

    with tempfile.TemporaryDirectory() as scratch:
        main = _Untouched(home.root, scratch)
        store = Store(main.beside(choose_store(main).root), directory)
        with store.failures():
            store.layout.check()
            hosts = [installing.HOSTS[found.host](found.home) for found in installing.find_hosts(home)]
            return despite_damage(store.layout, attempt)


def decided_names(view: View, step: SetupStep) -> list[str]:
    """Return the names under which the person's choice about a step is remembered."""
    if step.action == "trust":
        return [entry_for(view.require_project(), place) for place in step.places]
    return step.places


def import_options(layout: Layout, step: SetupStep) -> Options:
    """A host's own rules hold everywhere. Of its memories, those about no project belong to its folder's identity."""
    place = Path(step.places[0])
    scope = GLOBAL if place.name == "rules" or is_rule_file(place, any_case=True) else None
    return Options(scope=scope, skip_profile=bool(other_owner(layout, str(place.parent))), heeds_opt_outs=True)


def _connecting(view: View, main: Layout, host: Host) -> Iterator[SetupStep]:
    tools = "pre-approved tools" if TOOLS_ALLOWED in " ".join(host.advice()) else "tools"
    description = f"Connect {host.name}: add hooks and {tools} to {_shown(host.home)}"
    step = SetupStep(action="connect", description=description, places=[str(host.home)], host=host.name)
    with suppress(*installing.UNREADABLE_SETTINGS):  # the step then fails, and says why
        found = host.configured()
        words = [word for command in found.servers + found.bridges for word in command]
        stores = {os.path.realpath(value) for option, value in pairwise(words) if option == "--data-dir"}
        if others := stores - {os.path.realpath(main.root)}:
            description = f"Connect {host.name} to this store, in place of {_shown(Path(min(others)))}"
            step = replace(step, action="renew", description=description, chosen=False)
        elif found.is_connected:
            if not installing.install(Store(main), host.name, host.home, None, True, None).files:
                return
            step = replace(step, action="renew", description=f"Bring {host.name}'s connection up to date")
        else:
            was_uninstalled = (host.name, str(host.home)) in installing.recorded_homes(main)
            step = replace(step, chosen=not was_uninstalled and not is_decided(view.layout, str(host.home)))
    yield step


def _trusting(view: View, left: list[str]) -> Iterator[SetupStep]:
    if view.project is None:
        return
    project, checkout = view.project, current_checkout(view.project)[0]
    if view.is_disabled:
        left.append(f"This project's files were left alone, since {why_silent(view)}.")
        return
    if owner := other_owner(view.layout, project.directory):
        left.append(f"This project's files were left alone, since it belongs to the identity {owner}.")
        return
    counts = {
        place: _held_in(view, checkout, place)
        for place in unknown(view, filter(is_legal_path, rules_and_notes(Path(checkout))))
        if not other_owner(view.layout, os.path.join(checkout, place))
    }
    for is_new in (True, False):
        places = [
            place
            for place, held in counts.items()
            if any(held) and is_new != is_decided(view.layout, entry_for(project, place))
        ]
        if places:
            more = f" and {len(places) - _NAMED_PLACES} more" if places[_NAMED_PLACES:] else ""
            yield SetupStep(
                action="trust",
                description=f"Trust this project's {', '.join(places[:_NAMED_PLACES])}{more}",
                places=places,
                rules=len({rule for place in places for rule in counts[place][0]}),
                notes=sum(counts[place][1] for place in places),
                chosen=is_new,
            )


def _held_in(view: View, checkout: str, place: str) -> tuple[list[str], int]:
    """Return the rules at a place, and the number of its notes. One that cannot be attached has neither."""
    if not (root := team_root(checkout, [place])):
        return [], 0
    if place.endswith(NOTE_FOLDERS):
        return [], len(scan(view.layout, root))
    try:
        return _sorted_out(read_source(Path(checkout, place)).items)
    except BrainError:
        return [], 0


def _sorted_out(items: Iterable[Item]) -> tuple[list[str], int]:
    documents = [read_document(item.data) for item in items]
    rules = [document.text for document in documents if document.kind in ("instruction", "preference")]
    return rules, len(documents) - len(rules)


def _own_places(host: Host) -> Iterator[Path]:
    habits = habits_of(host.name)
    for name in habits.own if habits else ():
        # Only what lies in the host's own folder: one that falls back on another's file shares that one's step.
        choices = (host.home / os.path.basename(choice.partition("/*")[0]) for choice in name.split("|"))
        yield from [place for place in choices if place.is_file() or any(place.glob("**/*.md"))][:1]
    yield from (host.home / place for place, sign in _MEMORIES.get(host.name, {}).items() if any(host.home.glob(sign)))


def _importing(view: View, host: Host, left: list[str]) -> Iterator[SetupStep]:
    followed = {each.source: each.added for each in followed_sources(view.layout)}
    for place in _own_places(host):
        step = SetupStep(action="import", description=f"Import {_shown(place)}", places=[str(place)], host=host.name)
        options = import_options(view.layout, step)
        try:
            rules, notes = _sorted_out(items_added(view, read_for(Store(view.layout), place, options), options))
        except BrainError as error:
            left.append(f"{_shown(place)} cannot be imported. {error.message} {error.hint}".strip())
            continue
        if str(place) in followed:  # it was imported, which may since have been undone
            is_wanted = view.history.has_kept_any(followed[str(place)])
        else:
            is_wanted = not is_decided(view.layout, str(place))
        if rules or notes:
            yield replace(step, rules=len(rules), notes=notes, chosen=is_wanted)


def _shown(place: Path) -> str:
    return f"~/{place.relative_to(Path.home()).as_posix()}" if place.is_relative_to(Path.home()) else str(place)
