"""Importing a rule file again after it was edited."""

import pytest

from mdbrain import Brain
from tests.support import git, make_project, write
from tests.transfer.test_readers import take

ADDRESS = "https://example.invalid/acme/shop.git"


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "shop", ADDRESS)


def standing(brain):
    return sorted(line.partition("] ")[2] for line in brain.context().text.splitlines() if line.startswith("- ["))


def test_what_the_file_no_longer_says_stops_standing_until_it_returns(brain, cli, project, store):
    brain.remember("Use zsh.", scope="workspace", kind="instruction")
    first = "- Use npm.\n- Use tabs.\n- Use zsh.\n"
    take(brain, write(project, "CLAUDE.md", first))
    file = write(project, "CLAUDE.md", "- Use pnpm.\r\n- Use tabs.\r\n".encode("utf-8-sig"))
    assert "1 invalidated, as no longer in their rule file: workspace/use-npm" in cli("import", file)
    take(brain, file)
    assert standing(brain) == ["Use pnpm.", "Use tabs.", "Use zsh."]
    assert brain.import_memories(file).diff == ""

    result = take(brain, write(project, "CLAUDE.md", first))
    assert (result.added, result.invalidated) == (["workspace/use-npm"], ["workspace/use-pnpm"])
    brain.undo()
    without_the_file = Brain(store, make_project(project.parent / "clone", ADDRESS))
    assert standing(without_the_file) == ["Use pnpm.", "Use tabs.", "Use zsh."]


def test_what_the_person_changed_stays_and_is_named(brain, project):
    take(brain, write(project, "CLAUDE.md", "- Use make.\n- Use tabs.\n- Use zsh.\n"))
    brain.update("workspace/use-make", "Use just.")
    brain.update("workspace/use-tabs", pin=True)
    file = write(project, "CLAUDE.md", "")
    assert take(brain, file).invalidated == ["workspace/use-zsh"]
    brain.restore("workspace/use-zsh")
    again = brain.import_memories(file)
    assert again.invalidated == []
    assert sum("stays because you changed it" in warning for warning in again.warnings) == 3


def test_a_rule_follows_its_files_globs(brain, project):
    for globs in ("*.py", "*.ts", "*.go", "*.py"):
        take(brain, write(project, ".cursor/rules/a.mdc", f"---\nglobs: {globs}\n---\nKeep it flat.\n"))
        assert [memory.paths for memory in brain.list()] == [[globs]]


def test_other_files_rules_stay(brain, project, home):
    take(brain, write(project, "AGENTS.md", "Use make."))
    take(brain, write(project, "CLAUDE.md", "Use tabs."))
    take(brain, write(home, "one/CLAUDE.md", "Be brief."))
    take(brain, write(home, "two/CLAUDE.md", "Ask first."))
    assert standing(brain) == ["Ask first.", "Be brief.", "Use make.", "Use tabs."]
    assert take(brain, write(home, "one/CLAUDE.md", "")).invalidated == ["global/be-brief"]


def test_a_folder_drops_the_rules_of_a_deleted_file_and_keeps_those_of_a_renamed_one(brain, project):
    gone, renamed = write(project, ".claude/rules/a.md", "Use make."), write(project, "CLAUDE.md", "Use tabs.")
    take(brain, project)
    gone.unlink()
    renamed.rename(project / "AGENTS.md")
    take(brain, project)
    assert standing(brain) == ["Use tabs."]
    write(project, "AGENTS.md", "Use spaces.")
    take(brain, project)
    assert standing(brain) == ["Use spaces."]


@pytest.mark.parametrize("damaged", ["CLAUDE.md", "style.md"])
def test_a_file_that_cannot_be_read_drops_nothing(brain, project, damaged):
    write(project, "style.md", "Use tabs.")
    file = write(project, "CLAUDE.md", "Use make.\n\n@style.md\n")
    take(brain, file)
    write(project, damaged, "Use zsh.".encode("utf-16"))
    preview = brain.import_memories(file)
    assert (len(preview.blocked), preview.invalidated) == (1, [])


def test_the_file_is_known_in_another_clone_on_another_machine(brain, project, tmp_path):
    take(brain, write(project, "CLAUDE.md", "Use npm."))
    brain.sync(tmp_path / "remote.git")
    git(tmp_path, "clone", "-q", project, "clone")
    git(tmp_path / "clone", "remote", "set-url", "origin", "git@example.invalid:acme/shop")
    other = Brain(tmp_path / "other-store", tmp_path / "clone")
    other.sync(tmp_path / "remote.git")
    take(other, write(tmp_path / "clone", "CLAUDE.md", "Use pnpm."))
    assert standing(other) == ["Use pnpm."]


def test_the_files_name_is_not_searched(brain, project):
    take(brain, write(project, "GEMINI.md", "Use make."))
    assert brain.search("gemini") == []


@pytest.mark.parametrize("left", ["- Use tabs.\n", ""])
def test_a_rule_that_left_its_file_is_reported_as_invalid_before_the_next_import(brain, project, left):
    take(brain, write(project, "CLAUDE.md", "- Use make.\n- Use tabs.\n"))
    write(project, "CLAUDE.md", left)
    shown = brain.show("workspace/use-make")
    assert (shown.state, shown.invalid_reason) == ("invalid", "no longer in its rule file")
    hidden = 1 if left else 2
    assert brain.status().counts["invalid"] == hidden
    assert any(f"Hidden from prompts: {hidden} invalid" in finding.message for finding in brain.doctor())

    write(project, "CLAUDE.md", "- Use tabs.\n- Use make.\n")
    assert brain.show("workspace/use-make").state == "valid"


@pytest.mark.parametrize(
    "keep",
    [
        lambda brain: brain.restore("workspace/use-make"),
        lambda brain: brain.remember("Use make.", scope="workspace"),
        lambda brain: brain.learn("Remember: use make."),
    ],
    ids=["restore", "remember", "learn"],
)
def test_a_rule_that_left_its_file_can_be_kept_before_the_next_import(brain, project, keep):
    take(brain, write(project, "CLAUDE.md", "- Use make.\n- Use tabs.\n"))
    file = write(project, "CLAUDE.md", "")
    keep(brain)
    assert standing(brain) == ["Use make."]
    assert take(brain, file).invalidated == ["workspace/use-tabs"]
    assert standing(brain) == ["Use make."]
