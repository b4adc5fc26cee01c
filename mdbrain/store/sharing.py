"""Windows refuses to replace, rename or delete a file that is open, and to open one that is being renamed.

Prompts read with no lock, and virus scanners open every new file, so such a refusal is common and soon over.
"""

from __future__ import annotations

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    _Result = TypeVar("_Result")

_PAUSE_S = 0.005


def when_free(action: Callable[[], _Result], wait_s: float = 2) -> _Result:
    """Do something to a file, and on Windows try again for a while if that is refused."""
    deadline = time.monotonic() + wait_s
    while True:
        try:
            return action()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
        time.sleep(_PAUSE_S)
