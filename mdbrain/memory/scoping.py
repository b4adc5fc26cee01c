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
# The user tells of themselves, or an agent tells of them. "I" and "the user" also open reports on the work and on a
# program's users, so it is what is said of them that counts: a taste, a habit or who they are.
_WHO = r"(?:^|[,;] )(?:i|(?:the )?user|he|she)"
_HOW = r"(?: (?:always|never|usually|often|also|only|now|much|\w+ly|do(?:es)?(?: not|n't)?|can(?:not|'t)))*"
_TASTE = (
    r"(?:(?:prefer|like|dislike|love|hate|enjoy|avoid)s?(?! (?:the|this|that|to|it)\b)"
    # A tool that is used for a certain thing, or a thing that is wanted, is part of the work.
    r"|(?:use|write|code)s?(?![^,;]{0,80}\b(?:the|this|that|our|it|here)\b)"
    r"|wants? (?:\w+ ){0,3}(?:answers|replies|responses|explanations|to be \w+)"
    r"|(?:prefer|like)s? to|(?:speak|eat|drink|wear|live)s?|works? (?:as|at|for|from|remotely|in|with)|moved to"
    r"|go(?:es)? by|ha(?:ve|s) (?:\w+ ){0,3}(?:allerg\w+|kids?|children|cats?|dogs?|years|adhd|dyslexia))\b"
)
_IDENTITY = (
    r"(?:'m| am| is) (?:not )?(?:an? (?:[\w-]+ ){0,3}(?:\w+(?:eer|ist|ian)|developer|designer|manager|student|beginner)"
    r"|allergic|vegan|vegetarian|colou?r.?blind|left-handed|dyslexic|based in|from|new to|named|called|fluent"
    r"|(?:un)?familiar with|learning|on (?:a )?(?:mac\w*|windows|linux))\b"
)
_THEIR_OWN = (
    r"(?:name|pronouns|time ?zone|birthday|\w*\s?language|favou?rite|prefer\w+|editor|shell|terminal|laptop|machine|os"
    r"|keyboard|git(?:hub|lab)|e-?mail|job|employer|home|wife|husband|partner|son|daughter|kids?|cat|dog|work\w* hours)"
)
_PERSON = (
    rf"{_WHO}(?:{_HOW} {_TASTE}|{_IDENTITY})|^(?:prefers|likes|dislikes|allergic)\b"
    rf"|(?:^|[,;] )(?:my|(?:the )?user's) (?:\w+ )?{_THEIR_OWN}\b"
    r"(?! (?:field|column|is (?:not|missing|null|\w+ed (?:in|by|on|at|when)))\b)"
    r"|\b(?:call|ask|tell|show|give|remind|address|let|to|with) me\b|\b(?:unless|until) i\b"
    r"|\b(?:reply|answer|respond|speak|talk) in (?-i:[A-Z][a-z])"
    r"|(?:我|用户)(?:个人|平时|一直|一般|通常|比较|更|最|很|非常|现在|只|不太?)*(?:喜欢|喜歡|偏好|习惯|習慣|讨厌|叫|住|吃|喝)"
    r"|我(?:平时|一直|一般|通常|只|不)*(?:使?用(?![^，。]{0,20}(?:做|来|实现|了))|是|希望)|我对.{1,12}过敏|[叫问]我|我的(?:名字|时区|生日|母语|电脑|编辑器|邮箱)"
    r"|[文语](?:回答|回复|交流)|(?:回答|回复)都?用"
)


def names_project(text: str) -> bool:
    return bool(re.search(_PROJECT, text, re.IGNORECASE))


def without_project(text: str) -> str:
    return re.sub(_PROJECT, " ", text, flags=re.IGNORECASE)


def scope_for(text: str, *, in_project: bool) -> str:
    """In a project, only what is about the person or said of every project is global."""
    if names_project(text):
        return "workspace"
    is_global = not in_project or re.search(f"{_PERSON}|{_EVERYWHERE}", text.replace("’", "'"), re.IGNORECASE)
    return "global" if is_global else "workspace"
