"""Tells a statement about the current project from one about the person."""

from mdbrain.text import forms


def names_project(text: str) -> bool:
    return bool(forms.find("names-project", text))


def scope_for(text: str, *, in_project: bool, is_personal: bool = False) -> str:
    """Return where a person's own sentence goes. In a project, only what is said of them or of all is global."""
    if names_project(text):
        return "workspace"
    if not in_project or forms.find("everywhere", text):
        return "global"
    is_personal = is_personal or bool(forms.find("of-the-person", text.replace("’", "'")))
    return "global" if is_personal and not forms.find("of-the-work", text) else "workspace"
