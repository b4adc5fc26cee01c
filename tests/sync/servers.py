"""Git servers and proxies on loopback."""

import base64
import os
import select
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import BaseRequestHandler, StreamRequestHandler
from urllib.parse import urlsplit

import pytest

from tests.support import HAS_GIT, git, require, write
from tests.without_git import serving as without_git

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/bin:/usr/local/sbin")


def stand_in_for_ssh(folder):
    """Write a script that runs the remote command here, and return it with the words that start Python."""
    script = "import shlex, subprocess, sys; sys.exit(subprocess.call(['git', *shlex.split(sys.argv[-1][4:])]))"
    script = script if HAS_GIT else Path(without_git.__file__).read_bytes()
    python = Path(sys.executable)
    # On Windows, dulwich would keep quotes as part of the name. A bare one is looked for beside the running program.
    is_bare = sys.platform == "win32" and not HAS_GIT
    return python.name if is_bare else shlex.quote(python.as_posix()), write(folder, "ssh.py", script)


def save_logins(home, *pairs):
    """Save a login for each server, and return a function that gives the logins still saved."""
    if not HAS_GIT:
        pytest.skip("credential helpers need the git program")
    git(home, "config", "--global", "--add", "credential.helper", "store")
    lines = [server.url.replace("//", f"//{login}@") + "\n" for server, login in pairs]
    file = write(home, ".git-credentials", "".join(lines))
    return lambda: sorted(line.split("//")[1].split("@")[0] for line in file.read_text().split())


def ssh_url(folder):
    return "ssh://localhost/" + folder.as_posix().removeprefix("/")


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


@contextmanager
def serving(handler, tls=None, **settings):
    """Run a server, whose handler finds the settings on it and lists in `seen` what it was sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(
            {"login": "me:dummy", "cookie": "", "moved_to": None, "version_2": True, "seen": []} | settings
        )
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.place = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.place}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class GitOverHttp(BaseHTTPRequestHandler):
    """Serves the repositories in `root` with git's HTTP backend, or redirects to `moved_to`, behind any `login`."""

    def do_GET(self):
        body = self.body()
        self.server.seen.append(self.headers["Authorization"])
        has_cookie = self.headers["Cookie"] == self.server.cookie
        if self.server.login and self.headers["Authorization"] != basic(self.server.login) and not has_cookie:
            return self.answer(401, "WWW-Authenticate", 'Basic realm="git"')
        if self.server.moved_to:
            return self.answer(301, "Location", self.server.moved_to + self.path)
        path, _, query = self.path.partition("?")
        variables = {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command, "REMOTE_USER": "me"}
        variables |= {"GIT_PROJECT_ROOT": str(self.server.root), "GIT_HTTP_EXPORT_ALL": "1"}
        variables["CONTENT_TYPE"] = self.headers["Content-Type"] or ""
        if self.server.version_2:
            variables["GIT_PROTOCOL"] = self.headers["Git-Protocol"] or ""
        if not HAS_GIT:
            return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + without_git.http_backend(variables, body))
        variables["HTTP_CONTENT_ENCODING"] = self.headers["Content-Encoding"] or ""
        own = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_SHALLOW_FILE")}
        answer = subprocess.run(["git", "http-backend"], input=body, env=own | variables, capture_output=True).stdout
        length = len(answer.partition(b"\r\n\r\n")[2])
        return self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n" % length + answer)

    do_POST = do_GET

    def answer(self, status, header, value):
        self.send_response(status)
        self.send_header(header, value)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_):
        pass


class Silence(BaseRequestHandler):
    """Takes a connection and never answers. It notes when the caller has gone."""

    def handle(self):
        self.server.seen.append("called")
        with suppress(ConnectionError):
            while self.request.recv(65536):
                pass
        self.server.seen.append("gone")


class OpenSsh(BaseRequestHandler):
    """Hands each connection to the real sshd, as inetd would."""

    def handle(self):
        command = [SSHD, "-i", "-f", self.server.folder / "sshd_config", "-E", self.server.folder / "log"]
        subprocess.run(command, stdin=self.request, stdout=self.request)


@contextmanager
def serving_ssh(folder):
    """Run OpenSSH with keys of its own. Its `command` is an ssh that knows it as `box`, and reads no other set-up."""
    require(SSHD and shutil.which("ssh") and (os.getuid() or os.path.isdir("/run/sshd")), "OpenSSH and /run/sshd")
    folder.mkdir()
    for name in ("host", "key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    with serving(OpenSsh, folder=folder, command=f"ssh -F '{folder / 'ssh_config'}'") as server:
        served = [f"HostKey {folder}/host", f"AuthorizedKeysFile {folder}/key.pub", f"SetEnv HOME={folder}"]
        served += ["StrictModes no", "PermitUserRC no", "PasswordAuthentication no", "AcceptEnv GIT_PROTOCOL"]
        served += ["KbdInteractiveAuthentication no"]
        calling = ["Host box", "HostName 127.0.0.1", f"Port {server.server_port}", "HostKeyAlias box"]
        calling += [f"IdentityFile {folder}/key", "IdentitiesOnly yes", "IdentityAgent none", "UpdateHostKeys no"]
        calling += [f"UserKnownHostsFile {folder}/known_hosts", f"GlobalKnownHostsFile {os.devnull}"]
        write(folder, "sshd_config", "\n".join([*served, ""]))
        write(folder, "ssh_config", "\n".join([*calling, ""]))
        write(folder, "known_hosts", "box " + (folder / "host.pub").read_text())
        yield server


class HttpProxy(StreamRequestHandler):
    """Passes requests on to the port that they name, always on loopback."""

    rbufsize = 0

    def handle(self):
        method, target, version = self.rfile.readline().decode().split()
        headers = b"".join(iter(self.rfile.readline, b"\r\n"))
        self.server.seen.append(headers.decode())
        if method == "CONNECT":
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            relay(self.connection, int(target.rpartition(":")[2]))
        else:
            address = urlsplit(target)
            start = f"{method} {address.path}?{address.query} {version}\r\n".encode()
            relay(self.connection, address.port, start + headers + b"\r\n")


class SocksProxy(StreamRequestHandler):
    """Speaks SOCKS 5. It notes the host that it is asked for, and connects to that port on loopback."""

    def handle(self):
        read = self.rfile.read
        read(read(2)[1])
        self.wfile.write(b"\5\0")
        kind = read(4)[3]
        self.server.seen.append(read(read(1)[0]).decode() if kind == 3 else read(4 if kind == 1 else 16))
        port = int.from_bytes(read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        relay(self.connection, port)


def relay(client, port, first=b""):
    with socket.create_connection(("127.0.0.1", port)) as server, suppress(ConnectionError):
        server.sendall(first)
        while True:
            source = select.select([client, server], [], [])[0][0]
            if not (data := source.recv(65536)):
                return
            (server if source is client else client).sendall(data)
