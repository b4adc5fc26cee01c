"""What a rule file's wording shows. It shapes the rules, and never keeps one from the agent."""

import re

_GENERIC_WORDS = frozenset(
    re.split(
        r"\s",
        "a agent agents ai all and apply are assistant best claude code coding conventions copilot core cursor "
        "development follow following for gemini general global guidance guide guidelines here important instructions "
        "key local md memory my notes our personal please practices preferences principles project repo repository "
        "rule rules standards the these this to user 规则 规范 项目规则 项目规范 开发规范 通用规则",
    )
)
_CONTINUATION = (
    r"[a-z]+ |\W*(?i:(?:good|bad|wrong|right|correct|incorrect|examples?|for example|instead|why|reason|rationale"
    r"|where `|otherwise|except\w*|unless|this (?!file|document|project|repo)\w+)\b|例如|示例|正确|错误|原因|例外|除非)"
)


def is_generic(heading: str) -> bool:
    """Return whether a heading says no more than that rules follow."""
    return _GENERIC_WORDS.issuperset(re.findall(r"\w+", heading.lower())) and not re.search("[❌✅🚫⛔]", heading)


def continues(paragraph: str) -> bool:
    """Return whether a paragraph is an example of what came before it, or a remark on that."""
    return bool(re.match(_CONTINUATION, paragraph))
