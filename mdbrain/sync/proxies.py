"""Chooses the proxy for an HTTP address as git does, and opens connections through it."""

import urllib.request
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlparse, urlsplit

import urllib3
from dulwich.client import check_for_proxy_bypass, default_urllib3_manager
from dulwich.config import Config
from dulwich.credentials import match_urls
from urllib3.contrib.socks import SOCKSProxyManager

_SOCKS_SCHEMES = ("socks4", "socks4a", "socks5", "socks5h")
# Git leaves a proxy's port to curl, which takes this one for every kind but HTTPS.
_DEFAULT_PORT = 1080


def open_pool(config: Config, url: str, timeout_s: float) -> urllib3.PoolManager:
    """Return connections with git's settings for an address: its proxy, certificates and extra headers."""
    proxy = proxy_for(config, url)

    # dulwich reads the other settings well, but its choice of proxy is not git's, so that is dropped here.
    def build(*_: object, proxy_headers: object = None, **options: Any) -> urllib3.PoolManager:
        return _through(proxy, options) if proxy else urllib3.PoolManager(**options)

    builder: Any = build
    pool = default_urllib3_manager(config, builder, builder, base_url=url, timeout=timeout_s)
    assert isinstance(pool, urllib3.PoolManager)
    return pool


def proxy_for(config: Config, url: str) -> str:
    """Return the proxy, or "". Git's settings come before the environment, and an empty one means no proxy."""
    address = urlparse(url)
    if check_for_proxy_bypass(url) or urllib.request.proxy_bypass(address.hostname or ""):
        return ""
    for_this_address = [
        section
        for section in config.sections()
        if section[0] == b"http" and len(section) == 2 and match_urls(address, urlparse(section[1].decode()))
    ]
    for_this_address.sort(key=lambda section: len(section[1]), reverse=True)
    for section in [(b"remote", b"origin"), *for_this_address, (b"http",)]:
        with suppress(KeyError):
            return config.get(section, b"proxy").decode()
    proxies = urllib.request.getproxies()
    return proxies.get(address.scheme) or proxies.get("all", "")


def _through(proxy: str, options: dict[str, Any]) -> urllib3.PoolManager:
    address = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    scheme = "socks4" if address.scheme == "socks" else address.scheme
    if scheme not in ("http", "https", *_SOCKS_SCHEMES):
        raise ValueError(f"the proxy's scheme is {scheme}, and only HTTP, HTTPS and SOCKS proxies can be used")
    place = f"{scheme}://{address.netloc.rpartition('@')[2]}"
    if address.port is None and scheme != "https":
        place += f":{_DEFAULT_PORT}"
    username, password = unquote(address.username or ""), unquote(address.password or "")
    if scheme in _SOCKS_SCHEMES:
        return SOCKSProxyManager(place, username or None, password or None, **options)
    headers = urllib3.make_headers(proxy_basic_auth=f"{username}:{password}") if username else {}
    return urllib3.ProxyManager(place, proxy_headers=headers, **options)
