"""Installs into a host and uninstalls from it. Every file is read and checked before any is written."""

import json
import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mdbrain.errors import BrainError, InputError, Said
from mdbrain.install.claude_code import ClaudeCode
from mdbrain.install.codex import Codex
from mdbrain.install.copilot import Copilot
from mdbrain.install.dsh import DeepSeekHarness
from mdbrain.install.edits import NAME, Edits
from mdbrain.install.gemini import Gemini, Qwen
from mdbrain.install.host import Host
from mdbrain.install.opencode import OpenCode
from mdbrain.install.programs import Target
from mdbrain.results.health import FoundHost, Installation
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.projects.identities import choose_store, other_stores
from mdbrain.store.state.names import HOST_HOMES
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.text.diffs import unified_diff
from mdbrain.text.json_text import without_comments

HOSTS: dict[str, type[Host]] = {
    host.name: host for host in (DeepSeekHarness, ClaudeCode, Codex, Gemini, Qwen, OpenCode, Copilot)
}

# What reading a host's settings raises if they are broken, or of some other shape.
UNREADABLE_SETTINGS = (BrainError, OSError, AttributeError, TypeError, KeyError, ValueError)

Home = str | os.PathLike[str] | None


def _host(name: str, home: Home, profile: str | None) -> Host:
    if name not in HOSTS:
        raise InputError(f"{name!r:.40} is not a host.", f"Choose from {', '.join(HOSTS)}.")
    if profile is not None and not HOSTS[name].has_profiles:
        raise InputError(f"{name} has no profiles.", "Leave the profile out.")
    return HOSTS[name](home, profile)


def install(
    store: Store, name: str, home: Home, profile: str | None, dry_run: bool, identity: str | None
) -> Installation:
    """Connect a host to the main store, or with an `identity` to that one's alone. One named earlier stays."""
    host = _host(name, home, profile)
    if identity is not None:
        identity = choose_store(store.layout, None, identity).identity
    target = Target(store.layout.root, identity, key_variables(store.layout))
    with suppress(*UNREADABLE_SETTINGS):  # installing says what is wrong
        target = target.keeping_identity_of(host.configured().servers)
    advice = [f"This host uses the identity {target.identity} in every folder."] if target.identity else []
    with _naming_file():
        edits = host.install(target)
        if not dry_run:
            store.catch_up()  # makes the store, so that the first prompt finds one
            homes = sorted({*recorded_homes(store.layout), (name, str(host.home))})
            replace_file(store.layout.state_file(HOST_HOMES), json.dumps(homes).encode())
        return _apply(name, edits, advice + host.advice(), dry_run)


def key_variables(layout: Layout) -> tuple[str, ...]:
    """Return what `model.api_key_env` names, in the store of any identity that a host may serve."""
    layouts, names = [layout], set()
    with suppress(BrainError):  # `doctor` names a list of identities, or a store, that cannot be read
        layouts += other_stores(layout).values()
    for each in layouts:
        with suppress(BrainError):
            if each.check():
                with Store(each).failures(), View(each, None, time.time()) as view:
                    names.add(view.settings.text("model.api_key_env"))
    return tuple(sorted(name for name in names if re.fullmatch(r"\w+", name)))


def uninstall(name: str, home: Home, profile: str | None, dry_run: bool) -> Installation:
    with _naming_file():
        return _apply(name, _host(name, home, profile).uninstall(), [], dry_run)


@contextmanager
def _naming_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot use {error.filename}: {error.strerror}.", "Check its permissions.") from error


def known_hosts(layout: Layout) -> list[Host]:
    """Return each host at its usual home, and at any other that this store was installed into."""
    hosts = [host() for host in HOSTS.values()] + [HOSTS[name](home) for name, home in recorded_homes(layout)]
    return list({(host.name, host.home): host for host in hosts}.values())


def find_hosts(layout: Layout) -> list[FoundHost]:
    """Return the hosts whose settings folder exists, or whose program is on PATH. None of them is run."""
    present = (host for host in known_hosts(layout) if host.home.is_dir() or shutil.which(host.program))
    return [FoundHost(host=host.name, home=str(host.home), connected=_is_connected(host)) for host in present]


def unguarded_hosts(data_dir: str) -> list[str]:
    """Return a sentence for each connected host whose install is too old to stop a call."""
    sentences: list[str] = []
    for host in known_hosts(Layout(data_dir)):
        with suppress(*UNREADABLE_SETTINGS):  # `doctor` says what is wrong
            if host.configured().is_unguarded:
                sentences.append(unguarded(host))
    return sentences


def unguarded(host: Host) -> Said:
    return Said(
        "Guards stop nothing in {host} until you run {command} again.", host=host.name, command=install_command(host)
    )


def install_command(host: Host) -> str:
    elsewhere = [] if host.home == type(host)().home else ["--home", str(host.home)]
    return f"`{shlex.join(['mdbrain', 'install', host.name, *elsewhere])}`"


def _is_connected(host: Host) -> bool:
    try:
        return host.configured().is_connected
    except UNREADABLE_SETTINGS:
        return False  # installing says what is wrong


def recorded_homes(layout: Layout) -> list[tuple[str, str]]:
    try:
        recorded = json.loads(read_file(layout.state_file(HOST_HOMES)) or "[]")
    except ValueError:
        return []
    return [(name, home) for name, home in recorded if name in HOSTS]


def _apply(name: str, edits: Edits, advice: list[str], dry_run: bool) -> Installation:
    versions = {file: (read_file(str(file)), None if text is None else text.encode()) for file, text in edits.items()}
    changes = {file: (old, new) for file, (old, new) in versions.items() if old != new}
    if not dry_run:
        for file, (_, new) in changes.items():
            _write(file, new)
    diff = "".join(
        unified_diff(file.as_posix().lstrip("/"), _for_diff(file, old), _for_diff(file, new), context=0)
        for file, (old, new) in changes.items()
    )
    return Installation(host=name, files=[str(file) for file in changes], diff=diff, advice=advice)


def _for_diff(file: Path, data: bytes | None) -> bytes | None:
    """Lay JSON out so that only changed values differ. Their neighbours in a host's settings are often API keys."""
    with suppress(ValueError):
        if data and file.suffix == ".json":
            laid_out = json.dumps(
                json.loads(without_comments(data.decode("utf-8-sig"))),
                indent=2,
                separators=("", ": "),
                ensure_ascii=False,
            )
            return laid_out.encode("utf-8", "replace") + b"\n"
    return data


def _write(file: Path, data: bytes | None) -> None:
    if data is not None:
        # Settings are often links into a folder of dotfiles.
        replace_file(os.path.realpath(file), data)
        return
    file.unlink()
    if file.parent.name == NAME:
        with suppress(OSError):
            file.parent.rmdir()
