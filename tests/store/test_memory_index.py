"""MEMORY.md, the generated index of a scope."""

import re

import pytest

from tests.support import assert_clean, git, write

INDEX = "global/MEMORY.md"


def listed(store):
    return re.findall(r"(?m)^- \[(.*?)\]", (store / INDEX).read_text("utf-8"))


@pytest.mark.parametrize("text", ["Short", "很长的描述" * 40], ids=["by lines", "by bytes"])
def test_the_index_fits_hosts_limits_and_says_how_many_it_left_out(brain, store, text):
    for number in range(299):
        write(store, f"global/n{number}.md", f"{text} {number}\n")
    write(store, "global/z.md", "---\npinned: true\nupdated: 2001-01-01\n---\nPinned\n")
    brain.list()
    index = (store / INDEX).read_bytes()
    assert len(index) <= 25_000
    assert len(index.splitlines()) <= 200
    assert listed(store)[0] == "z"
    assert f"\n{300 - len(listed(store))} more left out".encode() in index


def test_valid_memories_are_listed_pinned_first_then_newest(brain, store):
    for key in ("pinned", "old", "hidden", "new"):
        brain.remember(f"About {key}", key=key, pin=key == "pinned")
    brain.invalidate("hidden")
    assert listed(store) == ["pinned", "new", "old"]
    assert "- [new](new.md) — About new\n" in (store / INDEX).read_text("utf-8")
    assert "MEMORY" not in git(store, "ls-files")


def test_a_deleted_index_comes_back(brain, store):
    brain.remember("First", key="a")
    (store / INDEX).unlink()
    brain.list()
    assert listed(store) == ["a"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_text_typed_into_a_stale_editor_buffer_is_saved_once_and_alone(brain, store, line_end):
    brain.remember("Soon forgotten", key="gone")
    buffer = ((store / INDEX).read_bytes() + b"Deploy on Fridays\n").replace(b"\n", line_end)
    brain.forget("gone")
    brain.remember("Newer", key="newer")
    for _ in range(2):
        write(store, INDEX, buffer)
        assert sorted(memory.text for memory in brain.list()) == ["Deploy on Fridays", "Newer"]
        assert len(listed(store)) == 2
    assert "Deploy on Fridays" in git(store, "show", "HEAD")
    assert_clean(store)


def test_a_secret_typed_into_the_index_is_neither_saved_nor_overwritten(brain, store):
    brain.remember("First", key="a")
    typed = (store / INDEX).read_bytes() + b"ghp_" + b"a1B2c3D4e5F6" * 3
    write(store, INDEX, typed)
    brain.remember("Second", key="b")
    assert (store / INDEX).read_bytes() == typed
    assert "ghp_" not in git(store, "log", "-p")
    assert brain.status().attention == [INDEX]


ENTRY = r"(?m)^- \[(.*?)\]\((.*?)\) — "
RESTYLINGS = {
    "rewritten link": lambda text: text.replace("(a.md)", "(notes/new%20name%20(2).md)"),
    "wiki links": lambda text: re.sub(ENTRY, r"- [[\1]] — ", text),
    "wiki links with labels": lambda text: re.sub(ENTRY, r"* [[\2|\1]] - ", text),
    "numbered and bold": lambda text: re.sub(ENTRY, r"1.  **[\1](<./\2>)**: ", text),
    "reference links": lambda text: re.sub(ENTRY, r"- [\1][\1] -- ", text) + "\n[a]: a.md\n[b]: b.md\n",
    "wrapped": lambda text: text.replace("About ", "About\n  ").replace("is saved ", "is\nsaved "),
    "no footer": lambda text: text[: text.index("<!--")],
    "escaped footer": lambda text: text.replace("<!--", "\\<!--"),
    "underlined heading": lambda text: text.replace("# Memory index", "Memory Index\n============"),
    "header": lambda text: "---\ndate modified: 2026-01-02\ntags:\n  - index\n---\n" + text,
}


@pytest.mark.parametrize("prose", ["", "Deploy on Fridays, as [a](a.md) says.\n- [Wiki](https://example.com) — ours"])
@pytest.mark.parametrize("restyle", RESTYLINGS.values(), ids=RESTYLINGS)
def test_no_restyled_line_becomes_a_memory_but_prose_does(brain, store, restyle, prose):
    for key in "ab":
        brain.remember(f"About {key}", key=key)
    write(store, INDEX, restyle((store / INDEX).read_text("utf-8")) + prose)
    texts = [memory.text for memory in brain.list() if memory.key not in ("a", "b")]
    assert texts == ([prose] if prose else [])
    brain.remember("Later", key="c")
    assert len(listed(store)) == 3 + len(texts)


def test_an_index_that_left_some_out_is_known_without_its_footer(brain, store):
    for number in range(210):
        write(store, f"global/n{number}.md", f"Note {number}\n")
    brain.list()
    text = (store / INDEX).read_text("utf-8")
    write(store, INDEX, text[: text.index("<!--")].replace("- [", "* ["))
    assert brain.status().counts["global"] == 210


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        (". Ask Sam first", "Ask Sam first"),
        ("\n- [[Sam]] - my manager", "- [[Sam]] - my manager"),
        ("\n  Soon", "Soon"),
    ],
)
def test_text_typed_at_the_end_of_a_line_or_below_it_is_saved(brain, store, typed, saved):
    brain.remember("About a", key="a")
    write(store, INDEX, (store / INDEX).read_text("utf-8").replace("About a", "About a" + typed))
    assert sorted(memory.text.strip() for memory in brain.list()) == sorted(["About a", saved])


@pytest.mark.parametrize("name", ["MEMORY (conflicted copy).md", "MEMORY 2.md", "MEMORY-LAPTOP.md"])
def test_a_copy_of_the_index_is_reported_and_not_served(brain, store, name):
    brain.remember("About a", key="a")
    write(store, f"global/{name}", (store / INDEX).read_bytes())
    assert [memory.key for memory in brain.list()] == ["a"]
    assert brain.status().attention == [f"global/{name}"]
    assert_clean(store)
