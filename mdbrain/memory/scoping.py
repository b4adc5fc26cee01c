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
# The user tells of themselves, or an agent tells of them. What they did to the code is not about them.
_PERSON = (
    r"(?:^|, )(?:i(?!(?:'ve| have| just)* (?!moved to)\w+[^e]ed\b)|my|(?:the )?user's)\b"
    r"|^(?:the )?user (?:is|has|uses|wants|works|lives|hates|loves|does|always|never)\b"
    r"|\b(?:me|(?:unless|until|when|before) i|prefers|likes|dislikes|favou?rite|allergic)\b"
    r"|\b(?:reply|answer|respond|speak|talk) in (?-i:[A-Z][a-z])"
    r"|我(?![们們把])|用户(?:喜欢|偏好|习惯|希望|叫|住)|[文语](?:回答|回复|交流)|(?:回答|回复)都?用"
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
