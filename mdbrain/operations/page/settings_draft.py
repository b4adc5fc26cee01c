"""Saving settings that were typed into a form. A form takes no credentials and cannot name a program."""

from collections.abc import Mapping
from dataclasses import dataclass

from mdbrain.errors import InputError, Said
from mdbrain.operations.configuring import change_settings, current_settings
from mdbrain.operations.status import auto_sync_state, lacks_semantic_model
from mdbrain.recall.context import left_out, why_silent
from mdbrain.settings import (
    SETTINGS,
    TRAITS,
    Settings,
    Value,
    as_typed,
    find_setting,
    model_route,
    read_settings,
    route_fault,
)
from mdbrain.store.layout import CONFIG_FILE
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.text.privacy.secrets import find_secret

READ_ONLY = ("model.host", "model.command")
MANUAL_TRAITS = [f"personality.{trait}" for trait in TRAITS]
# The form's own field for how a model is reached, and the settings that each choice uses. It clears the others.
ROUTE = "route"
ROUTE_SETTINGS = {
    "none": (),
    "host": ("model.provider", "model.name"),
    "url": ("model.base_url", "model.api_key_env", "model.name"),
    "command": ("model.name",),
    "agent": ("model.name",),
}
_ROUTED = ("model.provider", "model.base_url", "model.api_key_env", "model.name")
_WITHHELD = "••••••"


@dataclass(frozen=True)
class SavedSettings:
    """The file as a form shows it. A bad value is shown as it is written, and named in `bad` with its fault.

    `unreadable` says why none of the file can be used. The last fields say where the settings do less than they seem.
    """

    values: dict[str, str]
    bad: dict[str, str]
    unreadable: str
    route_fault: dict[str, str]
    silent_because: str
    rules_left_out: int
    lacks_semantic_model: bool
    sync_failure: str


def as_shown(name: str, value: Value) -> str:
    """Having no provider is a choice of route, so that field is then empty."""
    return "" if (name, value) == ("model.provider", "none") else as_typed(value)


def saved_settings(view: View) -> SavedSettings:
    values = {name: as_shown(name, value) for name, value in current_settings(view).items()}
    values[ROUTE] = model_route(view.settings) or "none"
    unreadable = " ".join(f"{CONFIG_FILE} {problem}" for _, problem in view.catalog.problems(CONFIG_FILE))
    bad = {}
    # The cache's values for a file that cannot be read are those of an earlier one.
    for name, given, fault in [] if unreadable else _bad_values(view):
        typed = given if isinstance(given, str) else str(given)
        is_secret = name.endswith("_env") or find_secret(typed)
        values[name] = _WITHHELD if is_secret else typed
        bad[name] = _withholding(fault, given) if is_secret else fault
    sync = auto_sync_state(view)
    return SavedSettings(
        values=values,
        bad=bad,
        unreadable=unreadable,
        route_fault=dict(filter(None, [route_fault(view.settings)])),
        silent_because=why_silent(view),
        rules_left_out=len(left_out(view)),
        lacks_semantic_model=lacks_semantic_model(view),
        sync_failure=(sync and sync.failure) or "",
    )


def _withholding(fault: str, given: object) -> str:
    if isinstance(fault, Said) and "given" in fault.values:
        return Said(fault.template, **fault.values | {"given": _WITHHELD})
    return fault.replace(f"{given!r:.60}", _WITHHELD)


def _bad_values(view: View) -> list[tuple[str, object, str]]:
    """Return each setting that the file has a bad value for, with that value and what is wrong with it."""
    document = view.catalog.parsed("config").get(CONFIG_FILE, {})
    return [
        (find_setting(f"{section}.{key}").name, given, fault)
        for section, table in document.items()
        if isinstance(table, dict)
        for key, given in table.items()
        for fault in read_settings({section: {key: given}})[1]
    ]


def save_draft(store: Store, draft: Mapping[str, str], shown: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Save all of a draft and return the names that changed, or else save none and return each field's fault.

    Only what differs from the values that were `shown` is saved, so that a change made elsewhere meanwhile stays.
    If that change is to the same setting, the draft is refused.
    """
    current, saved = store.inspect(lambda view: (current_settings(view), saved_settings(view)))
    typed = {name: value for name, value in draft.items() if value != shown.get(name) or name in saved.bad}
    route = typed[ROUTE] if typed.get(ROUTE) in ROUTE_SETTINGS else saved.values[ROUTE]
    unused = [name for name in _ROUTED if name not in ROUTE_SETTINGS[route]]
    if ROUTE in typed:
        typed = dict.fromkeys(unused, "") | typed
        if route == "host":  # an empty provider is the chat's own, which the form cannot tell from having none
            typed.setdefault("model.provider", draft.get("model.provider", ""))
    is_manual = "manual" in (draft.get("personality.mode"), current["personality.mode"])
    ignored = [ROUTE, *READ_ONLY, *(name for name in MANUAL_TRAITS if not is_manual and name not in saved.bad)]
    changes: dict[str, Value] = {}
    faults = {}
    for name in (name for name in typed if name not in ignored):
        try:
            if find_secret(typed[name]):
                raise InputError(Said("This looks like a credential, which does not belong here."))
            if name in unused and typed[name].strip():
                raise InputError(Said("Choose a route that uses this, or empty it."))
            if saved.values[name] not in (shown.get(name, saved.values[name]), typed[name]):
                raise InputError(_changed_meanwhile(saved.values[name]))
            changes[name] = SETTINGS[name].default if name in unused else SETTINGS[name].check(typed[name])
        except InputError as fault:
            faults[name] = fault.message
    if route == "url" and not (saved.values | typed)["model.base_url"].strip():
        faults["model.base_url"] = Said("Give the API's address, or choose another route.")
    # A route that was half filled in before does not hold up a change to something else.
    if not faults and changes.keys() & set(_ROUTED) and (half_done := route_fault(Settings(current | changes))):
        faults = dict([half_done])
    changes = {name: value for name, value in changes.items() if value != current[name] or name in saved.bad}
    if faults:
        return [], faults
    change_settings(store, changes)
    return list(changes), {}


def _changed_meanwhile(value: str) -> str:
    return Said("This has changed on disk meanwhile, to “{value}”. Save again to replace that.", value=value)
