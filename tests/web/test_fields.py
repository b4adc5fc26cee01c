"""What is typed into a field means what the page says, and is not lost."""

import pytest

from mdbrain.web.language import LANGUAGES, language
from tests.support import keys, write
from tests.web.browsing import fill, follow, listed, notice, press, refusal, text, visit


def test_saving_known_text_names_each_field_that_it_changes(page, brain, cli):
    brain.remember("Never push to main", key="main", kind="instruction")
    visit(page, "add")
    fill(page, text="never push to main.", kind="fact", expires="2099-01-15")
    page.get_by_label("Scope").select_option("global")
    press(page, "Save")
    assert "field kind changed from instruction to fact." in notice(page)
    assert "field expires changed from — to 2099-01-15." in notice(page)
    assert "kind changed from fact to preference" in cli("remember", "Never push to main", "--kind", "preference")
    assert brain.remember("Never push to main", kind="preference").changed == []


@pytest.mark.parametrize("locale", ["zh-CN"])
def test_the_names_shown_for_kinds_mean_those_kinds(page, brain, store):
    visit(page, "add")
    fill(page, text="提交前先跑测试", kind="指令", key="tests")
    press(page, "保存")
    assert brain.show("tests").id in brain.context("").standing
    for code in LANGUAGES:
        for kind in ("fact", "preference", "instruction", "style"):
            name = language(code).gettext(kind)
            write(store, "global/by-hand.md", f"---\nkind: {name}\n---\n用制表符")
            assert brain.show("by-hand").kind == kind and "by-hand" in keys(brain.list(kind=name))


def test_only_a_leading_hash_is_dropped_from_a_tag(page, brain, store):
    write(store, "global/c.md", "---\ntags: ['#c']\n---\nFree what you allocate")
    write(store, "global/linq.md", '---\ntags: ["c#"]\n---\nLINQ is lazy')
    visit(page, "add")
    fill(page, text="Target the newest runtime", tags="c#, #f#", key="runtime")
    press(page, "Save")
    assert brain.show("runtime").tags == ["c#", "f#"]
    follow(page, "c#")
    assert sorted(listed(page)) == ["global/linq", "workspace/runtime"]
    assert keys(brain.list(tag="#c")) == ["c"]


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_draft_stays_in_view_when_the_server_has_stopped(page, brain, is_restarted):
    visit(page, "add")
    fill(page, text="A long draft")
    page.route("**/*", lambda route: route.fulfill(status=403) if is_restarted else route.abort())
    page.get_by_role("button", name="Save").click()
    assert "has stopped" in refusal(page) and page.input_value("[name=text]") == "A long draft"
    page.unroute("**/*")
    press(page, "Save")
    assert [memory.text for memory in brain.list()] == ["A long draft"]


def test_ticks_hold_across_pages(page, brain, store):
    for number in range(30):
        write(store, f"global/n{number}.md", f"Note {number}")
    page.reload()
    ticked = listed(page)[:2]
    for memory_id in ticked:
        page.get_by_label(f"Tick {memory_id}", exact=True).check()
    follow(page, "Next")
    ticked.append(listed(page)[0])
    page.get_by_role("checkbox").first.check()
    for turn in ("Previous", "Next"):
        follow(page, turn)
        assert "3 ticked" in text(page)
    press(page, "Forget")
    assert brain.history()[0].ids == sorted(ticked) and "ticked" not in text(page)
    page.get_by_role("checkbox").first.check()
    follow(page, "Previous")
    for button in ("None", "All"):
        page.get_by_role("button", name=button, exact=True).click()
    assert "25 ticked" in text(page)


def test_ticked_memories_are_pinned_in_one_commit_and_the_never_given_are_listed(page, brain, tool):
    for key in "abc":
        brain.remember(f"Note {key}", key=key)
    tool("brain_read", id="global/c")
    page.get_by_label("State").select_option(label="Never given")
    press(page, "Find")
    assert "2 memories." in text(page)
    for button, is_pinned in (("Pin", True), ("Unpin", False)):
        page.get_by_role("button", name="All", exact=True).click()
        press(page, button)
        assert f"{button}ned 2 memories." in notice(page)
        assert (brain.history()[0].ids, brain.show("a").pinned) == (["global/a", "global/b"], is_pinned)
