"""Recognises credentials in text. It names the kind that it found and never repeats the value.

A credential is known by its issuer's shape, or by where it stands: in a login, or after its name. This module finds
those places, `logins` finds the looser ones of everyday talk, and `secret_values` judges what is in them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from mdbrain.errors import Said
from mdbrain.text.privacy.logins import passwords
from mdbrain.text.privacy.secret_values import is_code, is_generated, is_masked, is_password_like, is_placeholder

# Issuers whose tokens are a prefix and then one long run.
_PREFIXES = ("dop_v1_", "shpat_", "shpss_", "whsec_", "gsk_", "xai-", "pplx-", "lin_api_", "ntn_", "sbp_", "hvs.")
_PRIVATE_KEY = r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END[A-Z ]{0,50}-----|\Z)"
# Each shape is (kind, lower-case hints, pattern). A pattern is compiled only when a hint is in the text.
_SHAPES = (
    (Said("a private key"), ("private key",), _PRIVATE_KEY),
    (Said("a GitHub token"), ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{20,}"),
    (Said("a GitHub token"), ("github_pat_",), r"github_pat_\w{20,}"),
    (Said("a GitLab token"), ("glpat-",), r"glpat-[\w-]{20,}"),
    (Said("an AWS access key"), ("akia", "asia"), r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    (Said("a Google API key"), ("aiza",), r"\bAIza[\w-]{30,}"),
    (Said("a Slack token"), ("xox",), r"\bxox[abeprs]-[\w-]{10,}"),
    (Said("a Slack webhook"), ("hooks.slack.com",), r"hooks\.slack\.com/services/T\w+/B\w+/\w{16,}"),
    (Said("an API key"), ("sk-",), r"(?<![\w-])sk-(?:[a-z0-9]{1,12}-){0,3}(?=[\w-]{0,40}?[A-Za-z0-9]{16})[\w-]{16,}"),
    (Said("an API key"), ("_live_", "_test_"), r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    (
        Said("an access token"),
        ("npm_", "hf_", "pypi-"),
        r"\b(?:npm_[A-Za-z0-9]{30,}|hf_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,})",
    ),
    (Said("a JSON web token"), ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    (Said("a SendGrid key"), ("sg.",), r"(?<![\w-])SG\.[\w-]{16,}\.[\w-]{30,}"),
    (Said("a Telegram bot token"), (":aa",), r"(?<!\d)\d{8,12}:AA[\w-]{30,}"),
    (Said("an Azure secret"), ("q~",), r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{30,}"),
    (Said("a signed URL"), ("sig=",), r"[?&;]sig=[A-Za-z\d%+/]{40,}"),
    (Said("a Discord webhook"), ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    (Said("a Google credential"), ("gocspx-", "ya29."), r"\b(?:GOCSPX-|ya29\.)[\w-]{24,}"),
    (Said("an Alibaba or Tencent access key"), ("ltai", "akid"), r"\b(?:LTAI[A-Za-z\d]{16,20}|AKID[A-Za-z\d]{32})\b"),
    (
        Said("an access token"),
        _PREFIXES,
        rf"(?<![\w-])(?:{'|'.join(map(re.escape, _PREFIXES))})(?=[a-z_]{{0,40}}[A-Z\d])\w{{24,}}",
    ),
    (Said("a basic-auth header"), ("authorization",), r"(?i:authorization: *basic) +[A-Za-z0-9+/]{12,}=*"),
)

_LONGEST_VALUE = 4000
_VALUE = r"(?P<quote>[\"'`]?)(?P<value>[!#-&(-+\--:<-_a-~]{3,200})"
_ARGUMENTS = r"\b[^\n|;&`]{0,200}?[ \t]"
# Where a URL or a command takes a password, in the same form as the shapes.
_LOGINS = (
    (Said("a URL with a password"), ("://",), r"://[^\s/:@]{0,200}:(?P<value>[^\s/@]{1,200})@[\w\[]"),
    (
        Said("a password"),
        ("mysql", "mariadb"),
        rf"\b(?:mysql|mariadb)[a-z]{{0,8}}(?![:/-]){_ARGUMENTS}-p(?!\d+:\d){_VALUE}",
    ),
    (
        Said("a password"),
        ("curl",),
        rf"\bcurl{_ARGUMENTS}(?:-[a-zA-Z]{{0,4}}u ?|--user[ =])[\"']?[^\s:]{{0,100}}:{_VALUE}",
    ),
    (Said("a password"), ("redis-cli",), rf"\bredis-cli{_ARGUMENTS}(?:-a|--pass) {_VALUE}"),
    (Said("a password"), ("sshpass",), rf"\bsshpass -p ?{_VALUE}"),
    (
        Said("a password"),
        ("login", "mongo"),
        rf"\b(?:(?:docker|podman|az) login|mongo(?:sh|dump|restore)?(?= -)){_ARGUMENTS}-p {_VALUE}",
    ),
    (Said("a password"), ("sqlcmd",), rf"\bsqlcmd{_ARGUMENTS}-P ?{_VALUE}"),
    (Said("a password"), ("identified by",), rf"(?i:identified by) (?=['\"]){_VALUE}"),
)

_PASSWORD_HINTS = ("passw", "passphrase", "passcode", "_pass", "pwd", "密码", "密碼", "口令")
_NAME_HINTS = (*_PASSWORD_HINTS, "secret", "token", "key", "bearer", "钥", "鑰", "令牌")
_NAME = (
    r"(?P<password>pass(?:word|wd|phrase|code)|(?-i:_PASS)|db_pass|pwd|密[码碼]|口令)"
    r"|(?:secret|token|bearer|(?-i:_KEY)|[密秘][钥鑰]|令牌"
    r"|(?:api|app|access|account|secret|private|auth|master|signing|encryption|license|subscription)[ _-]?key)"
    r"(?-i:_[A-Z]{1,10})?"
)
# Whose it is, between the name and the value: "for the staging DB" or "(prod)".
_OWNER = (
    r"(?: (?:for|of|on|to|in|at|used)(?: [\w'/@-]{1,30}+(?:\.\w{1,20}+){0,3}){1,6}?"
    r"| ?[(（][^\n)）]{1,30}+[)）])"
)
_SIGN = r":=|=>|=(?!=)|[:：]"
_VERB = (
    r" (?:(?:is|was|has been)(?: now| still)?(?: (?:changed|reset|set) to)?|(?:changed|reset|set) to):?(?= )"
    r"| ?(?:[已就都也还還]|已[经經]|[现現]在|默[认認]|[统統]一){0,2}"
    r"(?:是|(?:[修更]?[改换換]|[重设設][置定]?)?[为為成])[:：]?"
)
# A name is tied to its value by a sign, by a link in a sentence, or only by standing next to it.
_NAMED_VALUE = (
    rf"(?:{_NAME})[\"'`*]{{0,3}}"
    rf"(?:[ \t]{{0,8}}(?P<sign>{_SIGN})|(?P<link>{_OWNER}??(?:{_VERB}|[:：])|{_OWNER}?? to(?= ))|(?= )|(?<=[码碼]))"
    rf"(?:\*\*)?[ \t]{{0,8}}(?=(?:\*\*)?{_VALUE})"
)
_VALUE_THEN_NAME = (
    rf"(?<![!-~]){_VALUE}[\"'`]? (?:is|as) (?:the|my|our)(?: \w{{1,20}}+){{0,2}}? "
    rf"(?:{_NAME})(?=[.,;]|\n|$| (?:for|of|to) )"
)


def find_secret(text: str) -> tuple[str, int] | None:
    """Return the kind and line number of the first credential found, if there is one."""
    for kind, position, _ in _secrets(text):
        return kind, text.count("\n", 0, position) + 1
    return None


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Return where each credential starts and ends. They may overlap."""
    spans = [(start, end) for _, start, end in _secrets(text)]
    # Once a word is known for a password, it is one wherever else it stands.
    known = {text[start:end] for start, end in spans if end - start <= 200 and is_password_like(text[start:end])}
    for word in re.finditer(r"[!#-&*+\-.0-9?-Z^_a-z~]{6,}", text) if known else ():
        if (value := word[0].rstrip(".?*")) in known:
            spans.append((word.start(), word.start() + len(value)))
    return spans


def _secrets(text: str) -> Iterator[tuple[str, int, int]]:
    lowered = text.lower()
    for kind, hints, pattern in (*_SHAPES, *_LOGINS):
        if any(hint in lowered for hint in hints):
            for match in re.finditer(pattern, text, re.ASCII):
                if not match.lastgroup:
                    if pattern == _PRIVATE_KEY or not is_masked(match[0]):
                        yield kind, *match.span()
                elif not is_placeholder(match["value"].rstrip(")")):
                    yield kind, *_extent(match)
    if any(hint in lowered for hint in _NAME_HINTS):
        for match in re.finditer(_NAMED_VALUE, text, re.IGNORECASE | re.ASCII):
            if _is_credential(match):
                yield _kind(match), *_extent(match)
        if any(f" {verb} {article} " in lowered for verb in ("is", "as") for article in ("the", "my", "our")):
            for match in re.finditer(_VALUE_THEN_NAME, text, re.IGNORECASE | re.ASCII):
                if _stands_out(match):
                    yield _kind(match), *_extent(match)
    for start, end in passwords(text):
        yield Said("a password"), start, end


def _extent(match: re.Match[str]) -> tuple[int, int]:
    """Return all of a value, of which the start was enough to judge by: up to its closing quote, or to a space."""
    start, end = match.span("value")
    quote = match.groupdict().get("quote")
    if quote is None:
        return start, end
    rest = match.string[end : end + _LONGEST_VALUE].partition("\n")[0]
    if quote and quote in rest:
        return start, end + rest.index(quote)
    return start, start + len((match["value"] + re.split(r"[^!-~]", rest)[0]).rstrip(".,;`'\")"))


def _kind(match: re.Match[str]) -> str:
    return Said("a password") if match["password"] else Said("an API key or token")


def _stands_out(match: re.Match[str]) -> bool:
    """Return whether a value looks like a credential by itself, with no sign or quote to mark it as one."""
    value = match["value"].rstrip(".:*)]}")
    if not (is_password_like(value) if match["password"] else len(value) >= 16 and is_generated(value)):
        return False
    return not is_placeholder(value) and not is_code(value, "")


def _is_credential(match: re.Match[str]) -> bool:
    """Judge the value after a credential's name. The less firmly the two are tied, the more the value has to show."""
    value = match["value"] if match["quote"] else match["value"].rstrip(".:*)]}")
    if len(value) < 3 or not (match["password"] or is_generated(value)) or is_placeholder(value):
        return False
    end = match.start("value") + len(value)
    rest_of_line = match.string[end : end + 80].partition("\n")[0]
    is_quoted = match["quote"] in ("'", '"')
    # After `NAME=`, as in a shell or a .env file, a bare word is the value itself.
    is_literal = is_quoted or (match[0].isupper() and match[0].endswith("=") and value.isalnum())
    if not is_literal and is_code(value, rest_of_line):
        return False
    if not match["password"]:
        return bool(match["sign"]) or len(value) >= 16
    if match["sign"]:
        ends_line = len(value) >= 4 and not rest_of_line.strip(" `*")
        return is_quoted or "=" in match["sign"] or ends_line or is_password_like(value)
    if match["link"]:
        return bool(match["quote"]) or is_password_like(value)
    is_flag = match.string.endswith("--", 0, match.start())
    return is_password_like(value) and (is_flag or is_quoted or not re.search(r"[-=/:(]|^#", value))
