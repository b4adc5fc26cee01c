"""Unicode normalisation whose time is in step with the text's size, with exactly the standard's results."""

from __future__ import annotations

import unicodedata
from itertools import groupby

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

_PIECE_CHARS = 128


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Return what `unicodedata.normalize` does.

    Python puts each run of combining marks in order by an insertion sort, which takes minutes on a long run.
    So it is given short pieces first, and the whole text only once no mark has far to move.
    """
    if len(text) > _PIECE_CHARS and not text.isascii():
        pieces = (text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS))
        decomposed = "".join(unicodedata.normalize("NFD" if form == "NFC" else "NFKD", piece) for piece in pieces)
        if not unicodedata.is_normalized("NFD", decomposed):
            runs = groupby(decomposed, lambda char: unicodedata.combining(char) > 0)
            text = "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
    return unicodedata.normalize(form, text)
