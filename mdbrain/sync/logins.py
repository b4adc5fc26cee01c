"""Logins for HTTP remotes. Each goes only to the origin it is for, and only that origin's refusal erases it."""

import base64
import shutil
import subprocess
from urllib.parse import unquote, urlsplit

Origin = tuple[str, str, int]


def origin_of(url: str) -> Origin:
    address = urlsplit(url)
    return address.scheme, address.hostname or "", address.port or (443 if address.scheme == "https" else 80)


def without_login(url: str) -> str:
    address = urlsplit(url)
    return address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()


class Logins:
    """The logins in use, from an address itself or from git's credential helpers. It writes none down."""

    def __init__(self, git_folder: str, *, is_automatic: bool = False) -> None:
        self._is_automatic = is_automatic
        self._git_folder = git_folder
        self._in_address: dict[Origin, dict[str, str]] = {}
        self._from_helper: dict[Origin, dict[str, str]] = {}
        self._approved: set[Origin] = set()

    def take_from(self, url: str) -> None:
        """Use the user name, and the password if there is one, that an address spells out."""
        address = urlsplit(url)
        if address.username is not None:
            login = {"username": unquote(address.username), "password": unquote(address.password or "")}
            self._in_address[origin_of(url)] = login

    def headers(self, url: str) -> dict[str, str]:
        origin = origin_of(url)
        login = self._from_helper.get(origin) or self._in_address.get(origin)
        if not login:
            return {}
        pair = f"{login.get('username', '')}:{login.get('password', '')}"
        return {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}

    def accepted(self, url: str) -> None:
        origin = origin_of(url)
        if origin in self._from_helper and origin not in self._approved:
            self._approved.add(origin)
            self._credential("approve", self._from_helper[origin])

    def refused(self, url: str) -> bool:
        """Take note that a repository wants another login, and return whether there is one to try."""
        origin = origin_of(url)
        if origin in self._from_helper:
            login = self._from_helper.pop(origin)
            if not self._is_automatic:  # no one is there to type it again
                self._credential("reject", login)
            return False
        spelled_out = self._in_address.get(origin, {})
        if spelled_out.get("password"):
            return False
        question = {"url": url}
        if spelled_out.get("username"):
            question["username"] = spelled_out["username"]
        if login := self._credential("fill", question):
            self._from_helper[origin] = login
        return bool(login)

    def _credential(self, verb: str, fields: dict[str, str]) -> dict[str, str]:
        """Ask git's credential helpers. They are git's own programs, so without git there are none."""
        program = shutil.which("git")
        if not program or any("\n" in value or "\r" in value for value in fields.values()):
            return {}
        request = "".join(f"{name}={value}\n" for name, value in fields.items()) + "\n"
        options = ["-c", "credential.interactive=false"] if self._is_automatic else []
        command = [program, f"--git-dir={self._git_folder}", *options, "credential", verb]
        done = subprocess.run(command, input=request, capture_output=True, encoding="utf-8", check=False)
        return dict(line.split("=", 1) for line in done.stdout.split("\n") if "=" in line)
