"""The handoff, sync and identity."""

import pytest

from mdbrain import Brain
from tests.support import hook
from tests.web.browsing import follow, notice, press, text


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
