"""The git commands that the tests use, done with dulwich alone. They share no code with mdbrain."""

from tests.without_git import changing, exchanging, reading  # noqa: F401 (they fill COMMANDS)
from tests.without_git.command_line import COMMANDS, RefusedError, UnknownError

__all__ = ["RefusedError", "UnknownError", "run"]


def run(folder, name, *words, stdin=b""):
    """Return what the git program would print."""
    if name not in COMMANDS:
        raise UnknownError
    return COMMANDS[name](folder, words, stdin)
