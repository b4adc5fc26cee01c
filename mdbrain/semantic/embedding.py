"""Brings the cached vectors up to date with the memories, and builds a model's word table once."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from mdbrain.semantic.encoder import Encoder, Vectors
from mdbrain.store.cache import vectors
from mdbrain.store.disk import remove_file
from mdbrain.store.scopes import scope_of
from mdbrain.store.state.names import EXCHANGE_LOCK, VECTORS
from mdbrain.store.store import Store
from mdbrain.store.view import View

_MEMORIES_A_TURN = 200
_SECTIONS_A_TURN = 400
_MAX_WORDS = 100_000
# In a small scope the average says little, so it is drawn towards zero as if by this many more sections.
_UNSEEN_SECTIONS = 5

_Section = tuple[str, str, int, str]


def embed(store: Store, *, afresh: bool, progress: Callable[[str], None]) -> None:
    """Embed what is new or changed, or `afresh` everything, which alone may download the model.

    Syncs and purges wait for this, so a purged text's vector cannot land late.
    """
    name = store.settings().text("search.semantic_model")
    encoder = Encoder(name, may_download=afresh, progress=progress)
    with store.failures():
        word_table = _word_table(encoder)
        if afresh:
            with store.exchanging():
                remove_file(store.layout.state_file(VECTORS))
        while True:
            # In turns, so that the lock is never held for long.
            with store.exchanging():
                left = _embed_some(store, encoder, word_table)
            if not left:
                return
            progress(f"{left} memories left to embed")


def embed_a_turn(store: Store, encoder: Encoder) -> int:
    """Embed some of what is new or changed, and return how many memories are left. It waits for no lock."""
    with store.failures():
        word_table = _word_table(encoder)
        with store.locked(name=EXCHANGE_LOCK, wait=False):
            return _embed_some(store, encoder, word_table)


def _embed_some(store: Store, encoder: Encoder, word_table: str) -> int:
    """Embed one turn's worth, and return how many memories are left."""
    known, wanted = store.read(lambda view: (vectors.embedded(view), vectors.present(view)))
    if not known:
        remove_file(store.layout.state_file(VECTORS))
    missing = sorted(wanted - (known or set()))
    sections, taken = store.read(_sections, missing[:_MEMORIES_A_TURN])
    texts = [text for *_, text in sections if encoder.can_read(text)]
    stored = dict(zip(texts, _bytes(encoder.encode(texts, "sections")), strict=True)) if texts else {}
    with vectors.VectorWriter(store.layout) as writer:
        if not known:
            writer.create(encoder.name, word_table)
        writer.drop((known or set()) - wanted)
        writer.add((path, blob, number, stored.get(text)) for path, blob, number, text in sections)
        left = len(missing) - taken
        if not left:
            _summarise(writer)
    return left


def _sections(view: View, memories: list[tuple[str, str]]) -> tuple[list[_Section], int]:
    """Return the sections of as many of the memories as make a turn, and how many memories that is."""
    sections: list[_Section] = []
    for taken, (path, blob) in enumerate(memories):
        if len(sections) >= _SECTIONS_A_TURN:
            return sections, taken
        row = view.catalog.at(path)
        if row and view.catalog.on_disk(path) == blob:
            texts = view.catalog.sections(row)
            # Section 0 is the memory's point, which says what all of it is about.
            if not row.is_short or not texts[0]:
                sections.append((path, blob, 0, row.point))
            sections += [(path, blob, number, text) for number, text in enumerate(texts, 1) if text]
    return sections, len(memories)


def _bytes(unit_vectors: Vectors) -> list[bytes]:
    return [row.tobytes() for row in np.clip(np.rint(unit_vectors * vectors.SCALE), -127, 127).astype(np.int8)]


def _summarise(writer: vectors.VectorWriter) -> None:
    scopes = defaultdict(list)
    for row, path, vector in writer.vectors():
        scopes[scope_of(path)].append((row, np.frombuffer(vector, np.int8)))
    writer.clear_summaries()
    for scope, rows in scopes.items():
        ids = [row for row, _ in rows]
        matrix = np.array([vector for _, vector in rows], np.float32) / vectors.SCALE
        mean = matrix.sum(axis=0) / (len(rows) + _UNSEEN_SECTIONS)
        typical = dict(zip(ids, (matrix @ mean).tolist(), strict=True))
        writer.add_summary(scope, _bytes(mean[None])[0], typical, np.packbits(matrix > mean, axis=1).tobytes())


def _word_table(encoder: Encoder) -> str:
    """Return the file of the model's word vectors. It holds nothing of the user's, so all stores share it."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(os.path.join("~", ".cache"))
    identity = hashlib.sha256(repr((os.path.realpath(encoder.file), os.path.getsize(encoder.file))).encode())
    file = os.path.join(cache, "mdbrain", f"words-{identity.hexdigest()[:16]}.sqlite")
    if vectors.is_sound_word_table(file):
        return file
    words = encoder.vocabulary[:_MAX_WORDS]
    table = encoder.encode(words, "words, which is needed only once")
    os.makedirs(os.path.dirname(file), exist_ok=True)
    draft = f"{file}.{os.urandom(4).hex()}"
    # What all words have in common says nothing about any of them.
    vectors.write_word_table(draft, zip(words, _bytes(table - table.mean(axis=0)), strict=True))
    os.replace(draft, file)
    return file
