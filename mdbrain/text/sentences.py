"""Cuts what a person typed into sentences and clauses, for the nudge and the learner alike."""

import re

_QUOTATION = r"\"[^\"]{1,2000}\"|“[^”]{1,2000}”|「[^」]{1,2000}」|(?<!\w)'[^'\n]{1,500}'(?!\w)|`[^`\n]{1,500}`"
_SENTENCE_END = r"[.!?]\s+|[。！？]"
_ABBREVIATIONS = ("e.g.", "i.e.", " vs.", "Dr.", "Mr.", "Ms.")
_PASTED_STARTS = (">", "$", "#", "%", "//", "/*", "-- ", "[", "{", "|", "<", "+", "@", "at ", "hint:")
_LOGGED_STARTS = ("error", "warn", "fatal")


def masked(sentence: str) -> str:
    """Return the sentence with what is inside quotation marks blanked, so that no rule fires on it."""
    return re.sub(_QUOTATION, lambda match: "x" * len(match[0]), sentence).replace("’", "'")


def without_long_quotations(text: str) -> str:
    return re.sub(_QUOTATION, lambda match: "\n\n" if "\n" in match[0] else match[0], text)


def split_sentences(text: str) -> list[str]:
    """Return the sentences of a text, less the lines that look pasted. None ends inside a quotation."""
    sentences = []
    for line in without_long_quotations(text).splitlines():
        if _is_pasted(line):
            continue
        start = 0
        for end in re.finditer(_SENTENCE_END, masked(line)):
            if not line.endswith(_ABBREVIATIONS, 0, end.start() + 1):
                sentences.append(line[start : end.end()].strip())
                start = end.end()
        sentences.append(line[start:].strip())
    return [sentence for sentence in sentences if sentence]


def clauses(sentence: str) -> list[str]:
    parts = re.split(r"[,;:] |[，；：—]|,(?=[^\x00-\x7f])| -+ | (?:and|but|so|then|please) (?=\w+\W+\w)", sentence)
    return [part.strip() for part in parts if part.strip()] or [sentence]


def _is_pasted(line: str) -> bool:
    bare = line.strip()
    is_code = line.startswith(("    ", "\t")) or bare.endswith(("{", "}", ";"))
    return is_code or bare.startswith(_PASTED_STARTS) or bare.lower().startswith(_LOGGED_STARTS)
