import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from mdbrain.transcripts.histories import Typed, typed_in
from tests.support import make_program, write

SECONDS, ISO = 1772323200, "2026-03-01T00:00:00.000Z"
WORDS = "用 pnpm, always"


def rows(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def log(*messages):
    return json.dumps([{"sessionId": "c", "type": "user", "message": text, "timestamp": ISO} for text in messages])


def event(content, **more):
    return {"type": "user.message", "data": {"content": content}, "timestamp": ISO, **more}


STARTED = {"type": "session.start", "data": {"context": {"cwd": "/shop"}}}
BLOCKED = {"type": "hook.end", "data": {"output": {"decision": "block", "reason": "Go on."}}}
CLAUDE = {"display": WORDS, "timestamp": SECONDS * 1000, "project": "/shop", "sessionId": "c"}
FILES = {
    "claude-code": {
        "history.jsonl": rows(
            CLAUDE | {"pastedContents": {"1": "a paste"}}, [], CLAUDE | {"timestamp": 1e30}, CLAUDE | {"display": 1}
        )
        + '{"display": "cut o'
    },
    "codex": {
        "history.jsonl": rows({"session_id": "c", "ts": SECONDS, "text": WORDS}),
        "sessions/2026/03/01/rollout-1-c.jsonl": rows({"payload": {"id": "c", "cwd": "/shop"}}),
    },
    "gemini": {
        "tmp/shop/logs.json": log("git status", WORDS),
        "tmp/shop/.project_root": "/shop\n",
        "tmp/shop/shell_history": "git status\n",
        "tmp/other/logs.json": "[{",
    },
    "qwen": {
        f"tmp/{hashlib.sha256(b'/shop').hexdigest()}/logs.json": log(WORDS),
        "projects/-shop/chats/c.jsonl": rows({"cwd": "/shop"}),
    },
    "copilot": {
        "command-history-state.json": json.dumps({"commandHistory": [WORDS]}),
        "session-state/c/events.jsonl": rows(
            STARTED, event(WORDS), event("a task", agentId="a"), BLOCKED, event("Go on.")
        ),
        "session-state/script/events.jsonl": rows(STARTED, event("a script's prompt")),
    },
}


@pytest.mark.parametrize("host", FILES)
@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_each_host_gives_what_was_typed_and_nothing_else(home, host, start, ending):
    assert list(typed_in(host, home)) == []
    for path, content in FILES[host].items():
        write(home, path, (start + content.replace("\n", ending)).encode())
    assert list(typed_in(host, home)) == [Typed(WORDS, SECONDS, "c", "/shop")]


def test_a_shell_line_that_gemini_no_longer_lists_is_known_by_its_program(home):
    make_program(home / "bin", "deployer", "")
    write(home, "tmp/shop/logs.json", log("deployer --all", "./run.sh now", WORDS))
    write(home, "tmp/shop/shell_history", "".join(f"echo {number}\n" for number in range(100)))
    assert [typed.text for typed in typed_in("gemini", home)] == [WORDS]


def test_opencode_gives_no_scripts_sub_agents_or_plugins_text(home):
    assert list(typed_in("opencode", home)) == []
    file = write(home, ".local/share/opencode/opencode.db", b"")
    headless = json.dumps([{"permission": "question", "pattern": "*", "action": "deny"}])
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(
            "CREATE TABLE session (id, parent_id, permission, directory); CREATE TABLE message (id, session_id, data);"
            "CREATE TABLE part (message_id, time_created, data);"
        )
        for chat, parent, permission in (("c", None, None), ("sub", "c", None), ("run", None, headless)):
            database.execute("INSERT INTO session VALUES (?, ?, ?, '/shop')", (chat, parent, permission))
            for role in ("user", "assistant"):
                database.execute("INSERT INTO message VALUES (?, ?, ?)", (chat + role, chat, rows({"role": role})))
                for part in ({"text": WORDS}, {"text": "a file", "synthetic": True}):
                    data = rows({"type": "text"} | part)
                    database.execute("INSERT INTO part VALUES (?, ?, ?)", (chat + role, SECONDS * 1000, data))
    assert list(typed_in("opencode", home)) == [Typed(WORDS, SECONDS, "c", "/shop")]
