"""The particulars of a text: what a rewording must keep to the letter, and a program can check that it has."""

import re

_FENCED = r"(?ms)^[ \t]*(```+|~~~+)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)"
_SPAN = r"`+([^`]+)`+|\[\[([^\]|]+)[^\]]*\]\]|\]\(([^)\s]+)|(\w+://[!-~]+)"
_WORD = r"[A-Za-z0-9_$%@~./\\-](?:[A-Za-z0-9_$%@~./\\:=+#-]|(?<=\d),(?=\d))*"
# A digit, an option, a variable, a mark inside a word, or a capital after its first letter.
_NO_PLAIN_WORD = r"\d|^--?[A-Za-z]|^[$@./~]+\w|\w[_./\\:=@]+\w|_|\w/|[A-Za-z][A-Z]"
_LIST_NUMBER = r"(?m)^[ \t]*\d+[.)][ \t]"


def particulars(text: str) -> list[str]:
    """Return each line of code, code span, link, number, path and identifier."""
    found = [line for _, code in re.findall(_FENCED, text) for line in code.splitlines()]
    prose = re.sub(_LIST_NUMBER, "", re.sub(_FENCED, "", text))
    found += [code or name or target or url.rstrip(".,;:)>") for code, name, target, url in re.findall(_SPAN, prose)]
    words = (word.rstrip(".:-") for word in re.findall(_WORD, re.sub(_SPAN, " ", prose)))
    found += [word for word in words if re.search(_NO_PLAIN_WORD, word)]
    return list(dict.fromkeys(" ".join(item.split()) for item in found if item.strip()))


def lost(source: str, result: str) -> list[str]:
    """Return the particulars of a source that a result lacks. 30 is not in 300, 1.30, 30.5 or -30."""
    spaced = " ".join(result.split())

    def is_kept(item: str) -> bool:
        before = r"(?<![A-Za-z0-9_])(?<!\d[.,])(?<![^\w]-)(?<!^-)" if re.match(r"\w", item, re.ASCII) else ""
        after = r"(?![A-Za-z0-9_]|[.,]\d)" if re.search(r"\w$", item, re.ASCII) else ""
        return item in kept or bool(re.search(before + re.escape(item) + after, spaced))

    kept = set(particulars(result))
    return [item for item in particulars(source) if not is_kept(item)]
