"""Looking at the personality and steering it by hand."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

from mdbrain.errors import InputError
from mdbrain.memory.personality_file import State, read_state, write_state
from mdbrain.operations.configuring import change_settings
from mdbrain.operations.read.history import describe_commit, resolve
from mdbrain.recall.personality import traits_in_force
from mdbrain.results.learning import Feedback, Personality, PersonalityVersion
from mdbrain.settings import SETTINGS, TRAITS
from mdbrain.store.cache.catalog import Row
from mdbrain.store.disk import read_file
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import PERSONALITY_FILE
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.template import read_template
from mdbrain.text.dates import parse_time, to_datetime

_FROZEN = "frozen"


def quoted_memory(view: View, quote: str) -> Row | None:
    """Return the memory that holds a signal's words, unless it has been forgotten or invalidated."""
    return next(iter(view.catalog.quoted(GLOBAL, quote)), None)


def live_state(view: View, data: bytes | None) -> State:
    state = read_state(data)
    return replace(state, signals=tuple(signal for signal in state.signals if quoted_memory(view, signal.quote)))


def state_change(transaction: Transaction, state: State) -> dict[str, bytes | None]:
    current = transaction.read(PERSONALITY_FILE)
    if state == read_state(current):
        return {}
    return {PERSONALITY_FILE: write_state(PERSONALITY_FILE, current, state, read_template("store/personality.md"))}


def personality(view: View) -> Personality:
    state = read_state(
        None if PERSONALITY_FILE in view.catalog.held() else read_file(view.layout.file(PERSONALITY_FILE))
    )
    evidence = [
        Feedback(
            trait=signal.trait,
            direction=signal.direction,
            time=to_datetime(parse_time(signal.time)),
            id=row.id,
            text=view.catalog.text(row),
        )
        for signal in state.signals
        if (row := quoted_memory(view, signal.quote))
    ]
    mode = view.settings.text("personality.mode")
    return Personality(traits=traits_in_force(view), frozen=state.frozen, mode=mode, evidence=evidence)


def set_traits(store: Store, given: Mapping[str, object]) -> Personality:
    """Set the values that are in force: the configured ones in manual mode, and otherwise the learned ones."""
    if unknown := [name for name in given if name not in TRAITS]:
        raise InputError(f"{unknown[0]!r:.40} is not a trait.", f"Choose from {', '.join(TRAITS)}.")
    values = {name: float(str(SETTINGS[f"personality.{name}"].check(value))) for name, value in given.items()}
    if store.settings().text("personality.mode") == "manual":
        change_settings(store, {f"personality.{name}": value for name, value in values.items()})
        return store.read(personality)
    return store.write(_steer, "set", values)


def _steer(
    transaction: Transaction, action: str, values: Mapping[str, float], frozen: bool | None = None
) -> Personality:
    """Change values by hand. Older feedback on them is dropped, or one more signal would start undoing the change."""
    state = live_state(transaction.view, transaction.read(PERSONALITY_FILE))
    steered = State(
        {trait: round(value, 4) for trait, value in (state.traits | dict(values)).items()},
        state.frozen if frozen is None else frozen,
        tuple(signal for signal in state.signals if signal.trait not in values),
    )
    transaction.commit(f"personality {action}", state_change(transaction, steered))
    return personality(transaction.view)


def freeze(transaction: Transaction, frozen: bool) -> Personality:
    return _steer(transaction, "freeze" if frozen else "unfreeze", {}, frozen)


def reset(transaction: Transaction) -> Personality:
    return _steer(transaction, "reset", State().traits)


def _state_at(git: Git, commit: str) -> State:
    blob = git.blob_at(commit, PERSONALITY_FILE)
    return read_state(git.content(blob))


def rollback(transaction: Transaction, revision: str, only: str | None = None) -> Personality:
    """Give the traits, or `only` one, the values of a revision. One that does not move keeps its evidence."""
    commit = resolve(transaction.view, revision).id
    listed = {version.commit: version.traits for version in history(transaction.view)}
    then = listed.get(commit) or _state_at(transaction.git, commit).traits
    now = read_state(transaction.read(PERSONALITY_FILE)).traits
    moved = {trait: value for trait, value in then.items() if value != now[trait] and only in (None, trait)}
    return _steer(transaction, "rollback", moved)


def history(view: View) -> list[PersonalityVersion]:
    """Return each commit that moved a value or froze them, newest first, without the moves that lost a merge.

    Two machines' commits are listed in one line, so each is shown as its own moves made after those before it.
    """
    versions = []
    shown = State()
    with closing(Git(view.layout)) as git:
        state_at = cache(partial(_state_at, git))
        for sequence, names in sorted(_moves(view, git, state_at).items()):
            commit = describe_commit(view, sequence)
            state = state_at(commit.commit)
            traits = shown.traits | {trait: value for trait, value in state.traits.items() if trait in names}
            shown = State(traits, state.frozen if _FROZEN in names else shown.frozen)
            versions.append(PersonalityVersion(**vars(commit), traits=shown.traits, frozen=shown.frozen))
    return versions[::-1]


def _moves(view: View, git: Git, state_at: Callable[[str], State]) -> dict[int, set[str]]:
    """Return what each commit moved, by its place. Each value is traced back through the parents that it came from."""
    changing = {step.sequence for step in view.history.changes_to(PERSONALITY_FILE)}
    points = {point.id: point for point in view.history.points()} if changing else {}

    def value_of(name: str, commit: str | None) -> float:
        state = state_at(commit) if commit else State()
        return state.frozen if name == _FROZEN else state.traits[name]

    moves: dict[int, set[str]] = {}
    for name in (*TRAITS, _FROZEN):
        point = points.get(view.bookmarks.head())
        while point:
            earlier = point.parent
            if point.sequence in changing:
                parents = git.revision(point.id).parents or [""]
                same = [parent for parent in parents if value_of(name, parent) == value_of(name, point.id)]
                if same:
                    earlier = same[0]
                else:
                    moves.setdefault(point.sequence, set()).add(name)
            point = points.get(earlier or "")
    return moves
