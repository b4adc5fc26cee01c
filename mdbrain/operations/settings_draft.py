"""Saving settings that were typed into a form. A form takes no credentials and cannot name a program."""

from collections.abc import Mapping

from mdbrain.errors import InputError
from mdbrain.memory.secrets import find_secret
from mdbrain.operations.configuring import change_settings, current_settings
from mdbrain.settings import SETTINGS, TRAITS, Settings, Value, route_fault
from mdbrain.store.store import Store

READ_ONLY = "model.command"
MANUAL_TRAITS = [f"personality.{trait}" for trait in TRAITS]


def settings_and_errors(store: Store) -> tuple[dict[str, Value], list[str]]:
    """Return the settings in force, and what is wrong in their file."""
    return store.inspect(lambda view: (current_settings(view), view.setting_errors))


def is_manual(draft: Mapping[str, str], current: Mapping[str, Value]) -> bool:
    return draft.get("personality.mode", current["personality.mode"]) == "manual"


def save_draft(store: Store, draft: Mapping[str, str], shown: Mapping[str, str]) -> dict[str, str]:
    """Save all of a draft, or else none of it and return the fault in each field.

    Only what differs from the values that were `shown` is saved, so that a change made elsewhere meanwhile stays.
    """
    current, errors = settings_and_errors(store)
    ignored = [READ_ONLY] if is_manual(draft, current) else [READ_ONLY, *MANUAL_TRAITS]
    changes: dict[str, Value] = {}
    faults = {}
    for name, typed in draft.items():
        is_wrong_in_file = any(f" {name} " in error for error in errors)
        if name in ignored or (typed == shown[name] and not is_wrong_in_file):
            continue
        try:
            if find_secret(typed):
                raise InputError("This looks like a credential, which does not belong here.")
            changes[name] = SETTINGS[name].check(typed)
        except InputError as fault:
            faults[name] = fault.message
    if not faults and (route := route_fault(Settings(current | changes))):
        faults = dict([route])
    if not faults:
        change_settings(store, changes)
    return faults
