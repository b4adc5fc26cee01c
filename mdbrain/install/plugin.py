"""A copy of a host's JavaScript plugin, in a folder of its own, with the command that starts the bridge."""

import json
import os
from contextlib import suppress
from pathlib import Path

from mdbrain.install.edits import NAME, Edits, read_json, read_plain
from mdbrain.install.host import Configured
from mdbrain.install.programs import Target, program
from mdbrain.template import read_template, template_path

_BRIDGE_FILE = "bridge.js"
_COMMAND_FILE = "command.json"
_GUARDS_REQUEST = "'using'"


class Plugin:
    def __init__(self, host: str, parent: Path) -> None:
        self._host = host
        self._folder = parent / NAME
        templates = {name: f"{host}/{name}" for name in sorted(os.listdir(template_path(host)))}
        self._files = {name: read_template(path) for name, path in (templates | {_BRIDGE_FILE: _BRIDGE_FILE}).items()}

    def copied(self, target: Target) -> Edits:
        with suppress(ValueError, TypeError):  # there is no copy yet, or a damaged one
            target = target.keeping_identity_of([json.loads(read_plain(self._folder / _COMMAND_FILE))])
        command = json.dumps([program(NAME), "bridge", *target.options]) + "\n"
        return {self._folder / name: text for name, text in (self._files | {_COMMAND_FILE: command}).items()}

    def removed(self) -> Edits:
        return {self._folder / name: None for name in (*self._files, _COMMAND_FILE)}

    def examine(self, found: Configured) -> None:
        """Add this copy's command to what was found, and whatever is wrong with its files."""
        command = read_plain(self._folder / _COMMAND_FILE)
        place = self._folder.parent
        again = f"Run `mdbrain install {self._host}` again."
        if command and self._is_from_another_release():
            found.notes.append(f"the plugin in {place} is from another release. {again}")
        elif not command or any(read_plain(self._folder / name) != text for name, text in self._files.items()):
            found.problems.append(f"The plugin in {place} is damaged. {again}")
        if command:
            found.bridges.append(json.loads(command))
            found.stops_calls.append(_GUARDS_REQUEST in read_plain(self._folder / "index.js"))

    def _is_from_another_release(self) -> bool:
        """The plugin's version is raised whenever its files change, which tells an older copy from a damaged one."""
        if not all(read_plain(self._folder / name) for name in self._files):
            return False
        current: str = json.loads(self._files["package.json"])["version"]
        return current != read_json(self._folder / "package.json").get("version")
