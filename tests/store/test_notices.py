import time

import pytest

from mdbrain.store.layout import Layout
from mdbrain.store.state.notices import MAX_SHOWN, add_notice, take_notices


@pytest.fixture
def layout(tmp_path):
    layout = Layout(tmp_path / "store")
    layout.make_state_folder()
    return layout


def test_a_notice_is_one_harmless_line_and_is_taken_once(layout):
    add_notice(layout, "Saved\n\x1b[2Jthis")
    assert take_notices(layout) == "mdbrain: Saved [2Jthis"
    assert take_notices(layout) == ""


def test_notices_past_a_screenful_wait_for_the_next_event(layout):
    for number in range(MAX_SHOWN + 1):
        add_notice(layout, f"line {number}")
    assert len(take_notices(layout).splitlines()) == MAX_SHOWN
    assert len(take_notices(layout).splitlines()) == 1


def test_a_taker_can_leave_earlier_notices_for_someone_else(layout):
    add_notice(layout, "earlier")
    assert take_notices(layout, since=time.time() + 1) == ""
    assert take_notices(layout) == "mdbrain: earlier"


def test_notices_expire_after_a_day(layout, monkeypatch):
    add_notice(layout, "old")
    later = time.time_ns() + 86401 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert take_notices(layout) == ""
