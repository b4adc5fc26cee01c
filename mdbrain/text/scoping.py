"""Tells a statement about the current project from one about the person."""

import re

_PROJECT = (
    r"\b(?:this|our|the current) (?:project|repo(?:sitory)?|code ?base|workspace|monorepo|app|service|package)\b"
    r"|\b(?:in|for) the (?:project|repo|repository|code ?base)\b|^the (?:project|repo|repository|code ?base)\b"
    r"|(?:本|此|该|这个|当前|我们的?|咱们的?)(?:项目|仓库|代码库|工程(?!师)|工作区)"
)
_EVERYWHERE = (
    r"\b(?:all|every|any|across)(?: of)?(?: my| the)? (?:projects?|repos?)\b|(?:所有|任何|每个)的?(?:项目|仓库)"
)
# The forms in which people speak of themselves: a taste, a habit, who they are, or the language to answer them in.
_HOW = r"(?: (?:always|never|usually|often|also|only|now|much|\w+ly|do(?: not|n't)?|can(?:not|'t)))*"
_TASTE = (
    r"(?:prefer|like|dislike|love|hate|enjoy|avoid)\b(?! (?:the|this|that|it)\b)"
    # A tool that is used for a certain thing is part of the work.
    r"|(?:use|write|code)\b(?![^,;]{0,80}\b(?:the|this|that|our|it|here)\b)"
    r"|(?:speak|eat|drink|wear|live|work (?:as|at|for|from|remotely)|moved to|go by)\b"
)
_IDENTITY = (
    r"(?:'m| am) (?:not )?(?:an? |allergic|vegan|vegetarian|colou?r.?blind|left-handed|based in|from|new to|fluent)"
    r"| have (?:\w+ ){0,3}(?:allerg\w+|kids?|children|cats?|dogs?)\b"
)
_MY_OWN = (
    r"name|pronouns|time ?zone|birthday|\w*\s?language|favou?rite|prefer\w+|editor|shell|terminal|laptop|machine|os"
    r"|keyboard|git(?:hub|lab)|e-?mail|job|employer|home|wife|husband|partner|son|daughter|kids?|cat|dog"
)
_PERSON = (
    rf"(?:^|[,;] )(?:i(?:{_HOW} (?:{_TASTE})|{_IDENTITY})|my (?:\w+ )?(?:{_MY_OWN})\b)|\bcall me\b"
    r"|\b(?:reply|answer|respond)(?: to me)? in (?-i:[A-Z][a-z])"
    r"|我(?:个人|平时|一直|一般|通常|比较|更|最|很|非常|现在|只|不太?)*(?:喜欢|喜歡|偏好|习惯|習慣|讨厌|叫|住|吃|喝)"
    r"|我(?:平时|一直|一般|通常|只|不)*(?:使?用(?![^，。]{0,20}(?:做|来|实现|了))|是)|我对.{1,12}过敏|叫我"
    r"|我的(?:名字|时区|生日|母语|电脑|编辑器|邮箱)|[文语](?:回答|回复|交流)"
)
# What is said of a part of the work stays with it, however it begins.
_OF_THE_WORK = r"\b(?:for|in) (?:the|our) (?!morning|evening|afternoon|future)\w"


def names_project(text: str) -> bool:
    return bool(re.search(_PROJECT, text, re.IGNORECASE))


def without_project(text: str) -> str:
    return re.sub(_PROJECT, " ", text, flags=re.IGNORECASE)


def scope_for(text: str, *, in_project: bool, is_personal: bool = False) -> str:
    """Return where a person's own sentence goes. In a project, only what is said of them or of all is global."""
    if names_project(text):
        return "workspace"
    if not in_project or re.search(_EVERYWHERE, text, re.IGNORECASE):
        return "global"
    is_personal = is_personal or bool(re.search(_PERSON, text.replace("’", "'"), re.IGNORECASE))
    return "global" if is_personal and not re.search(_OF_THE_WORK, text, re.IGNORECASE) else "workspace"
