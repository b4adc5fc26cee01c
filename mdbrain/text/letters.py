"""Brings the variant forms of a letter to one, and tells which script a letter is of."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import groupby

from mdbrain.text.language_data import simplified

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

NON_ASCII = r"[^\x00-\x7f]+"

# Variants that neither Unicode's decompositions nor OpenCC's table of characters bring together.
_VARIANT_PAIRS = (
    "ø=o Ø=O ł=l Ł=L đ=d Đ=D ð=d Ð=D ħ=h Ħ=H ı=i ß=ss ẞ=SS æ=ae Æ=Ae œ=oe Œ=Oe ς=σ ’=' ʼ=' ‐=- 著=着 妳=你 "
    # Arabic's forms of alef, yeh and kaf, and its stretching stroke.
    "\u0671=\u0627 \u0649=\u064a \u06cc=\u064a \u06a9=\u0643 \u0640= "
    # Hebrew's final letters.
    "\u05da=\u05db \u05dd=\u05de \u05df=\u05e0 \u05e3=\u05e4 \u05e5=\u05e6 "
    # Devanagari's two marks for a nasal vowel, and its optional nukta.
    "\u0901=\u0902 \u093c="
)
_VARIANTS = {pair[0]: pair[2:] for pair in _VARIANT_PAIRS.split()}
# In these scripts a mark is an accent or an optional vowel. In the others it is as much a letter as any.
_OPTIONAL_MARKS = ("COMBINING", "ARABIC", "HEBREW", "VARIATION")
_VOICING_MARKS = "\u3099\u309a"
_ZERO_WIDTH_SPACE = "\u200b"
_SCRIPT_NAMES = {"CJK": "Chinese", "IDEOGRAPHIC": "Chinese", "HANGUL": "Korean"}
_KANA = ("HIRAGANA", "KATAKANA")
_CACHED_CHARS = 16_384

_SAMPLE_CHARS = 2000
_MIN_LETTERS = 8
_LETTERS_IN_A_CHARACTER = 3
# Text in any script quotes identifiers and paths, so one counts as a short word however long it is.
_MAX_LETTERS_IN_A_WORD = 4
_KANJI_PER_KANA = 10
_PIECE_CHARS = 128


def fold_letters(text: str) -> str:
    """Return a text with one form for each letter, and spaces for symbols beyond ASCII. Letter case is kept."""
    return text if text.isascii() else re.sub(NON_ASCII, _fold_run, text)


def _fold_run(run: re.Match[str]) -> str:
    # Й is a letter of its own, which the Russian stemmer needs, though Unicode takes it for И with an accent.
    decomposed = normalize("NFKD", run[0]).replace("и\u0306", "й").replace("И\u0306", "Й")
    return normalize("NFC", "".join(map(_fold_char, decomposed)))


@lru_cache(_CACHED_CHARS)
def _fold_char(char: str) -> str:
    if char.isascii() or char in _VOICING_MARKS:
        return char
    if char in _VARIANTS:
        return _VARIANTS[char]
    category = unicodedata.category(char)
    if category.startswith("L"):
        return simplified(char) if script_of_letter(char) == "Chinese" else char
    if category.startswith("M"):
        return "" if unicodedata.name(char, "").startswith(_OPTIONAL_MARKS) else char
    if category == "Nd":
        return str(unicodedata.decimal(char))
    if category == "Cf" and char != _ZERO_WIDTH_SPACE:
        return ""  # a soft hyphen or a joiner, inside a word
    return char if category.startswith("N") else " "


@lru_cache(_CACHED_CHARS)
def script_of_letter(char: str) -> str:
    """Return the script of a letter or mark, such as "Latin", or "" for any other character. Kana are "Japanese"."""
    if not unicodedata.category(char).startswith(("L", "M")):
        return ""
    first_word = unicodedata.name(char, "").partition(" ")[0]
    return "Japanese" if first_word.startswith(_KANA) else _SCRIPT_NAMES.get(first_word, first_word.title())


def script_of(text: str) -> str:
    """Return the plain name of the script that a text's prose is mainly in, or "" if it has too few letters."""
    prose = " ".join(text.split("```")[::2])[:_SAMPLE_CHARS]
    prose = fold_letters(prose)
    words = re.findall(r"[A-Za-z][!-~]*", prose)
    letters = Counter({"Latin": sum(min(len(word), _MAX_LETTERS_IN_A_WORD) for word in words)})
    letters.update(map(script_of_letter, filter(str.isalpha, "".join(re.findall(NON_ASCII, prose)))))
    if letters["Japanese"] * _KANJI_PER_KANA > letters["Chinese"]:
        letters["Japanese"] += letters.pop("Chinese", 0)
    for script in ("Chinese", "Japanese", "Korean"):
        letters[script] *= _LETTERS_IN_A_CHARACTER
    return letters.most_common(1)[0][0] if letters.total() >= _MIN_LETTERS else ""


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
