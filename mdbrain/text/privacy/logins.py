"""Finds passwords as people pass them on: beside a word for logging in, after a user's name, or in a table's column.

Each word that could be one is graded by its shape. The less that shows, the closer the words around it must tie it.
"""

from __future__ import annotations

import re

from mdbrain.text.privacy.secret_values import (
    DIGITS,
    LIKELY,
    MIXED,
    UNMISTAKABLE,
    is_code,
    is_generated,
    is_placeholder,
    password_shape,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_NEAR_CHARS = 100
_LETTER = r"[!#-&*+\-./0-9:=?-Z^_a-z~]"
_WORD = rf"(?<!{_LETTER})(?={_LETTER}{{0,200}}?(?:\d|[a-z][!@#$%^&*]+[A-Za-z])){_LETTER}{{4,200}}+(?!{_LETTER})"
# A capital, a word, a symbol and a number are what rules for passwords ask for, and nothing else is spelled so.
_BY_ITSELF = r"(?<![\w.-])[A-Z][a-z]{3,30}[!@$&]\d{3,12}(?![\w@-]|\.\w)"

# Patterns are read against lower-case text, in ASCII mode, so that a Chinese character ends a word.
_PASSWORD = r"\b(?:pass(?:word|wd|phrase|code)s?|pwd?|psw|p/w|psk)\b|密[码碼]|口令|暗[号號]"
_LOCK = (
    r"(?:wi-?fi|wlan|network|wpa2?|door|gate|alarm|safe|lock(?:box)?|unlock|keypad|garage|entry|access|recovery|backup)"
)
_CODE = rf"\b(?:{_LOCK} (?:code|key|combination)|pin(?: code| number)?)\b|(?:pin|门禁|門禁|解[锁鎖]|恢[复復])[码碼]"
_LOGIN = (
    r"\b(?:(?:log|sign)(?:s|g?ed|g?ing)?[ -]?(?:in|on|into)s?|cred(?:ential)?s?|accounts?|user(?:name|(?!'s))"
    r"|admin|root|auth(?:enticate)?|wi-?fi|ssh|sudo|vpn|unlocks?)\b"
    r"|登[录錄陆陸入]|[账帐賬帳][号號户戶]|用[户戶]名|管理[员員]|[凭憑][据據证證]"
)
_KEY = r"\b(?:keys?|tokens?|secrets?)\b|[密秘][钥鑰]|令牌"
_CREDENTIAL = f"{_PASSWORD}|{_CODE}|{_KEY}|\\bcred(?:ential)?s?\\b"
_HINTS = (
    *("pass", "pw", "psw", "p/w", "psk", "pin", "code", "combination", "key", "token", "secret", "log", "sign"),
    *("cred", "account", "user", "admin", "root", "auth", "wifi", "wi-fi", "ssh", "sudo", "vpn", "unlock"),
    *("码", "碼", "口令", "暗", "登", "号", "號", "户", "戶", "管理", "凭", "憑", "钥", "鑰", "令牌"),
)

_IS = r"(?:\b(?:is|was|are|be|now|still|just|it's|its)\b|'s\b|[:：=→—]|[-=]>| - |是|[为為成])"
_WHOSE = r"(?: (?:for|of|on|to|at)(?: [\w'.@-]{1,30}){1,5}?| ?\([^()\n]{1,30}\))?"
_GIVES = rf"(?:{_IS}|\b(?:to|use|try|type|enter|with|using)\b|[用填]|[输輸]入|\n)\s*$"
# What comes after these is a name, however it is spelled.
_NAMES_IT = (
    r"(?:\b(?:user(?: ?name)?|account|login|name|id|host(?:name)?|server|database|db|branch|ticket|issue|commit|ssid"
    r"|network|version|profile|role|bucket|project|table|file|field|column|class|item|entry|called|named|as)"
    rf"|[账帐賬帳][号號户戶]|用[户戶]名?|名[称稱字]|分支|版本|服[务務]器)(?:\s*{_IS})*\s*$"
)
_USER = r"[a-z][\w.@-]{0,40}"
_KNOWN_USER = r"\b(?:admin|administrator|root|guest)"


def passwords(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each one starts and ends."""
    if any(symbol in text for symbol in "!@$&"):
        yield from (word.span() for word in re.finditer(_BY_ITSELF, text, re.ASCII))
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return
    for start, end, shape in _graded_words(text):
        before = _plain(text[max(0, start - _NEAR_CHARS) : start])
        if _is_tied(text[start:end], shape, before, _plain(text[end : end + _NEAR_CHARS])):
            yield start, end
    yield from _in_tables(text)


def unexplained(text: str, *, is_expected: bool) -> Iterator[tuple[int, int]]:
    """Yield what could be a credential with no word to say so: alone on its line, or anywhere if one `is_expected`."""
    for start, end, shape in _graded_words(text):
        is_odd = shape >= LIKELY or (end - start >= 16 and is_generated(text[start:end]))
        before = text[max(0, start - _NEAR_CHARS) : start].rpartition("\n")[2]
        after = text[end : end + _NEAR_CHARS].partition("\n")[0]
        if is_odd and (is_expected or not (before + after).strip(" \t\r`'\".。")):
            yield start, end
    if is_expected and (reply := re.fullmatch(r"\s*([!-~]{4,200})\s*", text)) and not _is_plain_reply(reply[1]):
        yield reply.span(1)


def speaks_of_credential(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS) and _has(_CREDENTIAL, lowered)


def _is_plain_reply(word: str) -> bool:
    return word.lower().rstrip(".!") in ("continue", "proceed", "done", "thanks", "okay", "skip", "stop", "retry")


def _graded_words(text: str) -> Iterator[tuple[int, int, int]]:
    for word in re.finditer(_WORD, text, re.ASCII):
        # In `admin/…` and `pw=…` the first part says what the second is.
        value = re.sub(r"^\**(?:[\w.@-]+\**[:/=]\**(?=[^=]))?", "", word[0])
        start = word.end() - len(value)
        value = value.rstrip(".:?*")
        if not text.startswith(("(", "["), word.end()) and (shape := password_shape(value)):
            yield start, start + len(value), shape


def _plain(text: str) -> str:
    return re.sub(r"[*`\"“”「」]|(?<!\w)'|'(?!\w)|\r", "", text.lower().replace("’", "'"))


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.ASCII) is not None


def _is_tied(value: str, shape: int, before: str, after: str) -> bool:
    """Judge a word by the text on either side of it."""
    if not any(hint in before or hint in after for hint in _HINTS):
        return False
    if shape == DIGITS:
        return _has(rf"(?:{_CODE})(?:{_WHOSE}(?: ?{_IS})+)?\s*$|(?:{_PASSWORD})(?: ?{_IS})+\s*$", before)
    # A sentence goes on past a line's end after a colon, and past a question to its answer.
    sentence = re.split(r"\. |[。；;]|(?<![:：?？\s])[ \t]*\n", before)[-1]
    if shape == MIXED:
        return not is_code(value, after) and _is_name_tied(value, before, sentence, after)
    named = rf"{_PASSWORD}|{_CODE}|\b(?:pass|secret|wi-?fi)(?= ?{_IS})|(?:{_LOGIN})[\s\S]*\bpass"
    if _has(rf"(?:{named}){_WHOSE}(?: ?{_IS})*\s*$", before):
        return True
    near = sentence + " " + re.split(r"[.;](?: |$)|[。；\n]", after)[0]
    if _is_after_user(sentence, near):
        return True
    # `owner/Name#12` is an issue, and `Name@2024` after "user" is who logs in.
    if _has(r"\w/$", sentence) or (_has(_NAMES_IT, sentence) and (shape == LIKELY or _has("[@#]", value))):
        return False
    if shape == UNMISTAKABLE:
        return _has(f"{_PASSWORD}|{_CODE}|{_LOGIN}", f"{before} {near}")
    is_named_after = _has(rf"^ ?(?:is|as|是)(?: \w+){{0,3}} ?(?:{_PASSWORD}|{_CODE})", after)
    return is_named_after or (_has(_GIVES, sentence) and _has(_PASSWORD, near))


def _is_name_tied(value: str, before: str, sentence: str, after: str) -> bool:
    """Judge a word that might as well be a name, and so must stand in just the place of a password."""
    name = f"{_PASSWORD}|{_KEY}" if is_generated(value) and len(value) >= 16 else _PASSWORD
    if _has(rf"(?:{name})[^\n.]{{0,40}}[:：]\s*\n\s*$", before):
        return not after.partition("\n")[0].strip()
    if _has(rf"{_KNOWN_USER} / $", sentence):
        return not value.isupper()
    if _has(rf"(?:{_LOGIN})(?:\s*{_IS})*\s*{_USER} / $", sentence):
        # Regions, hosts and clusters are spelled like `us-east-1`.
        return not value.isupper() and not re.fullmatch(r"[a-z\d]+(?:-[a-z\d]+)+", value)
    return _has(rf"(?:{_PASSWORD}|{_LOCK} code|(?:{_LOGIN})[\s\S]*\bpass){_WHOSE}(?: ?{_IS})+ *$", before)


def _is_after_user(sentence: str, near: str) -> bool:
    """Return whether a sentence ends with the first half of a pair of user and password."""
    if _has(rf"{_KNOWN_USER} ?(?:[/:|和]| and | with ) ?$", sentence):
        return True
    if _has(rf"(?:{_LOGIN})(?:\s*{_IS}|\s*(?:with|as|用))*\s*{_USER} ?[/:和] ?$", sentence):
        return True
    loosely = rf"[a-z] / $|\bas {_USER},? (?:with|using) $|\bwith {_USER} and $|用 ?{_USER} ?[和加] ?$"
    return _has(loosely, sentence) and _has(_LOGIN, near)


def _in_tables(text: str) -> Iterator[tuple[int, int]]:
    """Yield the values below a heading that names a credential, or beside one in a table of two columns."""
    mark = ""
    columns: dict[int, str] = {}
    for line in re.finditer(r"[^\n]*\n?", text):
        if not (mark and mark in line[0]):
            mark = next((sign for sign in "|\t," if sign in line[0]), "")
            columns = {}
            if not mark or not speaks_of_credential(line[0]):
                continue
        cells = line[0].split(mark)
        names = {place: _plain(cell).strip() for place, cell in enumerate(cells) if len(cell) < 40}
        names = {place: name for place, name in names.items() if _has(rf"(?:{_CREDENTIAL}|^pass)$", name)}
        is_pair = mark == "|" and sum(bool(cell.strip()) for cell in cells) == 2
        start = line.start()
        for place, cell in enumerate(cells):
            value = cell.strip().strip("`*\"'")
            name = columns.get(place) or (names.get(place - 1, "") if is_pair else "")
            if name and _fills_cell(value, name):
                yield start + cell.index(value), start + cell.index(value) + len(value)
            start += len(cell) + 1
        columns = columns or names


def _fills_cell(value: str, name: str) -> bool:
    if not re.fullmatch(r"[!-~]{4,200}", value) or is_placeholder(value):
        return False
    if _has(_KEY, name) and not _has(_CODE, name):
        return (
            len(value) >= 16 and is_generated(value) and password_shape(value) >= MIXED and name not in ("key", "keys")
        )
    return password_shape(value) >= (LIKELY if name == "pass" else DIGITS)
