"""Which guards a tool call breaks, and what a finished call changes for the guards that have `after`.

Each command and each file is judged by the guards of the repository that it is in, which need not be the chat's.
"""

from __future__ import annotations

import os
import re
import time
import zlib

from mdbrain.guards.call import Step, ToolCall
from mdbrain.guards.guard import MATCHING_S, Guard, matches_any, may_run
from mdbrain.guards.listing import Place, Places
from mdbrain.text.shell.commands import UNKNOWN, Command, joined, split_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    # By the top of a checkout: checksums of the `after` patterns that have succeeded there since the last edit.
    Passed = dict[str, list[int]]

_MAKING_A_BRANCH = "-b -B -c -C --create"
_NAMED_FOLDER = r"""(?:\bcd|\bpushd|-C)\s+(?:["']([^"'\0]+)|([^\s;&|)\0]+))"""
_MAX_FOLDERS = 10


def breaches(call: ToolCall, places: Places, passed: Passed) -> dict[Guard, list[str]]:
    """Return the guards that a call breaks, each with those of its `after` that are still to be run."""
    guards = _guards_near(call, places)
    # A file tool names its file, and a chat that began above some repositories reaches theirs by plain paths.
    may_go_anywhere = not call.command or not places.repository
    if not (
        ((may_go_anywhere or any(guard.is_on_reading for guard in guards)) and call.may_read)
        or ((may_go_anywhere or any(guard.is_on_writing for guard in guards)) and call.may_write)
        or may_run([pattern for guard in guards for pattern in guard.run], call.command)
    ):
        return {}
    broken: dict[Guard, list[str]] = {}
    deadline = time.thread_time() + MATCHING_S
    # By checkout: the branch that the line has switched to, and its commands since its last edit there.
    branches: dict[str, str] = {}
    since_edit: dict[str, list[Command]] = {}
    # The folders that the line has made repositories of their own.
    new_tops: list[str] = []
    timeouts: list[TimeoutError] = []
    for step in call.steps:
        if command := step.command:
            place = places.of(step.directory)
            new_tops += [top for top in _repositories_made(step) if top != place.top]
            is_apart = any(Place(top, []).holds(step.directory) for top in new_tops)
            holding = (guard for guard in place.guards if guard.is_global or not is_apart)
            for guard in (guard for guard in holding if matches_any(guard.run, command)):
                due = _still_due(guard, command, passed.get(place.top, []), since_edit.get(place.top))
                if (due or not guard.after) and _holds(guard, place, branches) and _is_within(guard, step, place):
                    broken[guard] = due
            if branch := _switches_to(command, place):
                branches[place.top] = branch
        broken |= {guard: [] for guard in _broken_by_files(step, places, branches, deadline, timeouts)}
        since_edit |= {top: [] for top in _edited(step, places)}
        for commands in since_edit.values():
            commands += [command] if command else []
    # An expression that is too slow is a fault to record, but it must not let a call past another guard.
    if timeouts and not broken:
        raise timeouts[0]
    return broken


def may_change_passed(call: ToolCall, places: Places) -> bool:
    if not call.command:
        return call.edits and any(_afters(places.of(file).guards) for file in _real(call.files))
    afters = _afters(_guards_near(call, places))
    return bool(afters) and (call.may_write or may_run(afters, call.command))


def note_call(call: ToolCall, places: Places, passed: Passed) -> None:
    """Bring `passed` up to date after a call. A pipe can hide a failure, and in that doubt a command counts."""
    for step in call.steps:
        for top in _edited(step, places):
            passed.pop(top, None)
        if step.command and call.succeeded is not False:
            place = places.of(step.directory)
            if ran := {_checksum(after) for after in _afters(place.guards) if matches_any([after], step.command)}:
                passed[place.top] = sorted(ran.union(passed.get(place.top, ())))


def _guards_near(call: ToolCall, places: Places) -> list[Guard]:
    """Return the guards of each place that a call seems to go to. This needs no parser."""
    named = ["".join(found) for found in re.findall(_NAMED_FOLDER, call.command)[:_MAX_FOLDERS]]
    folders = _real([joined(call.directory, folder) for folder in (".", *named)])
    return [guard for place in {places.own, *map(places.of, folders)} for guard in place.guards]


def _checksum(pattern: str) -> int:
    return zlib.crc32(pattern.encode("utf-8", "replace"))


def _afters(guards: list[Guard]) -> list[str]:
    return [pattern for guard in guards for pattern in guard.after]


def _still_due(guard: Guard, command: Command, passed: list[int], since_edit: list[Command] | None) -> list[str]:
    earlier = [other for other in command.follows if since_edit is None or other in since_edit]
    return [
        pattern
        for pattern in guard.after
        if not (since_edit is None and _checksum(pattern) in passed)
        and not any(matches_any([pattern], other) for other in earlier)
    ]


def _holds(guard: Guard, place: Place, branches: dict[str, str]) -> bool:
    return not guard.branches or guard.holds_on(branches.get(place.top) or place.branch)


def _is_within(guard: Guard, step: Step, place: Place) -> bool:
    """A memory holds for a command that runs in its project and its `paths`, or that names a file or folder there."""
    if guard.is_global and not guard.within:
        return True
    words = step.command.words[1:] if step.command else []
    named = (joined(step.directory, word.rpartition("=")[2]) for word in words if UNKNOWN not in word)
    paths = [step.directory, *filter(os.path.exists, named)]
    return any(place.holds(path) and guard.holds_for(place.below(path)) for path in paths)


def _repositories_made(step: Step) -> list[str]:
    if not (step.command and matches_any(["git init"], step.command)):
        return []
    named = split_options(step.command.words[1:], "-C -c -b --initial-branch")[1][1:]
    return _real([joined(step.directory, "".join(named[:1]))])


def _switches_to(command: Command, place: Place) -> str:
    words = command.words
    at = next((at for at, word in enumerate(words[:4]) if word in ("checkout", "switch")), 0)
    if command.program != "git" or not at or "--" in words:
        return ""
    options, operands = split_options(words[at + 1 :], _MAKING_A_BRANCH)
    if made := [value for name, value in options if name in _MAKING_A_BRANCH.split()]:
        return made[-1]
    return operands[0] if len(operands) == 1 and (words[at] == "switch" or place.has_branch(operands[0])) else ""


def _broken_by_files(
    step: Step, places: Places, branches: dict[str, str], deadline: float, timeouts: list[TimeoutError]
) -> Iterator[Guard]:
    def guards_on(files: list[str]) -> Iterator[tuple[Guard, str, str]]:
        for file in _real(files):
            place = places.of(file)
            # What lies outside a project is the business of the person's global rules alone.
            on_files = (guard for guard in place.guards if guard.is_on_reading or guard.is_on_writing)
            guards = [guard for guard in on_files if guard.is_global or place.holds(file)]
            below = place.below(file) if guards else ""
            yield from ((guard, file, below) for guard in guards if _holds(guard, place, branches))

    for touches in step.touches:
        yield from (guard for guard, file, below in guards_on(touches.read) if guard.forbids_reading(file, below))
        for guard, file, below in guards_on(touches.written):
            try:
                if guard.forbids_writing(file, below, touches.added, deadline):
                    yield guard
            except TimeoutError as error:
                timeouts.append(error)


def _real(files: list[str]) -> list[str]:
    """Return each file's real path and, if it is a link, its own name too."""
    spellings: dict[str, None] = {}
    for file in (file.replace(UNKNOWN, "\x01") for file in files):
        folder, name = os.path.split(file)
        spellings |= dict.fromkeys((os.path.realpath(file), os.path.join(os.path.realpath(folder), name)))
    return list(spellings)


def _edited(step: Step, places: Places) -> set[str]:
    """Return the checkouts in which a step edits a file. A check that writes its own log edits nothing."""
    found = [(places.of(file), file) for touches in step.touches for file in _real(touches.written)]
    return {
        place.top
        for place, file in found
        if place.holds(file)
        and not place.below(file).startswith(".git/")
        and not (step.command and matches_any(_afters(place.guards), step.command))
    }
