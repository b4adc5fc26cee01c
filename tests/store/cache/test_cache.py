"""The cache only mirrors the files and their history, so deleting it changes no answer."""

import os
import random
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest

from mdbrain.errors import ConflictError, InputError, NotFoundError
from mdbrain.store.write import hand_edits
from tests.support import SEEDS, assert_clean, git, hook, keys, not_on_windows, write

CACHE = ".git/mdbrain/cache.sqlite"
WORDS = ["deploy", "lint", "database", "editor", "release", "backup", "发布", "café"]


def answers(brain):
    memories = brain.list(include_invalid=True)
    return (
        memories,
        [brain.search(word) for word in WORDS],
        brain.history(),
        [brain.history(memory.id) for memory in memories],
        brain.context("deploy the database"),
    )


def random_step(chance, brain, store):
    key, other = chance.sample("abcde", 2)
    text = " ".join(chance.choices(WORDS, k=4))
    file = store / f"global/{key}.md"

    def commit_with_git():
        write(store, f"global/{key}.md", text)
        git(store, "add", "-A")
        git(store, "commit", "-q", "--allow-empty", "-m", "mine")

    steps = [
        lambda: brain.remember(text, key=key),
        lambda: brain.remember(text, key=key, append=True),
        lambda: brain.remember(text, scope="workspace", pin=chance.random() < 0.3),
        lambda: brain.invalidate(key),
        lambda: brain.restore(key),
        lambda: brain.forget(key),
        brain.undo,
        lambda: brain.rollback("HEAD~2"),
        lambda: write(store, f"global/{key}.md", text),
        lambda: file.replace(file.with_stem(other)),
        file.unlink,
        file.touch,
        commit_with_git,
    ]
    with suppress(ConflictError, InputError, NotFoundError, FileNotFoundError):
        chance.choice(steps)()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_warm_cache_and_a_rebuilt_one_give_the_same_answers(brain, store, monkeypatch, seed):
    monkeypatch.setattr(hand_edits, "_SECOND_LOOK_S", 0)
    chance = random.Random(seed)
    brain.remember("deploy", key="a")
    for _ in range(2):
        for _ in range(25):
            random_step(chance, brain, store)
        warm = answers(brain)
        (store / CACHE).unlink()
        assert answers(brain) == warm
    assert_clean(store)


def make_other_version(file):
    with closing(sqlite3.connect(file)) as db:
        db.executescript("DELETE FROM memories; PRAGMA user_version = 9999")


@pytest.mark.parametrize(
    "damage",
    [
        os.unlink,
        lambda file: file.write_bytes(b"garbage" * 999),
        lambda file: os.truncate(file, 5000),
        make_other_version,
    ],
    ids=["missing", "garbage", "cut short", "other version"],
)
def test_an_unusable_cache_is_rebuilt_by_a_read_a_write_or_the_hook(brain, store, damage):
    brain.remember("We lint with ruff", key="lint")
    before = answers(brain)
    damage(store / CACHE)
    assert answers(brain) == before
    damage(store / CACHE)
    assert "We lint with ruff" in hook("how do we lint?")
    damage(store / CACHE)
    assert brain.remember("We lint with ruff").merged


def save_in(year, store, content):
    moment = datetime(year, 6, 1, tzinfo=UTC).timestamp()
    os.utime(write(store, "global/a.md", content), (moment, moment))


def test_updated_is_the_headers_time_until_a_later_hand_edit(brain, store):
    save_in(2021, store, "---\nupdated: 2019-06-01\n---\nOne\n")
    assert brain.show("a").updated.year == 2019
    save_in(2022, store, "---\nupdated: 2019-06-01\n---\nTwo\n")
    assert brain.show("a").updated.year == 2022


def test_with_no_header_the_dates_come_from_the_file_and_then_from_git(brain, store):
    save_in(2020, store, "One\n")
    assert brain.show("a").updated.year == 2020
    save_in(2021, store, "Two\n")
    brain.list()
    (store / "global/a.md").touch()
    assert brain.reindex() == 1
    assert (brain.show("a").created.year, brain.show("a").updated.year) == (2020, 2021)


@not_on_windows("Windows lists no time of change but the one that the edit puts back")
def test_an_edit_that_keeps_the_size_and_time_is_seen(brain, store):
    for word in ("apple", "berry"):
        save_in(2020, store, word)
        assert keys(brain.search(word)) == ["a"]
