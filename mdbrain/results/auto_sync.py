"""How automatic sync stands."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class AutoSync:
    """`last_success` counts any sync. `failure` is why the automatic ones have failed since `failing_since`.

    `needs_attention` says that the failure has lasted, or is one that only the person can mend.
    """

    last_success: datetime | None
    failure: str | None
    failing_since: datetime | None
    needs_attention: bool
