"""The history, and the ways back."""

from tests.support import write
from tests.web.browsing import fill, follow, notice, press, refusal, text, visit


def test_activity_shows_who_did_what_and_undoes_it(page, brain):
    brain.learn("I prefer tabs")
    follow(page, "Activity")
    assert "The learner" in text(page)
    follow(page, "Learn")
    assert "+I prefer tabs" in text(page)
    press(page, "Undo this")
    assert brain.list() == []


def test_a_wide_commit_can_be_undone_for_one_memory(page, brain, store):
    for number in range(33):
        write(store, f"global/n{number}.md", f"Note {number}")
    brain.remember("Commits the hand edits first", key="last")
    visit(page, "memory", id="n7")
    follow(page, "Add")
    assert "+Note 7" in page.locator("pre").first.inner_text()
    assert "Undoing it removes 33." in text(page)
    assert page.get_by_role("button", name="Undo all 33").count() == 1
    press(page, "Undo for this memory only")
    assert "Removed global/n7." in notice(page)
    assert len(brain.list()) == 33


def test_a_change_in_a_long_paragraph_is_shown_with_little_around_it(page, brain):
    padding = "Words that stay. " * 100
    brain.remember(f"{padding}\n{padding}Use <npm>. {padding}", key="note")
    visit(page, "commit", id=brain.update("note", f"{padding}\n{padding}Use <yarn>. {padding}").commit)
    assert page.locator(".diff mark").all_inner_texts()[-2:] == ["npm", "yarn"]
    assert "Use <yarn>." in text(page) and len(page.inner_text(".diff")) < len(padding)


def spoil(brain):
    """Return the commit that spoiled a memory, which has changed again since."""
    brain.remember("Good text", key="note")
    commit = brain.update("note", "Bad text").commit
    brain.update("note", "Worse text")
    return commit


def test_the_version_before_a_commit_is_restored_after_later_changes(page, brain):
    visit(page, "commit", id=spoil(brain))
    assert page.get_by_role("button", name="Undo this").count() == 0
    press(page, "Restore the version before")
    assert brain.show("note").text == "Good text"


def test_a_refused_undo_names_the_command_that_restores_the_good_text(page, brain, cli):
    brain.remember("Good text", key="note")
    visit(page, "commit", id=brain.update("note", "Bad text").commit)
    brain.update("note", "Worse text")
    press(page, "Undo this")
    cli(*page.inner_text("[role=alert] code").split()[1:])
    assert brain.show("note").text == "Good text"


def test_activity_has_days_names_each_deed_and_is_filtered(page, brain):
    brain.remember("Uses Helix", key="editor")
    for pin in (True, False):
        brain.update("editor", pin=pin)
    brain.update("editor", "Uses Zed", tags=["tools"])
    brain.learn("I prefer tabs")
    follow(page, "Activity")
    deeds = page.locator(".timeline strong")
    assert deeds.all_inner_texts()[:5] == ["Learn", "Edit text, tags", "Unpin", "Pin", "Add"]
    assert str(brain.history()[0].time.astimezone().year) in page.inner_text("h2")
    page.get_by_label("What").select_option("pin")
    press(page, "Filter")
    assert deeds.all_inner_texts() == ["Pin"]
    fill(page, memory="editr")
    press(page, "Filter")
    assert "Did you mean global/editor" in refusal(page)
    assert page.input_value("[name=memory]") == "editr"


def test_a_long_history_is_all_there(page, brain):
    for number in range(32):
        brain.remember(f"Version {number}", key="note")
    visit(page, "memory", id="note")
    follow(page, "All 32 changes")
    first_page = page.locator(".timeline li").count()
    follow(page, "Next")
    assert first_page + page.locator(".timeline li").count() == 32
