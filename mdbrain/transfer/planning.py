"""Decides what an import does with each item of a source. It never evicts, and never revives forgotten text."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mdbrain.errors import InputError
from mdbrain.memory.document import Document, read_document
from mdbrain.memory.keys import fold
from mdbrain.memory.origin import DROPPED_REASON, FIELD, split_origin
from mdbrain.memory.splice import Field, edit_file
from mdbrain.operations.read.history import ids_among
from mdbrain.operations.workspaces.linking import claim
from mdbrain.operations.write.plan import Edit, Step, token_of
from mdbrain.operations.write.saving import check_file, check_size, require_room
from mdbrain.operations.write.tombstones import Tombstones, tombstone_content
from mdbrain.results.transfer import Blocked, Import
from mdbrain.store.disk import read_file
from mdbrain.store.layout import PERSONALITY_FILE, blob_id, key_of, tombstone_path
from mdbrain.store.projects.opt_outs import is_off_in
from mdbrain.store.projects.workspaces import disabled_scopes, known_workspaces
from mdbrain.store.scopes import GLOBAL, scope_of
from mdbrain.store.sync_copies import is_sync_copy
from mdbrain.store.view import View
from mdbrain.text.fingerprint import fingerprint
from mdbrain.transfer import bundle, origins
from mdbrain.transfer.mapping import Maps, map_projects, remarks_on
from mdbrain.transfer.naming import Naming
from mdbrain.transfer.readers import markdown, rules
from mdbrain.transfer.source import Item, Source

PROGRESS_EVERY = 1000


@dataclass(frozen=True)
class Options:
    """`scope`, if given, is where rule files go, and memories of no project. `chat_only` keeps other projects out.

    `heeds_opt_outs` is for a source whose projects the person has not named: those where memory is off are left out.
    """

    policy: str = "keep-local"
    maps: Maps = field(default_factory=dict)
    scope: str | None = None
    skip_profile: bool = False
    take_personality: bool = False
    chat_only: bool = False
    heeds_opt_outs: bool = False


def blobs_of(source: Source) -> set[str]:
    return {blob_id(item.data) for item in source.items}


def _is_same(item: Item, offered: Document, local: Document) -> bool:
    """Return whether a memory with an item's text makes the item needless."""
    if item.name and not set(offered.cues) <= set(local.cues):
        return False
    if item.name:
        return (local.properties, local.titles, local.paths) == (offered.properties, offered.titles, offered.paths)
    if item.is_rule and local.imported_from and local.paths != offered.paths:
        return False  # it is what a file said before its globs changed
    if item.is_rule and offered.kind == "instruction" and not local.invalid:
        return local.paths == offered.paths and (local.pinned or local.kind in ("instruction", "preference"))
    return True


class Planner:
    """With `before`, the blobs that the source last gave, it plans only for what has changed there since."""

    def __init__(
        self,
        view: View,
        source: Source,
        options: Options,
        progress: Callable[[str], None] = lambda _: None,
        *,
        before: frozenset[str] | None = None,
    ) -> None:
        self._before = before
        self._view = view
        self._source = source
        self._options = options
        self.steps: list[Step] = []
        self.added: list[Item] = []
        # Conflicts that stay as they are here, kept to be shown.
        self.declined: list[Step] = []
        self.times: dict[str, tuple[int, int]] = {}
        self._unchanged: list[str] = []
        self._blocked = [Blocked(item=label, reason=reason) for label, reason in source.damaged]
        self._texts: dict[tuple[str, ...], str] = {}
        self._naming = Naming(view, is_own=source.format == bundle.NAME)
        self._tombstones = Tombstones(view)
        self._scopes, self._records = self._map()
        ruled = {self._scopes[project] for project in source.rule_files.values() if project in self._scopes}
        self._earlier = [rule for scope in sorted(ruled) for rule in origins.earlier_rules(view, scope)]
        self._by_digest = {(scope_of(rule.path), origins.digest_in(rule.document)): rule for rule in self._earlier}
        # Rules that their file no longer has, but that the person has made their own.
        self._outlasting: list[str] = []
        self._add_tombstones()
        for number, item in enumerate(sorted(source.items, key=lambda item: not item.name), 1):  # names come first
            if number % PROGRESS_EVERY == 0:
                progress(f"Checked {number} of {len(source.items)}")
            try:
                if item.project in self._scopes and not (before and blob_id(item.data) in before):
                    self._add_item(item, self._scopes[item.project])
            except InputError as refusal:
                self._blocked.append(Blocked(item=item.label, reason=refusal.message))
        if before is None:
            self._drop_rules()
        elif not source.damaged:
            self._drop_blobs(before - blobs_of(source))
        if options.take_personality and source.personality:
            self._add_personality(source.personality)

    def _map(self) -> tuple[dict[str, str], dict[str, Edit]]:
        view, options, source = self._view, self._options, self._source
        scopes, records = map_projects(view, source, options.maps, options.scope)
        here = claim(view, view.project, view.workspace)[0].scope if view.project and options.chat_only else GLOBAL
        allowed = {
            name: scope
            for name, scope in scopes.items()
            if not (scope == GLOBAL and options.skip_profile) and (scope in (GLOBAL, here) or not options.chat_only)
        }
        if self._before is not None or options.heeds_opt_outs:  # nothing is saved by itself where memory is off
            off = disabled_scopes(known_workspaces(view.catalog))
            allowed = {name: scope for name, scope in allowed.items() if scope not in off and not self._is_off(name)}
        return allowed, records

    def _is_off(self, name: str) -> bool:
        """Memory may also be off in a folder above a project, or by the word of another identity's store."""
        view, clues = self._view, self._source.projects.get(name)
        return bool(clues and clues.directory and is_off_in(view.layout, clues.directory))

    def _step(self, action: str, scope: str, path: str, expected: str | None, content: bytes) -> Step:
        """Return a step, which also makes its workspace's record if it is the first to write there."""
        record = [self._records.pop(scope)] if scope in self._records else []
        return Step(len(self.steps) + 1, action, "", [Edit(path, expected, content.decode()), *record])

    def _add_tombstones(self) -> None:
        catalog = self._view.catalog
        for tombstone in self._source.tombstones:
            scope = self._scopes.get(tombstone.project)
            if not re.fullmatch(r"[0-9a-f]{64}", tombstone.digest):
                self._blocked.append(Blocked(item="a tombstone", reason="It is not a SHA-256."))
            elif scope and not catalog.saying(scope, tombstone.digest):
                path = tombstone_path(scope, tombstone.digest)
                if not catalog.committed(path) and self._naming.claim(path):
                    self.steps.append(self._step("forget", scope, path, None, tombstone_content(tombstone.salt)))
                    if self._source.format != bundle.NAME:  # in an export, what is there was saved after
                        self._tombstones.add(path, tombstone.salt)

    def _add_item(self, item: Item, scope: str) -> None:
        view = self._view
        is_own = self._source.format == bundle.NAME
        document = check_file(item.data, is_from_history=is_own)
        if not is_own and is_sync_copy(item.name or ""):
            raise InputError("It is a file-sync tool's conflict copy. Rename it to import it.")
        if not is_own and self._source.format not in (markdown.NAME, rules.NAME):  # files have a higher limit
            check_size(view, document.text)
        mark = fingerprint(document.text)
        path = self._naming.named_path(scope, item.name) if item.name else ""
        local = view.catalog.named(scope, fold(key_of(path)))[:1] if path else []
        for row in local:
            path = row.path
        blob = view.catalog.committed(path) if local else None
        # What the source itself put there, or took away, it may change.
        is_sources = (
            self._before is not None
            and bool(local)
            and (blob in self._before or local[0].invalid_reason == DROPPED_REASON)
        )
        if is_sources and blob != blob_id(item.data) and not self._tombstones.block(scope, document.text):
            self.steps.append(self._step("replace", scope, path, blob, item.data))
        elif local and (blob == blob_id(item.data) or (local[0].fingerprint == mark and not is_own)):
            self._unchanged.append(path)
        elif self._tombstones.block(scope, document.text):
            raise InputError("Its text was forgotten.")
        elif local and (self._options.policy == "keep-local" or (local[0].is_cut and self._options.chat_only)):
            self.declined.append(Step(0, "replace", "", [Edit(path, blob, item.data.decode())]))
        elif item.is_rule and (earlier := self._by_digest.get((scope, origins.digest_in(document)))):
            self._take_again(earlier, document)
        elif not local and (repeat := self._repeat(scope, item, document, mark)):
            self._unchanged.append(repeat)
        elif any(self._is_overruled(scope, passage, document) for passage in item.passages):
            raise InputError("You changed or forgot a part of it. The rest is read from its file.")
        else:
            path = path or self._naming.free_path(scope, item.key_words or document.text)
            self.steps.append(self._step("replace" if local else "add", scope, path, blob, item.data))
            self.added.append(item)
            self._texts[scope, mark, *document.paths] = path
            if item.times and item.times != (document.created, document.updated):
                self.times[path] = item.times

    def _is_overruled(self, scope: str, passage: str, rule: Document) -> bool:
        """Return whether a part of a rule was once a memory of its own, which the person has changed or forgotten."""
        origin = origins.origin_of("", passage, rule.kind, rule.paths)
        earlier = self._by_digest.get((scope, split_origin(origin)[1]))
        is_theirs = earlier and not earlier.is_dropped and (earlier.is_changed or earlier.document.invalid)
        return bool(is_theirs or self._tombstones.block(scope, passage))

    def _repeat(self, scope: str, item: Item, document: Document, mark: str) -> str:
        """Return the memory that already says this. Notes that share a text can still differ in their headers."""
        if not item.name and (path := self._texts.get((scope, mark, *document.paths))):
            return path
        for row in self._view.catalog.saying(scope, mark) if document.text else ():
            local = read_document(read_file(self._view.layout.file(row.path)) or b"")
            if _is_same(item, document, local):
                return row.path
        return ""

    def _take_again(self, rule: origins.EarlierRule, offered: Document) -> None:
        """A rule that was imported before stays as the person left it. One that is back in its file stands again."""
        if not rule.is_dropped:
            self._unchanged.append(rule.path)
        elif self._naming.claim(rule.path):
            self._edit("add", rule, {"invalid": None, "invalid_reason": None, FIELD: offered.imported_from})

    def _drop_rules(self) -> None:
        """Invalidate what came from a rule file that no longer says it, or from one that is gone from the folder."""
        source, still_said = self._source, set(self._unchanged)
        folder_name = origins.name_of(source.folder) if source.folder else ""
        for rule in self._earlier:
            if rule.document.invalid or rule.path in still_said:
                continue
            project = source.rule_files.get(rule.file_name)
            is_read = project is not None and self._scopes.get(project) == scope_of(rule.path)
            if not is_read and not (source.folder and rule.is_gone_from(source.folder, folder_name)):
                continue
            if rule.is_changed or rule.document.problems or self._view.history.last_action(rule.path) == "restore":
                self._outlasting.append(rule.path)
            else:
                # A time here would make the token differ between the preview and the import.
                self._edit("invalidate", rule, {"invalid": True, "invalid_reason": DROPPED_REASON})

    def _drop_blobs(self, gone: frozenset[str]) -> None:
        """Invalidate each memory that is, byte for byte, something that the source no longer has."""
        view = self._view
        staying = {*self._unchanged, *(step.edits[0].path for step in self.steps)}
        for path, blob, _, _ in view.catalog.committed_files() if gone else ():
            if blob in gone and path not in staying and view.history.last_action(path) == "import":
                data = read_file(view.layout.file(path)) or b""
                rule = origins.EarlierRule(path, data, read_document(data))
                self._edit("invalidate", rule, {"invalid": True, "invalid_reason": DROPPED_REASON})

    def blobs_kept(self) -> list[str]:
        """Return the blobs of the memories that stand for the source, once the plan is carried out."""
        paths = {*self._unchanged, *(step.edits[0].path for step in self.steps)}
        return sorted(filter(None, map(self._view.catalog.committed, paths)))

    def _edit(self, action: str, rule: origins.EarlierRule, fields: dict[str, Field]) -> None:
        content = edit_file(rule.path, rule.data, fields)
        self.steps.append(self._step(action, scope_of(rule.path), rule.path, blob_id(rule.data), content))

    def _add_personality(self, data: bytes) -> None:
        current = self._view.catalog.committed(PERSONALITY_FILE)
        if reason := read_document(data).held:
            self._blocked.append(Blocked(item="personality", reason=reason))
        elif current != blob_id(data):
            self.steps.append(self._step("personality", "", PERSONALITY_FILE, current, data))

    def result(self) -> Import:
        view, source = self._view, self._source

        def ids(steps: list[Step], action: str) -> list[str]:
            return ids_among(view, [step.edits[0].path for step in steps if step.action == action])

        warnings = source.warnings + remarks_on(view, source, self._scopes, self._options.scope)
        if source.personality and not self._options.take_personality:
            warnings.append("The source has a personality, which is taken only with --take-personality.")
        for name in ids_among(view, self._outlasting):
            warnings.append(f"{name} is no longer in its rule file, but stays because you changed it.")
        added = ids(self.steps, "add")
        try:
            require_room(view, len(added))
        except InputError as error:
            warnings.append(f"It cannot be applied. {error}")
        content = hashlib.sha256()
        for item in source.items:
            content.update(repr(item).encode())
        options = replace(self._options, maps={name: str(path) for name, path in sorted(self._options.maps.items())})
        wanted = {item.project for item in source.items} - {""}
        return Import(
            token=token_of(self.steps + self.declined, content.hexdigest(), options, view.layout.root),
            format=source.format,
            added=added,
            unchanged=ids_among(view, self._unchanged),
            conflicts=ids(self.steps + self.declined, "replace"),
            blocked=self._blocked,
            unmatched=sorted(wanted - self._scopes.keys()),
            warnings=warnings,
            diff="",
            commit=None,
            invalidated=ids(self.steps, "invalidate"),
        )
