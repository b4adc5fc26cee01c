"""A clock that was wrong does not decide which memory is the newest."""

import time
from dataclasses import replace

import pytest

from mdbrain import Brain
from tests.support import keys, write

WEEK = 7 * 86400


def with_clock_off(store, seconds):
    brain = Brain(store)
    brain._store = replace(brain._store, clock=lambda: time.time() + seconds)
    return brain


@pytest.mark.parametrize("rebuilds_cache", [False, True])
def test_what_was_saved_last_is_newest_once_the_clock_is_put_back(brain, store, rebuilds_cache):
    brain.remember("Lint with ruff", key="first")
    ahead = with_clock_off(store, WEEK)
    ahead.remember("Deploy on Tuesdays", key="second")
    ahead.remember("The port is 7100", key="third")
    brain.remember("Refunds need an approver", key="fourth")
    brain.update("second", "Deploy on Fridays")
    if rebuilds_cache:
        brain.reindex()
    assert keys(brain.list()) == ["second", "fourth", "third", "first"]
    assert max(memory.updated.timestamp() for memory in brain.list()) <= time.time()


def test_a_date_in_the_future_that_was_typed_counts_as_its_commit(brain, store):
    brain.status()
    write(store, "global/typed.md", "---\nupdated: 2999-01-01\n---\nDeploy on Tuesdays")
    brain.remember("The port is 7100", key="saved")
    assert keys(brain.list()) == ["saved", "typed"]


def test_a_clock_that_was_behind_ages_no_memory_for_good(brain, store):
    brain.remember("Lint with ruff", key="lint")
    before = brain.show("lint").updated
    with_clock_off(store, -52 * WEEK).remember("Deploy on Tuesdays")
    brain.remember("The port is 7100")
    assert brain.show("lint").updated == before
