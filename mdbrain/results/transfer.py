"""Results of export, import, sync and purge."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Export:
    """A written export. `held_out` names files whose present content is not in it."""

    path: str
    memories: int
    commit: str
    held_out: list[str]


@dataclass(frozen=True, kw_only=True)
class Blocked:
    """A record of an import's source that is left out, and why."""

    item: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Import:
    """What an import would do, or with a `commit` did. `unmatched` names projects, and the other lists ids.

    `invalidated` came from a rule file that no longer has them.
    """

    token: str
    format: str
    added: list[str]
    unchanged: list[str]
    conflicts: list[str]
    blocked: list[Blocked]
    unmatched: list[str]
    warnings: list[str]
    diff: str
    commit: str | None
    invalidated: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Sync:
    """A finished sync. `forgotten` beat an edit, `ignored` are paths kept in git alone, `purged` counts the purges
    repeated, and `undecided` were made from a purged memory, and wait to be purged or restored.
    """

    remote: str
    commit: str
    pushed: bool
    received: list[str]
    conflicts: list[str]
    forgotten: list[str]
    ignored: list[str]
    purged: int
    undecided: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Purged:
    """What a purge erased, or would. `remains` are places where a scan still found its text afterwards.

    `spared` only seem related, and stay. A dry run has a line in `excerpts` for each version, and a `token` for them.
    """

    id: str
    versions: int
    copies: list[str]
    remains: list[str]
    commit: str | None
    spared: list[str] = field(default_factory=list)
    excerpts: list[str] = field(default_factory=list)
    token: str = ""
