"""DeepSeek Harness: a copy of the plugin in a profile, and one entry in that profile's patch file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from mdbrain.errors import InputError
from mdbrain.install.edits import NAME, Edits, in_style_of, read_json, read_plain, unreadable
from mdbrain.install.host import Configured, Host
from mdbrain.install.plugin import Plugin
from mdbrain.install.programs import Target
from mdbrain.memory.splice import value_end

_PATCH_FILE = "cordis.patch.yml"
_ENTRY = json.dumps({"insert": [{"id": NAME, "name": f"./{NAME}/index.js"}]})
# This plugin has the same tool and command names as mdbrain's. Its bundle's row has the id `brain`.
_RIVALS = ("@yulianjie/dsh-brain", "dsh-brain")


class DeepSeekHarness(Host):
    name = "dsh"
    program = "dsh"
    has_profiles = True

    def advice(self) -> list[str]:
        new = [profile.name for profile in self._profiles() if not profile.exists()]
        made = [f"There was no profile named {name}, so it is new. Check the spelling." for name in new]
        return [*made, "Restart DeepSeek Harness, and try `/brain status`."]

    def _profiles(self) -> list[Path]:
        """Return the chosen profile, or else all that there are."""
        folder = self.home / "profiles"
        if self.profile is None:
            return sorted(file.parent for file in folder.glob(f"*/{_PATCH_FILE}"))
        if Path(self.profile).name != self.profile or self.profile in ("", ".."):
            raise InputError(f"{self.profile!r} is not a profile's name.", "Give one such as web or headless.")
        return [folder / self.profile]

    def install(self, target: Target) -> Edits:
        if not self._profiles():
            raise InputError(f"{self.home} has no profiles yet.", "Name the one that you run, as in --profile web.")
        edits: Edits = {}
        for profile in self._profiles():
            if clash := _clash(profile):
                raise clash
            edits |= Plugin(self.name, profile).copied(target) | _Patch(profile).with_entry()
        return edits

    def uninstall(self) -> Edits:
        edits: Edits = {}
        for profile in self._profiles():
            edits |= _Patch(profile).without_entry() | Plugin(self.name, profile).removed()
        return edits

    def configured(self) -> Configured:
        found = Configured()
        for profile in self._profiles():
            if _Patch(profile).find() is None:
                continue
            if clash := _clash(profile):
                found.problems.append(f"{clash.message} {clash.hint}")
            Plugin(self.name, profile).examine(found)
        return found


def _clash(profile: Path) -> InputError | None:
    """Return why mdbrain cannot work in a profile that loads dsh-brain, as a bundle or as a row of its own."""
    manifest = read_json(profile / "package.json")
    for key in ("dsh", "profile"):
        manifest = manifest[key] if isinstance(manifest.get(key), dict) else {}
    patch = _Patch(profile)
    bundled = [("brain", name) for name in _RIVALS if name in (manifest.get("bundles") or ())]
    for row_id, name in (*bundled, *patch.inserted().items()):
        if name in _RIVALS and not patch.disables(row_id):
            removal = f"dsh plugin --profile {profile.name} remove {name}"
            return InputError(
                f"The profile {profile.name} has {name}, whose tools and /brain have the same names as mdbrain's.",
                f"Bring its memories over with `mdbrain import`, then run `{removal}`.",
            )
    return None


class _Patch:
    """A profile's patch file, edited as text so that comments and `!!js` expressions stay."""

    def __init__(self, profile: Path) -> None:
        self._file = profile / _PATCH_FILE
        self._text = read_plain(self._file)
        self._root = self._parse(self._text)

    def _parse(self, text: str) -> yaml.SequenceNode | None:
        try:
            root = yaml.compose(text, Loader=yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise unreadable(self._file, " ".join(str(error).split())) from None
        if root is not None and not isinstance(root, yaml.SequenceNode):
            raise unreadable(self._file, "it is not a YAML list")
        return root

    def _rows(self) -> Iterator[tuple[yaml.Node, yaml.SequenceNode, yaml.Node]]:
        """Yield each inserted row, after the entry and the list that hold it."""
        for entry in self._root.value if self._root else ():
            if isinstance(rows := _child(entry, "insert"), yaml.SequenceNode):
                yield from ((entry, rows, row) for row in rows.value)

    def inserted(self) -> dict[str, str]:
        """Return the package of each inserted row, by its id."""
        return {_text(row, "id"): _text(row, "name") for _, _, row in self._rows()}

    def disables(self, row_id: str) -> bool:
        rows = [*(row for _, _, row in self._rows()), *(self._root.value if self._root else ())]
        return any((_text(row, "id"), _text(row, "disabled")) == (row_id, "true") for row in rows)

    def find(self) -> tuple[yaml.SequenceNode, yaml.Node] | None:
        """Return the list that holds mdbrain's row, and the item to take out of it to remove the row."""
        for entry, rows, row in self._rows():
            if _text(row, "id") == NAME:
                assert self._root
                return (rows, row) if len(rows.value) > 1 else (self._root, entry)
        return None

    def with_entry(self) -> Edits:
        text, root = self._text, self._root
        if self.find() and f"./{NAME}/index.js" not in text:
            raise unreadable(self._file, f"another plugin there has the id {NAME}")
        if self.find():
            return {}
        if root and root.flow_style and root.value:
            end = root.value[-1].end_mark.index
            return self._checked(f"{text[:end]}, {_ENTRY}{text[end:]}")
        if root and root.flow_style and not re.search(r"(?m)^\[\]", text):
            start = root.start_mark.index + 1
            return self._checked(text[:start] + _ENTRY + text[start:])
        if root and root.flow_style:
            return self._checked(f"{text[: root.start_mark.index]}- {_ENTRY}{text[root.end_mark.index :]}")
        indent = " " * root.start_mark.column if root else ""
        return self._checked(text + ("\n" if text and not text.endswith("\n") else "") + f"{indent}- {_ENTRY}\n")

    def without_entry(self) -> Edits:
        found = self.find()
        if found is None:
            return {}
        parent, item = found
        text, start, end = self._text, item.start_mark.index, value_end(item)
        if parent.flow_style:
            before, after = text[:start], text[end:]
            if before.rstrip().endswith(","):
                return self._checked(before.rstrip()[:-1] + after)
            return self._checked(before + re.sub(r"\A\s*, ?", "", after))
        dash = text.rindex("-", 0, start)
        if len(parent.value) == 1:
            return self._checked(f"{text[:dash]}[]{text[end:]}")
        return self._checked(text[: text.rfind("\n", 0, dash) + 1] + text[end:].partition("\n")[2])

    def _checked(self, text: str) -> Edits:
        self._parse(text)
        return {self._file: in_style_of(self._file, text)}


def _child(node: yaml.Node, name: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for key, value in pairs if key.value == name), None)


def _text(node: yaml.Node, name: str) -> str:
    child = _child(node, name)
    return str(child.value) if isinstance(child, yaml.ScalarNode) else ""
