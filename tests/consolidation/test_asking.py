import time

import pytest

from mdbrain.consolidation.by_model.asking import Asking, Batch, answers, ask_all, key_of
from mdbrain.model import ModelError
from mdbrain.store.layout import Layout
from mdbrain.store.view import View


@pytest.fixture
def send(brain, store):
    """Send the words that have no answer yet, one a batch. It returns the notices, and all that is kept."""
    brain.configure({"model.provider": ""})

    def verify(reply):
        if reply == "bad":
            raise ModelError("Not JSON.")
        return reply

    def run(words, reply, **callbacks):
        with View(Layout(store), None, time.time()) as view:
            done = {key for answer in answers(view, "words") for key in answer.keys}
            batches = [Batch(word, [key_of(word)], verify, "one list") for word in words if key_of(word) not in done]
            asking = Asking(lambda question, *_: reply(question.prompt), **callbacks)
            notices = ask_all(view, asking, "words", "some words", "Shout.", batches)
            return notices, [answer.kept for answer in answers(view, "words")]

    return run


def test_nothing_goes_without_a_yes(send):
    asked, sent = [], []
    notices, kept = send("ab", sent.append, confirm=asked.append)
    assert (sent, kept) == ([], []) and "Nothing was sent" in notices[0]
    assert (asked[0].what, asked[0].parts, asked[0].requests) == ("some words", ["one list"], 2) and asked[0].tokens


@pytest.mark.parametrize("failure", [ModelError("Out of quota."), KeyboardInterrupt()])
def test_a_run_that_is_stopped_goes_on_where_it_was(send, failure):
    def reply(word):
        if word == "b":
            raise failure
        return word.upper()

    try:
        assert "1 of 3" in send("abc", reply)[0][0]
    except KeyboardInterrupt:
        assert isinstance(failure, KeyboardInterrupt)
    steps = []
    assert send("abc", str, progress=lambda *step: steps.append(step)) == ([], ["A", "b", "c"])
    assert steps == [(0, 2), (1, 2), (2, 2)]


def test_a_bad_answer_costs_only_its_batch_but_three_in_a_row_end_the_run(send):
    notices, kept = send("abcdefg", lambda word: word if word in "bcg" else "bad")
    assert kept == ["b", "c"] and notices[0].startswith("Not JSON. 2 of 7")
