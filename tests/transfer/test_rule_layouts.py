"""How projects lay their rule files out: links, includes, overrides, and documents beside them."""

import pytest

from mdbrain import Brain
from tests.support import make_project, write
from tests.transfer.test_readers import take
from tests.transfer.test_rule_files import reach

STANDS = ("workspace", "instruction", [])


def test_links_to_one_file_in_the_project_are_read_once(brain, project):
    write(project, ".ai/guide.md", "Use make.\n\n@more.md\n")
    write(project, ".ai/more.md", "Use tabs.")
    for name in ("CLAUDE.md", "AGENTS.md"):
        (project / name).symlink_to(project / ".ai/guide.md")
    result = take(brain, project)
    assert reach(brain) == {"Use make.": STANDS, "Use tabs.": STANDS}
    assert (result.blocked, result.unchanged) == ([], [])


def test_a_linked_folder_of_rules_is_read(brain, project):
    folder = write(project, ".ai/rules/style.md", "Use tabs.").parent
    (folder / "again").symlink_to(folder, target_is_directory=True)
    (project / ".claude").mkdir()
    (project / ".claude/rules").symlink_to(folder, target_is_directory=True)
    assert [blocked.item for blocked in take(brain, project).blocked] == [".claude/rules/again"]
    assert reach(brain) == {"Use tabs.": STANDS}


@pytest.mark.parametrize("target", ["../diary.md", ".env"])
def test_a_link_out_of_the_project_or_to_data_is_not_followed(brain, project, target):
    (project / "CLAUDE.md").symlink_to(write(project, target, "Dear diary."))
    result = brain.import_memories(project)
    assert (result.added, [blocked.item for blocked in result.blocked]) == ([], ["CLAUDE.md"])


def test_the_users_own_rules_may_link_to_their_dotfiles(brain, home):
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/CLAUDE.md").symlink_to(write(home, "dotfiles/claude.md", "Be brief."))
    take(brain, home / ".claude")
    assert reach(brain) == {"Be brief.": ("global", "instruction", [])}


@pytest.mark.parametrize(
    ("line", "is_read"),
    [
        ("Follow the rules in @docs/git.md at all times.", True),
        ("- Git: @docs/git.md", True),
        ("Rebase (see @./docs/git.md).", True),
        ("Read **@docs/git.md#merging**, twice.", True),
        ("提交前请阅读@docs/git.md中的规则。", True),
        ("Type `@docs/git.md` to attach it.", False),
        ("Type:\n\n```\n@docs/git.md\n```", False),
        ("Write to me@docs/git.md.", False),
        ("Delete @docs/git.md.bak and ask @alice.", False),
    ],
)
def test_a_mention_outside_code_brings_the_files_rules(brain, project, line, is_read):
    write(project, "docs/git.md", "Never force a push.")
    result = take(brain, write(project, "CLAUDE.md", f"{line}\n\n<!-- @docs/old.md -->\n"))
    assert reach(brain).keys() == {line.removeprefix("- "), *["Never force a push."] * is_read}
    assert result.warnings == []


def test_an_override_takes_the_place_of_the_file_beside_it(brain, project):
    write(project, "AGENTS.md", "Use npm.")
    write(project, "api/AGENTS.md", "Use make.")
    write(project, "api/AGENTS.override.md", "\n")
    take(brain, project)
    write(project, "AGENTS.override.md", "Use bun.")
    take(brain, project)
    assert reach(brain).keys() == {"Use bun.", "Use make."}


@pytest.mark.parametrize("folder", [".kiro", ".kiro/steering", ".clinerules"])
def test_a_folder_of_rules_that_is_named_stays_in_its_project(brain, project, folder):
    write(project, ".kiro/steering/style.md", "Use tabs.")
    write(project, ".clinerules/01-style.md", "Use tabs.")
    take(brain, project / folder)
    assert reach(brain) == {"Use tabs.": STANDS}


@pytest.mark.parametrize("named", [".", "docs", "docs/cache.md"])
@pytest.mark.parametrize("other", ["CLAUDE.md", "a.py"])
@pytest.mark.parametrize("scope", [None, "global"])
def test_a_repositorys_documents_go_to_global_only_on_request(store, tmp_path, named, other, scope):
    project = make_project(tmp_path / "blog")
    brain = Brain(store, project)
    for name in ("README.md", "docs/cache.md", other):
        write(project, name, f"About {name}.")
    take(brain, project / named, scope=scope)
    assert {found[0] for found in reach(brain).values()} == {scope or "workspace"}


@pytest.mark.parametrize(("folder", "mark"), [("vault", ".obsidian/app.json"), (".tool/notes", "state.json")])
def test_the_persons_own_notes_are_global_though_kept_in_git(brain, home, folder, mark):
    notes = make_project(home / folder)
    write(notes, mark, "{}")
    write(notes, "tea.md", "Green tea.")
    assert take(brain, notes).added == ["global/tea"]


@pytest.mark.parametrize(
    ("folder", "stands"),
    [
        ("pkg/api", {"make", "tabs"}),
        ("pkg/api/src", {"make", "tabs"}),
        ("pkg", {"tabs"}),
        ("pkg/old", set()),
        ("", set()),
    ],
)
def test_a_rule_stands_in_a_chat_that_starts_in_a_folder_that_it_covers(store, tmp_path, folder, stands):
    project = make_project(tmp_path / "blog")
    write(project, "pkg/api/AGENTS.md", "Use make.")
    write(project, ".claude/rules/style.md", "---\npaths: [pkg, '!pkg/old']\n---\nUse tabs.")
    write(project, ".claude/rules/types.md", "---\npaths: ['pkg/**/*.py']\n---\nUse mypy.")
    take(Brain(store, project), project)
    (project / folder).mkdir(exist_ok=True)
    told = Brain(store, project / folder).context("add a health endpoint").text
    assert {word for word in ("make", "tabs", "mypy") if f"Use {word}." in told} == stands
