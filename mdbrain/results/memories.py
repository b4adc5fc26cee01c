"""Results of saving, reading and history."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One memory. `state` is valid, invalid, expired or pending, `path` is its file, and `paths` its globs.

    In the list of what waits for review, `supersedes` names the memories that approving it would change or invalidate,
    `appends_to` the one that its text would be added to, and `diff` shows what would become of them.
    `given` counts the chats on this machine that were given it, and the times that an agent's tool fetched it.
    `when` has the cues that are in use.
    `stops` says in words what its `guard` does, `stopped` counts those calls here, and `overridden` those repeated.
    """

    id: str
    key: str
    scope: str
    kind: str
    description: str
    text: str
    tags: list[str]
    source: str
    pinned: bool
    state: str
    invalid_reason: str
    created: datetime
    updated: datetime
    expires: datetime | None
    path: str
    paths: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    appends_to: str = ""
    diff: str = ""
    given: int = 0
    last_given: datetime | None = None
    when: list[str] = field(default_factory=list)
    guard: list[dict[str, list[str] | bool]] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    stopped: int = 0
    overridden: int = 0


@dataclass(frozen=True, kw_only=True)
class Hit(Memory):
    """A memory that a search found. Scores compare within one search only."""

    score: float
    snippet: str


@dataclass(frozen=True, kw_only=True)
class Change:
    """The outcome of a write to one memory. `commit` is None when there was nothing to change.

    `action` is created, merged, replaced, appended, updated, invalidated, restored, moved, forgotten, approved,
    rejected, resolved, pinned, unpinned, unchanged, or pending for what waits for review.
    `merged` says that the text repeated an existing memory, and `restored` that a hidden one is valid again.
    `description_dropped` says that the header's description was removed, since it was written for the old text.
    `when_dropped` says the same of its cues.
    After saving a rule, `left_out` names the rules that do not fit into a chat.
    After any save, `similar` has the memories that it may reword or contradict. `supersedes` names those that it
    replaces, and `spared` those that an approval left alone, because they have been rewritten or pinned.
    `stops` says in words what the memory's guard does, and `changed` which fields a repeat has changed.
    After a move, `unlinked` names the memories whose links no longer lead to it.
    """

    id: str
    action: str
    commit: str | None
    merged: bool = False
    restored: bool = False
    description_dropped: bool = False
    when_dropped: bool = False
    left_out: list[str] = field(default_factory=list)
    similar: list[Memory] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    spared: list[str] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unlinked: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Commit:
    """One entry of the history, with the ids of the memories that it changed."""

    commit: str
    time: datetime
    actor: str
    action: str
    ids: list[str]


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Why a memory is in a context block, or is not."""

    id: str
    chosen: bool
    reason: str


@dataclass(frozen=True, kw_only=True)
class Context:
    """What an agent would be told at a prompt.

    `recalled` are its previews and pointers, `previewed` the first of those, and `left_out` the rules that did not fit.
    `nudge` says that the agent is asked to save what may be lasting in the prompt.
    `explanation` is filled only on request. For a command or an edit, `stopped` has the memories whose guards it
    breaks, and the text is the reason that the agent would get.
    """

    text: str
    standing: list[str]
    recalled: list[str]
    explanation: list[Choice]
    previewed: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    nudge: bool = False
    stopped: list[str] = field(default_factory=list)
