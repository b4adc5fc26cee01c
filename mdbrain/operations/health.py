"""`doctor`: why a memory might not be reaching the agent."""

import json
import os
from collections.abc import Callable, Iterator

from mdbrain.errors import BrainError, command
from mdbrain.operations.read.history import ids_among
from mdbrain.operations.status import HIDDEN_STATES, auto_sync_state, count_memories, lacks_semantic_model, undecided
from mdbrain.operations.write.conflicts import conflict_copies, how_to_resolve
from mdbrain.recall.at_files import globs_here
from mdbrain.recall.context import last_injection, left_out, why_silent
from mdbrain.results.health import Finding
from mdbrain.settings import route_fault
from mdbrain.store.cache import vectors
from mdbrain.store.cache.catalog import DESCENT_REASON
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.in_place.team_notes import TeamNotes
from mdbrain.store.layout import CONFIG_FILE, LINKABLE, Layout, is_legal_path
from mdbrain.store.projects.project import ancestors
from mdbrain.store.projects.suggestions import SUGGESTION, USUAL_PLACES, unattached
from mdbrain.store.projects.team import folder_of
from mdbrain.store.projects.workspaces import known_workspaces
from mdbrain.store.scopes import WORKSPACE, is_team, place_of, team_place
from mdbrain.store.state.faults import read_faults
from mdbrain.store.store import BusyError, Store
from mdbrain.store.view import View, checkout_folders
from mdbrain.text.dates import format_time
from mdbrain.text.globs import fixed_start

_NAMED_RULES = 20
_RECENT_SECONDS = 7 * 86400


def doctor(store: Store, *further_checks: Callable[[Store], list[Finding]]) -> list[Finding]:
    """Check each thing that stands between a file and a prompt. Problems come first."""
    findings = store.inspect(
        lambda view: [
            *_check_files(view),
            *_check_reach(view),
            *_check_team(view),
            *_check_auto_sync(view),
            *_check_use(view),
        ]
    )
    findings += [finding for check in (_check_writing, *further_checks) for finding in check(store)]
    return sorted(findings, key=lambda finding: ("problem", "note", "ok").index(finding.level))


def problem(message: str) -> Finding:
    return Finding(level="problem", message=message)


def note(message: str) -> Finding:
    return Finding(level="note", message=message)


def ok(message: str) -> Finding:
    return Finding(level="ok", message=message)


def _check_writing(store: Store) -> Iterator[Finding]:
    from mdbrain.store.git.staging import index_lock

    try:
        store.settle(wait=False)
    except BusyError:
        yield note("Another mdbrain process is writing to the store right now. Prompts do not wait for it.")
    except BrainError as error:
        yield problem(str(error))
    else:
        yield from _check_folders(store.layout)
    if os.path.exists(lock := index_lock(store.layout)):
        yield problem(f"{lock} keeps `git status` out of date. If no git program is running, delete it.")


def _check_folders(layout: Layout) -> Iterator[Finding]:
    """Say whether memories can be saved. A folder that leads out of the store may be away or read-only by itself."""
    closed = []
    for name in LINKABLE:
        folder = layout.file(name)
        if layout.dead_link(name) or (os.path.isdir(folder) and not os.access(folder, os.W_OK)):
            closed.append(name)
            cause = "its link leads nowhere" if layout.dead_link(name) else "it is read-only"
            yield problem(f"Nothing can be saved in {name}/, because {cause}. History keeps its memories.")
        elif os.path.islink(folder):
            yield note(f"{name} is a link, so the git program shows its files as deleted. Do not commit that.")
    if not closed:
        yield ok(f"The store at {layout.root} can be written to, and its history is up to date.")


def _check_files(view: View) -> Iterator[Finding]:
    yield from map(problem, view.setting_errors)
    if route := route_fault(view.settings):
        yield problem(f"{CONFIG_FILE}: {route[1]}")
    for name in view.unknown_settings:
        yield problem(f"{CONFIG_FILE}: {name} is not a setting, and is ignored. `mdbrain config` lists them.")
    held = view.catalog.held()
    for path, fault in view.catalog.problems():
        if path != CONFIG_FILE:
            kept_from = "git" if view.catalog.at(path) else "git and prompts"
            yield problem(f"{path} {fault}" + (f" Until then it stays out of {kept_from}." if path in held else ""))
    for paths in view.catalog.twins():
        yield problem(f"{' and '.join(paths)} would be one file on macOS or Windows. Rename one.")
    for name in sorted(os.listdir(view.layout.root)):
        if name.lower().endswith(".md") and name.lower() not in ("personality.md", "readme.md"):
            yield note(f"{name} is at the top of the store, where it is not a memory. Move it into global/.")


def _check_reach(view: View) -> Iterator[Finding]:
    if reason := why_silent(view):
        yield problem(f"No memory reaches a prompt here, because {reason}.")
    if lacks_semantic_model(view):
        yield problem("search.semantic is on, but keywords serve until `mdbrain reindex` has set up its model.")
    counts = count_memories(view)
    places = {WORKSPACE: f"in workspace {view.workspace.name}"} if view.workspace else {}
    reaching = (
        f"{view.catalog.count(Filter.injectable([scope.root]))} {places.get(scope.name, scope.name)}"
        for scope in view.scopes
    )
    yield ok(f"Memories that can reach a prompt here: {' and '.join(reaching)}.")
    if rules := [row.id for row in left_out(view)]:
        more = f" and {len(rules) - _NAMED_RULES} more" if len(rules) > _NAMED_RULES else ""
        yield problem(
            f"Rules that do not fit into a chat: {', '.join(rules[:_NAMED_RULES])}{more}. "
            "Shorten or merge some rules, or pin those that matter most. `mdbrain context --explain` names the limit."
        )
    if hidden := [f"{counts[state]} {state}" for state in HIDDEN_STATES if counts[state]]:
        yield note(f"Hidden from prompts: {', '.join(hidden)}. `mdbrain list --include-invalid` shows them.")
    for memory_id in ids_among(view, [row.path for row in conflict_copies(view)]):
        yield note(f"{memory_id} keeps the other side of a conflict. {how_to_resolve(memory_id)}")
    for memory_id in undecided(view):
        yield problem(
            f"{memory_id} was {DESCENT_REASON}, and is hidden. "
            f"{command('purge', memory_id)} erases it; {command('restore', memory_id)} keeps it."
        )
    if count := view.catalog.count(Filter()) - view.catalog.count(Filter(view.own_roots)):
        yield note(f"Memories of other projects, used only there: {count} (`mdbrain workspace list`).")
    yield from _unreachable_paths(view)
    if view.project and not view.workspace:
        yield from _missed_workspaces(view, view.project.root)


def _check_team(view: View) -> Iterator[Finding]:
    earlier = map(folder_of, view.workspace.team if view.workspace else ())
    if folders := unattached(view, dict.fromkeys(filter(is_legal_path, earlier))):
        yield note(
            "What was attached for another repository is not read in this one. If you trust this one too, "
            f"run this at its root: `mdbrain workspace attach {' '.join(folders)}`"
        )
    elif not view.is_disabled and unattached(view, USUAL_PLACES):
        yield note(SUGGESTION)
    reachable = view.layout.folders(view.team)
    for folder in team_place(view.team)[1]:
        if os.path.isfile(view.layout.file(f"{view.team}/{folder}")):
            continue
        if f"{view.team}/{folder}" not in reachable:
            yield problem(f"{folder} is attached, but is now behind a link, so its notes are not read.")
        elif not os.access(reachable[f"{view.team}/{folder}"], os.R_OK):
            yield note(f"{folder} is attached, but this checkout has no such folder or file that can be read.")
    if view.team and (waiting := TeamNotes(view.layout, view.team).waiting()):
        yield note(
            "These rules stand as they are merged into the default branch, and not as this checkout has them: "
            f"{', '.join(waiting[:_NAMED_RULES])}{' and more' if waiting[_NAMED_RULES:] else ''}."
        )
    held = view.catalog.held(view.team)
    for path, fault in view.catalog.problems(team=view.team):
        if is_team(path):
            is_left_out = path in held and not view.catalog.at(path)
            yield problem(f"{place_of(path)} {fault}" + (" Until then it stays out of prompts." if is_left_out else ""))


def _unreachable_paths(view: View) -> Iterator[Finding]:
    """Name the project's memories whose `paths` all begin with a folder or file that this checkout lacks."""
    roots = [scope.root for scope in view.scopes if scope.is_project]
    for top in checkout_folders(view)[-1:]:
        for row in view.catalog.with_paths(Filter.injectable(roots)):
            globs = [glob for glob in globs_here(view, json.loads(row.paths)) if not glob.startswith("!")]
            if globs and not any(os.path.lexists(os.path.join(top, fixed_start(glob))) for glob in globs):
                yield note(
                    f"{row.id} comes with no file here: its `paths` ({', '.join(globs)}) are read from {top}, "
                    "which has nothing there."
                )


def _missed_workspaces(view: View, root: str) -> Iterator[Finding]:
    """Name the workspaces that the person may have expected in a folder that has none."""
    for workspace in known_workspaces(view.catalog):
        link = command("workspace", "link", workspace.name)
        if above := set(ancestors(root)[1:]).intersection(workspace.paths):
            yield note(f"{min(above)} has a workspace, which this folder does not share. Run {link} there.")
        elif os.path.basename(root) in map(os.path.basename, workspace.paths):
            places = ", ".join(workspace.remotes + workspace.paths)
            yield note(f"A project of this name has a workspace ({places}). If that is this one, run {link}.")


def _check_auto_sync(view: View) -> Iterator[Finding]:
    state = auto_sync_state(view)
    if not state:
        return
    if state.failure:
        since = state.failing_since
        opening = f"Sync has failed since {format_time(since.timestamp())}. " if since else ""
        yield (problem if state.needs_attention else note)(opening + state.failure)
    elif state.last_success:
        last = format_time(state.last_success.timestamp())
        yield ok(f"Automatic sync is on, and the last sync was at {last}.")
    else:
        yield note("Automatic sync is on, and will run at the next chat or change.")


def _check_use(view: View) -> Iterator[Finding]:
    last = last_injection(view.layout).get("time")
    if last:
        yield ok(f"An agent was last given memories at {format_time(last)}.")
    else:
        yield note("No agent has been given memories from this store yet.")
    for time, where, cause in read_faults(view.layout):
        if view.now - time < _RECENT_SECONDS:
            mended = where in ("hook", "bridge") and last is not None and last > time
            mended = mended or (where == "embedding" and not vectors.is_embedding_due(view))
            yield (note if mended else problem)(f"The {where} failed at {format_time(time)}: {cause}")
    yield ok("For one prompt, `mdbrain context PROMPT --explain` says why each memory was or was not chosen.")
