"""Makes dulwich's HTTP requests, following redirects so that each origin gets its own login, proxy and settings."""

import re
from typing import Any
from urllib.parse import urljoin

import urllib3
from dulwich.config import Config
from dulwich.errors import GitProtocolError

from mdbrain.sync.logins import Logins, origin_of, without_login
from mdbrain.sync.proxies import open_pool

_MAX_REDIRECTS = 20
_SECRET_HEADERS = ("authorization", "cookie")
_ENDPOINT = r"/(?:info/refs(?:\?.*)?|git-upload-pack|git-receive-pack)$"


class LoginNeededError(Exception):
    """The repository at `url`, which is where any redirects led, answered 401."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url


class Requests:
    """What dulwich takes for a urllib3 pool: it uses only `headers` and `request`."""

    def __init__(self, config: Config, url: str, logins: Logins, timeout_s: float) -> None:
        self.headers: dict[str, str] = {}
        self._config = config
        self._origin = origin_of(url)
        self._logins = logins
        self._timeout_s = timeout_s
        self._pools: dict[str, urllib3.PoolManager] = {}

    def request(self, method: str, url: str, headers: dict[str, str], **options: Any) -> urllib3.BaseHTTPResponse:
        for _ in range(_MAX_REDIRECTS):
            response = self._send(method, url, headers, options)
            location = response.get_redirect_location()
            # As with git, only the opening request is redirected, and the later ones go to where it ended.
            if not location or method != "GET":
                return response
            response.close()
            url = without_login(urljoin(url, location))
            if not url.startswith(("http://", "https://")):
                raise GitProtocolError("it redirects to an address that is not HTTP or HTTPS")
        raise GitProtocolError("it redirects too many times")

    def _send(
        self, method: str, url: str, headers: dict[str, str], options: dict[str, Any]
    ) -> urllib3.BaseHTTPResponse:
        repository = re.sub(_ENDPOINT, "", url)
        if repository not in self._pools:
            self._pools[repository] = open_pool(self._config, repository, self._timeout_s)
        pool = self._pools[repository]
        sent = urllib3.HTTPHeaderDict(pool.headers)
        if origin_of(url) != self._origin:
            # http.extraHeader can hold a login too.
            for name in _SECRET_HEADERS:
                sent.discard(name)
        sent.update(headers | self._logins.headers(url))
        response = pool.request(method, url, headers=sent, redirect=False, **options)
        if response.status == 401:
            response.close()
            raise LoginNeededError(repository)
        if response.status == 200:
            self._logins.accepted(url)
        # dulwich learns from this where the repository has moved to.
        response.url = url
        return response
