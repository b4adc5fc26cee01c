"""Carries out the chosen steps, each by the command that it stands for. One that fails does not stop the others."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace

from mdbrain.errors import BrainError, command
from mdbrain.install import installing
from mdbrain.install.host import TOOLS_ALLOWED
from mdbrain.operations.workspaces.attaching import attach
from mdbrain.results.setup import Setup, SetupStep
from mdbrain.setup.finding import decided_names, import_options
from mdbrain.setup.proof import prove
from mdbrain.store.layout import Layout
from mdbrain.store.projects.project import current_checkout
from mdbrain.store.projects.suggestions import note_decided
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.transfer.importing import run_import


def run_steps(
    home: Layout,
    store: Store,
    found: Setup,
    choose: Callable[[list[SetupStep]], Collection[int]] | None,
    progress: Callable[[str], None],
) -> Setup:
    numbers = choose(found.steps) if choose and found.steps else [step.number for step in found.steps if step.chosen]
    steps, left = [], list(found.left)
    for step in found.steps:
        step = replace(step, chosen=step.number in numbers)
        try:
            if step.chosen:
                progress(f"Step {step.number} of {len(found.steps)}: {step.description.partition(':')[0]}")
                step = replace(step, done=True, undo=_carry_out(home, store, step, left).strip("`"))
            # A step that comes up again was declined or taken back, and `--yes` must not overrule that.
            note_decided(store.layout, store.read(decided_names, step))
        except BrainError as error:
            step = replace(step, failure=f"{error.message} {error.hint}".strip() if step.chosen else "")
        steps.append(step)
    progress("Checking that it works")
    chats, faults = prove(home, store)
    return Setup(steps=steps, chats=chats, left=list(dict.fromkeys(left + faults)))


def _carry_out(home: Layout, store: Store, step: SetupStep, left: list[str]) -> str:
    """Return the command that takes the step back, and add to what is `left` to the person."""
    place = step.places[0]
    if step.action == "trust":
        places = store.read(_as_typed, step.places)
        store.write(attach, places)
        return command("workspace", "detach", *places)
    if step.action == "import":
        options = import_options(store.layout, step)
        result = run_import(store, place, options, run_import(store, place, options).token)
        if result.blocked or result.conflicts:
            count = len(result.blocked) + len(result.conflicts)
            left.append(f"Not imported from {place}: {count}. {command('import', place)} says why.")
        return command("undo", result.commit[:8]) if result.commit else ""
    advice = installing.install(Store(home), step.host, place, None, False, None).advice
    left.append(f"{step.host}: {advice[0].removesuffix(TOOLS_ALLOWED).strip()}")
    if step.action == "renew":
        return ""
    return installing.install_command(installing.HOSTS[step.host](place)).replace("install", "uninstall", 1)


def _as_typed(view: View, places: list[str]) -> list[str]:
    """Commands read a name from the directory at hand first, where a package may have a file of the same name."""
    project = view.require_project()
    checkout = current_checkout(project)[0]
    return [os.path.relpath(os.path.join(checkout, place), project.directory).replace(os.sep, "/") for place in places]
