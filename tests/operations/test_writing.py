import pytest

from mdbrain import Brain, InputError, NotFoundError, SecretError
from tests.support import assert_clean, git, hook, keys, problems, write

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I prefer tabs", "i  prefer TABS."),
        ("Don't use the cache", "Do not use a cache!"),
        ("Run `make test` first", "Please run make test first"),
        ("我喜欢简洁的回答", "我喜欢简洁回答。"),
    ],
)
def test_a_repeat_merges(brain, first, second):
    saved = brain.remember(first)
    again = brain.remember(second)
    assert (again.merged, again.id) == (True, saved.id)
    assert [memory.text for memory in brain.list()] == [first]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I like tabs", "I don't like tabs"),
        ("Port 7100", "Port 7101"),
        ("Python 3.11", "Python 31.1"),
        ("tabs over spaces", "spaces over tabs"),
        ("Write C", "Write C++"),
        ("Run ls -r", "Run ls -R"),
        ("Use plan A", "Use plan"),
        ("我喜欢猫", "我不喜欢猫"),
        ("不要，用tabs", "不要用tabs"),
        ("No, use tabs", "No use tabs"),
        ("The delimiter is ;", "The delimiter is ,"),
        ("Run git add .", "Run git add"),
        ("Limit 10 Mb", "Limit 10 MB"),
        ("x is 10²", "x is 102"),
        ("Name it userId", "Name it userid"),
    ],
)
def test_a_different_statement_never_merges(brain, first, second):
    brain.remember(first)
    assert not brain.remember(second).merged
    assert len(brain.list()) == 2


def test_scopes_do_not_merge(brain):
    brain.remember("Use pnpm")
    assert brain.remember("Use pnpm", scope="workspace").id == "workspace/use-pnpm"
    with pytest.raises(InputError, match="global/use-pnpm or workspace/use-pnpm"):
        brain.show("use-pnpm")


def test_two_texts_with_one_opening_both_remain(brain):
    opening = "one two three four five six seven "
    assert brain.remember(opening + "red").id + "-2" == brain.remember(opening + "blue").id


def test_the_same_key_replaces_and_revives(brain):
    brain.remember("tag first", key="Release")
    brain.invalidate("release", reason="old")
    assert brain.list() == []
    change = brain.remember("announce after", key="release")
    assert (change.id, change.action, change.restored) == ("global/Release", "replaced", True)
    assert [(memory.text, memory.invalid_reason) for memory in brain.list()] == [("announce after", "")]


def test_invalidate_then_restore_gives_the_same_bytes(brain, store):
    content = b"\xef\xbb\xbf---\r\nname: editor # mine\r\n---\r\nUses Helix"
    file = write(store, "global/editor.MD", content)
    brain.invalidate("editor", reason="a: b #c")
    assert brain.show("editor").invalid_reason == "a: b #c"
    brain.restore("editor")
    assert file.read_bytes() == content


def test_updating_the_text_changes_only_it_and_the_time(brain, store):
    write(store, "global/a.md", "---\nzone: eu # billing\napp: shop\n---\nold\n")
    brain.update("a", "new")
    changed = [line[:9] for line in brain.diff().splitlines()[2:] if line[0] in "+-"]
    assert changed == ["+updated:", "-old", "+new"]


def test_adding_a_tag_keeps_the_indent_and_final_newline(brain, store):
    file = write(store, "global/a.md", "---\ntags: [x]\n---\n    make all\n")
    brain.update("a", tags=['["db","ops"]'])
    assert file.read_text() == "---\ntags: [x, db, ops]\n---\n    make all\n"


def test_a_bad_header_is_never_edited_and_stalls_nothing(brain, store):
    content = "---\nname: deploy\ndescription: Rule: tag first\n---\nBody about zebras"
    file = write(store, "global/a.md", content)
    brain.list()
    write(store, "global/b.md", "Giraffes")
    assert keys(brain.search("zebras")) == ["a"]
    assert keys(brain.search("giraffe")) == ["b"]
    assert brain.status().attention == ["global/a.md"]
    assert "global/a.md line 3" in problems(brain)
    with pytest.raises(InputError, match="line 3"):
        brain.invalidate("a")
    assert file.read_text() == content


def test_an_expired_memory_is_hidden_until_restored(brain):
    brain.remember("Freeze deploys", key="freeze", expires="2001-01-01")
    assert brain.list() == []
    assert brain.list(include_invalid=True)[0].state == "expired"
    brain.restore("freeze")
    assert brain.list()[0].expires is None


def test_forget_leaves_a_tombstone_that_remember_lifts(brain, store):
    brain.forget(brain.remember("Staging is on port 7100").id)
    assert [file.read_text().strip() for file in (store / "global/.forgotten").iterdir()] == [""]
    with pytest.raises(NotFoundError):
        brain.show("staging-is-on-port-7100")
    brain.remember("staging is on port 7100.")
    assert ".forgotten" not in git(store, "ls-files")
    assert_clean(store)


def test_appends_count_towards_the_size_limit(brain):
    brain.configure({"store.max_memory_bytes": 20})
    brain.remember("x" * 15, key="log")
    with pytest.raises(InputError, match="max_memory_bytes"):
        brain.remember("y" * 15, key="log", append=True)
    assert brain.show("log").text == "x" * 15


@pytest.mark.parametrize("arguments", [{"text": TOKEN}, {"text": "x", "key": TOKEN}, {"text": "x", "tags": [TOKEN]}])
def test_a_secret_is_refused_by_kind_without_being_repeated(brain, arguments):
    with pytest.raises(SecretError, match="GitHub token") as refusal:
        brain.remember(**arguments)
    assert TOKEN not in str(refusal.value)
    assert brain.list() == []


def test_a_hand_written_secret_stays_out_of_git_and_prompts(brain, store):
    file = write(store, "global/ci [1].md", f"Deploy with {TOKEN}")
    assert "Deploy with [credential left out]" in hook("deploy")
    assert "global/ci [1].md line 1" in problems(brain)
    with pytest.raises(InputError, match="held out"):
        brain.remember("other", key="CI [1]")
    git(store, "add", "-A")
    assert "ci" not in git(store, "ls-files")
    assert file.read_text() == f"Deploy with {TOKEN}"
    file.write_text(f"---\nallow_secret: true\n---\nDeploy with {TOKEN}")
    assert keys(brain.list()) == ["ci [1]"]
    assert_clean(store)


def test_a_file_over_the_limit_is_named_and_left_alone(brain, store):
    write(store, "global/big.md", "word " * 250_000)
    assert brain.list() == []
    assert "global/big.md is over the limit of 1 MiB" in problems(brain)


def test_without_a_workspace_only_global_is_in_reach(store):
    with Brain(store) as brain, pytest.raises(InputError, match="no workspace"):
        brain.remember("x", scope="workspace")
