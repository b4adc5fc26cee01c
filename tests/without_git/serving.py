"""The far end of HTTP and SSH. As a script, it takes the place of ssh and of the git program that ssh would start."""

import io
import os
import shlex
import sys
from contextlib import ExitStack
from urllib.request import url2pathname

from dulwich.protocol import ReceivableProtocol
from dulwich.repo import Repo
from dulwich.server import DEFAULT_HANDLERS, Backend


class Repositories(Backend, ExitStack):
    """Opens the repositories below a folder, and closes them after the request."""

    def __init__(self, root=""):
        super().__init__()
        self.root = root

    def open_repository(self, path):
        return self.enter_context(Repo(self.root + os.fsdecode(path) if self.root else url2pathname(os.fsdecode(path))))


def http_backend(variables, body):
    """Return the headers and body of the answer, as `git http-backend` prints them."""
    from dulwich.web import HTTPGitApplication

    answer = io.BytesIO()

    def start(_, headers):
        answer.write("".join(f"{name}: {value}\r\n" for name, value in headers).encode() + b"\r\n")
        return answer.write

    with Repositories(variables["GIT_PROJECT_ROOT"]) as repositories:
        answer.writelines(HTTPGitApplication(repositories)(variables | {"wsgi.input": io.BytesIO(body)}, start))
    return answer.getvalue()


if __name__ == "__main__":
    words = shlex.split(sys.argv[-1])
    with Repositories() as repositories, open(1, "wb", buffering=0) as output:
        protocol = ReceivableProtocol(lambda size: os.read(0, size), output.write)
        DEFAULT_HANDLERS[words[0].encode()](repositories, words[1:], protocol).handle()
