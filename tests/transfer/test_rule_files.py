import pytest

from mdbrain import Brain
from mdbrain.rule_files.cutting import cut
from mdbrain.store.cache.catalog import Catalog
from tests.support import make_project, write
from tests.transfer.test_readers import take

RULES = [
    "Use pnpm, never npm.",
    "Prices are integers in cents.",
    "Do not edit the generated client.",
    "Every migration has a rollback.",
    "Log with structlog.",
    "No network calls in tests.",
    "Commit subjects are imperative.",
    "提交前必须运行测试。",
    "Les dates sont en UTC.",
]
LISTED = "# Guidelines\n\n" + "".join(f"- {rule}\n" for rule in RULES)
SAVED = {
    "clean": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last line break": lambda text: text.rstrip().encode(),
}


def rules_in(text):
    return [piece.text for piece in cut(text, is_topic=False) if piece.is_rule]


def reach(brain):
    return {memory.text: (memory.id.partition("/")[0], memory.kind, memory.paths) for memory in brain.list()}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", ["CLAUDE.md", "agents.MD", "GEMINI.md", ".cursorrules", ".claude/rules/all.md"])
def test_every_rule_of_a_file_stands_whole_and_in_order(brain, project, name, saved):
    file = write(project, name, SAVED[saved](LISTED))
    assert take(brain, file).format == "rules"
    lines = brain.context("hello").text.splitlines()
    assert [line.partition("] ")[2] for line in lines if line.startswith("- [workspace/")] == RULES
    assert brain.import_memories(file).added == []


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("name", "header", "kind", "paths"),
    [
        (".cursor/rules/a.mdc", "description: UI: all\nglobs: *.tsx,web/**", "instruction", ["*.tsx", "web/**"]),
        (".cursor/rules/A.MDC", "globs: *.tsx\nalwaysApply: true", "instruction", []),
        (".cursor/rules/a.mdc", "description: On request\nglobs:\nalwaysApply: false", "reference", []),
        (".claude/rules/a.md", 'Paths:\n  - "db/*.{sql,py}"', "instruction", ["db/*.{sql,py}"]),
        (".github/instructions/a.instructions.md", 'applyTo: "**/*.py"', "instruction", ["**/*.py"]),
        (".kiro/steering/a.md", 'inclusion: fileMatch\nfileMatchPattern: "db/*.sql"', "instruction", ["db/*.sql"]),
        (".kiro/steering/a.md", "inclusion: always\nfileMatchPattern: db/*", "instruction", []),
        (".kiro/steering/a.md", "inclusion: manual", "reference", []),
        (".windsurf/rules/a.md", "trigger: always_on\nglobs: *.py", "instruction", []),
        (".clinerules/01-a.md", "title: A", "instruction", []),
        ("api/.clinerules/a.md", "paths: ['*.py']", "instruction", ["api/**/*.py"]),
        (".roo/rules/a.md", "title: A", "instruction", []),
        ("api/AGENTS.md", "title: API", "instruction", ["api/**"]),
        ("api/.cursor/rules/a.mdc", "globs: *.py", "instruction", ["api/**/*.py"]),
    ],
)
def test_a_rule_applies_where_its_file_did(brain, project, name, header, kind, paths, saved):
    write(project, name, SAVED[saved](f"---\n{header}\n---\nKeep it flat.\n"))
    take(brain, project)
    assert reach(brain) == {"Keep it flat.": ("workspace", kind, paths)}


def test_a_rule_with_globs_comes_only_with_its_files(brain, cli, project):
    take(brain, write(project, ".cursor/rules/ui.mdc", "---\nglobs: *.tsx\n---\n- Keep props flat.\n"))
    assert "props" not in cli("context", "hello")
    assert "Keep props flat." in cli("context", "--file", "web/cart.tsx")


def test_a_rule_file_goes_to_its_own_project_or_to_global(brain, store, home, tmp_path):
    blog = make_project(tmp_path / "blog")
    assert "only in chats there" in take(brain, write(blog, "CLAUDE.md", "Post on Mondays.")).warnings[0]
    assert take(brain, write(home, ".claude/CLAUDE.md", "Be brief.")).warnings == []
    assert "go to global" in take(brain, write(home, "Downloads/GEMINI.md", "Use tabs.")).warnings[0]
    take(brain, write(home, "Downloads/AGENTS.md", "Use make."), scope="workspace")
    take(brain, write(blog, "shared/AGENTS.md", "Ask first."), scope="global")
    everywhere = dict.fromkeys(["Be brief.", "Use tabs.", "Ask first."], ("global", "instruction", []))
    assert reach(brain) == everywhere | {"Use make.": ("workspace", "instruction", [])}
    assert reach(Brain(store, blog)) == everywhere | {"Post on Mondays.": ("workspace", "instruction", [])}


def test_a_project_gives_its_rules_and_not_its_documents(brain, project, tmp_path):
    write(tmp_path, "private.md", "The alarm code is on the fridge.")
    write(project, "AGENTS.md", "Use make.\n\n@docs/style.md\n@../private.md\n")
    write(project, "docs/style.md", "Use tabs.\n\n@../AGENTS.md\n")
    write(project, "README.md", "A shop.")
    for name in ("a.py", "b.py", "c.py"):
        write(project, name, "")
    result = take(brain, project)
    assert reach(brain).keys() == {"Use make.", "Use tabs.", "@../private.md"}
    assert "../private.md, which was not read" in result.warnings[0]
    assert result.warnings[1].startswith("1 Markdown file was left out")


def test_a_link_to_the_rule_file_beside_it_is_no_fault(brain, project):
    (project / "CLAUDE.md").symlink_to(write(project, "AGENTS.md", "Use make.").name)
    result = take(brain, project)
    assert (len(result.added), result.blocked) == (1, [])


def test_a_second_import_leaves_what_was_edited_moved_or_forgotten(brain, project):
    file = write(project, "CLAUDE.md", "- Use make.\n- Use tabs.\n- Use zsh.\n")
    take(brain, file)
    brain.update("workspace/use-make", "Use just.")
    brain.move("workspace/use-make", "workspace/runner")
    brain.forget("workspace/use-tabs")
    brain.invalidate("workspace/use-zsh")
    assert brain.import_memories(file).added == []


def test_a_note_with_the_same_words_does_not_replace_a_rule(brain, project):
    brain.remember("Dates are UTC.", scope="workspace", kind="fact")
    take(brain, write(project, "CLAUDE.md", "Dates are UTC."))
    assert [memory.text for memory in brain.list(kind="instruction")] == ["Dates are UTC."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Use make.".encode("utf-16"), "UTF-"),
        pytest.param(b"- Use make.\n" * 10_001, "over the limit of 10000", id="too long"),
        (b"---\nglobs: *.py\nUse make.\n", "no closing line"),
        (b"<<<<<<< HEAD\nUse make.\n=======\nUse just.\n>>>>>>> theirs\n", "merge conflict"),
    ],
)
def test_a_rule_file_that_cannot_be_read_is_named_with_the_cause(brain, project, content, cause):
    result = brain.import_memories(write(project, "a.mdc", content))
    assert result.added == []
    assert cause in result.blocked[0].reason


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("## Tests\n- Be quick.\n- Seed them.", ["Tests: Be quick.", "Tests: Seed them."]),
        ("Keep a log.\nIt is brief.\nDate it.", ["Keep a log.\nIt is brief.\nDate it."]),
        ("Use make for\nall that you\nbuild.", ["Use make for\nall that you\nbuild."]),
        ("Never touch:\n- `gen/`\n- `vendor/`", ["Never touch:\n\n- `gen/`\n- `vendor/`"]),
        ("## Releasing\n1. Tag.\n2. Push.", ["Releasing:\n\n1. Tag.\n2. Push."]),
        ("##\xa0Tests\n-\xa0Be quick.\n-\xa0Seed them.", ["Tests: Be quick.", "Tests: Seed them."]),
        ("Dates are UTC.\n---\nPrices are cents.\n---", ["Dates are UTC.", "Prices are cents."]),
        ("# Dates are UTC\n# To do\n", ["Dates are UTC"]),
        ("## Rules\n1. Tag.\n2. Push.", ["1. Tag.\n2. Push."]),
        ("Log so:\n\n```\n- log(x)\n```", ["Log so:\n\n```\n- log(x)\n```"]),
        ("<!-- for people -->\nUse make.", ["Use make."]),
        ("## Overview\nA shop.\n\nNever deploy it.", ["Overview: A shop.\n\nNever deploy it."]),
        (
            "## Architecture\nViews call services.\n## Git\nRebase.",
            ["Architecture: Views call services.", "Git: Rebase."],
        ),
        ("## Git\n- Rebase.\n- Squash.\n\nNot on main.", ["Git:\n\n- Rebase.\n- Squash.\n\nNot on main."]),
        ("Never push.\n\nExcept to a fork.", ["Never push.\n\nExcept to a fork."]),
        ("## Livraison\n1. Taguer.\n2. Pousser.", ["Livraison:\n\n1. Taguer.\n2. Pousser."]),
        ("## On CI\n### Go\n#### Tests\nSeed them.", ["On CI / Go / Tests: Seed them."]),
        ("Use make.\n<claude-mem-context>\n# Recent\n| a |\n</claude-mem-context>", ["Use make."]),
        ("<!-- BEGIN GENERATED -->\n- a.py\n<!-- END GENERATED -->\nUse make.", ["Use make."]),
        ("<!-- tree:start (auto-generated) -->\na\n<!-- /auto-generated end -->\nUse make.", ["Use make."]),
        ("<!-- BEGIN:web -->\nRead the guide.\n<!-- END:web -->", ["Read the guide."]),
        ("## Example requirements\n- Realistic data", ["Example requirements: Realistic data"]),
        ("## 后端规范\n### 架构\n- 分三层", ["后端规范 / 架构: 分三层"]),
    ],
)
def test_a_rule_keeps_what_it_needs_to_make_sense(text, rules):
    assert rules_in(text) == rules


def test_rules_that_open_alike_get_their_keys_in_one_pass(brain, project, monkeypatch):
    take(brain, write(project, "AGENTS.md", "".join(f"- Always run step {number}.\n" for number in range(40))))
    asked, named = [], Catalog.named
    monkeypatch.setattr(Catalog, "named", lambda *arguments: asked.append(arguments) or named(*arguments))
    file = write(project, "CLAUDE.md", "".join(f"- Always run step {number}.\n" for number in range(40, 80)))
    assert len(set(brain.import_memories(file).added)) == 40
    assert len(asked) <= 2 * 80


def test_a_rules_key_keeps_its_combining_marks(brain, project):
    file = write(project, "CLAUDE.md", "- Keep cafe\u0301 props flat.\n- हिंदी में लिखें\n")
    take(brain, file)
    assert {memory.key for memory in brain.list()} == {"keep-café-props", "हिंदी-में-लिखें"}


def test_a_long_rule_needs_no_known_verb():
    rule = "Chaque écran affiche les prix hors taxes, sauf le panier. " * 6
    assert rules_in(f"- {rule}\n- Dates en UTC.") == [rule.strip(), "Dates en UTC."]


@pytest.mark.parametrize(
    "text",
    [
        "| When | Action |\n|---|---|\n"
        + "\n".join(f"| Area {n} | Its own suite, then the full one |" for n in range(40)),
        "Before a release:\n\n" + "\n".join(f"{n}. Step {n} comes after the step above it." for n in range(1, 40)),
        "Only where the change touches billing, " * 4 + "do these:\n\n" + "\n".join(["- One more of the checks."] * 60),
        "Check so:\n\n```sh\n" + "make one-of-the-many-checks\n" * 60 + "```",
    ],
    ids=["table", "steps", "condition", "commands"],
)
def test_a_long_order_is_one_rule(text):
    assert rules_in(text) == [text]


@pytest.mark.parametrize(("head", "row"), [("", "{0}. Check {0} of many."), ("| Check |\n|---|\n", "| Check {0} |")])
def test_what_is_too_long_for_one_rule_repeats_its_lead_in(head, row):
    rows = [row.format(number) for number in range(1, 900)]
    opening = f"Before a release:\n\n{head}"
    rules = rules_in(opening + "\n".join(rows))
    assert all(rule.startswith(opening) and len(rule) < 4000 for rule in rules)
    assert [line for rule in rules for line in rule.removeprefix(opening).split("\n")] == rows


def test_a_long_example_is_kept_as_a_note_and_its_order_stands(brain, project):
    text = "Write handlers so:\n\n```py\n" + "handle(request)\n" * 90 + "```\n\nexcept in the old admin."
    result = take(brain, write(project, "CLAUDE.md", text))
    assert [memory.text for memory in brain.list(kind="reference")] == [text]
    (rule,) = brain.list(kind="instruction")
    assert rule.text == "Write handlers so:\n\n[…]\n\nexcept in the old admin."
    assert "also gives 1 note" in result.warnings[0]
