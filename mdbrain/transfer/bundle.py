"""The export bundle: one JSON document holding a store's memories as one commit has them."""

import json
import os
from pathlib import Path
from typing import Any

from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.personality_file import read_state
from mdbrain.operations import personality
from mdbrain.operations.write.tombstones import salt_of
from mdbrain.results import as_json
from mdbrain.results.transfer import Export
from mdbrain.store import gate
from mdbrain.store.disk import owner_only
from mdbrain.store.layout import role_of
from mdbrain.store.projects.workspaces import known_workspaces
from mdbrain.store.scopes import GLOBAL, TEAM, scope_of
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import format_time, parse_time
from mdbrain.transfer.source import Item, ProjectClues, Source, Tombstone

NAME = "mdbrain-export"
VERSION = 1
READABLE_OPENING = "# Memories\n\nExported by mdbrain at"


def export(transaction: Transaction, file: str | os.PathLike[str], scope: str | None, form: str, force: bool) -> Export:
    """Write a bundle or a readable document. It runs under the lock only so that it is of one commit."""
    view = transaction.view
    if form not in ("json", "markdown"):
        raise InputError(f"{form!r:.40} is not an export format.", "Use json or markdown.")
    if scope == TEAM:
        raise InputError("The team's notes are not in the store, so they are not exported.", "Copy their folder.")
    scopes = view.roots_named(scope) if scope or transaction.actor == "tool" else None
    bundle, unexported = _gather(transaction, scopes)
    text = json.dumps(bundle, ensure_ascii=False, indent=1, default=as_json) if form == "json" else _readable(bundle)
    target = Path(file).expanduser().absolute()
    if any(folder.exists() and folder.samefile(view.layout.root) for folder in (target, *target.resolve().parents)):
        raise InputError(f"{target} is inside the store.", "Export to somewhere else.")
    _write(target, f"{text}\n".encode(), force)
    catalog = view.catalog
    held = {path for path in catalog.held() if not catalog.at(path) or catalog.on_disk(path) != catalog.committed(path)}
    held.update(unexported)
    left_out = sorted(path for path in held if scopes is None or scope_of(path) in scopes)
    return Export(path=str(target), memories=len(bundle["memories"]), commit=transaction.head, held_out=left_out)


def _write(target: Path, data: bytes, force: bool) -> None:
    exists = InputError(f"{target} already exists.", "Choose another name, or overwrite it with --force.")
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}") if force else target
    try:
        with open(draft, "xb", opener=owner_only) as stream:
            stream.write(data)
        draft.replace(target)
    except FileExistsError:
        raise exists from None
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise InputError(f"Cannot write {target}: {error.strerror}.", "Check its folder and the free space.") from error


def _gather(transaction: Transaction, scopes: list[str] | None) -> tuple[dict[str, Any], list[str]]:
    """Return the bundle, and the committed memories that are left out of it."""
    unexported = []
    view, git, is_for_agent = transaction.view, transaction.git, transaction.actor == "tool"
    known = {workspace.scope: workspace for workspace in known_workspaces(view.catalog)}
    bundle: dict[str, Any] = {"format": NAME, "version": VERSION, "exported": format_time(view.now)}
    bundle |= {"commit": transaction.head, "workspaces": {}, "memories": [], "tombstones": [], "personality": None}
    for path, blob, born, edited in view.catalog.committed_files():
        folder, role = scope_of(path), role_of(path)
        if scopes is not None and (folder or GLOBAL) not in scopes:
            continue
        name = folder.partition("/")[2] or None
        if name and role != "index":
            record = known.get(folder)
            clues = (
                ProjectClues(tuple(record.remotes), (*record.paths, *record.links), record.disabled)
                if record
                else ProjectClues()
            )
            bundle["workspaces"][name] = clues
        if role == "memory":
            data = git.blob(blob)
            document = read_document(data)
            created, updated = document.times(born, edited)
            # The owner's backup has all that history has, also what has only since been taken for a credential.
            if document.held and (is_for_agent or not document.has_secret):
                unexported.append(path)
            else:
                data = gate.file_to_give(data) if document.has_private and is_for_agent else data
                times = {"created": format_time(created), "updated": format_time(updated)}
                bundle["memories"].append(
                    {"workspace": name, "file": path[len(folder) + 1 :], **times, "content": data.decode()}
                )
        elif role == "tombstone":
            bundle["tombstones"].append({"workspace": name, "hash": path[-64:], "salt": salt_of(git.blob(blob))})
        elif role == "personality":
            history = [
                {"time": item.time, "traits": item.traits, "frozen": item.frozen} for item in personality.history(view)
            ]
            bundle["personality"] = {"content": git.blob(blob).decode("utf-8", "replace"), "history": history}
    return bundle, unexported


def _readable(bundle: dict[str, Any]) -> str:
    parts = [f"{READABLE_OPENING} {bundle['exported']}."]
    last_heading = ""
    for memory in bundle["memories"]:
        heading = f"## {memory['workspace'] or 'Global'}"
        if heading != last_heading:
            last_heading = heading
            parts.append(heading)
        document = read_document(memory["content"].encode())
        facts = [document.kind, f"updated {memory['updated'][:10]}", *document.tags]
        facts += [state for state in ("pinned", "invalid", "pending") if getattr(document, state)]
        # Quoted, so that a memory's own headings and open code fences stay inside it.
        quoted = "\n".join(f"> {line}".rstrip() for line in document.text.split("\n"))
        parts.append(f"### {memory['file'][:-3]}\n\n{', '.join(facts)}\n\n{quoted}")
    if bundle["personality"]:
        traits = read_state(bundle["personality"]["content"].encode()).traits
        parts.append("## Personality\n\n" + "\n".join(f"- {trait}: {value}" for trait, value in traits.items()))
    return "\n\n".join(parts)


def read_bundle(bundle: dict[str, Any]) -> Source:
    if bundle.get("version") != VERSION:
        raise InputError(f"This export is version {bundle.get('version')!r:.20}, not {VERSION}.", "Upgrade mdbrain.")
    source = Source(NAME)
    for name, clues in bundle["workspaces"].items():
        with source.record(f"workspace {name}"):
            remotes, paths = (tuple(map(str.strip, clues[field])) for field in ("remotes", "paths"))
            source.projects[name] = ProjectClues(remotes, paths, clues.get("disabled") is True)
    for number, memory in enumerate(bundle["memories"], 1):
        with source.record(f"memory {number}"):
            project, name = _project(source, memory), memory["file"].strip()
            times = (parse_time(memory["created"]), parse_time(memory["updated"]))
            source.items.append(Item(f"{project or GLOBAL}/{name}", memory["content"].encode(), project, name, times))
    for number, tombstone in enumerate(bundle["tombstones"], 1):
        with source.record(f"tombstone {number}"):
            salt = tombstone.get("salt")
            source.tombstones.append(
                Tombstone(tombstone["hash"].lower(), _project(source, tombstone), salt and str(salt))
            )
    with source.record("personality"):
        source.personality = bundle["personality"]["content"].encode() if bundle.get("personality") else None
    return source


def _project(source: Source, record: dict[str, Any]) -> str:
    name = record["workspace"] or ""
    if name and name not in source.projects:
        raise InputError("Its workspace is not in the export.")
    return str(name)
