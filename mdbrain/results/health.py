"""Results of checks and set-up."""

from dataclasses import dataclass, field
from datetime import datetime

from mdbrain.results.memories import Commit


@dataclass(frozen=True, kw_only=True)
class AutoSync:
    """`last_success` counts any sync. `failure` is why they have failed since `failing_since`.

    `needs_attention` says that the failure has lasted, or is one that only the person can mend.
    """

    last_success: datetime | None
    failure: str | None
    failing_since: datetime | None
    needs_attention: bool


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """A project's part of the store. `current` marks the one that the working directory belongs to.

    `team` has the folders of team notes that are attached, below the project's root.
    """

    name: str
    path: str
    remotes: list[str]
    directories: list[str]
    memories: int
    enabled: bool
    current: bool
    team: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Identity:
    """A store of its own, and the folders that it is used `under`. `current` marks the one in use."""

    name: str
    data_dir: str
    under: list[str]
    current: bool


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One thing that `doctor` found. `level` is problem, note or ok."""

    level: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Injection:
    """The size of a context block that was handed to an agent."""

    time: datetime
    memories: int
    chars: int
    tokens: int


@dataclass(frozen=True, kw_only=True)
class Learning:
    """How learning stands: its mode, the turns queued, its last commit and its last failure."""

    mode: str
    queued: int
    last_learned: Commit | None
    last_failure: str | None


@dataclass(frozen=True, kw_only=True)
class Status:
    """A store at a glance. `counts` covers global and the current workspace, `attention` names files,
    `conflicts` the hidden copies that keep the other side of a conflict, and `unsent` says that `remote` lacks commits.
    `off_because` says why recall is not `enabled`. `left_out` are the rules that do not fit into a chat here.
    `undecided` were made from a purged memory, and are hidden until the person purges or restores them.
    `auto_sync` is None unless `sync.auto` is on. `sync_failure` is why the last sync failed, whoever started it.
    `search` is keywords or semantic, and `unembedded` counts the memories that semantic recall has yet to embed.
    `identity_from` says what chose the `identity`: flag, environment, data_dir, directory, chat or default.
    """

    data_dir: str
    identity: str = "main"
    identity_from: str = "default"
    workspace: str | None
    enabled: bool
    off_because: str = ""
    search: str
    unembedded: int
    counts: dict[str, int]
    budgets: dict[str, int]
    last_context: Injection | None
    attention: list[str]
    conflicts: list[str]
    left_out: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    watching: bool
    remote: str | None
    unsent: bool
    auto_sync: AutoSync | None = None
    sync_failure: str | None = None
    sync_failed_at: datetime | None = None
    learning: Learning


@dataclass(frozen=True, kw_only=True)
class Installation:
    """The files of a host that were, or would be, changed, and what the user should know next."""

    host: str
    files: list[str]
    diff: str
    advice: list[str]


@dataclass(frozen=True, kw_only=True)
class FoundHost:
    """A host on this machine, its settings folder, and whether mdbrain is in those settings."""

    host: str
    home: str
    connected: bool
