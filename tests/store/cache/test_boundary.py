"""import-linter keeps sqlite3 inside the cache's package. This finds what needs no import: SQL and the connection."""

import ast
import re
from pathlib import Path

import pytest

import mdbrain

PACKAGE = Path(mdbrain.__file__).parent
SQL = r"\b(?:SELECT|INSERT (?:OR|INTO)|DELETE FROM|UPDATE \w+ SET|CREATE \w+|PRAGMA|WHERE|ORDER BY|NOTNULL|ISNULL)\b"
CONNECTION = {"_db", "execute", "executemany", "executescript"}


def leaks(source):
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if (isinstance(node, ast.Constant) and isinstance(node.value, str) and re.search(SQL, node.value))
        or (isinstance(node, ast.Attribute) and node.attr in CONNECTION)
    ]


def test_no_sql_and_no_connection_outside_the_cache():
    files = [file for file in PACKAGE.rglob("*.py") if not file.is_relative_to(PACKAGE / "store" / "cache")]
    files.remove(PACKAGE / "transcripts" / "histories.py")  # it reads OpenCode's own database, never the cache
    assert files
    assert [f"{file}:{line}" for file in files for line in leaks(file.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("source", ["f'SELECT {name} FROM files'", "view.cache._db", "db.execute(query)"])
def test_a_leak_is_noticed(source):
    assert leaks(source) == [1]
