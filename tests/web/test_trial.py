"""Trying a prompt, a file or a failure."""

from mdbrain import Brain
from tests.support import delete, make_project, write
from tests.web.browsing import fill, follow, press, switch, text


def test_a_prompt_shows_the_exact_block_for_the_chosen_workspace(page, brain):
    brain.remember("Lint with ruff", scope="workspace")
    follow(page, "Try a prompt")
    page.get_by_label("Prompt").fill("how do we lint?")
    press(page, "Try it")
    assert page.text_content("#block") == brain.context("how do we lint?").text
    assert page.locator("meter").count() == 6
    page.get_by_label("Workspace").select_option("")
    press(page, "Switch")
    assert "ruff" not in text(page)


def test_every_memory_has_a_reason_and_the_result_stays(page, brain, store):
    brain.configure({"context.profile_bytes": 0})
    for number in range(31):
        write(store, f"global/n{number:02}.md", f"Service s{number} listens on port {8000 + number}")
    write(store, "global/near.md", "The office fridge is emptied when invoices are due, and a rota says by whom")
    prompt = "why do invoices fail to render as PDF in the nightly billing export?"
    follow(page, "Try a prompt")
    fill(page, prompt=prompt)
    press(page, "Try it")
    ids = page.locator(".list .id").all_inner_texts()
    assert ids[0] == "global/near"
    follow(page, "global/near")
    page.go_back()
    follow(page, "Next")
    assert len({*ids, *page.locator(".list .id").all_inner_texts()}) == 32
    fill(page, memory="n30")
    press(page, "Find")
    assert page.inner_text(".list li").endswith("it shares no word with the prompt")
    switch(page, "Global only")
    assert page.input_value("[name=prompt]") == prompt
    assert "invoices" not in page.url


def test_a_file_or_a_failure_shows_its_own_block(page, brain):
    error = "Error: listen EADDRINUSE: address already in use :::3000"
    brain.remember("Components use CSS modules", key="styles", scope="workspace", paths=["web/**"])
    brain.remember(f"`{error}` means that the dev server still runs. Stop it first.", key="port", scope="workspace")
    follow(page, "Try a prompt")
    for title, typed, key in (("uses a file", {"file": "web/a.tsx"}, "styles"), ("fails", {"failure": error}, "port")):
        follow(page, title)
        fill(page, **typed)
        press(page, "Try it")
        assert page.text_content("#block") == brain.context(**typed).text
        assert f"[workspace/{key}]" in page.text_content("#block")


def test_a_project_without_a_checkout_says_what_is_missing(page, store, tmp_path):
    blog = make_project(tmp_path / "blog")
    Brain(store, blog).remember("Posts are built with Hugo", scope="workspace")
    (name,) = (workspace.name for workspace in Brain(store, blog).workspaces() if workspace.current)
    delete(blog)
    follow(page, "Try a prompt")
    switch(page, name)
    assert "Hugo" in page.inner_text("#block") and "no checkout on this machine" in text(page)
