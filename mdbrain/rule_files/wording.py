"""What the English or Chinese wording of a rule file shows. Text in other languages is cut by its layout alone."""

import re
from collections.abc import Sequence

from mdbrain.memory.outline import without_code

_DEMAND = (
    r"(?i)\b(?:always|never|must|should|shall|do not|don['’]?t|avoid|prefer|forbidden|make sure|ensure|please)\b"
    r"|必须|禁止|不要|不得|不能|不允许|严禁|务必|应该|应当|避免|优先|始终|总是|一律|确保|请(?!求)"
)
_VERBS = (
    "add|answer|apply|ask|be|call|check|commit|consider|create|define|document|edit|favou?r|fix|follow|format|handle"
    "|implement|import|include|install|keep|leave|limit|make|mark|name|no|only|pass|place|put|read|remember|remove"
    "|reply|respond|return|reuse|run|set|stop|treat|try|update|use|validate|verify|wrap|write"
)
# A verb that opens a sentence or a clause, and is not a label.
_ORDER = rf"(?im)(?:^[^\w\n]{{0,12}}(?:\d+[.)] )?\**|[.,;:]\** )(?:{_VERBS}) (?![-–—:(])"
_GENERIC_WORDS = frozenset(
    re.split(
        r"\s",
        "a agent agents ai all and apply are assistant best claude code coding conventions copilot core cursor "
        "development follow following for gemini general global guidance guide guidelines here important instructions "
        "key local md memory my notes our personal please practices preferences principles project repo repository "
        "rule rules standards the these this to user 规则 规范 项目规则 项目规范 开发规范 通用规则",
    )
)
# What a heading names is its last word: "API examples" is reference matter, and "Example requirements" is not.
_REFERENCE_HEADING = (
    r"(?i)^\W*about\b|(?:\b(?:overview|introduction|background|purpose|architecture|structure|layout|stack|technologies"
    r"|director(?:y|ies)|(?:key|important|main|core) (?:files|components|modules|concepts)|features|glossary|history"
    r"|references?|resources|links|examples?|contents|endpoints|data flow)"
    r"|概述|简介|介绍|背景|架构|结构|技术栈|目录|示例|参考)\W{0,8}(?:$|[(（]|of )"
)
_RULES_HEADING = (
    r"(?i)\b(?:rules?|conventions?|guidelines?|standards?|principles?|style|require\w+|polic\w+)\b|规则|规范|约定|原则"
)
_COMMANDS_HEADING = r"(?i)\b(?:commands?|scripts?|build\w*|test\w*|lint\w*|running)\b|命令|构建|测试"
_STEPS_HEADING = (
    r"(?i)\b(?:steps?|workflow|process|procedure|order|flow|checklist|setup|how to|to \w+|when|before|after|\w+ing an?"
    r"|releas\w+|deploy\w*)\b|步骤|流程|顺序"
)
_NEXT_STEP = r"(?i)\W*(?:(?:first|then|next|finally|once)\b|首先|然后|最后)"
_CONTINUATION = (
    r"[a-z]+ |\W*(?i:(?:good|bad|wrong|right|correct|incorrect|examples?|for example|instead|why|reason|rationale"
    r"|where `|otherwise|this (?!file|document|project|repo)\w+)\b|例如|示例|正确|错误|原因)"
)
_ENTRY = r"(?:[^`\n:：]{1,40}[:：]\** *)?\**`[^`\n]+`\**(?: *[-–—:：#(].*)?"


def demands(text: str) -> bool:
    return bool(re.search(_DEMAND, text))


def directs(text: str) -> bool:
    """Return whether a text tells its reader what to do."""
    prose = without_code(text)
    return demands(prose) or bool(re.search(_ORDER, prose))


def describes(headings: Sequence[str], text: str) -> bool:
    """Return whether a text is about the file itself, or its headings announce reference matter and not rules."""
    if re.match(r"(?i)this\s(?:file|document)\b|本文[件档]", text):
        return True
    is_reference = any(re.search(_REFERENCE_HEADING, heading) for heading in headings)
    return is_reference and not any(re.search(_RULES_HEADING, heading) for heading in headings)


def is_generic(heading: str) -> bool:
    """Return whether a heading says no more than that rules follow."""
    return _GENERIC_WORDS.issuperset(re.findall(r"\w+", heading.lower())) and not re.search("[❌✅🚫⛔]", heading)


def names_commands(headings: Sequence[str]) -> bool:
    return any(re.search(_COMMANDS_HEADING, heading) for heading in headings)


def are_steps(heading: str, items: Sequence[str]) -> bool:
    """Return whether numbered items are done in order, and are not just rules with numbers."""
    if re.search(_RULES_HEADING, heading):
        return False
    return bool(re.search(_STEPS_HEADING, heading)) or any(re.match(_NEXT_STEP, item) for item in items)


def continues(paragraph: str) -> bool:
    """Return whether a paragraph is an example of what came before it, or a remark on that."""
    return bool(re.match(_CONTINUATION, paragraph))


def is_entry(item: str) -> bool:
    """Return whether a list's item only names a command or a path, and says what that is."""
    return bool(re.fullmatch(_ENTRY, item))
