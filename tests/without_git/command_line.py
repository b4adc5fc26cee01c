"""Reads git's command line, for the commands that dulwich does in the tests where there is no git program."""

import getopt
from contextlib import ExitStack
from pathlib import Path

from dulwich.repo import Repo

COMMANDS = {}


class UnknownError(Exception):
    """Only the git program has this command or option. Nothing is ever passed over in silence."""


class RefusedError(Exception):
    """The git program would have failed too."""


def command(short="", long="", *, in_repository=True):
    """Make a function the command of its name. It gets the repository or folder, the options given, and the rest."""

    def register(function):
        def run(folder, words, stdin):
            try:
                pairs, operands = getopt.gnu_getopt(words, "q" + short, ["quiet", *long.split()])
            except getopt.GetoptError as error:
                raise UnknownError from error
            with ExitStack() as stack:
                place = stack.enter_context(Repo.discover(str(folder))) if in_repository else Path(folder)
                return function(place, dict(pairs, stdin=stdin), *operands) or b""

        COMMANDS[function.__name__.strip("_").replace("_", "-")] = run
        return function

    return register
