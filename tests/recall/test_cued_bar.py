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


@pytest.mark.parametrize("padding", range(3))
def test_a_passage_that_follows_its_opening_begins_with_a_whole_word(brain, padding):
    text = f"{'x' * padding} Kubernetes {'autoscaler ' * 30}waits.\n\n## More\n\n{'Filler words go on. ' * 80}".strip()
    brain.remember(text, key="long", when=["kubernetes autoscaler waits"])
    told = brain.context("the kubernetes autoscaler waits").text
    assert re.findall(r"\n +…(\w+)", told) == ["autoscaler"]
