"""Consolidation under a clock that is ahead, and after it has been put right."""

import time
from dataclasses import replace

import pytest

from mdbrain.consolidation.applying import run_if_due
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from mdbrain.text.dates import DAY_SECONDS, format_time
from tests.support import keys


def consolidate(store, days_ahead):
    return run_if_due(replace(Store(Layout(store)), clock=lambda: time.time() + days_ahead * DAY_SECONDS), "schedule")


@pytest.mark.parametrize("max_days", [0, 200])
def test_what_only_a_wrong_clock_retired_is_served_again(brain, store, max_days):
    brain.configure({"consolidation.auto": True, "consolidation.invalidate_after_days": max_days})
    brain.remember("Code freeze is on", key="freeze", expires=format_time(time.time() + 90 * DAY_SECONDS))
    brain.remember("Tea at four", key="tea")
    brain.remember("The fair is on", key="fair", expires="2020-01-01")
    brain.remember("Use npm", key="wrong")
    brain.invalidate("wrong", reason="expired on the day we moved")
    consolidate(store, 365)
    assert keys(brain.list()) == ([] if max_days else ["tea"])

    assert {entry.action for entry in consolidate(store, 0).applied} == {"restore"}
    assert sorted(keys(brain.list())) == ["freeze", "tea"]
    assert brain.show("freeze").expires
    assert brain.plan_consolidation().operations == []
