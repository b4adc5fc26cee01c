"""Reaches a remote through dulwich, with the user's own SSH set-up, proxy and git credential helper."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

import urllib3
from dulwich.client import GitClient, HTTPProxyUnauthorized, SSHGitClient, get_transport_and_path
from dulwich.config import Config, Section, StackedConfig
from dulwich.errors import GitProtocolError, NotGitRepository
from dulwich.file import FileLocked
from dulwich.repo import Repo

from mdbrain.errors import StoreError
from mdbrain.store.git.locks import despite_locks
from mdbrain.sync.failures import LoginError, RemoteError, UnreachableError, is_unreachable, ssh_login_hint
from mdbrain.sync.http import LoginNeededError, Requests
from mdbrain.sync.logins import Logins, origin_of, without_login
from mdbrain.sync.negotiation import PartialHistoryError
from mdbrain.sync.ssh import Ssh

_Result = TypeVar("_Result")
_Action = Callable[[GitClient, bytes], _Result]

_TIMEOUT_S = 60
_MAX_CAUSE_CHARS = 300
_INTACT = "Your memories here are intact."
# Each origin along a chain of redirects may ask for a login of its own.
_MAX_LOGINS = 5
# dulwich raises the last two for what it cannot talk to, such as a SHA-256 repository or a plain web server.
_FAILURES = (
    GitProtocolError,
    NotGitRepository,
    urllib3.exceptions.HTTPError,
    OSError,
    ValueError,
    AssertionError,
    NotImplementedError,
)


class Transport:
    """The way to one address. It keeps a login for as long as it lives, and writes none down."""

    def __init__(self, repo: Repo, url: str, *, is_automatic: bool = False) -> None:
        self._repo = repo
        self._url = url
        self._logins = Logins(repo.controldir(), is_automatic=is_automatic)
        self._is_automatic = is_automatic

    def call(self, action: _Action[_Result], *, pushing: bool = False) -> _Result:
        """Run something with a client and the remote's path, and name the cause if it fails."""
        try:
            return self._logging_in(action, pushing)
        except LoginNeededError as error:
            scheme, host, port = origin_of(error.url)
            hint = f"Set up a git credential helper for {scheme}://{host}:{port}."
            raise self.failure("it did not accept your login", hint, LoginError) from None
        except HTTPProxyUnauthorized:
            hint = "Check git's http.proxy setting."
            raise self.failure("the proxy did not accept your login", hint, LoginError) from None
        except PartialHistoryError:
            cause = "one side is a shallow clone, and the other lacks the older history too"
            raise self.failure(cause, "Run `git fetch --unshallow` in the shallow one.") from None
        except FileLocked as error:
            cause = f"git's lock file {os.fsdecode(error.lockfilename)} is in the way"
            raise self.failure(cause, "If no sync or git program is running, delete it.") from error
        except _FAILURES as error:
            cause = str(error) or "it is not a git repository that mdbrain can use"
            if hint := ssh_login_hint(error):
                raise self.failure(cause, hint, LoginError) from error
            is_unplugged = os.path.isabs(self._url) and not os.path.exists(self._url)
            kind = UnreachableError if is_unplugged or is_unreachable(error) else RemoteError
            raise self.failure(cause, kind=kind) from error

    def failure(self, cause: str, hint: str = _INTACT, kind: type[StoreError] = RemoteError) -> StoreError:
        cause = " ".join(cause.split())[:_MAX_CAUSE_CHARS].rstrip(".")
        return kind(f"Cannot sync with {self._url}: {cause}.", hint)

    def _logging_in(self, action: _Action[_Result], pushing: bool) -> _Result:
        for _ in range(_MAX_LOGINS):
            try:
                return self._attempt(action, pushing)
            except LoginNeededError as error:
                if not self._logins.refused(error.url):
                    raise
        return self._attempt(action, pushing)

    def _attempt(self, action: _Action[_Result], pushing: bool) -> _Result:
        # Here the user's global git settings are wanted: proxies, certificates and core.sshCommand.
        config = self._repo.get_config_stack()
        url = rewritten(config, self._url, pushing=pushing)
        requests = None
        if url.startswith(("http://", "https://")):
            self._logins.take_from(url)
            url = without_login(url)
            requests = Requests(config, url, self._logins, _TIMEOUT_S)
        client, path = get_transport_and_path(
            url,
            config=_WithoutRewrites(config.backends),
            quiet=True,
            pool_manager=cast("urllib3.PoolManager | None", requests),
            timeout=_TIMEOUT_S,
        )
        if isinstance(client, SSHGitClient):
            client.ssh_vendor = Ssh(config, is_automatic=self._is_automatic)
        return despite_locks(lambda: action(client, os.fsencode(path)), None)


class _WithoutRewrites(StackedConfig):
    """Hides the `url` sections from dulwich, which would rewrite an address a second time."""

    def sections(self) -> Iterator[Section]:
        return (section for section in super().sections() if section[0] != b"url")


def rewritten(config: Config, url: str, *, pushing: bool = False) -> str:
    """Apply the longest `insteadOf` that fits. For a push, any `pushInsteadOf` that fits comes first."""
    for setting in (b"pushInsteadOf", b"insteadOf") if pushing else (b"insteadOf",):
        rules = [
            (os.fsdecode(prefix), os.fsdecode(section[1]))
            for section in config.sections()
            if section[0] == b"url" and len(section) == 2
            for prefix in config.get_multivar(section, setting)
        ]
        if fitting := [rule for rule in rules if url.startswith(rule[0])]:
            prefix, replacement = max(fitting, key=lambda rule: len(rule[0]))
            return replacement + url.removeprefix(prefix)
    return url
