"""The one gate for text: what may be saved, what may be kept of a chat, and what may be given out.

It judges disabled projects, messages that are off the record, `<private>` spans, credentials and forgotten text, and
errs toward leaving out. The cache holds only what `to_give` lets through, so whatever reads it has passed the gate.
"""

from __future__ import annotations

import re

from mdbrain.errors import InputError, Said, SecretError
from mdbrain.text.privacy.logins import unexplained
from mdbrain.text.privacy.off_record import on_the_record, private_spans, without_private
from mdbrain.text.privacy.secrets import find_secret, secret_spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.memory.document import Document
    from mdbrain.store.view import View

LEFT_OUT = "[credential left out]"
_SENTENCE_END = r"(?<=[.!?] )|(?<=[。！？\n])"


def why_closed(view: View) -> str:
    """Return why nothing of a chat may be kept here, or "". A broken config.toml may hide an opt-out."""
    if view.setting_errors:
        return "config.toml has an error"
    if view.is_in_doubt:
        return "the drive of workspaces/ is away"
    return "this workspace is disabled" if view.is_disabled else ""


def to_save(text: str, *, allow_secret: bool = False) -> str:
    """Return what may be saved of a text that someone asks to save, or refuse it."""
    public = without_private(text)
    if public != text and not public.strip("\ufeff").strip():
        raise InputError(Said("Nothing was saved, because the text is marked as private."))
    if not allow_secret and (found := find_secret(public)):
        raise SecretError(
            Said("The text looks like it holds {kind}, so it was not saved.", kind=found[0]),
            Said("Save where the credential is kept instead, such as the name of an environment variable."),
        )
    return public


def to_keep(text: str, *, is_typed: bool, expects_secret: bool = False, in_part: bool = False) -> str:
    """Return what may be kept of a chat's text, which no one asked to save. Only what `is_typed` can refuse that.

    A sentence with a credential goes whole, unless it is of use `in_part`. Where the chat `expects_secret`, as after a
    request for one, any word that could be one counts.
    """
    text = on_the_record(text) if is_typed else without_private(text)
    spans = [*secret_spans(text), *unexplained(text, is_expected=expects_secret)]
    if not spans:
        return text
    masked = _masked(text, spans)
    return masked if in_part else "".join("\n" if LEFT_OUT in part else part for part in sentences(masked))


def to_give(text: str, *, allow_secret: bool = False) -> str:
    """Return what an agent or a model may be given of a text that is the person's own, and stays as it is."""
    text = without_private(text)
    return text if allow_secret else _masked(text, secret_spans(text))


def document_to_give(document: Document) -> Document:
    """Return a file's meaning with each of its texts as it may be given out: the same object, if that is all of it."""
    from dataclasses import replace

    from mdbrain.memory.document import tidy_text
    from mdbrain.memory.outline import describe

    if not (document.has_secret or document.has_private):
        return document

    def given(text: str) -> str:
        return to_give(text, allow_secret=document.allow_secret)

    text = tidy_text(given(document.text))
    description = "" if document.is_described_by_text and document.text else given(document.description).strip()
    return replace(
        document,
        text=text,
        description=description or describe(text),
        is_described_by_text=document.is_described_by_text or not description,
        cues=[cue for cue in given("\n".join(document.cues)).split("\n") if cue.strip()],
        titles=given(document.titles),
        # A header's other values have lost their names, by which a credential would be known.
        properties="" if document.has_secret else given(document.properties),
        tags=[tag for tag in given("\n".join(document.tags)).split("\n") if tag],
        invalid_reason=given(document.invalid_reason),
    )


def file_to_show(data: bytes) -> bytes:
    """Return a whole file as an agent may read it, which is without its cues."""
    from mdbrain.memory.splice import edit_file

    try:
        return file_to_give(edit_file("", data, {"when": None}))
    except (InputError, UnicodeDecodeError):
        return file_to_give(data)  # no field can be told apart in a header that is broken


def file_to_give(data: bytes) -> bytes:
    """Return a whole file as it may be given out."""
    return to_give(data.decode("utf-8", "replace")).encode()


def keeping_private(path: str, old: bytes, new: bytes) -> bytes:
    """Return a file as an agent changed it, with the private spans that it was not given put back at the end."""
    from mdbrain.memory.document import read_document
    from mdbrain.memory.splice import edit_file

    before, after = read_document(old), read_document(new)
    if after.text != before.text and after.text.startswith(before.text) and _ends_in_private(before.text):
        raise InputError(
            Said("Nothing was added, because the memory ends inside a private span."), Said("Use another key.")
        )
    texts, kept = ([*document.written_for_text().values(), document.text] for document in (before, after))
    spans = (text[start:end] for text in texts for start, end in private_spans(text))
    lost = [span for span in spans if not any(span in text for text in kept)]
    return edit_file(path, new, {}, text="\n" + "\n".join(lost), append=True) if lost else new


def _ends_in_private(text: str) -> bool:
    return without_private(text + ".") == without_private(text)


def without_forgotten(texts: list[str], forgotten: list[set[str]]) -> list[str]:
    """Return a chat's texts less the sentences that repeat a forgotten one, each of which is given as its words.

    Once a chat is seen to have said such a thing, one word of it is enough: the rest may be there in other words.
    """
    from mdbrain.text.terms import word_terms

    parted = [[(part, set(word_terms(part))) for part in sentences(text)] for text in texts]
    said = [words for parts in parted for _, words in parts]
    telling: set[str] = set()
    for gone in forgotten:
        enough = max(min(2, len(gone)), (len(gone) + 1) // 2)
        if any(len(gone & words) >= enough for words in said):
            telling |= gone
    return ["".join(part for part, words in parts if not words & telling).strip() for parts in parted]


def sentences(text: str) -> list[str]:
    return re.split(_SENTENCE_END, text)


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    parts = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            parts += [text[position:start], LEFT_OUT]
        position = max(position, end)
    return "".join([*parts, text[position:]])
