"""Walks through each section in real Chromium."""

from mdbrain import Brain
from tests.support import keys, write


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def text(page):
    return page.inner_text("main")


def test_a_memory_is_found_edited_and_removed(page, brain, store):
    brain.remember("部署前必须**备份**, see [[editor]]", key="backup", scope="workspace")
    brain.remember("Uses Helix", key="editor")
    page.get_by_label("Search").fill("备份")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "Helix" not in text(page)
    follow(page, "备份")
    assert page.inner_text("article strong") == "备份"
    follow(page, "editor")

    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Text").fill("My draft")
    write(store, "global/editor.md", "Edited by hand")
    press(page, "Save")
    assert "changed while you were editing" in text(page)
    assert (page.input_value("textarea"), brain.show("editor").text) == ("My draft", "Edited by hand")
    for button in ("Save", "Pin", "Invalidate"):
        press(page, button)
    memory = brain.show("editor")
    assert (memory.text, memory.pinned, memory.state) == ("My draft", True, "invalid")
    press(page, "Restore")
    press(page, "Forget")
    assert keys(brain.list(include_invalid=True)) == ["backup"]


def test_what_a_memory_holds_stays_inert(page, brain):
    brain.remember("<script>x</script><img src=x> [a](javascript:x) ![b](http://127.0.0.1:1/b.png)", key="a")
    page.reload()
    follow(page, "<script>")
    assert page.locator("main script, main img, a[href^=javascript]").count() == 0
    assert "<script>x</script>" in text(page)


def test_activity_shows_who_did_what_and_undoes_it(page, brain):
    brain.learn("I prefer tabs")
    follow(page, "Activity")
    assert "The learner" in text(page)
    follow(page, "Learn")
    assert "+I prefer tabs" in text(page)
    press(page, "Undo this")
    assert brain.list() == []


def test_review_decides_on_lessons_conflicts_and_a_plan(page, brain, store, tmp_path):
    other = Brain(tmp_path / "other")
    for clone, version in ((other, "Theirs"), (brain, "Ours")):
        clone.remember(version, key="note")
        clone.sync(tmp_path / "remote")
    losing = brain.show(brain.status().conflicts[0]).text
    brain.configure({"learning.mode": "review"})
    brain.learn("I prefer tabs. I like tea.")
    for key in "ab":
        write(store, f"global/{key}.md", f"Shipped {key}1 today")
    follow(page, "Review")
    for button in ("Reject", "Approve", "Use this instead", "Make a plan"):
        press(page, button)
    page.get_by_role("checkbox").last.uncheck()
    press(page, "Apply the ticked ones")
    assert (brain.review(), brain.status().conflicts, brain.show("note").text) == ([], [], losing)
    assert sorted(keys(brain.list())) == ["a", "b", "i-prefer-tabs", "note"]
    assert sum("(written" in memory.text for memory in brain.list()) == 1


def test_a_prompt_shows_the_exact_block_for_the_chosen_workspace(page, brain):
    brain.remember("Lint with ruff", scope="workspace")
    follow(page, "Try a prompt")
    page.get_by_label("Prompt").fill("how do we lint?")
    press(page, "Try it")
    assert page.text_content("#block") == brain.context("how do we lint?").text
    assert page.locator("meter").count() == 5
    page.get_by_label("Workspace").select_option("")
    press(page, "Switch")
    assert "ruff" not in text(page)


def test_the_personality_is_shown_and_steered(page, brain):
    for _ in range(4):
        brain.learn("以后回答简洁一点")
    follow(page, "Personality")
    assert "以后回答简洁一点" in text(page)
    assert len(page.locator("polyline").nth(1).get_attribute("points").split()) == 3
    press(page, "Roll back to this")
    assert brain.personality().traits["verbosity"] == 0.45
    press(page, "Reset")
    press(page, "Freeze")
    assert (brain.personality().traits["verbosity"], brain.personality().frozen) == (0.5, True)


def test_settings_are_a_draft_until_they_are_valid(page, brain, store):
    file = write(store, "config.toml", "# mine\n[context]\nmax_memories = 3 # why\n")
    follow(page, "Settings")
    field = lambda name: page.locator(f'[name="{name}"]')  # noqa: E731
    assert field("personality.humor").is_disabled()
    field("personality.mode").select_option("manual")
    field("personality.humor").fill("7")
    field("model.base_url").fill("http://127.0.0.1:1/v1")
    page.get_by_label("Default for context.max_memories").click()
    press(page, "Save")
    assert "from 0 to 1" in page.inner_text(".fault")
    field("personality.humor").fill("0.9")
    press(page, "Save")
    assert "model.name is needed" in page.inner_text(".fault")
    assert brain.config()["context.max_memories"] == 3
    field("route").select_option("none")
    press(page, "Save")
    assert "very playful" in brain.context().text
    assert (brain.config()["context.max_memories"], "100 # why" in file.read_text()) == (100, True)


def test_replacing_a_long_note_says_that_its_description_was_dropped(page, brain, store):
    write(store, "global/deploy.md", "---\ndescription: Releases go to Heroku\n---\n" + "Push to Heroku.\n" * 1500)
    page.reload()
    follow(page, "Releases go to Heroku")
    page.locator("summary", has_text="Edit").click()
    page.get_by_label("Text").fill("Argo rolls it out.\n\n" + "Watch the queue. " * 1500)
    press(page, "Save")
    assert "so it was dropped" in page.inner_text(".notice")
    press(page, "Pin")
    memory = brain.show("deploy")
    assert (memory.description, memory.pinned) == ("Argo rolls it out.", True)
