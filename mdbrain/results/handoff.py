"""The result of `handoff`."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Handoff:
    """Where a chat stopped: its first and last few requests, the files it edited, and the end of its last answer."""

    time: datetime
    branch: str | None
    asked: list[str]
    files: list[str]
    answer: str | None
    summary: str | None
