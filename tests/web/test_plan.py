"""Choosing among a model's proposals on the page."""

from tests.web.browsing import notice, press, visit


def test_a_group_is_turned_down_or_applied_at_once(page, brain, stub_model):
    for key in ("npm", "yarn", "cache"):
        brain.remember(f"About {key}", key=key)
    guards = [{"action": "label", "ids": [f"global/{key}"], "guard": {"run": key}} for key in ("npm", "yarn")]
    stub_model({"operations": [*guards, {"action": "label", "ids": ["global/cache"], "when": ["slow page"]}]})
    brain.plan_consolidation(model=True)
    visit(page, "review")
    page.locator("[data-group]", has_text="New guards").get_by_role("button", name="None").click()
    press(page, "Never propose the unticked ones")
    assert [step.action for step in brain.plan_consolidation(model=True).operations] == ["cues"]
    visit(page, "review")
    press(page, "Plan again")
    page.locator("[data-group]").get_by_role("button", name="All").click()
    press(page, "Apply the ticked ones")
    assert "Applied 1 step" in notice(page)
    assert brain.show("cache").when == ["slow page"]
