"""An error brings its note whatever the exit status, and text that only holds an error's words does not."""

import json

import pytest

from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from tests.support import run, write

ERROR = 'psycopg2.OperationalError: could not translate host name "pgdb" to address'


@pytest.fixture
def ran(brain, store, project):
    brain.remember("`could not translate host name pgdb` means that compose is down: run make up", key="pgdb")
    brain.remember("test_invoice_rollover fails unless TZ=UTC is set.", key="rollover")
    brain.remember("TestLeaseRenewal and renews_lease_twice need a quiet machine.", key="lease")
    write(project, "old.log", ERROR)

    def told(command, output, host="claude-code"):
        ending = "\nError: (none)\nExit Code: 0\nSignal: (none)" if host == "qwen" else ""
        report = {"llmContent": f"Output: {output}{ending}\nProcess Group PGID: 7"}
        response = {"claude-code": {"stdout": output, "stderr": ""}, "codex": output}.get(host, report)
        message = {
            "hook_event_name": "AfterTool" if host == "gemini" else "PostToolUse",
            "session_id": "chat",
            "cwd": str(project),
            "tool_name": "Bash" if host in ("claude-code", "codex") else "run_shell_command",
            "tool_input": {"command": command},
            "tool_response": response,
        }
        return answer(Layout(store), message, 0, host=host).decode()

    return told


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "qwen"])
def test_an_error_behind_a_pipe_brings_its_note(ran, host):
    assert ran("pytest 2>&1 | tail -20", "12 passed, 0 failed", host) == ""
    assert ran("./hints.sh", "pgdb is the host name to translate", host) == ""
    assert "make up" in ran("pytest 2>&1 | tail -20", f"E   {ERROR}\n1 failed in 0.2s", host)


def test_the_plugins_get_the_note_too(ran, project):
    call = {"command": "pytest | tail", "output": ERROR, "succeeded": True}
    request = {"id": 1, "method": "used", "params": {"cwd": str(project), "session": "chat", **call}}
    assert "make up" in json.loads(run("mdbrain", "bridge", stdin=json.dumps(request).encode()).stdout)["result"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("./migrate.sh || true", "could not translate host name pgdb"),
        ("source old.log; pytest | grep -i error", f"\x1b[31m{ERROR}\x1b[0m"),
        ("pytest > old.log 2>&1; tail old.log", ERROR),
        ("make test; echo done", "step\n" * 9000 + ERROR + "\ndone"),
    ],
    ids=["ignored", "filtered", "logged", "long"],
)
def test_other_ways_to_hide_an_exit_status(ran, command, output):
    assert "make up" in ran(command, output)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat old.log", ERROR),
        ("cd . && grep -rn pgdb . | head", f"old.log:1:{ERROR}"),
        ("rg pgdb", f"old.log:{ERROR}"),
        ("find . -name '*.log' | xargs cat", ERROR),
        ("make && tail old.log", ERROR),
        ("git -C . log -3", ERROR),
        (f"git commit -m 'Fix {ERROR}'", f"[main 1a2b3c4] Fix {ERROR}"),
        ("npm test | tail", "✓ says Error: could not translate host name pgdb"),
        ("pytest -v | tail", "tests/test_errors.py::test_invoice_rollover PASSED"),
    ],
)
def test_text_that_only_holds_an_errors_words_is_no_failure(ran, command, output):
    assert ran(command, output) == ""


@pytest.mark.parametrize(
    ("output", "key"),
    [
        ("FAILED tests/test_billing.py::test_invoice_rollover - assert 30 == 31", "rollover"),
        ("FAILED tests/test_billing.py::Billing::test_invoice_rollover[feb] - assert 0", "rollover"),
        ("FAIL: test_invoice_rollover (tests.test_billing.Billing)", "rollover"),
        ("--- FAIL: TestLeaseRenewal/twice (0.01s)", "lease"),
        ("test lease::renews_lease_twice ... FAILED", "lease"),
        ("a.py::test_invoice_rollover PASSED\nFAILED tests/test_billing.py::test_invoice_total - assert 1 == 2", None),
    ],
)
def test_the_note_that_names_a_failing_test_comes(ran, brain, output, key):
    assert brain.context(failure=output).recalled == ([f"global/{key}"] if key else [])


@pytest.mark.parametrize(
    ("cue", "output"),
    [
        ("ECONNRESET from verdaccio", "npm error network ECONNRESET while reading from verdaccio\nnpm error code 1"),
        ("Segmentation fault in libvips", "Fatal Python error: Segmentation fault\nError: crash in libvips worker 3"),
        ("test_nightly_export fails", "FAILED tests/test_jobs.py::test_nightly_export - assert 0"),
        ("ContextOverflowError", "ContextOverflowError: 210000 tokens"),
        ("rule 'vue/no-v-html' was not found", "  12:5  error  Definition for rule 'vue/no-v-html' was not found"),
        ("无法连接到数据库", "错误：无法连接到数据库，请稍后重试"),
    ],
)
def test_a_cue_with_the_errors_words_brings_its_note(ran, brain, cue, output):
    text = "# The office proxy\n\n" + "Filler words go on. " * 80 + "\n\n## Cure\n\nSwitch it off first."
    brain.remember(text, key="proxy", when=[cue, "my build is stuck at the office"])
    assert ran("make | tail", "Error: the build is broken") == ""
    assert "global/proxy" in ran("make | tail", output)


@pytest.mark.parametrize(
    ("cue", "other"),
    [
        ("AssertionError: expected 109 to be 108", "AssertionError: expected spy to be called"),
        ("RangeError: 4096 is too large", "RangeError: Invalid time value"),
    ],
)
def test_a_cue_does_not_answer_for_every_error_of_its_class(ran, brain, cue, other):
    text = "# The schema's version\n\n" + "Filler words go on. " * 80 + "\n\n## Cure\n\nRaise it in the plugins too."
    brain.remember(text, key="schema", when=[cue, "plugins are red after a migration"])
    assert ran("make | tail", other) == ""
    assert "global/schema" in ran("make | tail", f"Error: {cue}")
