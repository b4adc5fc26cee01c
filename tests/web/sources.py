"""Finds the English that the page shows, for the tests of its catalogues."""

import ast
from itertools import product
from pathlib import Path

from babel.messages.extract import extract_from_file

import mdbrain
from mdbrain.settings import SETTINGS, TRAITS
from mdbrain.template import template_path
from mdbrain.web.settings import label_of

PACKAGE = Path(mdbrain.__file__).parent
# Where the refusals come from that a person at the page can meet in everyday use.
REFUSING = [
    *(f"operations/write/{name}.py" for name in ("conflicts", "editing", "moving", "revisions")),
    "operations/page/settings_draft.py",
    *(
        "operations/write/saving.py",
        "operations/write/details.py",
        "memory/keys.py",
        "store/gate.py",
        "memory/splice.py",
    ),
    *("operations/write/team_files.py", "store/projects/team.py"),
    *(f"web/{file.name}" for file in (PACKAGE / "web").glob("*.py")),
]


def page_messages():
    """Return each message of the templates, the handlers and the settings table. A plural is a pair."""
    files = [("python", file) for file in sorted((PACKAGE / "web").glob("*.py"))]
    files += [("jinja2", file) for file in sorted(Path(template_path("web")).glob("*.html"))]
    options = {"newstyle_gettext": "true", "silent": "false"}
    found = [message for method, file in files for _, message, *_ in extract_from_file(method, file, options=options)]
    for name, setting in SETTINGS.items():
        found += [label_of(name.partition(".")[0]), label_of(name), setting.help]
    return list(dict.fromkeys([*found, *map(str.capitalize, TRAITS)]))


def _nodes(name):
    return ast.walk(ast.parse((PACKAGE / name).read_text(encoding="utf-8")))


def _examples(node):
    """Return what an expression may come to, with a number for each part that varies."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=pieces):
            return ["".join(parts) for parts in product(*(_examples(piece) or ["7"] for piece in pieces))]
        case ast.IfExp(body=first, orelse=second):
            return _examples(first) + _examples(second)
    return []


def refusals():
    """Return an example of each error's message and hint."""
    raised = [node.exc for name in REFUSING for node in _nodes(name) if isinstance(node, ast.Raise)]
    arguments = [argument for call in raised if isinstance(call, ast.Call) for argument in call.args]
    return list(dict.fromkeys(example for argument in arguments for example in _examples(argument)))


def credentials():
    """Return what each kind of credential is called in a refusal."""
    rows = [node.elts[0] for node in _nodes("text/privacy/secrets.py") if isinstance(node, ast.Tuple) and node.elts]
    return [name for row in rows for name in _examples(row) if name.startswith(("a ", "an "))]


def source_strings():
    """Return every string that the package's code holds, as one text."""
    nodes = (node for file in PACKAGE.rglob("*.py") for node in _nodes(file))
    return "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
