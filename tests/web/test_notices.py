"""The page says what an action really did, and how each memory really reaches an agent."""

import pytest

from tests.support import write
from tests.web.browsing import edit, follow, notice, press, text, visit


def reach(page, memory_id):
    visit(page, "memory", id=memory_id)
    return page.inner_text("#reach")


def test_each_memory_says_how_it_reaches_an_agent(page, brain, store):
    brain.remember("Never force-push", key="rule", kind="instruction")
    brain.remember("Components use CSS modules", key="styles", scope="workspace", paths=["web/**"])
    brain.remember("Staging is stg-1", key="staging")
    brain.invalidate("staging", reason="moved to stg-2")
    write(store, "global/again.md", "Never force-push")
    assert reach(page, "rule") == "Stands Why: it is a rule, so every chat gets all of it."
    assert reach(page, "staging") == "Left out Why: it is invalid (moved to stg-2)."
    assert reach(page, "again") == "Left out Why: a memory that stands says the same."
    assert "global/again" not in brain.context("may I force-push?").text
    assert reach(page, "styles").endswith("its paths (web/**), or when a prompt matches it.")
    assert brain.context("do components use CSS modules?").recalled == ["workspace/styles"]
    follow(page, "Memories")
    assert page.locator(".lead .chip").all_inner_texts() == ["Stands 1", "Can be recalled 1", "Left out 2"]


def test_pinning_or_editing_what_no_chat_gets_says_so(page, brain):
    brain.remember("Staging is stg-1", key="invalid")
    brain.invalidate("invalid")
    brain.remember("Code freeze", key="expired", expires="2020-01-01")
    for key, reason in (("invalid", "it is invalid"), ("expired", "it has expired")):
        edit(page, key, tags="ops")
        for button in ("Save", "Pin"):
            press(page, button)
            assert f"It is left out: {reason}." in notice(page)
    assert brain.context().standing == []


def test_a_rule_that_does_not_fit_says_so(page, brain):
    brain.configure({"context.profile_bytes": 20})
    brain.remember("Every price is a whole number of cents, and never a float", key="prices")
    visit(page, "memory", id="prices")
    press(page, "Pin")
    assert "It is left out: there is no room in the standing part (context.profile_bytes)" in notice(page)
    assert brain.context().left_out == ["global/prices"]


def test_a_disabled_workspace_says_so(page, brain):
    brain.remember("Lint with ruff", key="lint", scope="workspace")
    brain.enable_workspace(False)
    visit(page, "memory", id="workspace/lint")
    assert "this workspace is disabled" in page.inner_text("#reach")
    press(page, "Pin")
    assert "It is left out: this workspace is disabled" in notice(page)


def test_semantic_recall_without_its_model_says_so(page):
    follow(page, "Settings")
    page.select_option('[name="search.semantic"]', "true")
    press(page, "Save")
    assert "has no model yet" in text(page)


def twice(page, name):
    """Send a form two times, as a double click does when the first answer is slow."""
    button = page.get_by_role("button", name=name, exact=True).first
    address, body, origin = button.evaluate(
        """button => [button.getAttribute('formaction') ?? button.form.getAttribute('action'),
        new URLSearchParams(new FormData(button.form, button)).toString(), location.origin]"""
    )
    assert page.request.post(origin + address, data=body, headers={"Origin": origin}).ok
    press(page, name)


def double_click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.dblclick()


@pytest.mark.parametrize("click", [double_click, twice])
def test_a_double_click_acts_once(page, brain, store, click):
    def acts_once(button, said):
        before = len(brain.history())
        click(page, button)
        assert said in notice(page)
        assert len(brain.history()) == before + 1

    brain.configure({"learning.mode": "review"})
    brain.learn("I prefer tabs. I like tea.")
    brain.remember("Shipped the cart today", key="cart")
    edit(page, "cart", tags="shop")
    acts_once("Save", "Saved global/cart")
    acts_once("Forget", "Forgot global/cart")
    acts_once("Undo", "Brought back global/cart")
    assert page.inner_text("h1") == "cart"
    follow(page, "Review")
    acts_once("Approve", "Approved")
    acts_once("Reject", "Rejected")
    press(page, "Make a plan")
    acts_once("Apply the ticked ones", "Applied 1 step")
    acts_once("Undo", "Undone")
    assert page.inner_text("h1") == "Review"
