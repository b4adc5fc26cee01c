"""A store in a folder that a file-sync tool also looks after."""

import pytest

from mdbrain.errors import InputError, StoreError
from tests.support import assert_clean, git, keys, problems, write

COPIES = [
    "note (conflicted copy)",
    "note (Laptop (2)'s conflicted copy 2026-03-04)",
    "note (conflicted copy 2026-03-04 101112)",
    "note (Conflicted copy Phone 202603041011)",
    "note (Konfliktkopie von Laptop 2026-03-04)",
    "note (Case Conflict 1)",
    "note_conflict-20260304-101112",
    "note.sync-conflict-20260304-101112-ABCDEF7",
    "note.Conflict1",
    "note (SFConflict me@example.com 2026-03-04-10-11-12)",
    "note_Laptop_Mar-04-101112-2026_Conflict",
    "note [conflicted]",
    "folder (conflicted copy 2026-03-04)/note",
]
NOTES = ["note 2", "note (1)", "note copy", "conflicted copy", "git (conflict)", "a (conflicted copy explained)"]


def test_conflict_copies_are_reported_and_names_that_only_resemble_one_are_served(brain, store):
    for key in COPIES + NOTES:
        write(store, f"global/{key}.md", f"About {key}\n")
    assert sorted(keys(brain.list())) == sorted(NOTES)
    assert brain.status().attention == sorted(f"global/{key}.md" for key in COPIES)
    assert problems(brain).count("Merge it into the original") == len(COPIES)
    assert_clean(store)


def test_a_copy_that_git_already_has_stays_until_the_person_deletes_it(brain, store):
    brain.remember("Tea", key="note")
    copy = write(store, "global/note (conflicted copy).md", "Coffee\n")
    git(store, "add", "-f", copy)
    git(store, "commit", "-m", "Add a copy")
    brain.remember("Later", key="later")
    assert keys(brain.list()) == ["later", "note"]
    assert copy.read_text() == git(store, "show", f"HEAD:global/{copy.name}") == "Coffee\n"
    copy.unlink()
    assert brain.status().attention == []
    assert copy.name not in git(store, "ls-files")


def test_a_key_that_would_be_held_out_is_refused(brain):
    with pytest.raises(InputError, match="conflict copy"):
        brain.remember("Tea", key="note (conflicted copy)")


def test_a_folder_with_only_the_markers_of_tools_becomes_a_store(brain, store):
    for name in (
        ".stfolder/id",
        ".stignore",
        ".trash/old.md",
        ".Trash-1000/a",
        ".dropbox",
        ".sync_ab12.db",
        "._global",
    ):
        write(store, name, "x")
    brain.remember("Tea", key="drink")
    assert keys(brain.list()) == ["drink"]
    assert_clean(store)


@pytest.mark.parametrize("name", [".bashrc", ".ssh/config", ".env", ".gitignore", ".stack/config"])
def test_a_home_folder_or_project_of_dot_files_is_refused(brain, store, name):
    write(store, ".stfolder/id", "x")
    write(store, name, "x")
    with pytest.raises(StoreError, match="holds other things"):
        brain.remember("Tea")
    assert not (store / ".git").exists()


def test_onedrives_copy_is_held_out_only_beside_its_original(brain, store):
    computers = ["DESKTOP-ABC123", "LAPTOP-7H2K9QLM-2", "Ann’s MacBook Pro", "Anns-Mac-mini", "小明的MacBook Air"]
    copies = [f"staging-db-{computer}" for computer in computers]
    notes = ["staging-db", "staging-db-JIRA-123456", "staging-db-desktop-layout", "setup-DESKTOP-ABC123"]
    for key in copies + notes:
        write(store, f"global/{key}.md", f"About {key}\n")
    assert sorted(keys(brain.list())) == sorted(notes)
    assert problems(brain).count("Merge it into the original") == len(copies)
