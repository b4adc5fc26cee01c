"""A sentence-embedding model on ONNX Runtime, from Hugging Face by name or from a folder."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import numpy.typing as npt
import onnxruntime
from onnxruntime import InferenceSession
from tokenizers import CompiledTokenizer, Tokenizer

from mdbrain.errors import InputError
from mdbrain.text.letters import normalize

Vectors = npt.NDArray[np.float32]

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
# A larger batch is no faster, and a server would keep the memory that it took.
_BATCH = 8
_FOREIGN_SHARE = 0.2
_PROGRESS_EVERY_BATCHES = 512


def _fetch(name: str, choices: Sequence[str], *, may_download: bool) -> str:
    """Return one of a model's files. One that is already here costs no request."""
    folder = os.path.expanduser(name)
    if os.path.isdir(folder):
        found = next((file for choice in choices if os.path.isfile(file := os.path.join(folder, choice))), None)
        if found is None:
            raise InputError(f"{folder} has no {choices[-1]}.", "A model's folder needs model.onnx and tokenizer.json.")
        return found
    if os.path.isabs(folder) or name.startswith("."):
        raise InputError(f"There is no folder {folder}.", "Set search.semantic_model to the model's full path.")
    from huggingface_hub import hf_hub_download

    cause = "it has not been downloaded"
    for offline in (True, False) if may_download else (True,):
        for choice in choices:
            try:
                return str(hf_hub_download(name, choice, local_files_only=offline))
            except Exception as error:  # noqa: BLE001 (the client raises its HTTP library's errors as well as its own)
                if not offline:
                    cause = f"{choices[0]} could not be downloaded ({type(error).__name__})"
    raise InputError(
        f"The model {name} is not available: {cause}.", "Check search.semantic_model, and run `mdbrain reindex`."
    )


class Encoder:
    def __init__(self, name: str, *, may_download: bool, progress: Callable[[str], None]) -> None:
        self.name = name
        self._tokenizer_file = _fetch(name, ("tokenizer.json",), may_download=may_download)
        self.file = _fetch(name, _MODEL_FILES, may_download=may_download)
        self._progress = progress

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        return Tokenizer.from_file(self._tokenizer_file).compile()

    @cached_property
    def _session(self) -> InferenceSession:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Background work must not keep cores busy while it waits.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return InferenceSession(self.file, options, providers=["CPUExecutionProvider"])

    @cached_property
    def vocabulary(self) -> list[str]:
        """The model's whole words, commonest first."""
        ids = self._tokenizer.get_vocab()
        tokens = sorted(ids, key=ids.__getitem__)
        # SentencePiece marks where a word starts; WordPiece marks the pieces that do not, with ##.
        marks_starts = any(token.startswith("▁") for token in tokens[:1000])
        words = (
            token.removeprefix("▁").lower()
            for token in tokens
            if not marks_starts or token[0] == "▁" or token[0] >= "\u3000"
        )
        return list(dict.fromkeys(word for word in words if word.isalpha() and len(word) > 1))

    @cached_property
    def _alphabet(self) -> set[str]:
        return set(normalize("NFKD", "".join(self.vocabulary)))

    def load(self) -> None:
        """Do now all that would make the first prompt slow."""
        self.encode(["ready"], "words")
        self.can_read("é")

    def can_read(self, text: str) -> bool:
        """Return whether the model knows a text's script. All that it does not know sounds alike to it."""
        letters = [letter for letter in normalize("NFKD", text.lower()) if letter.isalpha()]
        foreign = sum(not letter.isascii() and letter not in self._alphabet for letter in letters)
        return foreign <= _FOREIGN_SHARE * len(letters)

    def encode(self, texts: Sequence[str], what: str, max_tokens: int = _MAX_TOKENS) -> Vectors:
        """Return a unit vector for each text: the mean of its tokens' vectors."""
        try:
            return self._encode(texts, what, max_tokens)
        except Exception as error:  # neither library has a base class for its errors
            raise InputError(
                f"{self.file} cannot be run as a sentence model ({type(error).__name__}).",
                "Check search.semantic_model.",
            ) from error

    def _encode(self, texts: Sequence[str], what: str, max_tokens: int) -> Vectors:
        tokens = [self._tokenizer.encode(text, padding=None, truncation=None).ids for text in texts]
        # The last token marks the end, and the model expects it.
        tokens = [row[:-1][: max_tokens - 1] + row[-1:] for row in tokens]
        order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
        names = {item.name for item in self._session.get_inputs()}
        batches = []
        for number, start in enumerate(range(0, len(order), _BATCH), 1):
            if number % _PROGRESS_EVERY_BATCHES == 0:
                self._progress(f"Embedded {start} of {len(order)} {what}")
            rows = [tokens[index] for index in order[start : start + _BATCH]]
            ids = np.array([[*row, *[0] * (len(rows[-1]) - len(row))] for row in rows], np.int64)
            mask = (np.arange(ids.shape[1]) < np.array([len(row) for row in rows])[:, None]).astype(np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            states = self._session.run(None, {name: inputs[name] for name in names})[0]
            batches.append((states * mask[..., None]).sum(axis=1) if states.ndim == 3 else states)
        vectors = np.concatenate(batches)[np.argsort(order)]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
