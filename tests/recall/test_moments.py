"""What comes with a file, a failure and a sub-agent."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mdbrain import Brain, InputError
from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.store.layout import Layout
from tests.support import make_project, problems, write


@pytest.fixture
def chat(store, project):
    return lambda name="s": Chat(Layout(store), str(project), time.time(), Delivery("hook", stays=True), name)


def test_each_part_of_a_monorepo_has_its_own_rule(brain, cli, project):
    cli("remember", "-w", "Test with pytest", "--key", "api", "--kind", "instruction", "--path", "services/api")
    brain.remember("Test with vitest", key="web", scope="workspace", paths=["packages/web/**/*.{ts,tsx}"])
    assert (brain.context().standing, brain.show("api").paths) == ([], ["services/api"])
    expected = {
        "services/api/app/main.py": ["workspace/api"],
        str(project / "packages/web/src/App.tsx"): ["workspace/web"],
        "packages/web/README.md": [],
        "../elsewhere/services/api/main.py": [],
    }
    assert {file: brain.context(file=file).recalled for file in expected} == expected
    assert "(for services/api) Test with pytest" in cli("context", "--file", "services/api/a.py")
    cli("update", "api", "--path", "")
    assert brain.context().standing == ["workspace/api"]


@pytest.mark.parametrize(
    "header",
    [
        'paths: ["*.ts", "!vendor"]',
        "globs: *.ts,*.tsx, !vendor",
        'applyTo: "**/*.{ts,tsx}, !vendor/"',
        "Paths:\r\n  - src\\deep",
    ],
)
def test_globs_are_read_as_other_tools_write_them(brain, store, header):
    write(store, "global/ts.md", f"\ufeff---\n{header}\n---\nNo any")
    assert [brain.context(file=file).recalled for file in ("src/deep/a.ts", "vendor/a.ts", "a.py")] == [
        ["global/ts"],
        [],
        [],
    ]


def test_a_rule_for_every_file_stands(brain, store):
    write(store, "global/a.md", "---\nglobs: ['*.ts']\nalwaysApply: true\n---\nNo any")
    write(store, "global/b.md", "---\napplyTo: '**'\n---\nNo tabs")
    assert (brain.context().standing, brain.show("a").kind) == (["global/a", "global/b"], "instruction")


@pytest.mark.parametrize("glob", ["../other/**", "*a" * 20, "{a,b}" * 12])
def test_a_glob_that_cannot_be_used_is_named(brain, store, glob):
    with pytest.raises(InputError, match="paths cannot be used"):
        brain.remember("A rule", paths=[glob])
    write(store, "global/a.md", f"---\npaths: ['{glob}']\n---\nA rule")
    assert "`paths` was ignored" in problems(brain)


def test_paths_are_below_the_top_of_the_checkout(store, tmp_path):
    top = make_project(tmp_path / "repo")
    write(top, "web/a.ts", "")
    Brain(store, top).remember("Use vitest", scope="workspace", paths=["web/**"])
    assert Brain(store, top / "web").context(file="a.ts").recalled == ["workspace/use-vitest"]


def test_notes_about_files_come_within_an_allowance(brain, chat):
    for number in range(5):
        brain.remember(f"src/part{number}/codec.py must stay in step with schema {number}", scope="workspace")
        brain.remember(f"Note {number} on src/common/index.ts", scope="workspace")
    brain.remember("Filler words go on. " * 60 + "See src/db/pool.py.", scope="workspace")
    brain.remember("Filler words go on. " * 60 + "See src/db/lock.py, then src/db/lock.py again.", scope="workspace")
    assert chat().tool_used(["src/common/index.ts", "src/db/pool.py", "src/db/lock.py"]) == ""
    told = [chat().tool_used([f"src/part{number}/codec.py"]) for number in (0, 0, 1, 2, 3)]
    assert [bool(text) for text in told] == [True, False, True, True, False]


def test_parallel_tool_calls_send_a_memory_once(brain, chat):
    brain.remember("Use vitest", paths=["web"])
    with ThreadPoolExecutor(8) as pool:
        told = list(pool.map(lambda number: chat().tool_used([f"web/{number}.ts"]), range(8)))
    assert sum("Use vitest" in text for text in told) == 1


def test_a_failure_brings_the_note_that_explains_it_and_no_other(brain, chat):
    brain.remember("ECONNREFUSED on port 5432 means that the database container is down: `make db`", key="db")
    brain.remember(
        "# Signing\n" + "We sign every commit. " * 40 + "\n`gpg failed to sign the data`: unlock the key.", key="gpg"
    )
    brain.remember("The checkout tests in src/checkout/cart.test.ts use a fake clock", key="cart")
    expected = {
        "\x1b[31mError\x1b[0m: connect ECONNREFUSED 127.0.0.1:5432\n    at TCPConnectWrap (node:net:1:1)": [
            "global/db"
        ],
        "progress\n" * 9000 + "error: gpg failed to sign the data\nfatal: failed to write commit object": [
            "global/gpg"
        ],
        "FAIL src/checkout/cart.test.ts\nAssertionError: expected 2 to be 3": [],
        "": [],
    }
    assert {output: brain.context(failure=output).recalled for output in expected} == expected
    output = next(iter(expected))
    assert ["make db" in chat().tool_used([], output) for _ in range(2)] == [True, False]


def test_a_subagent_gets_the_rules_once_and_settings_turn_the_moments_off(brain, chat):
    brain.remember("Never push to main", kind="instruction")
    brain.remember("A plain fact")
    brain.remember("Use vitest", paths=["web"])
    told = chat().subagent_started()
    assert ("Never push" in told, "plain fact" in told, chat().subagent_started()) == (True, False, "")
    brain.configure({"context.tools": False, "context.subagents": False})
    assert chat("other").subagent_started() == chat("other").tool_used(["web/a.ts"]) == ""


@pytest.mark.parametrize(
    ("glob", "covered", "other"),
    [
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/new/page.tsx"),
        ("app/[post-id]/*.[jt]sx", "app/[post-id]/page.tsx", "app/[id]/page.tsx"),
        ("app/(shop)/[[...slug]]", "app/(shop)/[[...slug]]/page.tsx", "app/(shop)/page.tsx"),
        (r"app/\[id\]/**", "app/[id]/page.tsx", "app/page.tsx"),
        (r"app\[id]\page.tsx", "app/[id]/page.tsx", "app/page.tsx"),
        ("/src/./a//*.py", "src/a/b.py", "lib/src/a/b.py"),
        ("ROOT/src", "src/a.py", "lib/src/a.py"),
        ("ROOT/**/*.py", "src/a.py", "a.ts"),
        ("ROOT", "a.py", "../a.py"),
        ("ABOVE/**/*.py", "src/a.py", "a.ts"),
    ],
)
def test_a_glob_covers_what_its_writer_means(brain, project, glob, covered, other):
    brain.remember("A rule", key="a", paths=[glob.replace("ROOT", str(project)).replace("ABOVE", str(project.parent))])
    assert [brain.context(file=file).recalled for file in (covered, other)] == [["global/a"], []]


@pytest.mark.parametrize("glob", [".", "./", "/", "./**"])
def test_the_whole_project_as_a_path_limits_nothing(brain, store, glob):
    write(store, "global/a.md", f"---\npaths: {glob}\n---\nA rule")
    assert brain.context().standing == ["global/a"]


def test_doctor_names_paths_that_lead_nowhere(brain, project):
    write(project, "src/a.py", "")
    for key, glob in {"far": "/srv/other/src/**", "typo": "scr/*.py", "own": f"{project}/src", "any": "*.go"}.items():
        brain.remember(f"Rule {key}", key=key, scope="workspace", paths=[glob])
    named = {finding.message.split()[0] for finding in brain.doctor() if "comes with no file" in finding.message}
    assert named == {"workspace/far", "workspace/typo"}


@pytest.mark.parametrize("paths", [["src"], None])
def test_a_note_that_came_with_a_file_is_corrected_where_prompts_keep_nothing(brain, chat, store, project, paths):
    def prompt():
        return Chat(Layout(store), str(project), time.time(), Delivery("bridge", stays=False), "s").prompt("go on")

    brain.remember("src/pay/money.py counts in cents", key="money", scope="workspace", paths=paths)
    assert "cents" in chat().tool_used(["src/pay/money.py"])
    assert "cents" not in prompt()
    brain.update("money", text="src/pay/money.py counts in mills")
    for told in (prompt(), prompt(), chat().tool_used(["src/pay/money.py"])):
        assert ("since changed" in told, told.count("mills")) == (True, 1)
    assert "mills" not in prompt() + chat().tool_used(["src/pay/money.py"])
    brain.forget("money")
    assert "no longer true\n- [workspace/money]" in prompt()


@pytest.mark.parametrize("command", ["npm run build", ""])
def test_a_commands_name_alone_explains_no_failure(brain, chat, command):
    brain.remember("Publish to npm from CI only: npm publish fails locally", key="publish")
    brain.remember("With npm, ERESOLVE means a peer conflict: pass --legacy-peer-deps", key="peers")
    for output in ("npm ERR! code 1", "npm error command failed", "npm ERR! code ENOSPC", "npm: failed"):
        assert chat().tool_used([], output, command) == ""
    assert "global/peers" in chat().tool_used([], "npm ERR! code ERESOLVE", command)
    brain.remember("`docker: command not found` is expected: use podman", key="podman")
    assert "global/podman" in chat().tool_used([], "bash: line 1: docker: command not found", "docker ps")


LONG_NOTE = "# Heron ledger\n\nThe heron ledger lease is renewed by walrus.\n\n{}\n\nThe last line."


@pytest.mark.parametrize("sentences", [30, 400])
def test_a_previewed_note_is_given_as_a_rule_once_it_is_pinned(brain, chat, sentences):
    brain.remember(LONG_NOTE.format("Filler words go on. " * sentences), key="heron", scope="workspace")
    assert "Relevant to this request" in chat().prompt("heron ledger lease?")
    brain.update("heron", pin=True)
    told = chat().prompt("go on")
    assert ("rules\n- [workspace/heron]" in told, "The last line" in told) == (True, True)
    assert "heron" not in chat().prompt("go on")


def test_a_previewed_note_still_comes_whole_with_its_files(brain, chat):
    brain.remember(LONG_NOTE.format("Filler words go on. " * 30), scope="workspace", paths=["src"])
    assert "Relevant to this request" in chat().prompt("heron ledger lease?")
    assert ["The last line" in chat().tool_used(["src/a.py"]) for _ in range(2)] == [True, False]
