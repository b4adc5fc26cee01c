"""Results of learning, the handoff and the personality."""

from dataclasses import dataclass
from datetime import datetime

from mdbrain.results.memories import Commit


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A sentence that was, or would be, learned. `action` is created, merged or pending."""

    id: str
    text: str
    scope: str
    kind: str
    action: str
    reason: str
    supersedes: list[str]
    commit: str | None


@dataclass(frozen=True, kw_only=True)
class Feedback:
    """The user's words asking for more or less of a trait, and the id of the memory that holds them."""

    trait: str
    direction: str
    time: datetime
    id: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Personality:
    """The five traits in force, each from 0 to 1, with the feedback behind them, oldest first."""

    traits: dict[str, float]
    frozen: bool
    mode: str
    evidence: list[Feedback]


@dataclass(frozen=True, kw_only=True)
class PersonalityVersion(Commit):
    """A commit that moved the learned traits, and where it left them."""

    traits: dict[str, float]
    frozen: bool


@dataclass(frozen=True, kw_only=True)
class Handoff:
    """Where a chat stopped: its first and last few requests, the files it edited, and the end of its last answer.

    `others` are the recent chats beside it that had other work, newest first.
    """

    time: datetime
    branch: str | None
    asked: list[str]
    files: list[str]
    answer: str | None
    summary: str | None
    others: list["Handoff"]
