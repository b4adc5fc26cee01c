import re

import pytest

TEXT = "The nightly export writes parquet files to the archive bucket, and retries twice."
CUES = ["yesterday's numbers are missing from the spreadsheet", "finance dashboard shows stale totals this morning"]
PROMPT = "where do the parquet files go"


@pytest.fixture(autouse=True)
def notes(brain):
    brain.configure({"context.profile_bytes": 0})
    brain.remember(TEXT, key="one")
    brain.remember("Invoices are numbered by the billing service, never by the shop.", key="other")


def relevance(brain, prompt=PROMPT):
    said = str(brain.context(prompt, explain=True).explanation)
    return float(re.search(r"global/one.*?relevance (-?[\d.]+\d)", said)[1])


def test_cues_raise_the_bar_for_their_own_memory_as_far_as_they_go(brain):
    bare = relevance(brain)
    brain.update("one", when=["backups"])
    slight = relevance(brain)
    brain.update("one", when=CUES)
    assert bare - 0.3 < slight <= bare
    assert relevance(brain) < bare - 0.5
    assert (
        brain.context(PROMPT).recalled
        == brain.context("why is the finance dashboard stale?").recalled
        == ["global/one"]
    )


def test_the_cues_of_one_memory_do_not_hide_another(brain):
    bare = relevance(brain)
    brain.update("other", when=CUES)
    assert relevance(brain) == bare
