"""Tells apart a remote that is out of reach, one that turned this machine away, and one that failed otherwise."""

import errno
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import urllib3
from dulwich.client import HTTPProxyUnauthorized, HTTPUnauthorized
from dulwich.errors import GitProtocolError, NotGitRepository
from dulwich.file import FileLocked

from mdbrain.errors import StoreError
from mdbrain.sync.transport.negotiation import PartialHistoryError

# How long an HTTP server may send nothing.
SILENCE_S = 60
SHA_256 = "it uses SHA-256, which mdbrain cannot read"

_MAX_CAUSE_CHARS = 300
_INTACT = "Your memories here are intact."
_LOGIN_IN_ADDRESS = r"(?i)(?:(?<=http://)|(?<=https://)|(?<=://)(?=[^/\s@]*:))[^/\s]*@"
_NO_WAY_THERE = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH)
# Git and ssh each exit with one status for every failure, so only their words tell.
_OFFLINE = (
    r"ssh: connect to host|Could not resolve (?:host|proxy)|timed out|Timeout, server .* not responding"
    r"|Connection (?:was )?reset|Connection closed by|closed by remote host|Broken pipe"
    r"|(?:Failed|unable) to connect|Couldn't connect|unable to look up|Operation too slow|Empty reply from server"
)
_NO_LOGIN = r"Authentication failed|could not read (?:Username|Password)|unable to get password"
_NO_PROXY_LOGIN = r"(?:error:|code|response) 407"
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


class GitProgramError(Exception):
    """The git program failed. The message is what it complained of, and `output` is what it printed."""

    def __init__(self, remarks: str, output: str) -> None:
        super().__init__(re.sub(r"(?m)^(?:hint: .*|fatal: |error: )", "", remarks).strip())
        self.output = output


# dulwich raises the last two for what it cannot talk to, such as a SHA-256 repository or a plain web server.
_FAILURES = (
    *(GitProgramError, GitProtocolError, NotGitRepository, HTTPUnauthorized, HTTPProxyUnauthorized),
    *(urllib3.exceptions.HTTPError, OSError, ValueError, KeyError, AssertionError, NotImplementedError),
)


def without_logins(text: str) -> str:
    """Take passwords and tokens out of the addresses in a text."""
    return re.sub(_LOGIN_IN_ADDRESS, "", text)


def failure(url: str, cause: str, hint: str = _INTACT, kind: type[StoreError] = RemoteError) -> StoreError:
    # A server's words must not steer the terminal.
    cause = "".join(filter(str.isprintable, " ".join(without_logins(cause).split())))
    return kind(f"Cannot sync with {without_logins(url)}: {cause[:_MAX_CAUSE_CHARS].rstrip('.')}.", hint)


@contextmanager
def naming_failures(url: str) -> Iterator[None]:
    """Raise errors that name the cause. They are chained to no other, which may spell out a login."""
    try:
        yield
    except PartialHistoryError:
        cause = "one side is a shallow clone, and the other lacks the older history too"
        raise failure(url, cause, "Run `git fetch --unshallow` in the shallow one.") from None
    except FileLocked as error:
        cause = f"git's lock file {os.fsdecode(error.lockfilename)} is in the way"
        raise failure(url, cause, "Try again in a minute.") from None
    except _FAILURES as error:
        raise _explained(url, error) from None


def _explained(url: str, error: Exception) -> StoreError:
    cause = str(error) or "it is not a git repository that mdbrain can use"
    if isinstance(error, HTTPProxyUnauthorized) or re.search(_NO_PROXY_LOGIN, cause):
        return failure(url, "the proxy did not accept your login", "Check git's http.proxy setting.", LoginError)
    if isinstance(error, HTTPUnauthorized) or re.search(_NO_LOGIN, cause):
        hint = "Set up a git credential helper for it, which needs the git program."
        return failure(url, "it did not accept your login", hint, LoginError)
    for words, hint in _SSH_HINTS.items():
        if re.search(words, cause):
            return failure(url, cause, hint, LoginError)
    is_unplugged = os.path.isabs(url) and not os.path.exists(url)
    return failure(url, cause, kind=UnreachableError if is_unplugged or _is_unreachable(error) else RemoteError)


def _is_unreachable(error: BaseException) -> bool:
    silences = (socket.gaierror, TimeoutError, ConnectionError, urllib3.exceptions.TimeoutError)
    return re.search(_OFFLINE, str(error)) is not None or any(
        isinstance(cause, silences) or (isinstance(cause, OSError) and cause.errno in _NO_WAY_THERE)
        for cause in _causes(error)
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
