"""Says which repository a remote's address leads to, as git and ssh would, and without running either."""

from __future__ import annotations

import os
import re

from mdbrain.store.projects.project import GitConfig, Project, normal_remote, read_git_config, read_settings_file

_MAX_INCLUDE_DEPTH = 5
_URL = r"(\w[\w+]*)://(?:([^/]*)@)?(\[[^\]/]*\]|[^/:?#]+)(?::(\d*))?(.*)"
_SCP = r"()(?:([^/]*)@)?([^/:\\]{2,}):()(.*)"
_USUAL_PORTS = ("", "22", "80", "443")
# Bitbucket Data Center serves SSH here, and has `scm` before the same path over HTTP.
_BITBUCKET_SSH_PORT = "7999"
# Services that have several addresses for one repository, each with the one that stands for them all.
_SAME_PLACE = (
    (r"(?:www|ssh|altssh)\.((?:github\.com|gitlab\.com|bitbucket\.org)/.*)", r"\1"),
    (r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+/[^/]+)/([^/]+)", r"dev.azure.com/\1/_git/\2"),
    (r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(.*)", r"dev.azure.com/\1/\2"),
    (r"dev\.azure\.com/([^/]+)/_git/([^/]+)", r"dev.azure.com/\1/\2/_git/\2"),
)


class Address:
    """One remote. `names` are its spellings that mean the same on any machine, the one that it leads to first.

    `access` is what a name leaves out and may still tell two repositories apart, as in `ssh:2222` or `user:deploy`.
    """

    __slots__ = ("access", "names", "written")

    def __init__(self, url: str, project: Project) -> None:
        self.written = normal_remote(url, project.root)
        url, self.access = _reached(_rewritten(url, project))
        self.names = [usual_name(normal_remote(url, project.root))]
        # A real host's name holds even where this machine goes by way of a mirror. A nickname is this machine's own.
        if "." in self.written.partition("/")[0] and self.written not in self.names:
            self.names.append(self.written)

    def among(self, recorded: list[str]) -> list[str]:
        """Return those of some recorded names that are this address."""
        own = {usual_name(name) for name in (*self.names, self.written)}
        return [name for name in recorded if usual_name(name) in own]

    def is_named_like(self, recorded: str) -> bool:
        """Return whether a recorded name ends as this address does, as after a fork or a move to another owner."""
        return os.path.basename(usual_name(recorded)) in {os.path.basename(usual_name(name)) for name in self.names}

    def is_apart_from(self, recorded: list[str]) -> bool:
        """Return whether it uses another port or account than those recorded. SSH's port says nothing of HTTP's."""
        kinds = {item.partition(":")[0] for item in recorded}
        return any(item not in recorded and item.partition(":")[0] in kinds for item in self.access)


def usual_name(name: str) -> str:
    if any(service in name for service in ("ssh.", "www.", "azure.com/", "visualstudio.com/")):
        for pattern, usual in _SAME_PLACE:
            if match := re.fullmatch(pattern, name):
                name = match.expand(usual)
    return name.replace("%20", " ")


def _rewritten(url: str, project: Project) -> str:
    """Apply the longest `insteadOf` that fits."""
    shared = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    own = os.environ.get("GIT_CONFIG_GLOBAL")
    files = [] if os.environ.get("GIT_CONFIG_NOSYSTEM") else [os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")]
    files += [own] if own else [os.path.join(shared, "git", "config"), os.path.expanduser("~/.gitconfig")]
    files.append(os.path.join(project.git, "config"))
    rules = [
        (prefix, base)
        for file in files
        for section, base, name, prefix in _with_includes(file, project.git)
        if (section, name) == ("url", "insteadof") and url.startswith(prefix)
    ]
    prefix, base = max(rules, key=lambda rule: len(rule[0]), default=("", ""))
    return base + url[len(prefix) :]


def _with_includes(file: str, git: str, depth: int = 0) -> GitConfig:
    settings: GitConfig = []
    for setting in read_git_config(file):
        section, condition, name, value = setting
        if name != "path" or depth == _MAX_INCLUDE_DEPTH:
            settings.append(setting)
        elif section == "include" or (section == "includeif" and _holds(condition, git)):
            settings += _with_includes(os.path.join(os.path.dirname(file), os.path.expanduser(value)), git, depth + 1)
    return settings


def _holds(condition: str, git: str) -> bool:
    kind, _, pattern = condition.partition(":")
    if kind not in ("gitdir", "gitdir/i"):
        return False
    pattern = os.path.realpath(os.path.expanduser("~")) + pattern[1:] if pattern.startswith("~/") else pattern
    return _fits(git, ("" if os.path.isabs(pattern) else "*/") + pattern + ("*" if pattern.endswith("/") else ""))


def _fits(name: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return name.lower() == pattern.lower()
    from fnmatch import fnmatch

    return fnmatch(name.lower(), pattern.lower())


def _reached(url: str) -> tuple[str, list[str]]:
    """Return an address with its SSH alias replaced, and its access."""
    match = None if url.startswith("file://") else re.match(_URL, url) or re.match(_SCP, url)
    if match is None:
        return url, []
    scheme, user, host, port, path = match.groups("")
    kind = "ssh" if not scheme or "ssh" in scheme else scheme.lower()
    access = []
    if kind == "ssh":
        options = _ssh_options(os.path.expanduser("~/.ssh/config"), host)
        host = options.get("hostname", host).replace("%h", host)
        user, port = user or options.get("user", ""), port or options.get("port", "")
        is_in_home = path.startswith("/~/") or not (scheme or path.startswith("/"))
        if is_in_home and user not in ("", "git") and ":" not in user and not path.startswith("v3/"):
            access.append(f"user:{user}")
        if port == _BITBUCKET_SSH_PORT:
            path = f"scm/{path.lstrip('/')}"
    if port not in _USUAL_PORTS:
        access.append(f"{kind}:{port}")
    return f"{kind}://{host}/{path.lstrip('/')}", access


def _ssh_options(file: str, host: str, depth: int = 0) -> dict[str, str]:
    """Return what an ssh config sets for a host. The first value counts, and `Match` blocks are passed over."""
    options: dict[str, str] = {}
    applies = True
    for line in read_settings_file(file).splitlines():
        name, *values = line.partition("#")[0].replace("=", " ", 1).replace('"', "").split() or [""]
        name = name.lower()
        if name in ("host", "match"):
            fitting = [value for value in values if name == "host" and _fits(host, value.removeprefix("!"))]
            applies = bool(fitting) and not any(value.startswith("!") for value in fitting)
        elif applies and name == "include" and depth < _MAX_INCLUDE_DEPTH:
            from glob import glob

            for value in values:
                for other in sorted(glob(os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(value)))):
                    options = _ssh_options(other, host, depth + 1) | options if other != file else options
        elif applies and values:
            options.setdefault(name, values[0])
    return options
