"""What a purge does on other machines."""

import tarfile
from pathlib import Path

import pytest

from mdbrain import Brain, ConflictError
from tests.support import MARKER, all_objects, assert_clean, exchange, git, keys, problems, traces, write

SECRET = f"My diagnosis is {MARKER}"
TEMPLATE = "# Meeting\nAttendees are listed below\nDecisions go here\nActions come last\nReview by Friday\n"
FIXTURES = Path(__file__).parent.parent / "fixtures"


def note_as_obsidian_does(brain, folder, name, text, start=""):
    write(folder, "global/Untitled.md", start)
    brain.list()
    (folder / "global/Untitled.md").rename(folder / f"global/{name}.md")
    brain.list()
    write(folder, f"global/{name}.md", start + text)
    brain.list()


def purge_and_follow(first, second, key):
    first.purge(key)
    first.sync(force=True)
    result = second.sync()
    first.sync()
    return result


@pytest.mark.parametrize("start", ["", "---\ntags: []\n---\n", "# Title\n- \n", TEMPLATE])
@pytest.mark.parametrize("is_synced", [True, False])
def test_a_note_that_began_as_the_purged_one_did_stays(pair, store, other, start, is_synced):
    first, second = pair
    note_as_obsidian_does(first, store, "diagnosis", SECRET, start)
    exchange(first, second)
    note_as_obsidian_does(second, other, "recipe", "Two eggs", start)
    write(other, "global/Untitled.md", start)
    if is_synced:
        exchange(second, first)
    # A template that the purging machine saw used only once could be the purged text itself.
    doubtful = ["global/Untitled"] if start == TEMPLATE and not is_synced else []
    assert purge_and_follow(first, second, "diagnosis").undecided == doubtful
    for name in doubtful:
        second.restore(name)
        exchange(second, first)
    for brain, folder in zip(pair, (store, other), strict=True):
        assert sorted(keys(brain.list())) == ["Untitled", "note", "recipe"]
        assert "Two eggs" in brain.show("recipe").text
        assert traces(folder) == traces(folder, "diagnosis") == []
        assert_clean(folder)


def test_a_note_that_only_looks_like_a_rename_is_never_erased(pair, store, other):
    first, second = pair
    write(store, "global/one.md", TEMPLATE + SECRET)
    exchange(first, second)
    (other / "global/one.md").unlink()
    write(other, "global/two.md", TEMPLATE + "Budget approved")
    assert purge_and_follow(first, second, "one").undecided == ["global/two"]
    assert (traces(other), keys(second.list())) == ([], ["note"])
    assert "global/two was made from a memory that was purged" in problems(second)
    second.restore("two")
    assert exchange(second, first).received == ["global/two"]
    assert first.show("two").text == TEMPLATE + "Budget approved"


def test_an_edit_of_a_purged_memory_stays_on_its_machine_while_the_rest_goes_on(pair, store, other, remote):
    first, second = pair
    first.remember(SECRET, key="a")
    exchange(first, second)
    second.remember("and more", key="a", append=True)
    purge_and_follow(first, second, "a")
    for number in range(2):
        first.remember(f"first {number}")
        second.remember(f"second {number}")
        second.purge(second.remember(f"mistake {number}").id)
        first.sync()
        assert second.sync().undecided == ["global/a"]
        first.sync()
        assert sorted(keys(first.list())) == sorted(keys(second.list()))
    assert len(first.list()) == 5
    assert (traces(store), second.show("a").text) == ([], f"{SECRET}\nand more")
    assert MARKER not in git(remote, "log", "-p", "main")
    assert MARKER not in second.context("my diagnosis").text
    second.forget("a")
    assert second.sync(force=True).undecided == ["global/a"]
    second.purge("a")
    exchange(second, first)
    assert traces(store) == traces(other) == []


def test_an_edit_that_reached_the_remote_before_the_purge_is_hidden_on_both(pair, store, other):
    first, second = pair
    first.remember(SECRET, key="a")
    exchange(first, second)
    second.update("a", "Something else entirely")
    second.sync()
    first.purge("a")
    assert first.sync(force=True).undecided == ["global/a"]
    second.sync()
    assert first.status().undecided == second.status().undecided == ["global/a"]
    assert second.show("a").text == "Something else entirely"
    assert traces(store) == traces(other) == []


@pytest.mark.parametrize("pull", [["--no-rebase"], ["--rebase"], ["--rebase", "--no-fork-point"]])
@pytest.mark.parametrize("pushes", [False, True])
def test_a_text_that_comes_back_through_plain_git_is_erased_again(pair, store, other, remote, pull, pushes):
    first, second = pair
    first.remember(SECRET, key="a")
    first.remember("later")
    exchange(first, second)
    second.remember("unsynced")
    first.purge("a")
    first.sync(force=True)
    if "--no-fork-point" in pull:
        git(other, "fetch", "-q", "origin")
        git(other, "rebase", "--no-fork-point", "origin/main")
    else:
        git(other, "pull", "-q", "--no-edit", *pull, "origin", "main")
    if pushes:
        git(other, "push", "-q", "origin", "main")
        first.sync(force=True)
    exchange(second, first)
    assert sorted(keys(first.list(include_invalid=True))) == ["later", "note", "unsynced"]
    assert traces(store) == traces(other) == []
    assert MARKER not in git(remote, "log", "-p", "-m", "main")
    assert_clean(other)


def test_the_person_may_write_a_purged_text_again(pair, other):
    first, second = pair
    first.remember(SECRET, key="a")
    exchange(first, second)
    first.purge("a")
    first.remember(SECRET, key="a")
    first.sync(force=True)
    second.remember("more")
    exchange(second, first)
    assert second.show("a").text == first.show("a").text == SECRET


@pytest.fixture
def withheld(pair):
    """The second machine holds a hidden edit of a memory that the first has purged."""
    first, second = pair
    first.remember(SECRET, key="a")
    exchange(first, second)
    second.remember("and more", key="a", append=True)
    assert purge_and_follow(first, second, "a").undecided == ["global/a"]
    return pair


@pytest.mark.parametrize("change", ["renamed and edited", "written over", "forgotten", "name taken"])
def test_a_withheld_note_stays_withheld_and_its_purge_takes_nothing_else(withheld, store, other, change):
    first, second = withheld
    file = other / "global/a.md"
    if change == "renamed and edited":
        write(other, "global/z.md", file.read_text() + "Another line")
    if change == "forgotten":
        second.forget("a")
    if change == "name taken":
        first.remember("Something new", key="a")
        first.sync()
    else:
        file.write_text("Something new")
    (name,) = second.sync().undecided
    first.sync()
    assert (traces(store), first.show("a").text) == ([], "Something new")
    second.purge(name)
    exchange(second, first)
    assert (traces(store), traces(other), first.show("a").text) == ([], [], "Something new")


@pytest.mark.parametrize("note", [f"---\ndescription: {SECRET}\n---\n", f"# {SECRET}\n"])
def test_a_note_that_is_only_a_header_or_a_heading_is_followed(pair, store, other, note):
    first, second = pair
    write(store, "global/old.md", note)
    first.list()
    (store / "global/old.md").rename(store / "global/a.md")
    exchange(first, second)
    write(other, "global/a.md", note + "More")
    assert purge_and_follow(first, second, "a").undecided == ["global/a"]
    assert traces(store) == []


def test_copies_of_a_purged_text_do_not_come_back_unasked(pair, store, other):
    first, second = pair
    for text in (SECRET, f"{SECRET}\nConfirmed"):
        write(store, "global/a.md", text)
        exchange(first, second)
    (other / "global/a.md").unlink()
    second.list()
    write(other, "global/first.md", SECRET)
    write(other, "global/pasted.md", f"{SECRET}\nConfirmed\nAnd treated")
    assert purge_and_follow(first, second, "a").undecided == ["global/first", "global/pasted"]
    assert traces(store) == []


def test_undoing_the_deletion_of_what_git_brought_back_does_not_keep_it(pair, store, other):
    first, second = pair
    first.remember(SECRET, key="a")
    exchange(first, second)
    first.purge("a")
    first.sync(force=True)
    git(other, "pull", "-q", "--no-edit", "--no-rebase", "origin", "main")
    (other / "global/a.md").unlink()
    second.undo()
    exchange(second, first)
    assert traces(store) == traces(other) == []


def test_a_committed_index_loses_the_line_and_stashes_survive(pair, store, other):
    first, second = pair
    first.remember(SECRET, key="a")
    git(store, "add", "-f", "global/MEMORY.md")
    git(store, "commit", "-qm", "With the index")
    assert exchange(first, second).ignored == []
    for text in ("older stash", "newer stash"):
        write(other, "global/note.md", text)
        git(other, "stash", "-q")
    purge_and_follow(first, second, "a")
    assert traces(store) == traces(other) == []
    assert git(other, "show", "refs/stash@{1}:global/note.md") == "older stash"


def test_a_lost_scope_and_a_purge_are_asked_about_together(pair, store):
    first, _ = pair
    files = [write(store, f"global/{number}.md", f"Note {number}") for number in range(25)]
    first.sync()
    first.purge("note")
    for file in files:
        file.unlink()
    with pytest.raises(ConflictError, match=r"remove 25 of the 25 memories.*replaces the remote's history"):
        first.sync()


def test_purges_made_by_the_first_release_are_followed_and_spare_what_they_would_have_guessed(tmp_path):
    with tarfile.open(FIXTURES / "format-1/purges.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    folder = tmp_path / "behind"
    git(folder, "remote", "set-url", "origin", tmp_path / "remote")
    behind = Brain(folder)
    result = behind.sync()
    assert (result.purged, result.undecided) == (2, ["global/address"])
    assert sorted(keys(behind.list())) == ["kept", "recipe"]
    assert behind.show("address").text == "I moved to the coast"
    assert traces(folder) == []
    assert_clean(folder)
    newcomer = Brain(tmp_path / "newcomer")
    newcomer.sync(tmp_path / "remote")
    assert sorted(keys(newcomer.list(include_invalid=True))) == ["kept", "recipe"]
    assert b"the coast" not in all_objects(tmp_path / "newcomer")


@pytest.mark.parametrize("order", [1, -1])
def test_two_purges_at_once_agree_when_one_memory_names_the_other(pair, store, other, order):
    first, second = pair
    write(store, "global/old.md", "The first plan\n")
    write(store, "global/new.md", f"---\nsupersedes: [old]\n---\n{SECRET}\n")
    first.list()
    write(store, "global/new.md", "Something else\n")
    exchange(first, second)
    first.purge("old")
    second.purge("new")
    for brain in pair[::order] * 2:
        brain.sync(force=True)
    assert traces(store) == traces(other) == []
    assert keys(first.list()) == keys(second.list()) == ["note"]
