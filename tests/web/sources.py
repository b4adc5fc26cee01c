"""Finds the English that the page shows, for the tests of its catalogues."""

import ast
from pathlib import Path

from jinja2 import Environment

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
    found = []
    for file in (PACKAGE / "web").glob("*.py"):
        found += [call.args[0].value for call in _calls(file, "_", "gettext") if isinstance(call.args[0], ast.Constant)]
        plurals = [call.args[:2] for call in _calls(file, "ngettext") if isinstance(call.args[0], ast.Constant)]
        found += [(singular.value, plural.value) for singular, plural in plurals]
    jinja = Environment(extensions=["jinja2.ext.i18n"])
    jinja.install_null_translations(newstyle=True)
    for file in Path(template_path("web")).glob("*.html"):
        for _, function, texts in jinja.extract_translations(file.read_text(encoding="utf-8")):
            # An argument that is no literal text is given as None, and a lone one is not in a tuple.
            texts = texts if isinstance(texts, tuple) else (texts,)
            found.append(texts[:2] if function == "ngettext" else texts[0])
    for name, setting in SETTINGS.items():
        found += [label_of(name.partition(".")[0]), label_of(name), setting.help]
    return {*found, *map(str.capitalize, TRAITS)} - {None}


def _nodes(name):
    return ast.walk(ast.parse((PACKAGE / name).read_text(encoding="utf-8")))


def _calls(file, *names):
    calls = (node for node in _nodes(file) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] in names]


def operation_messages():
    """Return each template that a `Said` is made from, with the names of the values that it is given."""
    return [
        (call.args[0].value, {keyword.arg for keyword in call.keywords})
        for file in PACKAGE.rglob("*.py")
        for call in _calls(file, "Said")
        if isinstance(call.args[0], ast.Constant)
    ]


def _plain(node):
    """Return the texts that an expression may come to which are no messages."""
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return [ast.unparse(node)]
        case ast.IfExp(body=first, orelse=second):
            return _plain(first) + _plain(second)
    return []


def plain_refusals():
    """Return each error's message or hint that has no id."""
    raised = [node.exc for name in REFUSING for node in _nodes(name) if isinstance(node, ast.Raise)]
    return [text for call in raised if isinstance(call, ast.Call) for given in call.args for text in _plain(given)]


def plain_credentials():
    """Return each name of a kind of credential that has no id."""
    rows = [node.elts[0] for node in _nodes("text/privacy/secrets.py") if isinstance(node, ast.Tuple) and node.elts]
    return [name for row in rows for name in _plain(row) if name.startswith(("'a ", "'an "))]
