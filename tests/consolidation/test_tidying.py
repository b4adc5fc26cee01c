import json

import pytest

from mdbrain import Brain
from mdbrain.text.particulars import lost
from tests.support import keys, write

FILLER = "The rest of this note is about other things. " * 10


def dated(store, key, text, day="2026-03-01", header=""):
    return write(store, f"global/{key}.md", f"---\nupdated: {day}\n{header}---\n{text}\n")


def operation(action, *names, **more):
    return {"action": action, "ids": [f"global/{key}" for key in names], **more}


@pytest.fixture
def plan_with(brain, stub_model):
    def plan(*operations):
        stub_model({"operations": operations})
        return brain.plan_consolidation(model=True)

    return plan


def requests(prompts):
    """Return the memories of each request since the last call."""
    sent = prompts.read_text(encoding="utf-8").split("\f")[:-1] if prompts.exists() else []
    prompts.unlink(missing_ok=True)
    return [[json.loads(line) for line in request.split("\n") if line.startswith('{"id"')] for request in sent]


def test_far_apart_memories_meet_and_a_later_plan_sends_what_changed(brain, store, stub_model):
    for number in range(500):
        dated(
            store,
            f"n{number:03}",
            f"Topic t{number // 4} item {number}. {FILLER}",
            header="when: [x]\nguard: {run: x}\n",
        )
    dated(store, "a", "Deploy on Fridays")
    dated(store, "z", "Releases go out at the end of the week")
    prompts = stub_model({"operations": [operation("compare", "a", "z"), operation("merge", "a", "z")]})
    assert [step.ids for step in brain.plan_consolidation(model=True).operations] == [["global/a", "global/z"]]
    assert list(map(len, requests(prompts))) == [502, 2, 2]
    assert len(brain.plan_consolidation(model=True).operations) == 1
    assert requests(prompts) == []
    brain.update("n008", "Topic t2 has changed")
    brain.plan_consolidation(model=True)
    assert {card["id"] for card in requests(prompts)[0]} == {f"global/n{number:03}" for number in range(8, 12)}


@pytest.mark.parametrize(
    ("source", "result", "missing"),
    [
        ("Wait 30 s", "Wait 300 s, or 1.30, 30.5 or -30", ["30"]),
        ("超时是30秒", "超时30秒", []),
        ("Edit src/app.py.", "Edit `src/app.py` first", []),
        ("Run `make lint` with --fix", "Run make with a fix", ["make lint", "--fix"]),
        ("Set MAX_SIZE and retryCount", "Set the size", ["MAX_SIZE", "retryCount"]),
        ("See https://a.example/b, [[setup|it]]", "See https://a.example/bc", ["https://a.example/b", "setup"]),
        ("```sh\nnpm ci\nnpm test\n```", "Run npm ci", ["npm test"]),
        ("1. Plain words\n2. More of them", "Other words", []),
    ],
)
def test_lost_particulars_are_named(source, result, missing):
    assert lost(source, result) == missing


def test_a_merge_that_loses_a_particular_is_dropped_and_said(brain, store, plan_with):
    for key, text in {"a": "Use staging", "b": "Staging is on 8443", "c": "Lint first", "d": "Run `make lint`"}.items():
        dated(store, key, text)
    plan = plan_with(
        operation("merge", "a", "b", text="Use the staging port"),
        operation("merge", "c", "d", append="That is `make lint`."),
        operation("label", "d", when=["style check fails"]),
    )
    assert plan.notices == ["1 of the model's proposals refused: The merge would lose '8443' from global/b."]
    brain.apply_consolidation()
    merged = brain.show("c")
    assert (merged.text, merged.when) == ("Lint first\n\nThat is `make lint`.", ["style check fails"])
    assert len(brain.list()) == 3


def test_the_newer_statement_stands_and_the_rest_of_the_older_memory_stays(brain, store, plan_with):
    dated(store, "short", "Use npm", "2026-01-01")
    dated(store, "long", f"Install with\nyarn. {FILLER}", "2026-01-01")
    dated(store, "new", "Use pnpm")
    plan_with(
        operation("contradiction", "new", "short", quotes=["Use pnpm", "Use npm"]),
        operation("contradiction", "long", "new", quotes=["Install with yarn.", "Use pnpm"]),
    )
    assert len(brain.apply_consolidation().applied) == 2
    assert {memory.key: memory.text for memory in brain.list()} == {
        "new": "Use pnpm",
        "long": f"~~Install with\nyarn.~~ (2026-03-01, [[new]]: Use pnpm) {FILLER.strip()}",
    }
    assert "pnpm" not in next((store / "audit").iterdir()).read_text()
    assert plan_with(operation("contradiction", "long", "new", quotes=["with yarn", "Use pnpm"])).operations == []


@pytest.mark.parametrize(
    ("day", "header"),
    [
        ("2026-03-01", ""),
        ("2026-01-01", "pinned: true\n"),
        ("2026-01-01", "kind: instruction\n"),
        ("2026-01-01", "guard: {run: pnpm, strict: true}\n"),
    ],
)
def test_the_person_is_asked_where_dates_do_not_settle_it(store, plan_with, day, header):
    dated(store, "old", "Use npm", day, header)
    dated(store, "new", "Use pnpm")
    plan = plan_with(operation("contradiction", "old", "new", quotes=["Use npm", "Use pnpm"]))
    assert plan.operations == []
    assert [sorted(report.ids) for report in plan.reports] == [["global/new", "global/old"]]


def test_an_invented_quote_sinks_a_contradiction(store, plan_with):
    dated(store, "old", "Use npm", "2026-01-01")
    dated(store, "new", "Be brief")
    plan = plan_with(operation("contradiction", "old", "new", quotes=["Use npm", "Never npm"]))
    assert (plan.operations, plan.reports, len(plan.notices)) == ([], [], 1)


def test_labels_are_checked_spare_what_is_locked_and_keep_a_memorys_age(brain, store, plan_with):
    write(store, "global/a.md", "Never use npm")
    dated(store, "b", "Be careful")
    pinned = dated(store, "pinned", "Never use yarn", header="pinned: true\n")
    before, age = pinned.read_bytes(), brain.show("b").updated
    plan = plan_with(
        operation("label", "a", when=["add a package"], guard=[{"run": ["npm"], "strict": True}]),
        operation("label", "b", when=["risky change"], guard=[{"run": ["*"]}]),
        operation("label", "pinned", when=["add a package"], guard=[{"run": ["yarn"]}]),
    )
    assert [(step.action, *step.ids) for step in plan.operations] == [("guard", "global/a"), ("cues", "global/b")]
    brain.apply_consolidation()
    assert "run: npm" in (text := (store / "global/a.md").read_text()) and "strict" not in text
    assert (brain.show("b").when, brain.show("b").updated, pinned.read_bytes()) == (["risky change"], age, before)


def test_an_agent_applies_cues_and_no_guard(brain, store, stub_model, tool):
    dated(store, "a", "Never use npm")
    dated(store, "b", "The cache is in Redis")
    stub_model({"operations": [operation("label", "a", guard={"run": "npm"}), operation("label", "b", when=["slow"])]})
    result = tool("brain_consolidate", action="apply", model=True)
    assert (result["applied"], result["skipped"]) == (1, 1)
    assert "guard" not in (store / "global/a.md").read_text()


def test_what_was_answered_about_a_forgotten_memory_is_erased(brain, store, plan_with):
    dated(store, "a", "A private matter")
    plan_with(operation("label", "a", when=["zebra crossing"]))
    brain.forget("a")
    brain.plan_consolidation(model=True)
    assert not any(b"zebra" in file.read_bytes() for file in (store / ".git/mdbrain/answers").rglob("*.json"))


def test_cues_for_a_team_note_sync_with_the_store_and_lapse(brain, project, plan_with, tmp_path):
    note = write(project, "notes/retry.md", "Captures are idempotent by their key.")
    brain.attach("notes")
    other = Brain(tmp_path / "other", project)
    (remote := tmp_path / "remote").mkdir()
    brain.sync(str(remote))
    other.sync(str(remote))
    assert other.search("customer charged twice") == []
    plan_with({"action": "label", "ids": ["team/retry"], "when": ["customer charged twice"], "guard": {"run": "x"}})
    run = brain.apply_consolidation()
    assert note.read_text() == "Captures are idempotent by their key."
    brain.sync()
    other.sync()
    assert keys(brain.search("customer charged twice")) == keys(other.search("customer charged twice")) == ["retry"]
    other.undo(run.commit)
    assert other.show("team/retry").when == []
    note.write_text("Captures are made at night.")
    assert brain.search("customer charged twice") == []


def test_an_agent_is_not_shown_the_cues_that_a_model_proposes(store, stub_model, tool):
    dated(store, "a", "The cache is in Redis")
    stub_model({"operations": [operation("label", "a", when=["zebra crossing"])]})
    plan = str(tool("brain_consolidate", model=True))
    assert "global/a" in plan and "zebra" not in plan


def test_an_agents_plan_leaves_the_cues_out_of_its_diffs(store, tool):
    write(store, "global/a.md", "---\nupdated: 2026-03-01\nwhen: [zebra]\n---\nWe moved the cache yesterday.\n")
    plan = str(tool("brain_consolidate"))
    assert "+++" in plan and "zebra" not in plan
