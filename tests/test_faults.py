"""What a full disk, a damaged history, odd files, a wrong clock and each fixed limit do: say so, and lose nothing."""

import errno
import itertools
import os
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pytest

from mdbrain import Brain, InputError, StoreError
from mdbrain.hosts.hook import MAX_EVENT_BYTES, answer
from mdbrain.memory.document import read_document
from mdbrain.memory.header import MAX_HEADER_BYTES, MAX_HEADER_DEPTH
from mdbrain.memory.splice import edit_file
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.layout import Layout
from mdbrain.sync.transport import folder as folder_remote
from mdbrain.transfer.source import MAX_IMPORT_BYTES
from tests.support import SCRIPTS, assert_clean, git, keys, not_on_windows, problems, write

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits or file names")

CPU_SECONDS = 30
SPARE_BYTES = 768 * 1024**2
NOBODY = 65534
YEAR = 365 * 86400


def in_child(action, **limits):
    """Run something in a fork, under caps on its CPU time and on the memory that it may add."""
    import resource

    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
        return
    try:
        if sys.platform == "linux":
            in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            limits["AS"] = in_use + limits.get("AS", SPARE_BYTES)
        for name, value in {"CPU": CPU_SECONDS, "CORE": 0, **limits}.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))
        action()
    except BaseException:  # noqa: BLE001 (the fork must never return into pytest)
        os.write(2, traceback.format_exc().encode())
        os._exit(1)
    os._exit(0)


def fill_disk(patch, after):
    """Fail every call that needs room, once some have gone through. Return a list of those that failed."""
    calls, failed = itertools.count(), []

    def limited(name, real):
        def call(*arguments, **options):
            if (name != "open" or arguments[1] & os.O_CREAT) and next(calls) >= after:
                failed.append(name)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments, **options)

        return call

    for name in ("open", "fsync", "link", "rename", "replace"):
        patch.setattr(os, name, limited(name, getattr(os, name)))
    return failed


def test_a_disk_that_fills_at_any_step_of_a_write_says_truly_whether_it_was_saved(brain, store):
    lines = ["Start."]
    brain.remember(lines[0], key="log")
    for step in itertools.count():
        message = ""
        with pytest.MonkeyPatch.context() as patch:
            failed = fill_disk(patch, step)
            try:
                brain.remember(f"Line {step}.", key="log", append=True)
            except StoreError as error:
                message = str(error)
            assert keys(brain.list()) == ["log"]
        assert not message or os.strerror(errno.ENOSPC) in message
        if not message or "is saved as commit" in message:
            lines.append(f"Line {step}.")
        assert brain.show("log").text.split("\n") == lines
        if not failed:
            break
    assert_clean(store)


@linux_only
@pytest.mark.parametrize("room", [0, 100, 1000, 20_000])
def test_writes_that_are_cut_short_lose_neither_a_memory_nor_a_hand_edit(brain, store, room):
    brain.remember("Use pnpm.", key="tool")
    write(store, "global/hand.md", "Typed by hand.\n")

    def attempt():
        with pytest.raises(StoreError, match="free space"):
            brain.remember("Use yarn. " * 1000, key="tool")

    in_child(attempt, FSIZE=room)
    assert {memory.text for memory in brain.list()} == {"Use pnpm.", "Typed by hand."}
    brain.remember("Use bun.", key="tool")
    assert_clean(store)


@linux_only
@pytest.mark.parametrize("room", [0, 20_000])
def test_a_full_disk_still_lets_a_prompt_see_a_hand_edit(brain, store, room):
    brain.remember("Use pnpm.", key="tool", pin=True)
    write(store, "global/hand.md", "---\npinned: true\n---\nTyped by hand.\n")

    def read():
        assert sorted(keys(brain.list())) == ["hand", "tool"]
        assert b"Typed by hand." in prompt(store, "hello")

    in_child(read, FSIZE=room)


def prompt(store, text):
    return answer(Layout(store), {"hook_event_name": "UserPromptSubmit", "prompt": text}, time.time())


@not_on_windows("Windows has no fork and no file modes")
@pytest.mark.parametrize("state", ["warm", "no cache", "no state folder"])
def test_a_read_only_store_is_read_and_refuses_writes(state):
    # Not in tmp_path, which another user cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        brain = Brain(store)
        brain.remember("Use pnpm.", key="tool", pin=True)
        # This also loads every module, which the other user may have no right to read.
        assert b"pnpm" in prompt(store, "pnpm") and brain.search("pnpm") and not problems(brain)
        write(store, "global/hand.md", "Typed by hand.\n")
        if state == "no cache":
            (store / ".git/mdbrain/cache.sqlite").unlink()
        elif state == "no state folder":
            shutil.rmtree(store / ".git/mdbrain")
        for path in (Path(folder), *Path(folder).rglob("*")):
            path.chmod(0o555 if path.is_dir() else 0o444)

        def use():
            if os.getuid() == 0:
                os.setuid(NOBODY)
            assert keys(brain.search("typed")) == ["hand"]
            assert b"Use pnpm." in prompt(store, "pnpm")
            with pytest.raises(StoreError, match="permissions"):
                brain.remember("Use yarn.", key="tool")

        in_child(use)


@pytest.mark.parametrize("target", ["HEAD", "HEAD:global", "HEAD:global/tool.md"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "noise"])
def test_a_damaged_git_object_is_named_and_the_advice_works(brain, store, target, damage):
    brain.remember("Use pnpm.", key="tool", pin=True)
    name = git(store, "rev-parse", target).strip()
    file = store / ".git/objects" / name[:2] / name[2:]
    data = file.read_bytes()
    file.chmod(0o600)
    file.unlink()
    if damage != "missing":
        file.write_bytes({"empty": b"", "cut": data[: len(data) // 2], "noise": data[::-1]}[damage])
    for _ in ("with the cache", "without it"):
        with pytest.raises(StoreError, match="history is damaged"):
            brain.remember("And corepack.", key="tool", append=True)
        assert brain.show("tool").text == "Use pnpm."
        assert b"Use pnpm." in prompt(store, "pnpm")
        (store / ".git/mdbrain/cache.sqlite").unlink()
    (store / ".git").rename(store.parent / "damaged")
    brain.remember("And corepack.", key="tool", append=True)
    assert brain.show("tool").text == "Use pnpm.\nAnd corepack."
    assert_clean(store)


@pytest.mark.parametrize(
    ("link", "target", "key"),
    [
        ("global/note.md", "note.md", "note"),
        ("global/note.md", "missing.md", "note"),
        ("global/sub", "", "sub/note"),
        ("global/MEMORY.md", "note.md", None),
        ("personality.md", "note.md", None),
    ],
)
def test_a_link_is_reported_and_neither_read_nor_written_through(brain, store, tmp_path, link, target, key):
    outside = write(tmp_path, "outside/note.md", "Private diary.\n")
    brain.remember("Use pnpm.", key="tool")
    (store / link).unlink(missing_ok=True)
    (store / link).symlink_to(outside.parent / target)
    assert f"{link} is a link" in problems(brain)
    if key:
        with pytest.raises(InputError, match="link"):
            brain.remember("Overwritten.", key=key)
    brain.remember("Use ruff.", key="lint")
    assert keys(brain.list()) == ["lint", "tool"]
    assert [file.read_text() for file in outside.parent.iterdir()] == ["Private diary.\n"]
    assert_clean(store)


@pytest.mark.parametrize("link", ["global/loop", "personality.md", "config.toml"])
def test_a_link_to_itself_stops_nothing(brain, store, link):
    brain.remember("Use pnpm.", key="tool", pin=True)
    (store / link).symlink_to(store / link)
    assert b"Use pnpm." in prompt(store, "pnpm")
    assert (link in problems(brain)) == (link != "global/loop")


@linux_only
@pytest.mark.parametrize(
    ("name", "content"),
    [
        (b"latin.md", b"caf\xe9\n"),
        (b"wide.md", "Tea.".encode("utf-16-le")),
        (b"caf\xe9.md", b"Tea.\n"),
        (b"caf\xe9/note.md", b"Tea.\n"),
    ],
)
def test_what_is_not_utf8_is_reported_and_left_alone(brain, store, name, content):
    brain.remember("Use pnpm.", key="tool")
    file = write(store, "global/" + os.fsdecode(name), content)
    assert "not UTF-8" in problems(brain)
    brain.remember("Use ruff.", key="lint")
    assert keys(brain.list()) == ["lint", "tool"]
    assert file.read_bytes() == content
    assert_clean(store)


@pytest.mark.parametrize("jumps", [(YEAR, 0), (-YEAR, 0), (80 * YEAR, -50 * YEAR)])
def test_a_clock_that_jumps_loses_no_edit_and_keeps_history_in_order(brain, store, monkeypatch, jumps):
    brain.remember("Version 0.", key="note")
    real_ns = time.time_ns
    commits = []
    for number, jump in enumerate(jumps):
        monkeypatch.setattr(time, "time_ns", lambda jump=jump: real_ns() + jump * 10**9)
        monkeypatch.setattr(time, "time", lambda: time.time_ns() / 10**9)
        for text in (f"By hand {number}a.", f"By hand {number}b."):
            write(store, "global/note.md", text + "\n")
            assert brain.show("note").text == text
        commits.append(brain.remember(f"Version {number + 1}.", key="note").commit)
    assert [step.commit for step in brain.history() if step.commit in commits] == commits[::-1]
    brain.undo()
    assert brain.show("note").text == "By hand 1b."
    assert_clean(store)


def filled(unit, size, start="", end=""):
    room = size - len((start + end).encode())
    return start + unit * (room // len(unit.encode())) + end


@linux_only
@pytest.mark.parametrize("unit", ["word ", "a", "中", "[", "password "])
def test_a_file_just_under_the_limit_is_searched_and_one_over_it_is_held(brain, store, unit):
    write(store, "global/under.md", filled(unit, MAX_FILE_BYTES, "Zebra "))
    over = write(store, "global/over.md", "Zebra ".ljust(MAX_FILE_BYTES + 1, "a"))

    def use():
        assert keys(brain.search("zebra")) == ["under"]
        assert "global/over.md is over the limit of 1 MiB" in problems(brain)
        with pytest.raises(InputError, match="1 MiB"):
            brain.remember("Short.", key="over")

    in_child(use)
    assert over.stat().st_size == MAX_FILE_BYTES + 1


def header(rule, unit, start="", end="", size=MAX_HEADER_BYTES):
    return f"{rule}\n{filled(unit, size - 1, start, end)}\n{rule}\nZebra.\n"


def nested(rule, levels):
    return f"{rule}\na{':' if rule == '---' else ' ='} {'[' * (levels - 1)}{']' * (levels - 1)}\n{rule}\nZebra.\n"


HEADERS = {
    "at the size limit": (header("---", "x", "a: "), ""),
    "over the size limit": (header("---", "x", "a: ", size=MAX_HEADER_BYTES + 1), "limit of 64 KiB"),
    "YAML at the depth limit": (nested("---", MAX_HEADER_DEPTH), ""),
    "YAML over the depth limit": (nested("---", MAX_HEADER_DEPTH + 1), "limit of 32 levels"),
    "TOML at the depth limit": (nested("+++", MAX_HEADER_DEPTH), ""),
    "TOML over the depth limit": (nested("+++", MAX_HEADER_DEPTH + 1), "limit of 32 levels"),
    "TOML nearly as deep as the stack": (nested("+++", 400), "limit of 32 levels"),
    "YAML brackets": (header("---", "[", "a: "), "nest"),
    "YAML repeats": (header("---", "a: b\n"), "given twice"),
    "TOML brackets": (header("+++", "[", "a = "), "limit of 32 levels"),
    "TOML dotted key": (header("+++", "a.", end="a = 1"), "limit of 32 levels"),
    "TOML quoted dotted key": (header("+++", '"\\"" . ', end="a = 1"), "limit of 32 levels"),
    "TOML dotted table": (header("+++", "a.", "[", "a]"), "limit of 32 levels"),
    "TOML long number": (header("+++", "9", "a = "), "not valid TOML"),
    "TOML long hexadecimal number": (header("+++", "f", "a = 0x"), "not valid TOML"),
}


@linux_only
@pytest.mark.parametrize(("content", "reason"), HEADERS.values(), ids=HEADERS)
def test_a_header_past_a_limit_is_reported_and_its_text_still_found(brain, store, content, reason):
    write(store, "global/note.md", content)

    def use():
        assert keys(brain.search("zebra")) == ["note"]
        assert reason in problems(brain) if reason else not problems(brain)

    in_child(use)
    assert (store / "global/note.md").read_text() == content


def test_a_toml_header_that_can_be_read_but_not_edited_is_left_alone():
    data = b"+++\ntitle = 'Tea'\n\r+++\nTea.\n"
    assert not read_document(data).problems
    with pytest.raises(InputError, match="left alone"):
        edit_file("global/tea.md", data, {"pinned": True})


@linux_only
@pytest.mark.parametrize(("unit", "excess"), [("word ", 0), ("中", 0), ("}", 0), ("a", 1)])
def test_an_event_at_the_limit_is_answered_and_one_over_it_is_reported(brain, tmp_path, unit, excess):
    brain.remember("Use pnpm.", pin=True)
    start = '{"hook_event_name": "UserPromptSubmit", "prompt": "'
    event = write(tmp_path, "event.json", filled(unit, MAX_EVENT_BYTES + excess, start, '"}'))
    output = tmp_path / "output.json"

    def become_the_hook():
        os.dup2(os.open(event, os.O_RDONLY), 0)
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), 1)
        os.execv(SCRIPTS / "mdbrain-hook", ["mdbrain-hook"])

    in_child(become_the_hook)
    assert ("Use pnpm." in output.read_text()) == (not excess)
    assert ("limit of 8 MiB" in problems(brain)) == bool(excess)


@linux_only
@pytest.mark.parametrize(
    ("start", "unit", "end", "excess", "reason"),
    [
        ('[{"memory": "Tea."}', " ", "]", 0, ""),
        ('[{"memory": "Tea."}', " ", "]", 1, "limit of 128 MiB"),
        ("", "[", "", 0, "nested too deeply"),
        ("[", "{},", "{}]", 0, "not enough memory"),
    ],
)
def test_an_import_near_the_limit_is_previewed_or_refused(brain, tmp_path, start, unit, end, excess, reason):
    file = write(tmp_path, "dump.json", filled(unit, MAX_IMPORT_BYTES + excess, start, end))

    def preview():
        if not reason:
            assert len(brain.import_memories(file).added) == 1
            return
        with pytest.raises(InputError, match=reason):
            brain.import_memories(file)

    in_child(preview)
    file.unlink()


@linux_only
def test_an_index_with_an_endless_link_is_imported_in_time(brain, tmp_path):
    file = write(tmp_path, "notes/MEMORY.md", filled(".md#", MAX_FILE_BYTES, "[a]("))
    in_child(lambda: brain.import_memories(file))


def test_a_push_that_lands_during_a_fetch_is_not_taken_for_damage(brain, store, tmp_path, monkeypatch):
    other = Brain(tmp_path / "other")
    brain.sync(tmp_path / "remote")
    other.remember("Use pnpm.", key="tool")
    other.sync(tmp_path / "remote")
    pack_data = folder_remote.pack_data

    def fetch_then_push(*arguments):
        monkeypatch.setattr(folder_remote, "pack_data", pack_data)
        fetched = pack_data(*arguments)
        other.remember("Use ruff.", key="lint")
        other.sync()
        return fetched

    monkeypatch.setattr(folder_remote, "pack_data", fetch_then_push)
    brain.remember("Use uv.", key="python")
    brain.sync()
    assert sorted(keys(brain.list())) == ["lint", "python", "tool"]
    assert_clean(store)
