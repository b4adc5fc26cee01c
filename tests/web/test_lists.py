"""Finding memories, reading them, and acting on several."""

from mdbrain import Brain
from tests.support import hook, make_project, write
from tests.web.browsing import ask, fill, follow, listed, notice, press, search, switch, text, visit


def test_what_a_memory_holds_stays_inert(page, brain):
    brain.remember("<script>x</script><img src=x> [a](javascript:x) ![b](http://127.0.0.1:1/b.png)", key="a")
    page.reload()
    follow(page, "<script>")
    assert page.locator("main script, main img, a[href^=javascript]").count() == 0
    assert "<script>x</script>" in text(page)


def test_a_words_beginning_is_found_marked_and_counted(page, store):
    for number in range(10):
        write(store, f"global/tf{number}.md", f"# Stack {number}\n\nIt is made with **Terraform**.")
    write(store, "global/sea.md", "The Mediterranean office closes early")
    search(page, "terra")
    assert "10 memories." in page.inner_text(".found")
    assert sorted(page.locator(".title").all_inner_texts()) == [f"Stack {number}" for number in range(10)]
    assert page.locator(".snippet mark").all_inner_texts() == ["Terra"] * 10
    assert page.locator(".snippet").first.inner_text().endswith("It is made with Terraform.")


def test_a_chinese_word_lists_only_the_notes_that_hold_it(page, store):
    for number, note in enumerate(["退款走原路", "七天内可以退款", "付款后发货", "退货要拍照", "这款手机缺货"]):
        write(store, f"global/n{number}.md", note)
    search(page, "退款")
    assert sorted(listed(page)) == ["global/n0", "global/n1"]
    assert page.locator("mark").all_inner_texts() == ["退款"] * 2


def test_other_projects_are_counted_and_searched(page, brain, store, tmp_path):
    blog = Brain(store, make_project(tmp_path / "blog"))
    blog.remember("Posts are built with Hugo", key="hugo", scope="workspace", pin=True)
    switch(page, "Global only")
    assert "other projects have some" in text(page) and "Nothing is remembered" not in text(page)
    search(page, "hugo")
    follow(page, "1 in another project")
    assert page.inner_text(".item .way") == "Stands"
    follow(page, "Posts are built")
    press(page, "Unpin")
    assert not blog.show("hugo").pinned


def test_a_search_keeps_to_the_chosen_way(page, brain):
    brain.remember("Staging is stg-1", key="old")
    brain.remember("Staging is stg-2", key="new")
    brain.remember("Code freeze", key="freeze", expires="2020-01-01")
    brain.invalidate("old")
    page.reload()
    follow(page, "Left out")
    search(page, "staging")
    assert listed(page) == ["global/old"]


def test_several_memories_change_in_one_commit(page, brain, store):
    for key in "abc":
        write(store, f"global/{key}.md", f"Note {key}")
    visit(page, "memories", state="all")
    assert page.get_by_role("button", name="Forget").is_disabled()
    for key in "ab":
        page.get_by_label(f"Tick global/{key}").check()
    fill(page, reason="outdated")
    press(page, "Invalidate")
    assert "Invalidated 2 memories." in notice(page)
    assert (brain.history()[0].ids, brain.show("b").invalid_reason) == (["global/a", "global/b"], "outdated")
    for button, said in (("Restore", "1 was so already."), ("Forget", "Forgot 3 memories.")):
        page.get_by_role("button", name="All").click()
        press(page, button)
        assert said in notice(page)
    press(page, "Undo")
    assert (len(listed(page)), len(brain.list())) == (3, 3)


def test_team_notes_are_listed_and_only_read(page, brain, project):
    write(project, "notes/layout.md", "The API is in server/")
    brain.attach("notes")
    page.reload()
    assert (listed(page), page.get_by_role("checkbox").count()) == (["team/layout"], 0)
    follow(page, "The API is in")
    assert "This note is the team's" in text(page)
    assert "Written by hand" not in text(page)


def test_usage_is_shown_and_orders_the_list(page, brain, project):
    brain.remember("Never force-push", key="used", pin=True)
    for chat in ("one", "two"):
        hook("hello", session_id=chat, cwd=project)
    brain.remember("Uses Helix", key="unused")
    for order, first, said in (("used", "used", "Given 2 times"), ("unused", "unused", "Not given")):
        visit(page, "memories", order=order)
        assert listed(page)[0] == f"global/{first}" and said in page.locator(".item").first.inner_text()


def test_a_note_reads_as_it_was_written(page, store):
    write(store, "global/ops/restore.md", "How to restore")
    table = f"| Variable | Meaning |\n|---|---|\n| DATABASE_URL | {'what it is for ' * 40} |"
    write(store, "global/ops/backup.md", f"First line\nSecond line\n\n{table}\n\n[Back](restore.md), [code](../a.py)")
    visit(page, "memory", id="ops/backup")
    assert "First line\nSecond line" in page.inner_text("article")
    lines_of_text = "cell => { const r = new Range(); r.selectNodeContents(cell); return r.getClientRects().length }"
    assert page.locator("article td").first.evaluate(lines_of_text) == 1
    assert page.locator("article a").all_inner_texts() == ["Back"]
    follow(page, "Back")
    assert page.inner_text("article") == "How to restore"


def test_forgetting_returns_to_the_list_that_led_to_the_memory(page, brain):
    for name in ("Heron one", "Heron two", "Stork"):
        brain.remember(name)
    search(page, "heron")
    follow(page, "Heron one")
    press(page, "Pin")
    follow(page, "Settings")
    page.go_back()
    press(page, "Forget")
    assert listed(page) == ["global/heron-two"] and "Forgot global/heron-one" in notice(page)


def test_ticks_outlast_a_look_at_a_memory_and_a_refusal(page, brain, store):
    brain.remember("Heron")
    write(store, "global/a`b`c d.md", "---\ndescription: not: valid\n---\nStork")
    page.reload()
    page.get_by_role("button", name="All", exact=True).click()
    fill(page, reason="They left")
    follow(page, "Heron")
    page.go_back()
    press(page, "Invalidate")
    assert "global/a`b`c d.md" in page.inner_text("[role=alert]")
    write(store, "global/a`b`c d.md", "Stork")
    press(page, "Invalidate")
    assert [memory.invalid_reason for memory in brain.list(include_invalid=True)] == ["They left"] * 2
    brain.undo()
    page.reload()
    assert page.locator("input:checked").count() == 0


def test_a_page_past_the_end_is_empty(link, store):
    for number in range(30):
        write(store, f"global/n{number}.md", f"Note {number}")
        write(store, f"global/p{number}.md", f"---\nreview: pending\n---\nProposal {number}")
    for name in ("memories", "review"):
        pages = [ask(link, f"-/{name}?page={page}")[1] for page in (1, 2, 3)]
        assert [page.count("memory?id=") for page in pages] == [25, 5, 0]
        assert "No memory here" not in pages[2] and "None is waiting" not in pages[2]


def test_the_field_for_a_reason_has_room_for_its_hint(page, brain):
    brain.remember("Heron")
    page.reload()
    page.locator(".item input").check()
    field = page.get_by_label("Why they no longer hold")
    field.fill(field.get_attribute("placeholder"))
    for width in (375, 600, 900, 1100):
        page.set_viewport_size({"width": width, "height": 700})
        assert field.evaluate("field => field.scrollWidth <= field.clientWidth"), width
