"""Trying a prompt, a file or a failure."""

import json

import pytest

from mdbrain import Brain
from tests.support import delete, make_project, write
from tests.web.browsing import fill, follow, press, switch, text, visit


def test_a_prompt_shows_the_exact_block_for_the_chosen_workspace(page, brain):
    brain.remember("Lint with ruff", scope="workspace")
    follow(page, "Try a prompt")
    page.get_by_label("Prompt").fill("how do we lint?")
    press(page, "Try it")
    assert page.text_content("#block") == brain.context("how do we lint?").text
    assert page.locator("meter").count() == 8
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


def tried(page, moment, typed, **more):
    """Try something, and return the reason that is given for each memory's key, in order."""
    visit(page, "prompt", moment=moment)
    fill(page, **{moment: typed}, **more)
    press(page, "Try it")
    rows = (row.split("\n", 1) for row in page.locator(".list li:visible").all_inner_texts())
    return {name.partition("/")[2]: reason for name, reason in rows}


def meter(page, name):
    shown = page.get_by_label(name).first
    return int(shown.get_attribute("value")), int(shown.get_attribute("max"))


class TestStartedInAFolder:
    @pytest.fixture
    def project(self, tmp_path):
        return make_project(tmp_path / "shop")

    @pytest.fixture
    def brain(self, store, project):
        (project / "api").mkdir()
        return Brain(store, project / "api")

    def test_a_path_is_taken_from_the_projects_root(self, page, brain):
        for key in ("web", "api"):
            brain.remember(f"Mind the {key}", key=key, scope="workspace", paths=[f"{key}/**"])
        assert tried(page, "file", "web/app.ts")["web"] == "its paths match web/app.ts"
        assert "[workspace/api]" not in page.inner_text("#block")

    def test_a_command_and_an_edit_meet_the_guards(self, page, brain):
        guard = [{"run": "npm"}, {"edit": "web/gen/**"}, {"text": "console\\.log"}]
        brain.remember("Use pnpm, and keep the code clean", key="clean", scope="workspace", guard=guard)
        for moment, typed, more, is_stopped in (
            ("run", "cd web && npm ci", {}, True),
            ("run", "echo npm", {}, False),
            ("edit", "web/gen/a.ts", {}, True),
            ("edit", "web/a.ts", {"added": "let a\nconsole.log(a)"}, True),
            ("edit", "web/a.ts", {"added": "let a"}, False),
        ):
            assert ("clean" in tried(page, moment, typed, **more)) == is_stopped
            assert ("No guard stops this" in text(page)) != is_stopped
        assert brain.show("clean").stopped == 0
        tried(page, "run", "npm ci")
        assert page.text_content("#block") == brain.context(run="npm ci").text
        switch(page, "Global only")
        assert "No guard stops this" in text(page)


def test_each_miss_at_a_file_has_its_true_cause_and_comes_first(page, brain):
    notes = {f"pay{number}": f"src/pay.py handles case {number}" for number in range(4)}
    notes |= {"tax0": "src/tax.py rounds up", "tax1": "Rates in src/tax.py are yearly", "aside": "Tea is at four"}
    notes["long"] = "# Shipping\n\nParcels go by rail.\n\n" + "They are weighed first. " * 30 + "See src/ship.py."
    for key, note in notes.items():
        brain.remember(note, key=key, scope="workspace")
    brain.remember("src/cart.py keeps the totals", key="cart", scope="global")
    for file, count, cause in (
        ("src/pay.py", 4, "4 notes name this file"),
        ("src/tax.py", 2, "only one note"),
        ("src/cart.py", 1, "only a project's notes"),
        ("src/ship.py", 1, "only mentions"),
    ):
        reasons = tried(page, "file", file)
        assert cause in list(reasons.values())[count - 1]
        assert reasons["aside"] == "it does not name this file"
    assert "outside" in tried(page, "file", "../elsewhere/src/tax.py")["tax0"]


def test_each_miss_at_a_failure_or_for_room_has_its_true_cause(page, brain):
    error = "Error: connect ECONNREFUSED 5432"
    brain.remember(f"`{error}` means that Postgres is down.", key="down", scope="workspace")
    brain.remember(f"On `{error}`, open the tunnel.", key="tunnel", scope="workspace")
    brain.remember("Components use CSS modules", key="note", scope="workspace", paths=["web/**"])
    brain.remember("Never inline styles", key="rule", kind="instruction", scope="workspace", paths=["web/**"])
    brain.remember("web/a.tsx is the entry", key="about", scope="workspace")
    assert "only one note" in list(tried(page, "failure", error).values())[1]
    brain.configure({"context.max_chars": 200})
    reasons = tried(page, "failure", error)
    assert "no room (context.max_chars)" in next(iter(reasons.values()))
    assert "prompt" not in "".join(reasons.values())
    reasons = tried(page, "file", "web/a.tsx")
    assert all("no room (context.max_chars)" in reasons[key] for key in ("note", "rule", "about"))


def test_a_meter_is_full_when_it_keeps_a_memory_out(page, brain, store):
    for number in range(100):
        write(store, f"global/r{number}.md", f"---\nkind: instruction\n---\n第{number}条：{'提交之前先运行测试' * 4}")
    brain.remember("Tea is at four", key="tea")
    assert "context.profile_bytes" in tried(page, "prompt", "hello")["tea"]
    used, limit = meter(page, "Global bytes")
    assert used >= limit
    assert 4000 < meter(page, "Characters of rules")[0] < len(page.text_content("#block"))


def test_a_tools_block_counts_against_the_bytes_of_a_hook(page, brain):
    brain.remember("提交之前先运行测试", kind="instruction", scope="workspace", paths=["web/**"])
    tried(page, "file", "web/a.ts")
    assert meter(page, "Hook bytes")[0] == len(json.dumps(page.text_content("#block"), ensure_ascii=False).encode()) - 2
