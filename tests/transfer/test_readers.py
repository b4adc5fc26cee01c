import json
import os

import pytest

from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.personality_file import read_state
from mdbrain.operations.write.tombstones import salted_digest
from mdbrain.settings import TRAITS
from mdbrain.transfer.readers.detect import read_source
from mdbrain.transfer.source import MAX_IMPORT_BYTES
from tests.support import write

WHEN = "2025-04-05T06:07:08.000Z"
SECONDS = 1743833228
TEA = "I drink 绿茶"


def dsh_brain(*memories, **rest):
    records = [{"scope": "global", "createdAt": WHEN, "updatedAt": WHEN, **memory} for memory in memories]
    return json.dumps({"schemaVersion": 1, "memories": records, **rest}, indent=1, ensure_ascii=False)


PROFILE = f"""# User Memory
<!-- pinned-keys: %5B%22drink%22%5D -->

## updated-at
{WHEN}

## drink
<!-- ts: {WHEN} -->
{TEA}
\\## daily

## desk
<!-- invalid: {WHEN} | moved | twice -->
Sits upstairs
"""
GRAPH = (
    '{"type":"entity","name":"Kiln","entityType":"tool","observations":["Runs\u2028hot"]}\n'
    '{"type":"relation","from":"Kiln","to":"Shed","relationType":"stands_in"}\n'
    '{"type":"relation","from":"Ada","to":"Kiln","relationType":"owns"}'
)
EXPORT = {"format": "dsh-user-memory", "version": 1, "profile": [{"key": "drink", "value": TEA, "updatedAt": ""}]}
SAMPLES = [
    ("dsh-brain", "a.json", dsh_brain({"text": TEA}), [TEA]),
    ("dsh-user-memory", "a.json", json.dumps(EXPORT, indent=1), [TEA]),
    ("dsh-user-memory", "a.md", PROFILE, [f"{TEA}\n## daily", "Sits upstairs"]),
    ("markdown", "user.md", f"---\ntype: user\n---\n{TEA}\nDaily\n", [f"{TEA}\nDaily"]),
    ("markdown", "MEMORY.md", f"# Notes\n- [A](a.md) — first\n{TEA}\n", [f"# Notes\n{TEA}"]),
    ("mcp-memory", "a.json", GRAPH, ["# Ada\n\n- owns [[Kiln]]", "# Kiln\n\n- Runs\u2028hot\n- stands_in [[Shed]]"]),
    ("mem0", "a.json", json.dumps({"results": [{"memory": TEA, "created_at": WHEN}]}, indent=1), [TEA]),
    ("mem0", "a.json", json.dumps([{"memory": TEA, "updated_at": None}], indent=1), [TEA]),
]


def take(brain, origin, **options):
    return brain.import_memories(origin, token=brain.import_memories(origin, **options).token, **options)


def documents(source):
    return {item.name: read_document(item.data) for item in source.items}


def damaged(source):
    return [label for label, _ in source.damaged]


@pytest.mark.parametrize("is_windows", [False, True])
@pytest.mark.parametrize(("form", "name", "content", "texts"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
def test_each_format_is_imported_once(brain, home, form, name, content, texts, is_windows):
    file = write(home, name, "\ufeff" + content.replace("\n", "\r\n") if is_windows else content)
    result = take(brain, file)
    assert (result.format, result.blocked) == (form, [])
    assert sorted(memory.text for memory in brain.list(include_invalid=True)) == texts
    again = brain.import_memories(file)
    assert (again.added, again.conflicts, len(again.unchanged)) == ([], [], len(texts))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"notes": []}', "not in a format"),
        ("", "not in a format"),
        ('{\n"schemaVersion": 1,\n"memories": [', "line 3"),
        ('{"schemaVersion": 1, "memories": {}}', "not a list"),
        ('{"format": "mdbrain-export", "version": 1, "workspaces": []}', "`workspaces` is not"),
        ('{"format": "dsh-memory-import-backup"}', "rollback journal"),
        (GRAPH.encode("utf-16"), "not UTF-8"),
        (dsh_brain({"text": TEA}).encode("gbk"), "not UTF-8"),
    ],
)
def test_a_refusal_names_its_cause(home, content, cause):
    with pytest.raises(InputError, match=cause):
        read_source(write(home, "brain.json", content))


def test_missing_and_oversized_sources_are_refused(home):
    with pytest.raises(InputError, match="Cannot read"):
        read_source(home / "absent")
    os.truncate(write(home, "big.md", ""), MAX_IMPORT_BYTES + 1)
    for origin in (home, home / "big.md"):
        with pytest.raises(InputError, match="import limit"):
            read_source(origin)


def test_dsh_brain_keeps_style_out_of_prompts_and_names_damage(home):
    style = {"text": "Be brief", "key": "brief", "kind": "preference", "personalityTraits": ["verbosity"]}
    personality = {"traits": dict.fromkeys(TRAITS, 0.7), "frozen": True}
    write(home, "brain.json", dsh_brain({"text": TEA, "updatedAt": "soon"}, style, personality=personality))
    write(home, "brain.sqlite", "")
    source = read_source(home)
    brief = documents(source)["brief.md"]
    assert (brief.kind, brief.source, brief.created) == ("style", "learned", SECONDS)
    assert damaged(source) == ["memory 1"]
    assert "stale" in source.warnings[0]
    assert read_state(source.personality).traits == personality["traits"]


def test_dsh_brain_tombstones_block_learning(brain, home, project):
    said = ["I prefer tabs", "This project uses Zig"]
    texts = [brain.learn(text, dry_run=True)[0].text.lower() for text in said]
    record = {"text": "Ships on Fridays", "scope": "workspace", "workspace": "d:\\kiln"}
    digests = [salted_digest("", texts[0]), salted_digest("d:\\kiln", texts[1])]
    take(brain, write(home, "a.json", dsh_brain(record, tombstones=digests)), maps={"d:\\kiln": project})
    for text in said:
        brain.learn(text)
    assert [memory.text for memory in brain.list()] == ["Ships on Fridays"]


def test_user_memory_folder_keeps_pins_projects_and_invalid_entries(home):
    write(home, "user.md", PROFILE)
    write(home, "consolidation-log.md", "Merged two")
    write(home, "workspace/ab12/MEMORY.md", "# Workspace Memory\r\n<!-- ws: /opt/kiln -->\r\n\r\n## glaze\r\nThin")
    write(home, "workspace/ab12/glaze.md", f"# glaze\n<!-- ts: {WHEN} -->\nThin\n\n  \\coats\n\\\\share")
    source = read_source(home)
    found = documents(source)
    assert (len(found), source.damaged, source.items[-1].project) == (3, [], "/opt/kiln")
    assert (found["drink.md"].pinned, found["drink.md"].updated) == (True, SECONDS)
    assert (found["desk.md"].invalid, found["desk.md"].invalid_reason) == (True, "moved | twice")
    assert found["glaze.md"].text == "Thin\n\n  \\coats\n\\share"


def test_markdown_folder_keeps_bytes_and_follows_no_link(home):
    folder = home / "projects" / "-opt-kiln" / "memory"
    note = write(folder, "sub/note.md", b"\xef\xbb\xbfFires at dawn\r\n")
    os.utime(note, (SECONDS, SECONDS))
    write(folder, "MEMORY.md", "# Index\n\n## Work\n- [Note](sub/note.md) — dawn\n")
    write(folder, ".trash/old.md", "Gone")
    write(folder, "person.md", "---\ntype: schema\n---\nFields")
    write(folder, "big.md", "a" * (1024**2 + 1))
    (folder / "link.md").symlink_to(write(home, "outside.md", "Private"))
    source = read_source(folder)
    [item] = source.items
    assert (item.name, item.data, item.project) == ("sub/note.md", note.read_bytes(), "-opt-kiln")
    assert item.times == (SECONDS, SECONDS)
    assert damaged(source) == ["link.md", "big.md"]
    assert "person.md" in source.warnings[0]


def test_damaged_graph_lines_are_named_and_the_rest_read(home):
    source = read_source(write(home, "graph", f'{{"type":"entity"}}{{}}\n{GRAPH}\n{{"type":"Entity"}}\n{{"type":"ent'))
    assert damaged(source) == ["line 1", "line 5", "line 6"]
    assert list(documents(source)) == ["Kiln.md", "Ada.md"]


@pytest.mark.parametrize(
    ("page", "warning"),
    [
        ({"results": [{"memory": TEA}] * 20}, "exactly 20"),
        ({"results": [{"memory": TEA}], "next": "page-2"}, "one page"),
        ({"results": [{"memory": TEA, "user_id": name} for name in "ab"]}, "2 users"),
    ],
)
def test_mem0_warns_of_a_partial_or_mixed_dump(home, page, warning):
    assert warning in read_source(write(home, "a.json", json.dumps(page))).warnings[0]
