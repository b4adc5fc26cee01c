import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdbrain import Brain, ConflictError, InputError
from tests.support import assert_clean, keys, make_project, write


def imported(brain, source, **options):
    return brain.import_memories(source, token=brain.import_memories(source, **options).token, **options)


def memories(brain):
    return sorted((replace(memory, path="") for memory in brain.list(include_invalid=True)), key=lambda item: item.id)


@pytest.fixture
def other(tmp_path):
    return Brain(tmp_path / "other")


@pytest.fixture
def bundle(brain, tmp_path):
    brain.remember("Use pnpm", key="pm")
    return brain.export(tmp_path / "out.json").path


HEADERS = [
    "",
    "\ufeff---\r\nzone: eu # c\r\ninvalid: 2026-01-01\r\n---\r\n",
    "---\ncreated: 2020-02-02\na: b: c\n---\n",
]


@settings(max_examples=15)
@given(
    st.dictionaries(
        st.sampled_from(["a.md", "sub/B.MD", "部署 café.md", "sub/MEMORY.md"]),
        st.tuples(st.sampled_from(HEADERS), st.text("ab 好\n\r-#", max_size=12), st.integers(10**8, 10**9)),
    )
)
def test_export_then_import_gives_the_same_memories(files):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first, second = Brain(folder / "first"), Brain(folder / "second")
        for path, (header, text, time) in files.items():
            os.utime(write(folder, f"first/global/{path}", header + text), (time, time))
        first.forget(first.remember("gone").id)
        first.export(folder / "out.json")
        imported(second, folder / "out.json")
        second.reindex()
        assert memories(second) == memories(first)
        for path in files:
            assert (folder / "second/global" / path).read_bytes() == (folder / "first/global" / path).read_bytes()
        assert second.learn("Remember that gone") == []
        assert imported(second, folder / "out.json").commit is None


def test_an_export_is_private_and_overwrites_nothing(brain, bundle, store, tmp_path):
    assert os.name == "nt" or os.stat(bundle).st_mode & 0o077 == 0
    with pytest.raises(InputError, match="already exists"):
        brain.export(bundle)
    with pytest.raises(InputError, match="inside the store"):
        brain.export(store / "global/x.md", force=True)
    brain.export(bundle, format="markdown", force=True)
    assert "### pm" in Path(bundle).read_text()


def test_a_preview_writes_nothing_and_its_token_is_for_that_state_only(other, bundle, tmp_path):
    preview = other.import_memories(bundle)
    assert (preview.added, "+Use pnpm" in preview.diff, other.list()) == (["global/pm"], True, [])
    with pytest.raises(ConflictError):
        other.import_memories(bundle, token=preview.token, policy="use-imported")
    other.remember("Use npm", key="pm")
    with pytest.raises(ConflictError):
        other.import_memories(bundle, token=preview.token)
    assert imported(other, bundle).conflicts == ["global/pm"]
    assert other.show("pm").text == "Use npm"
    imported(other, bundle, policy="use-imported")
    assert other.show("pm").text == "Use pnpm"
    other.undo()
    assert other.show("pm").text == "Use npm"
    assert_clean(tmp_path / "other")


def test_import_does_not_revive_a_forgotten_memory(brain, bundle):
    brain.forget("pm")
    assert "forgotten" in imported(brain, bundle).blocked[0].reason
    assert brain.list() == []


def test_import_refuses_to_exceed_the_limit(other, bundle):
    other.configure({"store.max_memories": 1})
    other.remember("mine")
    with pytest.raises(InputError, match="max_memories"):
        imported(other, bundle)
    assert keys(other.list()) == ["mine"]


def test_a_project_maps_by_its_remote_or_by_hand(brain, store, other, tmp_path):
    Brain(store, make_project(tmp_path / "a", "git@example.invalid:x/api.git")).remember("api", scope="workspace")
    brain.remember("shop", scope="workspace")
    brain.remember("mine")
    brain.set_personality({"humor": 0.9})
    bundle = brain.export(tmp_path / "out.json").path
    (unmatched,) = imported(other, bundle, skip_profile=True).unmatched
    clone = make_project(tmp_path / "b", "https://example.invalid/x/api")
    assert keys(Brain(tmp_path / "other", clone).list()) == ["api"]
    assert other.personality().traits["humor"] == 0.5
    with pytest.raises(InputError, match="not a project"):
        other.import_memories(bundle, maps={unmatched: tmp_path / "absent"})
    imported(other, bundle, maps={unmatched: tmp_path}, take_personality=True)
    assert keys(Brain(tmp_path / "other", tmp_path).list(scope="workspace")) == ["shop"]
    assert other.personality().traits["humor"] == 0.9


def test_names_never_escape_and_damage_is_named(other, bundle, tmp_path):
    document = json.loads(Path(bundle).read_text())
    good = document["memories"][0]
    names = ["../../evil.md", "/abs.md", ".git/config", "MEMORY.md", "a\\b.md"]
    document["memories"] = [good | {"file": name, "content": f"text {n}"} for n, name in enumerate(names)]
    document["memories"] += [{"file": 3}, good | {"content": "not\0text"}]
    Path(bundle).write_text(json.dumps(document))
    result = imported(other, bundle)
    assert sorted(keys(other.list())) == ["a-b", "abs", "evil", "git-config", "memory-note"]
    assert [item.item for item in result.blocked] == ["memory 6", "global/pm.md"]
    assert_clean(tmp_path / "other")


def test_the_command_needs_the_token(cli, brain, bundle):
    brain.undo()
    assert "--token" in cli("import", bundle, "--apply", fails=True)
    token = cli("import", bundle).split()[-1]
    assert "Imported." in cli("import", bundle, "--apply", "--token", token)


def test_transfer_tools_exist_only_when_allowed_and_keep_to_the_chat(tool, brain, store, project, tmp_path):
    Brain(store, tmp_path).remember("theirs", scope="workspace")
    brain.remember("ours", scope="workspace")
    assert "no tool named" in tool("brain_export", file="out.json", fails=True)
    brain.configure({"tools.allow_transfer": True})
    assert tool("brain_export", file="out.json") == {"memories": 1}
    assert "already exists" in tool("brain_export", file="out.json", fails=True)
    brain.undo()
    preview = tool("brain_import", source=str(project / "out.json"))
    assert brain.list() == []
    assert tool("brain_import", source="out.json", token=preview["token"])["added"] == 1
