"""The handoff, sync and identity."""

import pytest

from mdbrain import Brain, BrainError
from tests.support import hook, write
from tests.web.browsing import follow, notice, press, text, visit


def test_the_handoff_is_shown_and_erased(page, brain, project):
    hook("Move the cart's <b>prices</b> to cents", session_id="one", cwd=project)
    follow(page, "Status")
    assert "Move the cart's <b>prices</b> to cents" in page.inner_text("#handoff")
    press(page, "Erase this project's handoffs")
    assert ("Erased 1 handoff" in notice(page), brain.handoff()) == (True, None)


def test_sync_says_what_is_unsent_and_what_fails(page, brain, tmp_path):
    brain.configure({"sync.auto": True})
    follow(page, "Status")
    assert "sync fails" in page.inner_text("header") and "has no remote" in page.inner_text("#sync")
    brain.configure({"sync.auto": False})
    brain.sync(tmp_path / "remote")
    page.reload()
    assert "All are sent" in page.inner_text("#sync")
    brain.remember("Uses Helix")
    page.reload()
    assert "Some are not sent yet" in page.inner_text("#sync")


class TestInAnotherIdentity:
    @pytest.fixture
    def brain(self, brain, store, project):
        brain.remember("A private note")
        brain.add_identity("work")
        return Brain(store, project, identity="work")

    def test_the_page_names_it_and_shows_only_its_store(self, page):
        assert "Identity: work" in page.inner_text("header") and "private" not in text(page)
        follow(page, "Status")
        assert "main" in page.inner_text("#identity")


@pytest.mark.parametrize("is_automatic", [False, True])
def test_the_persons_own_failed_sync_is_shown_until_one_succeeds(page, brain, tmp_path, is_automatic):
    brain.sync(tmp_path / "remote")
    brain.configure({"sync.auto": is_automatic})
    (tmp_path / "remote").rename(tmp_path / "away")
    with pytest.raises(BrainError) as refused:
        brain.sync()
    follow(page, "Status")
    shown = page.inner_text("#sync .fault")
    assert refused.value.message in shown and "just now" in shown
    assert "sync fails" in page.inner_text("header") and "All are sent" not in text(page)
    assert brain.status().sync_failure == str(refused.value)
    assert [finding.level for finding in brain.doctor() if refused.value.message in finding.message] == ["problem"]
    (tmp_path / "away").rename(tmp_path / "remote")
    brain.sync()
    page.reload()
    assert ("sync fails" in page.inner_text("header"), brain.status().sync_failure) == (False, None)


def test_an_address_that_was_only_tried_is_no_failure_of_the_remote(brain, tmp_path):
    brain.sync(tmp_path / "remote")
    with pytest.raises(BrainError):
        brain.sync(write(tmp_path, "file.txt", "no repository"))
    assert brain.status().sync_failure is None


@pytest.mark.parametrize("content", ["[context", '[context]\nmax_chars = "lots"\n'])
def test_a_broken_config_is_named_with_what_it_stops(page, store, project, content):
    hook("Move the prices to cents", session_id="one", cwd=project)
    write(store, "config.toml", content)
    visit(page, "status")
    shown = page.inner_text(".notice.bad")
    assert "config.toml" in shown and "nothing is learned" in shown
    assert "No chat has left one" not in text(page)
    follow(page, "Mend it in Settings")
    assert page.inner_text("h1") == "Settings"


def test_a_handoff_that_is_not_shown_is_counted_and_can_be_erased(page, brain, project):
    for chat in ("one", "two"):
        hook("Move the prices to cents", session_id=chat, cwd=project)
    write(project, ".git/HEAD", "ref: refs/heads/other\n")
    for is_kept in (True, False):
        brain.configure({"context.handoff": is_kept})
        follow(page, "Status")
        assert "2 handoffs" in text(page) and "to cents" not in text(page)
    press(page, "Erase this project's handoffs")
    assert "Erased 2 handoffs" in notice(page)
    assert not page.get_by_role("button", name="Erase").count()
