"""Tells apart a remote that is out of reach, one that turned this machine away, and one that failed otherwise."""

import errno
import re
import socket
from collections.abc import Iterator

import urllib3

from mdbrain.errors import StoreError

_NO_WAY_THERE = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH)
# The ssh program exits with one status for every failure, so only its words tell. It does not translate them.
_SSH_OFFLINE = (
    r"ssh: connect to host|Could not resolve hostname|timed out|Timeout, server .* not responding"
    r"|Connection (?:reset|closed) by|closed by remote host|Broken pipe"
)
_SSH_HINTS = {
    r"Host key verification failed": "Run `mdbrain sync` in a terminal, where ssh can ask about the server's key.",
    r"Permission denied \(|Too many authentication failures": (
        "Check that the server has your key. Automatic sync needs one that is in your SSH agent, or has no passphrase."
    ),
}


class RemoteError(StoreError):
    """An exchange with the remote failed, in a way that may pass."""


class UnreachableError(RemoteError):
    """The remote gave no answer, as when this machine is offline."""


class LoginError(StoreError):
    """This machine and the remote do not trust each other, which only the person can mend."""


def ssh_login_hint(error: BaseException) -> str:
    """Return what to do if ssh refused the server or was refused by it, or else ""."""
    return next((hint for words, hint in _SSH_HINTS.items() if re.search(words, str(error))), "")


def is_unreachable(error: BaseException) -> bool:
    silences = (socket.gaierror, TimeoutError, ConnectionError, urllib3.exceptions.TimeoutError)
    return re.search(_SSH_OFFLINE, str(error)) is not None or any(
        isinstance(cause, silences) or (isinstance(cause, OSError) and cause.errno in _NO_WAY_THERE)
        for cause in _causes(error)
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
