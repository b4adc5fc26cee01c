"""OpenCode: a plugin, which it finds by itself, so none of the user's files changes."""

from pathlib import Path

from mdbrain.errors import InputError
from mdbrain.install.edits import NAME, OWN_FILE, Edits, read_plain
from mdbrain.install.host import TOOLS_ALLOWED, Configured, Host
from mdbrain.install.plugin import Plugin
from mdbrain.install.programs import Target

# OpenCode loads every script in its plugins folder as a plugin, so the rest is kept outside it.
_ENTRY = f"// {OWN_FILE}; `mdbrain uninstall opencode` removes it.\nexport {{ mdbrain }} from '../{NAME}/index.js'\n"


class OpenCode(Host):
    name = "opencode"
    program = "opencode"

    def advice(self) -> list[str]:
        return [f"Restart OpenCode. {TOOLS_ALLOWED}"]

    @property
    def _entry(self) -> Path:
        return self.home / "plugins" / f"{NAME}.js"

    def _has_entry(self) -> bool:
        return OWN_FILE in read_plain(self._entry)

    def install(self, target: Target) -> Edits:
        if read_plain(self._entry) and not self._has_entry():
            raise InputError(f"{self._entry} is a plugin of your own.", "Give it another name, and try again.")
        return Plugin(self.name, self.home).copied(target) | {self._entry: _ENTRY}

    def uninstall(self) -> Edits:
        entry: Edits = {self._entry: None} if self._has_entry() else {}
        return entry | Plugin(self.name, self.home).removed()

    def configured(self) -> Configured:
        found = Configured()
        if self._has_entry():
            Plugin(self.name, self.home).examine(found)
        return found
