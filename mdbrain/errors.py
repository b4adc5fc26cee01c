"""The errors that mdbrain raises on purpose, and the commands that their hints give."""


def command(*words: str) -> str:
    """Return a command as a hint shows it, ready to be pasted."""
    import shlex

    # shlex would quote every Chinese name too.
    quoted = (word if all(char.isalnum() or char in "/._-" for char in word) else shlex.quote(word) for word in words)
    return f"`mdbrain {' '.join(quoted)}`"


class BrainError(Exception):
    """Something went wrong: `message` says what, and `hint` the next step."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".rstrip()


class InputError(BrainError):
    """An argument, a setting or a file is not acceptable. Nothing was changed."""


class SecretError(InputError):
    """The text looks like a credential, and was not saved."""


class NotFoundError(BrainError):
    """No memory, revision or workspace has that name."""


class ConflictError(BrainError):
    """The change would overwrite a newer one."""


class StoreError(BrainError):
    """The store cannot be used as it stands: it is busy, damaged, read-only or not a store."""
