"""Finds the sections that are closest to a prompt, with the model loaded."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mdbrain.semantic.encoder import Encoder, Vectors
from mdbrain.store.cache.vectors import SCALE, SHORTLIST, VectorReader, read_vectors
from mdbrain.store.scopes import scope_of
from mdbrain.store.view import View

if TYPE_CHECKING:
    from mdbrain.store.cache.vectors import Closeness

# The model's time grows with the tokens that it reads, so a prompt's texts share this many.
_PROMPT_TOKENS = 96


def closest_sections(view: View, encoder: Encoder, texts: list[str]) -> list[Closeness] | None:
    """Return a shortlist of sections, each with its closeness to the text that is closest to it."""
    readable = [text for text in texts if encoder.can_read(text)]
    if not readable:
        return []
    prompt = encoder.encode(readable, "sentences", max_tokens=_PROMPT_TOKENS // len(readable))

    def compare(stored: VectorReader) -> list[Closeness]:
        sections = stored.sections(_shortlist(stored.signs(view.roots), prompt))
        closeness = _closeness([vector for *_, vector in sections], prompt)
        averages = dict(stored.averages(view.roots))
        to_scope = dict(zip(averages, _closeness(list(averages.values()), prompt), strict=True))
        return [
            (path, blob, number, typical, value, to_scope.get(scope_of(path), 0))
            for (path, blob, number, typical, _), value in zip(sections, closeness, strict=True)
        ]

    return read_vectors(view, compare)


def _closeness(stored: list[bytes], prompt: Vectors) -> list[float]:
    matrix = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), prompt.shape[1]).astype(np.float32)
    # Unlike `@`, einsum starts no threads, which would cost more than a product of this size.
    return [float(value) / SCALE for value in np.einsum("sd,td->st", matrix, prompt).max(axis=1)]


def _shortlist(scopes: list[tuple[bytes, bytes]], prompt: Vectors) -> list[int]:
    ids = np.frombuffer(b"".join(ids for ids, _ in scopes), np.intc)
    if len(ids) > SHORTLIST:
        signs = np.frombuffer(b"".join(signs for _, signs in scopes), np.uint8).reshape(len(ids), -1)
        differing = [np.bitwise_count(signs ^ own).sum(axis=1, dtype=np.uint16) for own in np.packbits(prompt > 0, 1)]
        ids = ids[np.argsort(np.min(differing, axis=0), kind="stable")[:SHORTLIST]]
    return [int(section) for section in ids]
