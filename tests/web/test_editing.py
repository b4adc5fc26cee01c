"""Adding, editing and moving one memory."""

from tests.support import keys, write
from tests.web.browsing import edit, fill, follow, notice, press, refusal, text, unfold, visit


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


def test_a_memory_is_added_and_never_over_another(page, brain):
    brain.remember("Taken", key="taken", scope="workspace")
    follow(page, "Add a memory")
    fill(page, text="Prices are cents", kind="instruction", tags="money, api", key="taken")
    press(page, "Save")
    assert "workspace/taken exists already" in refusal(page)
    fill(page, key="prices")
    press(page, "Save")
    added = brain.show("workspace/prices")
    assert (added.text, added.kind, list(added.tags)) == ("Prices are cents", "instruction", ["money", "api"])
    assert "It stands" in notice(page)
    press(page, "Undo")
    assert [memory.text for memory in brain.list()] == ["Taken"]
    follow(page, "Add a memory")
    assert page.input_value("[name=text]") == ""


def test_header_fields_are_shown_and_edited(page, brain, store):
    header = "description: Old summary\ntags: [a, b]\nowner: me"
    file = write(store, "global/deploy.md", f"---\n{header}\n---\n" + "Push the tag.\n" * 60)
    edit(page, "deploy")
    assert (page.input_value("[name=description]"), page.input_value("[name=tags]")) == ("Old summary", "a, b")
    fill(page, description="New summary", kind="instruction", tags="b, c")
    press(page, "Save")
    memory = brain.show("deploy")
    assert (memory.description, memory.kind, list(memory.tags)) == ("New summary", "instruction", ["b", "c"])
    edit(page, "deploy", paths="ops/**\n*.tf")
    press(page, "Save")
    assert "ops/**, *.tf" in notice(page)
    assert brain.context(file="main.tf").recalled == ["global/deploy"]
    assert "owner: me" in file.read_text()


def test_a_note_with_only_a_header_shows_it_and_can_be_edited(page, brain, store):
    write(store, "global/bare.md", "---\ndescription: Use port 8080\n---\n")
    edit(page, "bare", description="Use port 9090")
    assert "Use port 8080" in page.inner_text("article")
    press(page, "Save")
    assert "Use port 9090" in brain.context().text


def test_long_secret_and_oddly_named_notes_can_be_edited(page, brain, store):
    secret = "The test key is ghp_" + "a1B2" * 9
    notes = {"long": ("", "Some words here. " * 1200), "key": ("---\nallow_secret: true\n---\n", secret)}
    for key, (header, body) in (notes | {"trail ": ("", "A space ends its name")}).items():
        file = write(store, f"global/{key}.md", header + body)
        follow(page, "Memories")
        with page.expect_navigation():
            page.locator(".item", has_text=f"global/{key}").get_by_role("link").click()
        unfold(page, "Edit")
        fill(page, text=f"{body}\nOne more line")
        press(page, "Save")
        assert file.read_text().rstrip().endswith(f"{body}\nOne more line")


def test_a_draft_outlives_a_pin_and_a_move(page, brain):
    brain.remember("Uses Helix", key="editor")
    edit(page, "editor", text="Uses Zed")
    press(page, "Pin")
    assert (page.input_value("[name=text]"), brain.show("editor").text) == ("Uses Zed", "Uses Helix")
    unfold(page, "Rename or move")
    fill(page, key="ide")
    press(page, "Move")
    assert "Unsaved changes: 1" in text(page)
    press(page, "Save")
    assert (brain.show("ide").text, brain.show("ide").pinned) == ("Uses Zed", True)
    assert "Unsaved" not in page.text_content("main")


def test_going_back_to_a_draft_loses_neither_it_nor_a_change_on_disk(page, brain, store):
    write(store, "global/editor.md", "Uses Helix")
    edit(page, "editor", text="My draft")
    follow(page, "Activity")
    write(store, "global/editor.md", "Edited by hand")
    page.go_back()
    press(page, "Save")
    assert "changed while you were editing" in refusal(page)
    assert (page.input_value("[name=text]"), brain.show("editor").text) == ("My draft", "Edited by hand")
    follow(page, "Discard")
    assert page.input_value("[name=text]") == "Edited by hand"


def test_a_change_on_disk_to_another_field_is_kept(page, brain, store):
    write(store, "global/editor.md", "Uses Helix")
    edit(page, "editor", tags="tools")
    write(store, "global/editor.md", "Edited by hand")
    press(page, "Save")
    assert (brain.show("editor").text, list(brain.show("editor").tags)) == ("Edited by hand", ["tools"])


def test_a_draft_of_a_memory_that_has_gone_is_handed_back(page, brain):
    brain.remember("Uses Helix", key="editor")
    edit(page, "editor", text="My draft")
    brain.forget("editor")
    press(page, "Save")
    assert (page.get_by_label("Your draft").input_value(), brain.list()) == ("My draft", [])


def test_a_memory_moves_between_scopes_and_back(page, brain, project):
    write(project, "notes/layout.md", "The API is in server/")
    brain.attach("notes")
    brain.remember("Lint with ruff", key="lint")
    for scope, leaves in (("workspace", "Undo"), ("team", "for you to commit")):
        visit(page, "memory", id="lint")
        unfold(page, "Rename or move")
        page.select_option("[name=scope]", scope)
        press(page, "Move")
        assert f"Moved to {scope}/lint" in notice(page) and leaves in notice(page)
        if scope == "workspace":
            press(page, "Undo")
            assert (page.inner_text("h1"), brain.show("lint").id) == ("lint", "global/lint")
    assert "Lint with ruff" in (project / "notes/lint.md").read_text()
    assert page.get_by_role("button", name="Forget").count() == 0


def test_a_pending_memory_is_decided_on_its_own_page(page, brain):
    brain.configure({"learning.mode": "review"})
    brain.learn("I prefer tabs. I like tea.")
    for key, button, said in (("i-prefer-tabs", "Approve", "It stands"), ("i-like-tea", "Reject", "Rejected")):
        visit(page, "memory", id=key)
        press(page, button)
        assert said in notice(page)
    assert (keys(brain.list()), brain.review()) == (["i-prefer-tabs"], [])


def test_a_draft_outlasts_a_failed_request_and_a_refusal(page):
    visit(page, "add")
    fill(page, text="Herons nest here", key="a/../b")
    page.route("**/add", lambda route: route.fulfill(status=500, body="Failed"), times=1)
    press(page, "Save")
    page.go_back()
    press(page, "Save")
    assert "cannot be a key" in refusal(page)
    visit(page, "add")
    assert [page.input_value(f"[name={name}]") for name in ("text", "key")] == ["Herons nest here", "a/../b"]


def test_a_private_span_is_not_dropped_in_silence(page):
    visit(page, "add")
    fill(page, text="Herons nest <private>at my house</private>")
    press(page, "Save")
    assert "private was left out" in notice(page)


def test_undoing_the_taking_of_a_team_note_gives_it_back(page, brain, project):
    write(project, "notes/heron.md", "Herons nest here")
    brain.attach("notes")
    visit(page, "commit", id=brain.move("team/heron", "global").commit)
    press(page, "Undo this")
    assert "Brought back team/heron" in notice(page)
    assert [memory.id for memory in brain.list()] == ["team/heron"]


def test_new_text_does_not_drop_a_description_that_was_written_meanwhile(page, brain, store):
    write(store, "global/port.md", "---\ndescription: Port 80\n---\nThe server listens on 80.")
    edit(page, "global/port", text="We moved it all to 9090.")
    write(store, "global/port.md", "---\ndescription: Port 9090\n---\nThe server listens on 80.")
    press(page, "Save")
    assert (brain.show("port").description, brain.show("port").text) == ("Port 9090", "We moved it all to 9090.")
