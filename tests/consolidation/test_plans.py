import json
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdbrain import Brain, ConflictError
from mdbrain.hosts.slash import run_slash
from mdbrain.jobs.runner import run_due_jobs
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from mdbrain.store.watcher import watch
from tests.support import assert_clean, hook, keys, write

# Model-labelled: the two sides of each pair mean different things.
CLOSE_PAIRS = """
Use tabs|Never use tabs
I like cilantro|I do not like cilantro
Always squash merges|Don't always squash merges
Deploy on Fridays|Deploy on Mondays
Timeout is 30 s|Timeout is 300 s
Offset is -1|Offset is 1
Threshold is 1.5|Threshold is 15
Needs Python 3.11|Needs Python 3.12
Pin numpy>=2|Pin numpy<=2
Ask Platform to review|Ask Security to review
Serve over http|Serve over https
Prefer tabs over spaces|Prefer spaces over tabs
Run lint before tests|Run tests before lint
Copy staging to prod|Copy prod to staging
Use Redis and Postgres|Use Redis or Postgres
You may force-push|You must force-push
我喜欢咖啡|我不喜欢咖啡
周五可以发布|周五不可以发布
超时是30秒|超时是60秒
每天备份一次|每天备份两次
使用Vue 2|使用Vue 3
服务叫青禾|服务叫青河
先测试再发布|先发布再测试
前端调用后端|后端调用前端
"""


def dated(store, key, text, day="2026-03-01", header=""):
    return write(store, f"global/{key}.md", f"---\nupdated: {day}\n{header}---\n{text}\n")


def summary(plan):
    return [(operation.action, *operation.ids) for operation in plan.operations]


def memory_files(store):
    return {file.name: file.read_bytes() for file in (store / "global").glob("*.md") if file.name != "MEMORY.md"}


@pytest.fixture
def twins(brain, store):
    dated(store, "old", "Use pnpm", "2026-01-01")
    dated(store, "new", "use pnpm.")
    return brain


def test_the_newest_duplicate_survives_and_the_run_is_audited(twins, cli, store):
    assert "1. invalidate global/old (duplicate of global/new)\n--- a/global/old.md" in cli("consolidate", "plan")
    assert len(twins.list()) == 2
    cli("consolidate", "apply")
    assert keys(twins.list()) == ["new"]
    twins.undo()
    assert len(twins.list()) == 2
    assert "applied  1. invalidate  global/old" in cli("consolidate", "log")
    assert "pnpm" not in next((store / "audit").iterdir()).read_text()
    assert_clean(store)


def test_a_global_memory_outlives_a_copy_and_projects_never_merge(brain, store, tmp_path):
    for where in (brain, Brain(store, tmp_path)):
        where.remember("Use pnpm", scope="workspace")
    assert summary(brain.plan_consolidation()) == []
    dated(store, "pnpm", "Use pnpm", "2020-01-01")
    brain.apply_consolidation(only=[])
    assert [operation.reason for operation in brain.plan_consolidation().operations] == ["duplicate of global/pnpm"] * 2


def test_close_pairs_and_notes_from_one_template_never_merge(brain, store):
    for number, text in enumerate(CLOSE_PAIRS.strip().replace("\n", "|").split("|")):
        dated(store, f"n{number}", text)
    for name in ("Chess", "Go"):
        dated(store, name, "## Notes", header=f"maker: {name}\n")
        dated(store, f"{name}-empty", "")
    assert summary(brain.plan_consolidation()) == []


def test_relative_times_are_dated_once_outside_code(brain, store):
    body = (
        "Moved last week; run `date -d yesterday`.\r\n\r\n```\r\ntoday\r\n```\r\n昨天发布了, the last week of May\r\n"
    )
    file = write(store, "global/a.md", "---\r\nupdated: 2026-03-01\r\n---\r\n" + body)
    brain.apply_consolidation()
    expected = body.replace("last week;", "last week (written 2026-03-01);").replace("昨天", "昨天（写于 2026-03-01）")
    assert file.read_bytes().decode() == "---\r\nupdated: 2026-03-01\r\n---\r\n" + expected
    assert f"{brain.show('a').updated:%F}" == "2026-03-01"
    assert summary(brain.plan_consolidation()) == []


def test_a_line_keeps_its_own_date_after_an_append(brain, store):
    dated(store, "log", "Shipped yesterday")
    brain.remember("More", key="log", append=True)
    brain.apply_consolidation()
    assert brain.show("log").text == "Shipped yesterday (written 2026-03-01)\nMore"


def test_an_imported_line_is_dated_only_by_its_header_or_its_name(brain, tmp_path):
    write(tmp_path, "notes/2024-03-05.md", "Shipped yesterday")
    write(tmp_path, "notes/born.md", "---\ncreated: 2025-02-02\n---\nMoved yesterday")
    write(tmp_path, "notes/plain.md", "Broke yesterday")
    brain.import_memories(tmp_path / "notes", token=brain.import_memories(tmp_path / "notes").token)
    brain.apply_consolidation()
    assert sorted(memory.text for memory in brain.list()) == [
        "Broke yesterday",
        "Moved yesterday (written 2025-02-02)",
        "Shipped yesterday (written 2024-03-05)",
    ]


def test_age_and_size_limits_spare_pinned_memories(brain, store):
    brain.configure({"consolidation.invalidate_after_days": 7300, "consolidation.profile_max_bytes": 12})
    dated(store, "expired", "gone", header="expires: 2020-01-01\n")
    dated(store, "ancient", "ancient", "1990-01-01")
    dated(store, "pinned", "pinned", "1990-01-01", "pinned: true\n")
    dated(store, "older", "older", "2026-01-01")
    dated(store, "newer", "newer")
    brain.apply_consolidation()
    assert keys(brain.list()) == ["newer", "pinned"]


def test_doubts_are_reported_and_not_applied(brain, store, project):
    brain.configure({"context.stale_after_days": 3000})
    write(project, "src/app/kept.py", "")
    dated(store, "old", "See [[old]], [[Gone|it]] and `[[code]]`", "2001-01-01")
    for text in ("This project uses MySQL", "This project now uses SQLite", "Edit app/kept.py and src/gone.py"):
        brain.remember(text, scope="workspace")
    plan = brain.plan_consolidation()
    assert [report.kind for report in plan.reports] == ["contradiction", "dead link", "missing file", "stale"]
    assert "src/gone.py" in plan.reports[2].message
    assert plan.operations == []


def test_a_duplicate_is_kept_when_its_survivor_has_gone(twins):
    twins.plan_consolidation()
    twins.invalidate("new")
    assert "no longer valid" in twins.apply_consolidation().skipped[0].reason
    assert keys(twins.list()) == ["old"]


def test_operations_can_be_chosen(twins, store, cli):
    dated(store, "x", "Shipped today")
    assert twins.apply_consolidation(only=[2]).applied[0].ids == ["global/x"]
    cli("consolidate", "apply", "--interactive", stdin="n\n")
    assert len(twins.list()) == 3
    with pytest.raises(ConflictError):
        twins.apply_consolidation(token="another plan")
    cli("consolidate", "apply", "--only", "1")
    assert len(twins.list()) == 2


FILES = st.lists(
    st.tuples(
        st.sampled_from(
            ["", "\ufeff---\r\nx: 1 # c\r\n---\r\n", "---\npinned: yes\n---\n", "---\nexpires: 2001-1-1\n---\n"]
        ),
        st.sampled_from(["Use pnpm", "use PNPM.\n", "Shipped today", "明天发布\r\n", "Other"]),
    ).map("".join),
    min_size=2,
    max_size=7,
)


@settings(max_examples=15)
@given(FILES, st.sampled_from([0, 30]))
def test_apply_converges_and_undo_restores_every_byte(files, max_bytes):
    with tempfile.TemporaryDirectory() as folder:
        store, brain = Path(folder), Brain(folder)
        for number, content in enumerate([*files, "Shipped yesterday"]):
            write(store, f"global/n{number}.md", content)
        brain.configure({"consolidation.profile_max_bytes": max_bytes})
        before = memory_files(store)
        assert brain.apply_consolidation().applied
        assert brain.plan_consolidation().operations == []
        brain.undo()
        assert memory_files(store) == before


@settings(max_examples=15)
@given(FILES, st.data())
def test_an_edit_between_plan_and_apply_survives(files, data):
    with tempfile.TemporaryDirectory() as folder:
        store, brain = Path(folder), Brain(folder)
        written = [write(store, f"global/n{number}.md", content) for number, content in enumerate(files)]
        brain.plan_consolidation()
        edited = data.draw(st.sampled_from(written))
        edited.write_bytes(b"My edit today")
        brain.apply_consolidation()
        assert edited.read_bytes() == b"My edit today"


def test_a_models_wish_to_drop_most_memories_is_previewed_and_undone_at_once(brain, store, stub_model):
    for number in range(10):
        dated(store, f"n{number}", f"Fact {number}")
    stub_model({"operations": [{"action": "invalidate", "ids": [f"global/n{n}"], "reason": "Fact"} for n in range(8)]})
    assert [operation.origin for operation in brain.plan_consolidation(model=True).operations] == ["model"] * 8
    assert len(brain.list()) == 10
    brain.apply_consolidation()
    assert (len(brain.list()), len(memory_files(store))) == (2, 10)
    assert "Fact" not in next((store / "audit").iterdir()).read_text()
    brain.undo()
    assert len(brain.list()) == 10


def test_each_proposal_is_validated(brain, store, stub_model):
    for key in "abc":
        dated(store, key, f"Fact {key}1")
    brain.remember("Pinned", pin=True)
    brain.forget(brain.remember("Forgotten").id)
    bad = [
        {"action": "delete", "ids": ["global/c"]},
        {"action": "invalidate", "ids": ["../config"]},
        {"action": "invalidate", "ids": ["global/pinned"]},
        {"action": "rewrite", "ids": ["global/c"], "text": "password: hunter2"},
        {"action": "rewrite", "ids": ["global/c"], "text": "x" * 20000},
        {"action": "add", "text": "Forgotten"},
    ]
    good = [{"action": "merge", "ids": ["global/a", "global/b"], "text": "a1, b1"}, {"action": "add", "text": "New"}]
    stub_model({"operations": bad + good})
    plan = brain.plan_consolidation(model=True)
    assert summary(plan) == [("merge", "global/a", "global/b"), ("add", "global/new")]
    assert len(plan.notices) == len(bad)
    brain.apply_consolidation()
    assert sorted(memory.text for memory in brain.list()) == ["Fact c1", "New", "Pinned", "a1, b1"]


def test_no_model_or_a_bad_answer_leaves_the_rules(twins, stub_model):
    assert "No model" in twins.plan_consolidation(model=True).notices[0]
    stub_model("Quota used up")
    plan = twins.plan_consolidation(model=True)
    assert (len(plan.operations), "The next run sends the rest" in plan.notices[0]) == (1, True)


def test_commands_and_fragments_are_not_promoted(brain):
    for said in ["npm ci && npm test"] * 3 + ["## Decision"]:
        brain.learn(said)
    assert brain.apply_consolidation().commit is None
    assert brain.list() == []


def test_automatic_runs_are_opt_in_share_an_interval_and_respect_an_undo(twins, store):
    assert twins.consolidate_if_due() is None
    twins.configure({"consolidation.auto": True})
    assert twins.consolidate_if_due().applied
    twins.undo()
    assert twins.consolidate_if_due() is None
    twins.configure({"consolidation.min_interval_ms": 0})
    assert twins.consolidate_if_due().applied == []


@pytest.mark.parametrize(("event", "trigger"), [("Stop", "turn"), ("PreCompact", "compaction"), (None, "idle")])
def test_each_trigger_runs_in_the_background(twins, store, event, trigger):
    twins.configure({"consolidation.auto": True})
    stop, watched = threading.Event(), Store(Layout(store))
    if event:
        assert hook(name=event, session_id="s") == ""
    else:
        watch(watched, stop, lambda _: None, lambda: (run_due_jobs(watched, "idle"), stop.set()))
    for _ in range(600):
        if twins.consolidation_log() or stop.wait(0.1):
            break
    assert twins.consolidation_log()[0].trigger == trigger


def test_the_tool_reaches_only_the_chats_scopes(twins, store, tool, tmp_path):
    other = Brain(store, tmp_path)
    other.remember("Theirs shipped today", scope="workspace")
    assert "theirs" in run_slash(Store(Layout(store)), "consolidate")[0]
    assert "theirs" not in json.dumps(tool("brain_consolidate")).lower()
    assert tool("brain_consolidate", action="apply")["applied"] == 1
    assert other.list(scope="workspace")[0].text == "Theirs shipped today"


def test_words_that_only_look_like_a_relative_time_are_left_alone(brain, store):
    texts = "用户目前天天跑步|提前天数默认为三天|日本月饼很好吃|每个版本周五发布"
    texts += "|早上周会讨论进度|2020年前的数据|必须在3月前完成"
    texts += "|Reads USA Today|Always compare this month with last month|<code>date -d yesterday</code>"
    for number, text in enumerate(texts.split("|")):
        dated(store, f"n{number}", text)
    assert summary(brain.plan_consolidation()) == []


def test_a_dated_memory_that_is_forgotten_is_not_saved_again(brain, store, tool):
    write(store, "global/offsite.md", "---\ncreated: 2025-02-02\n---\nThe offsite is next week")
    brain.apply_consolidation()
    assert brain.show("offsite").text == "The offsite is next week (written 2025-02-02)"
    brain.forget("offsite")
    assert "forgotten" in tool("brain_remember", text="The offsite is next week", fails=True)
