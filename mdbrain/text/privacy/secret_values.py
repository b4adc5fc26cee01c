"""Judges a value that stands where a credential would: is it a real one, or a placeholder, code or plain words?"""

from __future__ import annotations

import re

# Technical names whose digits say nothing of a secret.
_STANDARD = (
    r"(?i)(?<![^\W_])(?:argon2(?:id|i|d)?|pbkdf2|md5|(?:sha|aes|rsa|utf|base|u?int|(?:var)?char|[hre]s)-?\d{1,4}(?!\d)"
    r"|2fa|oauth2|1password|auth0|ed25519|k8s|log4j)"
)
_MASK = r"(?i)(?<![a-z\d])xxx|xxx$|\*\*\*|\.\.\.|^\W+$|^your[_-]"
# A shell variable, a template's slot, a path or a URL.
_TEMPLATE = (
    r"\$[A-Z_][A-Z\d_]*|\$[a-z_:][A-Za-z_:]*|[$#]?[<{(\[].*|%(?:\w+%|\(?[a-z].*)"
    r"|[.~]{0,2}/[\w./-]+|[A-Z]:\\.*|\w+://.*"
)
# A call, an index, a generic type or an attribute. A name with digits is more likely a password, unless it is called.
_EXPRESSION = r"[A-Za-z_.]+(?:[(\[<]|::|->|\?\.)|[A-Za-z_][\w.]*\([\w.]*[),'\"]|[A-Za-z_]+\.[A-Za-z_]{2,}\d?\b"
# What follows a name in code: the next argument, a call after a keyword such as `await`, or an operator.
_CODE_GOES_ON = r"[,)}]| +(?:[\w.]+[(\[]|if |or |[|?+=}])"
_ORDINARY = r"\d{1,3}[-+]?[a-z-]+|v?\d{1,4}(?:[-.:/]\d{1,4})+|[\w./@-]+\.[a-z]{2,4}"
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
# Words with which people name a credential or its type. A value made of nothing else is a name.
_NAMING = (
    "password passwd passphrase pass pwd pw secret token key api apikey credential credentials creds hash value input "
    "my the db new old user admin access auth str string text bytes bool int number any field type array "
    "none null nil undefined true false yes required optional hidden empty unset unknown env same"
)
# Words that say that the real value is to be filled in, or is somewhere else. One of them is enough.
_POINTING_AWAY = (
    "your here placeholder redacted changeme change replace insert dummy fake sample example todo "
    "ask stored kept hashed encrypted rotated vault keychain bitwarden keepass keepassxc bcrypt scrypt"
)

# How much a word looks like a password by itself: only digits; letters with digits, as many names have too; a word
# with a number after it, or with digits for letters; and one that has a symbol as well.
DIGITS, MIXED, LIKELY, UNMISTAKABLE = range(1, 5)
# A path, an address, a package at a version, an option, an attribute, an escape or a sum.
_TECHNICAL = r"[/:=]\D|://|\.[A-Za-z]{2}|\d\.\d|^[a-z-]+@(?:v\d+|\d\d?|[a-z][a-z\d-]*)$|^[-#@.~^&]|%[\dA-F]{2}|&&|\*\*"
_WORD_AND_NUMBER = (
    r"[A-Za-z]*[a-z]{3}\d{2,}[A-Za-z]{0,2}|(?:[A-Z][a-z]{2,}[-_]?)+(?:[a-z]{3,}[-_]?)*\d{2,}|[a-z]{3,}(?:_|#)\d{3,}"
    r"|\d{2,}[A-Z][a-z]{3,}[A-Za-z]*"
)


def is_masked(token: str) -> bool:
    """Return whether something of a token's shape has filler where the random part would be."""
    return bool(re.search(r"(?i)x{6}|0{12}|example(?:key)?$|[_-]your[_-]?[a-z]{3}", token))


def is_placeholder(value: str) -> bool:
    """Return whether a value is masked, is filled in from elsewhere, or is words about a credential."""
    if is_masked(value) or re.search(_MASK, value) or re.fullmatch(_TEMPLATE, value):
        return True
    plain = re.sub(_STANDARD, "Hashed", value).strip("&!?")
    if not _is_worded(plain):
        return False
    words = _words(plain)
    return bool(
        words.issubset(_NAMING.split())
        or words.intersection(_POINTING_AWAY.split())
        or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|(?i:your\w+|(?:my|the|db)(?:pass(?:word)?|pwd|secret))", plain)
    )


def is_code(value: str, rest_of_line: str) -> bool:
    """Return whether an unquoted value is an expression or a type, given what follows it."""
    plain = re.sub(_STANDARD, "name", value).lstrip("&*@_").rstrip("!?")
    if re.match(_EXPRESSION, plain + rest_of_line):
        return True
    name = re.sub(r"(?<=[a-z])\d$", "", plain)
    if not _is_worded(name) or "-" in name:
        return False
    is_named_for_it = not _words(name).isdisjoint(_NAMING.split())
    if name != plain:
        return is_named_for_it  # `password2`, unlike `hunter2`
    is_compound = len(_words(name)) > 1 and ("_" in name or name[0].islower())
    return is_named_for_it or is_compound or len(name) <= 2 or bool(re.match(_CODE_GOES_ON, rest_of_line))


def is_generated(value: str) -> bool:
    """Return whether a value has a long run that mixes letters with digits or capitals, unlike "color-blue-500"."""
    runs = re.findall(r"[A-Za-z\d]{10,}", re.sub(_STANDARD, "name", value))
    mixed = r"\d[A-Za-z]|[A-Za-z]\d{4}|(?:[a-z]{1,3}[A-Z]+){3}"
    return any(re.search(mixed, run) and not _is_worded(run) for run in runs)


def is_password_like(value: str) -> bool:
    """Return whether a value would stand out in a sentence as no word, measure, date, file name or address."""
    plain = re.sub(_STANDARD, "name", value)
    if len(value) < 6 or re.fullmatch(_ORDINARY, plain):
        return False
    is_passphrase = re.fullmatch(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){3,}", plain)
    return bool(is_passphrase or re.search(r"\d|[!@#$%^&*]\w|\w[@#$%^&]", plain) or is_generated(plain))


def password_shape(value: str) -> int:
    """Return one of the grades above, or 0 for a word that is plainly something else."""
    if value.isdecimal():
        return DIGITS if 4 <= len(value) <= 12 else 0
    if len(value) < 6 or re.search(_TECHNICAL, value) or not re.search("[A-Za-z]", value):
        return 0
    if not is_password_like(value) or is_placeholder(value):
        return 0
    plain = re.sub(_STANDARD, "", value)
    if re.fullmatch(_WORD_AND_NUMBER, plain) and not re.fullmatch(r"[a-f\d]+", plain):
        return LIKELY
    if re.search(r"[!@#$%^&*]", plain) and not re.fullmatch(r"[A-Za-z-]*[A-Z-][a-z]?#\d+|[a-z-]+[#!]\d\d?", plain):
        return UNMISTAKABLE if re.search(r"\d", plain) else MIXED
    has_digits_for_letters = re.fullmatch(r"[A-Z][a-z]*(?:[013457][a-z]+)+\d*", plain)
    is_jumble = re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d[A-Za-z])(?!.*[a-z]{4})[A-Za-z\d]{8,}", plain)
    return LIKELY if has_digits_for_letters or is_jumble else MIXED


def _is_worded(value: str) -> bool:
    """Return whether a value is made of words. Random letters change case too often to pass for them."""
    if not re.fullmatch(r"[A-Za-z_ .-]+", value):
        return False
    words = re.findall(_WORD, value)
    if len(words) <= 3 or value.isupper():
        return True
    return len(value) > 3 * len(words) and len(value) > 3 * sum(map(str.isupper, value))


def _words(value: str) -> set[str]:
    return {word.lower() for word in re.findall(_WORD, value)}
