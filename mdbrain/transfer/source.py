"""What a reader makes of an import's input. Readers only translate: the plan checks and decides everything."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mdbrain.errors import InputError
from mdbrain.memory.document import tidy_text
from mdbrain.memory.splice import Field, new_file

MAX_IMPORT_BYTES = 128 * 1024 * 1024


@dataclass(frozen=True)
class Item:
    """One memory, as the bytes of its file.

    `label` tells the person where in the source it is. `project` is a key of `Source.projects`, or "" for global.
    `name` is the file that it should have within its scope, such as "notes/a.md"; with "" a key is made from its text.
    `times` is (created, updated), for a file whose header may not say. `key_words` stand in for the text in making a
    key. `is_rule` marks a piece of a rule file, and `passages` are its parts as rules of their own.
    """

    label: str
    data: bytes
    project: str = ""
    name: str = ""
    times: tuple[int, int] | None = None
    key_words: str = ""
    is_rule: bool = False
    passages: tuple[str, ...] = ()


@dataclass(frozen=True)
class ProjectClues:
    """What the source knows of a project, by which it may be recognised or mapped.

    `paths` are where it was on some machine, and `directory` where it is on this one.
    """

    remotes: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    disabled: bool = False
    directory: str = ""


@dataclass(frozen=True)
class Tombstone:
    """A hash of forgotten text. `salt` is None for mdbrain's own, and dsh-brain's workspace string for one of those."""

    digest: str
    project: str = ""
    salt: str | None = None


@dataclass
class Source:
    format: str
    items: list[Item] = field(default_factory=list)
    projects: dict[str, ProjectClues] = field(default_factory=dict)
    # The project of each rule file that was read whole, by the name that its rules know it by.
    rule_files: dict[str, str] = field(default_factory=dict)
    # Those files and the ones that they include.
    files_read: set[Path] = field(default_factory=set)
    # The folder that was searched for rule files, if it was a folder that was imported.
    folder: Path | None = None
    tombstones: list[Tombstone] = field(default_factory=list)
    # The bytes of a personality.md.
    personality: bytes | None = None
    # Records that could not be read, as (label, reason). The rest are still imported.
    damaged: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def record(self, label: str) -> Iterator[None]:
        """Read one record. If it is malformed it is named, without its content, and reading goes on."""
        try:
            yield
        except InputError as error:
            self.damaged.append((label, error.message))
        except UnicodeError:
            self.damaged.append((label, "It is not UTF-8 text."))
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            self.damaged.append((label, "It is damaged, or not in this format's shape."))


def memory_file(text: object, fields: Mapping[str, Field]) -> bytes:
    """Return the file for another tool's record. It holds no time of import, so its bytes never vary."""
    if not isinstance(text, str) or not tidy_text(text):
        raise InputError("It has no text.")
    return new_file({**fields, "source": "import"}, tidy_text(text))


def too_large(what: object) -> InputError:
    return InputError(f"{what} is over the import limit of {MAX_IMPORT_BYTES // 1024**2} MiB.", "Import it in parts.")
