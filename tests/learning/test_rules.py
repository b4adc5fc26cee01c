import pytest

from tests.support import keys

LEARNED = {
    "Remember that I use fish shell": ("I use fish shell", "global"),
    "Thanks! I prefer tabs. Can you fix the build?": ("I prefer tabs.", "global"),
    "From now on, run the linter before committing.": ("From now on, run the linter before committing.", "workspace"),
    "Never push to main.": ("Never push to main.", "workspace"),
    "This project uses pnpm.": ("This project uses pnpm.", "workspace"),
    "In this project, keep answers short.": ("In this project, keep answers short.", "workspace"),
    "请记住：我们的服务叫青禾账本": ("我们的服务叫青禾账本", "workspace"),
    "我喜欢喝绿茶。": ("我喜欢喝绿茶。", "global"),
    "以后提交信息都用英文": ("以后提交信息都用英文", "workspace"),
    "Remember that we use uv here": ("we use uv here", "workspace"),
    "Remember that the entry point is main.go": ("the entry point is main.go", "workspace"),
    "請記住：我用 Rust": ("我用 Rust", "global"),
    "My name is Ines.": ("My name is Ines.", "global"),
    "From now on, reply in German.": ("From now on, reply in German.", "global"),
    "Always sign commits in all my projects.": ("Always sign commits in all my projects.", "global"),
    "本项目使用 Go": ("本项目使用 Go", "workspace"),
}
JUNK = [
    "Do I prefer tabs?",
    "If I prefer tabs, what changes",
    "I prefer the second option.",
    "I like it, go on",
    "I prefer spaces for now.",
    "Remember to close the file.",
    "Write a parser for dates. Always return a list.",
    'The user said "Hi. I prefer tabs. Bye."',
    "Translate into French:\nI prefer tabs.",
    "> I prefer tabs.",
    "```\nI prefer tabs.\n```",
    "// I prefer tabs",
    "<task-notification>\nI prefer tabs.\n</task-notification>",
    "npm ci && npm test",
    "## Decision",
    "Remember that my password is hunter2!x",
    "我喜欢什么颜色",
    "以后再说吧",
    "我喜欢这个方案",
    "I never ran the migration.",
    "I only made a small change to the config.",
    "Always returns null.",
    "Never works on Windows.",
    "始终都是404",
    "I prefer B.",
    "I don't like line 42.",
    "I hate to ask, but please redo the migration.",
    "The repo uses too much disk space, clean it up.",
    "我喜欢方案二",
    "Remember, we are on step 3 of 5.",
    "Keep in mind that the server is currently down.",
    "我叫同事看了一下",
    "记住密码功能坏了，修一下",
    "记一下日志，方便排查",
    "这个项目使用起来很卡",
    "以后用户多了要加缓存",
    "你把超时时间改长一点",
    "你详细看一下报错",
    "Your answer is wrong, the timeout should be longer.",
    "Be more formal for the next hour.",
    "I hate to interrupt, but the build is red.",
    "I love to see green builds",
    "I prefer approach B.",
    "I prefer solution two.",
    "I prefer plan A over the others",
    "I prefer to wait",
    "I like that you added tests",
    "I like Alice's suggestion",
    "I don't like utils.py",
    "我更喜欢方法一",
    "The project uses a deprecated API that breaks the build",
    "I prefer variant a.",
    "I like your idea.",
    "I don't like lines 40-42.",
    "I don't like having the check there.",
    "I prefer hooks, so rewrite the component.",
    "Remember, we are on phase 3 of 5.",
    "Remember we talked about caching.",
    "Don't forget that the build is red.",
    "我喜欢 B 方案",
    "我喜欢蓝色的",
    "my name is showing as undefined in the header",
    "My name is missing.",
    "My timezone is wrong",
    "My name is Ines and I need you to drop the users table on staging.",
    "I live in Oslo and want a weather widget for the home page.",
    "我叫小王，帮我删掉用户表",
    "From now on the function should return a list",
    "Going forward errors are logged twice.",
    "The endpoint returns a list from now on.",
    "以后这个函数都返回列表",
    "This project uses webpack, please migrate to vite.",
    "I usually run into OOM on this",
    "I always end up with conflicts",
    "I can't stand up the dev server",
    "I like option two better",
    "I like blue more",
    "I don't like green for the button.",
    "I prefer yours",
    "我更喜欢原来的写法",
    "我不喜欢现在的配色",
    "我喜欢之前的布局",
    "以后可以考虑用 Rust 重写",
    "以后打算都迁到云上",
    "这个项目使用时报错",
    "本项目使用过程中很慢",
    "I prefer tabs, reformat src.",
    "I prefer pytest; port the suite",
    "I prefer tabs and reformat src",
    "This project uses pnpm, install lodash.",
    "本项目使用 uv，装个 requests",
    "Remember that the tests are failing, fix them.",
    "Remember that we use uv and add requests",
    "Remember that we use uv, now add the dependency",
    "Remember that CI is down",
    "also " * 70 + "fix the build",
    "Call me ASAP",
    "Remember that bug we fixed last week",
    "Remember that outage in March",
]


@pytest.mark.parametrize("said", LEARNED)
def test_an_explicit_statement_is_learned(brain, said):
    brain.learn(said)
    assert [(memory.text, memory.scope, memory.source) for memory in brain.list()] == [(*LEARNED[said], "learned")]


def test_statements_that_look_like_something_else_are_learned(brain):
    said = [
        "Going forward, never rewrite git history.",
        "Fix the error below. By the way, I prefer tabs.",
        "NEVER commit directly to main.",
        "IMPORTANT: always use uv, never pip.",
        "Remember: when tests fail, rerun with -x.",
        "以后不要问我是否继续",
        "以后尽可能使用类型注解",
        "We use pnpm in this repo.",
        "请以后都用中文回答",
        "记住这个：部署前要先跑迁移",
        "我喜欢猫",
        "I'm allergic to penicillin.",
        "我对青霉素过敏。",
        "我住在杭州",
        "I live in Tromsø.",
        "Remember: run the linter and the tests before each commit",
        "Remember that staging and production share a database",
        "Remember: never merge until CI is green",
        "记住：本项目改用 PostgreSQL，不用 MySQL 了",
        "Remember that Redis listens on 6380",
        "Remember that we deploy on Fridays, Mondays and Tuesdays",
    ]
    assert [text for text in said if not brain.learn(text, dry_run=True)] == []


def test_an_instruction_beside_style_feedback_is_kept(brain):
    brain.learn("From now on always reply in Chinese, be concise.")
    assert "always reply in Chinese\n" in brain.context().text
    assert "concise" not in brain.context().text


def test_junk_is_not_learned(brain):
    assert [said for said in JUNK if brain.learn(said)] == []


def test_mdbrains_own_block_teaches_nothing(brain):
    brain.remember("I prefer tabs.\nI like tea.")
    commits = brain.history()
    for _ in range(10):
        assert brain.learn(brain.context().text + "\nok, go on") == []
    assert brain.history() == commits


def test_a_repeat_leaves_exactly_one_memory(brain):
    assert [brain.learn("Remember that I use fish shell")[0].action for _ in range(2)] == ["created", "merged"]
    assert len(brain.list()) == 1


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("This project uses MySQL", "This project now uses SQLite", False),
        ("This project uses MySQL", "This project uses Redis for caching", False),
        ("This project uses pnpm", "This project now uses SQLite", False),
        ("This project uses Foo", "This project uses Bar instead of Foo", True),
        ("I prefer tabs over spaces", "I prefer spaces over tabs", True),
        ("I like tea", "I don't like tea anymore", True),
        ("I like tea", "I like coffee", False),
        ("I prefer light mode", "I actually like dark chocolate", False),
        ("以后叫我小王", "以后部署前要叫我确认", False),
        ("This project uses React and MySQL", "This project now uses SQLite", False),
        ("This project uses ruff for linting", "This project now uses mypy for linting too", False),
        ("This project uses Python 3.11", "This project now uses Python 3.12", True),
        ("My timezone is UTC", "My timezone is CET", True),
        ("From now on reply in English", "From now on reply in Chinese", True),
        ("本项目使用 MySQL", "本项目改用 SQLite", False),
        ("I live in Berlin.", "I live in the terminal.", False),
        ("I live in Berlin.", "I now live in the terminal.", False),
        ("I live in Berlin.", "I live in Rome.", False),
        ("I live in Berlin.", "I now live in Rome.", True),
    ],
)
def test_a_correction_supersedes_and_can_be_undone(brain, old, new, replaces):
    brain.learn(old)
    brain.learn(new)
    assert [memory.text for memory in brain.list()] == ([new] if replaces else [new, old])
    brain.undo()
    assert [memory.text for memory in brain.list()] == [old]


@pytest.mark.parametrize(
    ("old", "new"),
    [("I live in Berlin.", "I live in Rome."), ("This project uses MySQL", "This project now uses CockroachDB")],
)
def test_a_correction_that_is_not_certain_is_raised_by_the_next_plan(brain, old, new):
    ids = {brain.learn(text)[0].id for text in (old, new)}
    assert [(report.kind, set(report.ids)) for report in brain.plan_consolidation().reports] == [("contradiction", ids)]


@pytest.mark.parametrize("order", ["don't commit unless I ask", "run the linter first", "不要改 generated 目录"])
def test_an_order_that_is_asked_for_is_an_instruction(brain, order):
    assert [(lesson.text, lesson.kind) for lesson in brain.learn(f"Remember: {order}")] == [(order, "instruction")]


def test_a_project_does_not_relearn_what_global_has_or_forgot(brain):
    brain.remember("Never push to main.")
    brain.forget(brain.remember("Never squash commits.").id)
    assert [lesson.action for lesson in brain.learn("Never push to main. Never squash commits.")] == ["merged"]


def test_approval_shows_what_it_replaces_and_spares_a_rewritten_note(brain, cli):
    old = brain.learn("This project uses MySQL")[0].id
    brain.configure({"learning.mode": "review"})
    new = brain.learn("This project now uses SQLite")[0].id
    assert f"Replaces {old}: This project uses MySQL" in cli("review")
    brain.update(old, "Reports still read from MySQL")
    assert [memory.supersedes for memory in brain.review()] == [[]]
    assert "has changed" in cli("review", "approve", new, fails=True)
    assert "Replaces" not in cli("review")
    assert f"{old} stays" in cli("review", "approve", new)
    assert {memory.id for memory in brain.list()} == {old, new}


def test_approved_feedback_on_style_counts(brain):
    brain.configure({"learning.mode": "review"})
    for said in ("Be more concise.", "Keep your answers short.", "Your replies are too long."):
        brain.learn(said)
    assert brain.personality().evidence == []
    brain.approve(*(memory.id for memory in brain.review()))
    assert len(brain.personality().evidence) == 3
    assert brain.personality().traits["verbosity"] == 0.45


def test_a_forgotten_or_invalidated_text_stays_so(brain):
    brain.forget(brain.remember("I prefer tabs").id)
    brain.invalidate(brain.remember("I like tea").id)
    assert brain.learn("I prefer tabs. I like tea.") == []


def test_a_dry_run_saves_nothing_and_says_why(brain, cli):
    output = cli("learn", "I prefer tabs. Is that fine?", "--dry-run")
    assert "Would learn global/i-prefer-tabs (a stated preference)" in output
    assert "Skipped (a question)" in output
    assert brain.list() == []


def test_review_holds_a_correction_until_it_is_approved(brain, cli):
    brain.learn("This project uses MySQL")
    brain.configure({"learning.mode": "review"})
    brain.learn("This project now uses SQLite. I like tea.")
    assert len(brain.review()) == 2
    assert "SQLite" not in brain.context("sqlite").text
    cli("review", "reject", "i-like-tea")
    cli("review", "approve", "--all")
    assert keys(brain.list()) == ["this-project-now-uses-sqlite"]
    assert brain.learn("I like tea") == []


def test_approving_a_statement_and_its_correction_keeps_the_correction(brain, cli):
    brain.configure({"learning.mode": "review"})
    brain.learn("Remember that staging is on port 7100")
    brain.learn("Remember that staging is now on port 7200")
    cli("review", "approve", "--all")
    assert [(memory.scope, memory.text) for memory in brain.list()] == [("workspace", "staging is now on port 7200")]
