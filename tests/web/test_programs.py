"""A program that was written for the first release's routes gets the same answers."""

import re

import pytest

from tests.support import write
from tests.web.browsing import ask


@pytest.fixture
def post(link):
    return lambda path, body="": ask(link, f"-/{path}", "POST", body, Origin=link.rsplit("/", 2)[0])


def commit_in(answer):
    return re.search(r"/commit\?id=(\w+)", answer[2]["Location"])[1]


def test_a_posted_prompt_is_answered_at_once(post, brain):
    brain.remember("Lint with ruff", key="lint")
    status, text, _ = post("prompt", "prompt=which+linter")
    assert (status, "which linter</textarea>" in text, "Lint with ruff" in text) == (200, True, True)


def test_a_page_past_the_end_is_empty(link, store):
    for number in range(30):
        write(store, f"global/n{number}.md", f"Note {number}")
        write(store, f"global/p{number}.md", f"---\nreview: pending\n---\nProposal {number}")
    for name in ("memories", "review"):
        pages = [ask(link, f"-/{name}?page={page}")[1] for page in (1, 2, 3)]
        assert [page.count("memory?id=") for page in pages] == [25, 5, 0]
        assert "No memory here" not in pages[2] and "None is waiting" not in pages[2]


def test_forgetting_undoing_and_applying_lead_to_their_commit(post, link, brain, store):
    write(store, "global/a.md", "---\nupdated: 2026-03-01\n---\nShipped yesterday")
    forgetting = commit_in(post("memory?id=a", "action=forget"))
    assert forgetting == brain.history()[0].commit
    assert commit_in(post(f"commit?id={forgetting}")) == brain.history()[0].commit != forgetting
    token = brain.plan_consolidation().token
    assert commit_in(post("review", f"action=apply&operation=1&plan={token}")) == brain.history()[0].commit


def test_a_conflict_copy_is_discarded_by_its_id_alone(post, brain, store):
    write(store, "global/k.md", "ours")
    write(store, "global/c.md", "---\ninvalid: 2026-01-01\ninvalid_reason: conflict copy of k\n---\ntheirs")
    assert post("review?id=global/c", "action=discard")[0] == 303
    assert [memory.text for memory in brain.list(include_invalid=True)] == ["ours"]


def test_the_learned_traits_are_frozen_in_any_mode_but_not_reset_unseen(post, brain):
    brain.configure({"personality.mode": "manual"})
    assert (post("personality", "action=freeze")[0], brain.personality().frozen) == (303, True)
    assert post("personality", "action=reset")[0] == 409
