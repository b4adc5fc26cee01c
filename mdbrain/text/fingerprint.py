"""When two texts say the same thing.

They do when their words match in order, leaving aside letter case, sentence punctuation and a few
filler words. A different negation, number, symbol or content word always tells them apart.

Tombstones are named by this fingerprint, so the recipe is part of the store format: a change to it
needs a migration that the text-free tombstones cannot have.
"""

import hashlib
import re

from mdbrain.text.letters import normalize

_FILLERS = frozenset({"an", "the", "please", "really", "also", "的", "了", "请", "啊", "呀", "吧", "呢", "哦"})
_SPELLINGS = {
    "don't": "do not",
    "dont": "do not",
    "doesn't": "does not",
    "isn't": "is not",
    "aren't": "are not",
    "shouldn't": "should not",
    "won't": "will not",
    "can't": "can not",
    "cannot": "can not",
    "i'm": "i am",
    "we're": "we are",
    "it's": "it is",
    "i've": "i have",
    "uses": "use",
    "prefers": "prefer",
    "likes": "like",
}
# Full-width forms and curly quotes are the same characters as plain ones. Superscripts are not, so NFKC is no use.
_PLAIN_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord(fancy): ord(plain) for fancy, plain in zip("‘’“”「」。、", '\'\'"""".,', strict=True)
}
_EDGE = "\"'`()"
_TOKEN = r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+"
# "No, use tabs" is not "no use tabs".
_PAUSE_AFTER_NO = r"(?i)(?=[nd不别没])(\b(?:no|not|never|don't)|不[要是用行对]?|别|没有)[,.!;]+(?=\s*\w)"


def fingerprint(text: str) -> str:
    """Return a SHA-256 that is equal for repeats and near-repeats."""
    plain = text if text.isascii() else normalize("NFC", text).translate(_PLAIN_FORMS)
    plain = re.sub(_PAUSE_AFTER_NO, r"\1 , ", plain)
    words: list[str] = []
    for chunk in plain.split():
        if chunk.isascii() and chunk.isalpha() and chunk.islower():  # most words, and a quarter of indexing's time
            if chunk not in _FILLERS and chunk != "a":
                words.append(_SPELLINGS.get(chunk, chunk))
            continue
        tokens = [chunk] if chunk.isascii() else re.findall(_TOKEN, chunk)
        if len(tokens) == 1 and not any(map(str.isalnum, chunk)):
            words.append(chunk)  # a mark that stands alone is being talked about
        else:
            words += filter(None, (_word(token, words[-1] if words else "") for token in tokens))
    return hashlib.sha256(" ".join(words or [text.strip()]).encode()).hexdigest()


def _word(token: str, previous: str) -> str:
    if not token.isalpha():
        token = token.rstrip(_EDGE + ".,;!:").lstrip(_EDGE + ",;")
    # Letter case matters in flags, paths, identifiers and units.
    is_identifier = token[:1].islower() and not token.islower()
    is_unit = token[:1].isdigit() or (previous[-1:].isdigit() and len(token) <= 4 and "b" in token.lower())
    if token.startswith("-") or "/" in token or is_identifier or is_unit:
        return token
    if token == "a" or (token == "A" and not previous):
        return ""  # the article, unlike the A of "plan A"
    word = token.casefold()
    return "" if word in _FILLERS else _SPELLINGS.get(word, word)
