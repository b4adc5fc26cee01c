"""Results of consolidation."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Sending:
    """What a plan is about to send to a model, with a line for each of its `parts`. `tokens` is an estimate."""

    what: str
    parts: list[str]
    to: str
    requests: int
    tokens: int


@dataclass(frozen=True, kw_only=True)
class Quote:
    """The person's own words, and the chat in which they typed them."""

    text: str
    time: datetime
    chat: str


@dataclass(frozen=True, kw_only=True)
class Operation:
    """One step of a plan. `action` is invalidate, restore, annotate, add, merge, rewrite, settle, guard or cues.

    `origin` is rule or model, and `group` upkeep, merges, contradictions, rules, notes, guards or cues. A new memory
    has its `text` and any `guard`, and one that comes from past chats its `evidence`, newest first.
    """

    number: int
    action: str
    ids: list[str]
    reason: str
    origin: str
    diff: str
    group: str = "upkeep"
    text: str = ""
    guard: str = ""
    evidence: list[Quote] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Report:
    """Something for a person to judge. `kind` is contradiction, dead link, missing file, stale, unused or too often."""

    kind: str
    ids: list[str]
    message: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What consolidation would do. `token` names exactly these operations, and `notices` say how a model fared."""

    token: str
    operations: list[Operation]
    reports: list[Report]
    notices: list[str]


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    """An operation of a past run, and why it was applied or skipped."""

    number: int
    action: str
    ids: list[str]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Consolidation:
    """One run. `trigger` is manual, tool, cron, turn, compaction or idle. An empty plan makes no commit."""

    time: datetime
    trigger: str
    applied: list[AuditEntry]
    skipped: list[AuditEntry]
    commit: str | None
