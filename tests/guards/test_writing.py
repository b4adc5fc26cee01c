"""A guard is checked when it is written, and saving one says what it will stop."""

import pytest

from mdbrain import InputError
from mdbrain.operations.write.file_merge import merge_memory
from tests.support import problems, write

CONTRACT = (
    "---\nkind: instruction\nguard:\n  run: git commit\n  after: [mise run fmt, mise run lint]\n---\nLint first.\n"
)


@pytest.mark.parametrize(
    ("yaml", "reason"),
    [
        ("runs: npm", "no key 'runs'"),
        ("npm", "is a mapping"),
        ("{run: [npm", "not valid YAML"),
        ("after: make lint", "nothing to stop"),
        ("{edit: a, after: make lint}", "narrows its `run`"),
        ("run: npm|yarn", "not a command pattern"),
        ("run: npm, yarn", "not a command pattern"),
        ("run: git push.* -f ^", "not a command pattern"),
        ("run: --force", "not a command pattern"),
        ("edit: ../other/**", "not below"),
        ("text: 'print('", "not a regular expression"),
        ("text: '(a|aa)+$'", "too long"),
        ("{run: npm, strict: maybe}", "true or false"),
        *((yaml, "nearly everything") for yaml in ("run: '*'", "edit: **", "read: *.*", "text: '.'", "text: 'x|'")),
    ],
)
def test_a_wrong_guard_is_refused_with_the_reason(guard, brain, yaml, reason):
    with pytest.raises(InputError, match=reason):
        guard(yaml)
    assert brain.list() == []


def test_guards_in_a_list_may_each_be_written_as_on_the_command_line(brain):
    brain.remember("Use pnpm.", key="typed", guard=["run: npm", {"run": "yarn"}, "edit: *.lock"])
    assert brain.show("typed").guard == [{"run": ["npm"]}, {"run": ["yarn"]}, {"edit": ["*.lock"]}]


def test_saving_says_what_it_stops_and_context_shows_it(cli, brain):
    said = cli("remember", "-w", "Use pnpm.", "--guard", "[{run: [npm, yarn]}, {edit: *.lock, branch: main}]")
    assert "running `npm`, `yarn`." in said and "changing `*.lock`, on the branch `main`." in said
    assert brain.show("use-pnpm").kind == "instruction" and "0 calls, 0 overridden" in cli("show", "use-pnpm")
    assert cli("context", "--run", "cd web && npm i", "--json")["stopped"] == ["workspace/use-pnpm"]
    assert "Use pnpm." in cli("context", "--edit", "web/yarn.lock") and cli("context", "--run", "pnpm i") == ""
    assert brain.show("use-pnpm").stopped == 0


@pytest.mark.parametrize(
    "content",
    [
        CONTRACT,
        "\ufeff" + CONTRACT.replace("\n", "\r\n").replace("guard", "Guard").replace("run:", "Run:"),
        "---\nguard:\n- edit: *.lock\n- run: git commit\n---\nLint first.\n",
        '+++\n[guard]\nrun = "git commit"\nstrict = true\n+++\nLint first.\n',
    ],
)
def test_a_guard_as_people_type_it(brain, store, content):
    write(store, "global/lint.md", content)
    assert brain.context(run="git commit").stopped == brain.context().standing == ["global/lint"]


def test_a_bad_guard_in_a_file_is_named_and_its_rule_stands(brain, store):
    write(store, "global/lint.md", CONTRACT.replace("after", "afer"))
    assert "'afer'" in problems(brain) and brain.context().standing == ["global/lint"]
    assert brain.context(run="git commit").stopped == []


def test_a_guard_outlives_other_changes_and_is_replaced_in_place(brain, store):
    file = write(store, "global/lint.md", CONTRACT)
    assert brain.update("lint", "Lint and format first.", tags=["ci"]).stops
    brain.update("lint", guard={"run": "git push", "strict": True})
    assert "guard: {run: git push, strict: true}\n" in file.read_text()
    brain.update("lint", guard="")
    assert "guard" not in file.read_text()


def test_a_guard_from_one_machine_merges_with_text_from_another():
    base = b"---\nkind: instruction\n---\nLint first.\n"
    merged = merge_memory("global/lint.md", base, CONTRACT.encode(), base + b"And test.\n")
    assert b"mise run lint" in merged and b"And test." in merged


@pytest.mark.parametrize("given", [[{"run": ["npm"], "edit": []}], {"run": "npm"}, "run: npm", '[{"run": ["npm"]}]'])
def test_an_agents_guard_needs_the_persons_words(agent, tool, given):
    agent.send("UserPromptSubmit", prompt="no, we never use npm here")
    assert tool("brain_remember", text="Never use npm", kind="fact", guard=given)["action"] == "pending"
    assert not agent.runs("npm a")
    saved = tool("brain_remember", text="Never use npm", quote="we never use npm", guard=given)
    assert saved["stops"] == ["It stops an agent from running `npm`."] and agent.runs("npm b")
    assert "running `npm`" in str(agent.send("Stop")) + agent.output["systemMessage"]


def test_an_agent_neither_makes_nor_lifts_a_strict_guard(agent, tool, guard, brain):
    assert "Only the user" in tool("brain_remember", text="No npm", guard={"run": "npm", "strict": True}, fails=True)
    guard("{run: npm, strict: true}", "No npm")
    tool("brain_read", id="rule")
    assert tool("brain_forget", id="rule")["action"] == "pending"
    assert tool("brain_remember", text="No npm", key="rule", guard="")["action"] == "pending"
    assert agent.runs("npm i")


def test_a_plan_reports_a_guard_that_is_mostly_overridden(agent, guard, brain):
    guard("run: npm")
    for command in ("npm a", "npm a", "npm b", "npm b", "npm c"):
        agent.runs(command)
    (report,) = brain.plan_consolidation().reports
    assert report.ids == ["workspace/rule"] and "2 of the 3" in report.message


def test_any_text_may_be_stopped_in_a_few_files(agent, guard):
    guard("{edit: '*.module.css', text: '\\S'}")
    assert agent.edits("app/a.module.css") and not agent.edits("app/a.css")


@pytest.mark.parametrize(
    ("value", "kind"),
    [("John Smith", "fact"), ("[night, day]", "fact"), ("true", "fact"), ("{runs: npm}", "instruction")],
)
def test_a_notes_own_field_named_guard_makes_no_rule(brain, store, value, kind):
    write(store, "global/rota.md", f"---\nguard: {value}\n---\nThe rota is weekly.\n")
    assert brain.show("rota").kind == kind


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "typed",
    [
        "guard:\n\xa0\xa0run:\xa0npm\xa0install\n\xa0\xa0edit:\xa0dist/**",
        "guard:\xa0{run: npm install, edit: dist/**}",
        "guard:\n\u3000-\u3000run: npm install\n\u3000-\u3000edit: dist/**",
        "guard:\n  run: “npm install”\n  edit: ‘dist/**’",
    ],
)
def test_a_guard_holds_with_the_spaces_and_quotes_of_pasted_text(brain, store, typed, newline):
    write(store, "global/pm.md", f"---\nwhen:\xa0[add a package]\n{typed}\n---\nUse pnpm\n".replace("\n", newline))
    brain.update("pm", tags=["js"])
    assert brain.context(run="npm install x").stopped == brain.context(edit="dist/a.js").stopped == ["global/pm"]
    assert brain.show("pm").when == ["add a package"]
    brain.update("pm", guard="run: yarn")
    assert brain.show("pm").guard == [{"run": ["yarn"]}]


@pytest.mark.parametrize(
    ("typed", "reason"),
    [("guard:\nrun: npm", "must be indented"), ("guard:\n  run: [npm，yarn]", "not a command pattern")],
)
def test_a_guard_that_could_never_match_is_reported(brain, store, typed, reason):
    write(store, "global/pm.md", f"---\n{typed}\n---\nUse pnpm\n")
    assert any(reason in finding.message for finding in brain.doctor())
