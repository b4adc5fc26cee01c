"""The errors that mdbrain raises on purpose, the messages that they carry, and the commands that their hints give."""


class Said(str):
    """An English sentence that keeps its template and values, so that the page can say it in another language.

    The template is the message's id, and a value may be a message itself. Joining or formatting gives plain text.
    """

    template: str
    values: dict[str, str]

    def __new__(cls, template: str, /, **values: object) -> "Said":
        texts = {name: value if isinstance(value, Said) else str(value) for name, value in values.items()}
        said = super().__new__(cls, template.format_map(texts))
        said.template, said.values = template, texts
        return said

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, str]]:
        # A copy would otherwise take the finished sentence, braces and all, for a template.
        return (self.template,), self.values


def packed(text: str) -> object:
    """Return a text as JSON can hold it without losing a message's template and values."""
    if isinstance(text, Said):
        return [text.template, {name: packed(value) for name, value in text.values.items()}]
    return text


def unpacked(kept: object) -> str:
    if isinstance(kept, list):
        template, values = kept
        return Said(template, **{name: unpacked(value) for name, value in values.items()})
    return str(kept)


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
