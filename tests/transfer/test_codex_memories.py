import pytest

from mdbrain import Brain
from tests.support import make_project, write
from tests.transfer.test_readers import take


def group(title, folders, fact):
    return f"# Task Group: {title}\napplies_to: cwd={folders}; reuse_rule=here\n\n## Reusable knowledge\n- {fact}\n\n"


def last_lines(brain):
    return {(memory.id.partition("/")[0], memory.text.rpartition("\n")[2]) for memory in brain.list()}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_memory_goes_to_the_project_that_it_names(brain, store, home, project, tmp_path, ending):
    blog = make_project(tmp_path / "my blog")
    write(project, "api/a.py", "")
    handbook = (
        group("Shop", f"{project} and cwd={project / 'api'}", "Port 7100")
        + group("Blog", f"`{blog}`", "Port 7200")
        + group("Both", f"{project}, {blog} (a clone)", "One CDN")
        + group("Shell", home, "zsh")
        + group("Old", tmp_path / "gone", "Port 7300")
    )
    folder = write(home, ".codex/memories/MEMORY.md", handbook.replace("\n", ending).encode()).parent
    write(folder, "rollout_summaries/fix.md", f"thread_id: 1\ncwd: {blog}\n\n# Fix\nThe feed is cached.\n")
    write(folder, "memory_summary.md", "## User Profile\nLikes tea.\n\n## What's in Memory\n- Port 7100\n")
    write(folder, "raw_memories.md", "Port 7200")

    assert take(brain, folder).unmatched == [str(tmp_path / "gone")]
    shared = {("global", "- zsh"), ("global", "Likes tea."), ("workspace", "- One CDN")}
    assert last_lines(brain) == shared | {("workspace", "- Port 7100")}
    assert last_lines(Brain(store, blog)) == shared | {
        ("workspace", "- Port 7200"),
        ("workspace", "The feed is cached."),
    }
    assert len(brain.list()) == 4
    assert brain.import_memories(folder).added == []


def test_a_project_that_has_moved_can_be_mapped(brain, home, project):
    file = write(home, ".codex/memories/MEMORY.md", group("Shop", r"C:\old\shop", "Port 7100"))
    take(brain, file, maps={r"C:\old\shop": project})
    assert last_lines(brain) == {("workspace", "- Port 7100")}
