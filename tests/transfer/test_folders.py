import json
import re
from datetime import UTC, datetime

import pytest

from mdbrain import Brain
from mdbrain.errors import InputError
from mdbrain.transfer.readers.detect import read_source
from tests.support import write
from tests.transfer.test_readers import take


def claude_project(home, directory, text):
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(directory))
    write(folder, "memory/note.md", text)
    return folder


def texts(brain):
    return {memory.id: memory.text for memory in brain.list()}


def names(source):
    return [item.name for item in source.items]


def test_each_of_claude_codes_projects_goes_to_its_workspace(brain, store, home, tmp_path):
    places = [tmp_path / name for name in ("my_shop.v2", "博客", "日记")]
    for place in places:
        place.mkdir()
    other = tmp_path / "照片集"
    other.mkdir()
    claude_project(home, places[0], "found on the disk")
    write(claude_project(home, places[1], "in a transcript"), "a.jsonl", json.dumps({"cwd": str(places[1] / "src")}))
    claude_project(home, other, "in the settings")
    write(home, ".claude.json", json.dumps({"projects": {str(other): {}}}))
    assert take(brain, home / ".claude/projects").unmatched == []
    assert [texts(Brain(store, place)) for place in [*places, other]] == [
        {"workspace/note": "found on the disk"},
        {"workspace/note": "in a transcript"},
        {},
        {"workspace/note": "in the settings"},
    ]


def test_a_name_that_fits_two_folders_waits_for_a_map(brain, project, home, tmp_path):
    (tmp_path / "a-b").mkdir()
    (tmp_path / "a/b").mkdir(parents=True)
    folder = claude_project(home, tmp_path / "a-b", "whose?")
    preview = brain.import_memories(folder.parent)
    assert (preview.added, preview.unmatched) == ([], [folder.name])
    assert "could be" in preview.warnings[0]
    take(brain, folder.parent, maps={folder.name: project})
    assert texts(brain) == {"workspace/note": "whose?"}


def test_a_model_maps_a_project_to_its_own_and_can_leave_global_out(brain, tool, home, tmp_path):
    brain.configure({"tools.allow_transfer": True})
    folder = claude_project(home, tmp_path / "gone", "moved here")
    assert f"skipped: {folder.name}" in tool("brain_import", source=str(folder.parent))["text"]
    arguments = {"source": str(folder.parent), "projects": [folder.name]}
    tool("brain_import", token=tool("brain_import", **arguments)["token"], **arguments)
    assert texts(brain) == {"workspace/note": "moved here"}
    assert tool("brain_export", file="global.json", scope="global") == {"memories": 0}
    note = str(write(home, "note.md", "of no project"))
    assert [tool("brain_import", source=note, skip_profile=skip)["added"] for skip in (False, True)] == [1, 0]


@pytest.mark.parametrize("is_windows", [False, True])
@pytest.mark.parametrize(
    ("settings", "content", "clutter", "reason"),
    [
        (".gitignore", "drafts/*\n!drafts/kept.md\n", "drafts/a.md", "ignored by .gitignore"),
        (".gitignore", "# built\nsite/\n", "blog/site/a.md", "ignored by .gitignore"),
        (".gitignore", "/old\n", "old/a.md", "ignored by .gitignore"),
        (".obsidian/app.json", '{\n"userIgnoreFilters": ["Old/"]}', "old/a.md", "excluded in Obsidian"),
        (".obsidian/app.json", '{\n"userIgnoreFilters": ["/-v\\\\d/"]}', "a-v1.md", "excluded in Obsidian"),
        (".obsidian/templates.json", '{\n"folder": "Forms"}', "Forms/a.md", "templates"),
        ("logseq/config.edn", '{;; :hidden ["/drafts"]\n:hidden ["/old"]}', "old/a.md", "hidden in Logseq"),
        ("logseq/config.edn", "{}", "logseq/bak/pages/a.md", "backups or deleted"),
        (".obsidian/app.json", "{}", ".trash/a.md", "backups or deleted"),
    ],
)
def test_a_vaults_clutter_is_left_out_and_counted(home, settings, content, clutter, reason, is_windows):
    write(home / "vault", settings, content.replace("\n", "\r\n").encode("utf-8-sig") if is_windows else content)
    for name in (clutter, "drafts/kept.md"):
        write(home / "vault", name, "text")
    source = read_source(home / "vault")
    assert names(source) == ["drafts/kept.md"]
    assert source.warnings == [f"1 Markdown file was left out: 1 {reason}."]


def test_damaged_settings_are_named_and_leave_nothing_out(home):
    write(home, "vault/.obsidian/app.json", '{"userIgnoreFilters": [')
    write(home, "vault/agents.md", "Travel agents that I use.")
    source = read_source(home / "vault")
    assert names(source) == ["agents.md"]
    assert "app.json: it is damaged" in source.warnings[0]


def test_what_is_left_out_can_be_imported_by_name(home):
    write(home, "vault/.obsidian/app.json", '{"userIgnoreFilters": ["old/"]}')
    write(home, "vault/old/a.md", "text")
    with pytest.raises(InputError, match="1 excluded in Obsidian"):
        read_source(home / "vault")
    assert names(read_source(home / "vault/old")) == ["a.md"]
    write(home, "vault/old/.gitignore", "*\n")
    assert names(read_source(home / "vault/old")) == ["a.md"]


@pytest.mark.parametrize(
    ("name", "header", "day"),
    [
        ("2024-03-05.md", "", "2024-03-05"),
        ("2024_03_05.md", "", "2024-03-05"),
        ("202403051130 Vet.md", "", "2024-03-05"),
        ("2024-03-05-vet.md", "---\ndate: 2023-01-02\n---\n", "2023-01-02"),
        ("2024-13-45.md", "", None),
        ("2024.md", "", None),
    ],
)
def test_a_date_in_a_files_name_dates_it(home, name, header, day):
    file = write(home / "vault", name, f"{header}Met the vet.")
    created = read_source(file.parent).items[0].times[0]
    if day is None:
        assert created == int(file.stat().st_mtime)
    else:
        assert datetime.fromtimestamp(created, UTC).date().isoformat() == day
