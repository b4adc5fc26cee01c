"""These need the semantic extra, and the default model in the folder that MDBRAIN_TEST_MODEL names."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from mdbrain import Brain, InputError
from mdbrain.hosts.event_tool import answer_event
from mdbrain.hosts.tools.calls import call_tool
from mdbrain.jobs.runner import run_due_jobs
from mdbrain.semantic.resident import with_background_encoder
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from mdbrain.store.warm import Warm
from tests.support import keys, require, write

PROMPT = "recommend a seafood restaurant"


def test_meaning_finds_what_keywords_cannot_and_its_vectors_are_only_cache(brain, cli, store, home):
    require(os.environ.get("MDBRAIN_TEST_MODEL"), "the semantic extra and MDBRAIN_TEST_MODEL")
    # As in a command or a hook, no query loads the model.
    brain._store = replace(brain._store, encoder=None)
    for key, text in {"food": "I cannot eat fish or shrimp", "editor": "Uses Helix", "ci": "CI runs nightly"}.items():
        brain.remember(text, key=key)
    brain.configure({"search.semantic": True, "search.semantic_model": os.environ["MDBRAIN_TEST_MODEL"]})
    brain.configure({"context.profile_bytes": 0})
    assert (brain.search(PROMPT), keys(brain.search("helix"))) == ([], ["editor"])
    assert "reindex` has set up" in cli("status")
    assert " reindex` has set up" in cli("doctor")

    brain.remember("我养了一只猫，叫团子", key="cat")
    brain.reindex()
    assert (brain.status().search, brain.status().unembedded) == ("semantic", 0)
    assert brain.context("translate this to chinese").recalled == []
    assert keys(brain.search(PROMPT))[0] == "food"
    assert brain.context("fix the failing parser").recalled == []
    script = "import sys; from mdbrain.hosts.hook import serve; serve(); print(*sys.modules, file=sys.stderr)"
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "salmon and shrimp"})
    done = subprocess.run([sys.executable, "-c", script], input=event, capture_output=True, text=True)
    assert "shrimp" in done.stdout
    assert "mdbrain.search.meaning" in done.stderr.split()
    assert "(meaning) +" in str(brain.context("salmon and shrimp", explain=True))
    assert not {"numpy", "onnxruntime", "tokenizers"} & set(done.stderr.split())

    write(store, "global/food.md", "I ride a bicycle")
    assert "food" not in keys(brain.search(PROMPT))
    assert "1 not yet embedded" in cli("status")
    (store / ".git/mdbrain/vectors.sqlite").write_bytes(b"damaged" * 100)
    assert keys(brain.search("helix")) == ["editor"]
    (word_table,) = home.rglob("words-*.sqlite")
    word_table.write_bytes(word_table.read_bytes()[:10000])
    run_due_jobs(Store(Layout(store)), "idle")
    assert keys(brain.search("cycling"))[0] == "food"

    brain.purge("food")
    assert not (store / ".git/mdbrain/vectors.sqlite").exists()


@pytest.fixture
def embedded(brain, tmp_path_factory, monkeypatch):
    require(os.environ.get("MDBRAIN_TEST_MODEL"), "the semantic extra and MDBRAIN_TEST_MODEL")
    # The word table is slow to build, so these tests share one.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "word-table"))
    for key, text in {"food": "I cannot eat fish or shrimp", "editor": "Uses Helix", "ci": "CI runs nightly"}.items():
        brain.remember(text, key=key)
    brain.configure({"search.semantic": True, "search.semantic_model": os.environ["MDBRAIN_TEST_MODEL"]})
    brain.configure({"context.profile_bytes": 0})
    brain.reindex()


def finish_embedding():
    for thread in threading.enumerate():
        if thread.name == "embedding":
            thread.join()


def test_from_its_third_query_a_brain_uses_the_model_and_embeds_what_is_new(embedded, store):
    brain = Brain(store)
    brain.remember("I ride a bicycle to the office", key="travel")
    assert ["travel" in keys(brain.search("cycling")) for _ in range(3)] == [False, False, True]

    write(store, "global/pet.md", "Our puppy is a beagle")
    assert brain.context("which dog food suits a young hound?").recalled[0] == "global/pet"
    assert "(meaning) +" in str(brain.context("which dog food suits a young hound?", explain=True))
    assert [brain.context(prompt).recalled for prompt in ("ok go on", "still broken", "继续")] == [[], [], []]

    log = "\n".join(f"worker {name} lost its lease on the shard while compacting" * 2 for name in "abcdefgh")
    question = "Which breed of dog is our young puppy?"
    assert brain.context(f"{log}\n{question}\n{log.upper()}").recalled == ["global/pet"]


def test_a_server_embeds_what_its_tools_and_the_person_write_with_no_worker(embedded, brain, store):
    served = with_background_encoder(Store(Layout(store)))
    call_tool(served, "brain_remember", {"text": "I ride a bicycle to the office", "scope": "global"})
    finish_embedding()
    assert "bicycle" in call_tool(served, "brain_search", {"query": "cycling"})[0]

    write(store, "global/pet.md", "Our puppy is a beagle")
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "which dog food suits a young hound?"}
    with closing(Warm(served.encoder)) as warm:
        answer_event(served, event, warm=warm)
        finish_embedding()
        assert "beagle" in answer_event(served, event, warm=warm)
    finish_embedding()
    assert brain.status().unembedded == 0


def test_a_server_answers_from_the_word_table_while_the_model_loads(embedded, store, monkeypatch):
    may_load = threading.Event()
    monkeypatch.setattr("mdbrain.semantic.encoder.Encoder.load", lambda _: may_load.wait(60))
    served = with_background_encoder(Store(Layout(store)))
    try:
        assert "shrimp" in call_tool(served, "brain_search", {"query": PROMPT})[0]
    finally:
        may_load.set()
        finish_embedding()


def test_a_brain_does_not_wait_for_a_sync_to_embed(embedded, store):
    brain = Brain(store)
    brain.remember("I ride a bicycle to the office", key="travel")
    with Store(Layout(store)).exchanging():
        assert not any("travel" in keys(brain.search("cycling")) for _ in range(4))
    assert keys(brain.search("cycling"))[0] == "travel"


def test_without_a_model_keywords_serve_and_reindex_says_why(brain, tmp_path):
    brain.remember("Uses Helix", key="editor")
    brain.configure({"search.semantic": True, "search.semantic_model": str(tmp_path)})
    with pytest.raises(InputError, match=r"no tokenizer\.json|is missing"):
        brain.reindex()
    assert [keys(brain.search("helix")) for _ in range(4)] == [["editor"]] * 4


def test_a_models_folder_is_kept_by_its_full_path(brain, tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path)
    brain.configure({"search.semantic": True, "search.semantic_model": "model"})
    assert brain.config()["search.semantic_model"] == str(tmp_path / "model")
    (tmp_path / "model").rmdir()
    with pytest.raises(InputError, match=r"no folder|is missing"):
        brain.reindex()
