"""Finds the function words of a text in languages other than English, whose own are never terms.

One language's function word is another's subject (die, con, pod), so these words are indexed like any other. They
count as function words only in a sentence that shows their language.
"""

import re

from mdbrain.text.compounds import is_whole
from mdbrain.text.language_data import STOP_WORDS, stop_words_among
from mdbrain.text.letters import NON_ASCII, fold_letters, normalize, script_of_letter
from mdbrain.text.terms import parts_of, terms, word_terms

_LATIN_LANGUAGES = ("es", "pt", "fr", "de", "it", "nl", "pl", "tr", "id", "vi")
_SPACED_LANGUAGES = {
    "Cyrillic": ("ru", "uk", "bg"),
    "Arabic": ("ar", "fa", "ur"),
    "Devanagari": ("hi", "mr"),
    "Bengali": ("bn",),
    "Greek": ("el",),
    "Hebrew": ("he",),
    "Korean": ("ko",),
}
_UNSPACED_LANGUAGES = {"Chinese": "zh", "Thai": "th"}
# The lists were drawn from newspapers, and lack some of the words with which people ask for help.
_ASKING_WORDS = {
    "ar": "لماذا كيف أين هل أستطيع",
    "hi": "क्यों क्या कैसे कहाँ मैं मुझे मेरा मेरी रही",
    "it": "posso puoi può",
    "ko": "어떻게 어디에 할 수 없습니까 있습니까 없나요 있나요 합니다 입니다 있습니다 없습니다 해주세요 해줘",
    "pl": "mogę możesz",
    "pt": "posso consigo",
    "th": "ท\u0e4d\u0e32ไม อย่างไร ยังไง ที่ไหน ไหม สามารถ ครับ ค่ะ",
}
_MAX_UNSPACED_CHARS = 8
# No other language has these, so most English sentences are settled before any list is read.
_PLAINLY_ENGLISH = frozenset({"the", "and", "this", "that", "with", "you", "what", "how", "why", "it", "from", "not"})
_MIN_LISTED_WORDS = 2
_MIN_LISTED_SHARE = 0.25
_SENTENCE_END = r"\n|[.?!:] "
_PUNCTUATION = '.,;:!?()[]{}"*<>¿¡«»“”„،؟।'


def function_terms(text: str) -> set[str]:
    """Return the terms that a text has only from function words of the languages that it is written in."""
    sentences = re.split(_SENTENCE_END, text)
    content = [_without_function_words(sentence) for sentence in sentences]
    if content == sentences:
        return set()
    found = set(word_terms(text)).difference(word_terms("\n".join(content)))
    # "est-ce" looks like a compound name.
    wholes = {term: parts_of(term) for term in terms(text) if is_whole(term)}
    return found | {term for term, parts in wholes.items() if parts and found.issuperset(parts)}


def _without_function_words(sentence: str) -> str:
    # Words are looked up as they are spelled, since without its accents many a listed word is an English one.
    spelled = normalize("NFKC", sentence).replace("İ", "I").replace("’", "'")
    chunks = [chunk.strip(_PUNCTUATION) for chunk in spelled.replace("'", " ").split()]
    scripts = set(map(script_of_letter, "".join(re.findall(NON_ASCII, spelled))))
    listed = _latin_function_words(chunks, has_accents="Latin" in scripts)
    for script in scripts.intersection(_SPACED_LANGUAGES):
        # The script rules out English, and a program's names are not written in it, so the best fit will do.
        own = {chunk.lower() for chunk in chunks if not chunk.isascii()}
        listed |= _best_fit([_listed(own, language) for language in _SPACED_LANGUAGES[script]])
    if not listed and scripts.isdisjoint(("Japanese", *_UNSPACED_LANGUAGES)):
        return sentence
    rest = fold_letters(" ".join(chunk for chunk in chunks if not listed.issuperset(chunk.lower().split("-"))))
    if "Japanese" in scripts:
        # Japanese writes its particles and endings in hiragana, and its subjects in kanji and katakana.
        return "".join(" " if "\u3041" <= char <= "\u309f" else char for char in rest)
    for script, language in _UNSPACED_LANGUAGES.items():
        if script in scripts:
            rest = _blank_out(rest, language)
    return rest


def _latin_function_words(chunks: list[str], *, has_accents: bool) -> set[str]:
    """Return a sentence's function words in the language that has most of them, if that is not English."""
    # An acronym or an identifier says nothing of the language around it.
    plain = [chunk.lower() for chunk in chunks if chunk.replace("-", "").isalpha() and chunk[1:] == chunk[1:].lower()]
    words = {word for word in plain if script_of_letter(word[0]) == "Latin"}
    telling = {word for word in words - STOP_WORDS if len(word) > 1 or not word.isascii()}
    needed = 1 if has_accents else _MIN_LISTED_WORDS
    if len(telling) < needed or (not has_accents and words & _PLAINLY_ENGLISH):
        return set()
    parts = {part for word in words for part in word.split("-")}
    fits = []
    for language in _LATIN_LANGUAGES:
        listed = _listed(words | parts, language)
        count = len(listed & words)
        is_dense = has_accents or count >= _MIN_LISTED_SHARE * len(words)
        if is_dense and count > len(words & STOP_WORDS) and len(listed & telling) >= needed:
            fits.append(listed)
    return _best_fit(fits)


def _best_fit(fits: list[set[str]]) -> set[str]:
    """Return the largest of several languages' finds, with any that tie with it."""
    most = max(map(len, fits), default=0)
    return {word for fit in fits if len(fit) == most for word in fit}


def _blank_out(text: str, language: str) -> str:
    """Return unspaced text without the listed words. One character is too often part of a longer word to go."""
    sizes = range(_MAX_UNSPACED_CHARS, 1, -1)
    pieces = {text[start : start + size] for size in sizes for start in range(len(text) - size + 1)}
    listed = _listed(pieces, language)
    rest = []
    start = 0
    while start < len(text):
        size = next((size for size in sizes if text[start : start + size] in listed), 0)
        rest.append(" " if size else text[start])
        start += size or 1
    return "".join(rest)


def _listed(words: set[str], language: str) -> set[str]:
    return stop_words_among(words, language) | words.intersection(_ASKING_WORDS.get(language, "").split())
