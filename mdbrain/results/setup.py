"""Results of `setup`."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class SetupStep:
    """One item of setup's list. `action` is connect, renew, trust, import or model, and `places` are what it acts on.

    One that the person has declined or taken back before is not `chosen`. `undo` is the command that takes it back.
    """

    number: int = 0
    action: str
    description: str
    places: list[str]
    host: str = ""
    rules: int = 0
    notes: int = 0
    chosen: bool = True
    done: bool = False
    failure: str = ""
    undo: str = ""


@dataclass(frozen=True, kw_only=True)
class NextChat:
    """What a connected host's next chat here has: `rules` from mdbrain, and `own_rules` from files that it reads.

    `on_demand` counts the other memories, and `answers` says whether the host's hooks and server did when tried.
    """

    host: str
    answers: bool
    rules: int
    own_rules: int
    on_demand: int


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What setup found and did. `left` has a sentence for each thing that is left to the person."""

    steps: list[SetupStep]
    chats: list[NextChat] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
