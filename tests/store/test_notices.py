import time

import pytest

from mdbrain.store.layout import Layout
from mdbrain.store.state.notices import MAX_SHOWN, MAX_WAITING, add_notice, has_notices, take_notices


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


def test_a_notice_is_only_counted_after_a_day(layout, monkeypatch):
    add_notice(layout, "old")
    later = time.time_ns() + 86401 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert has_notices(layout) and take_notices(layout, since=1) == ""
    told = take_notices(layout)
    assert told.startswith("mdbrain: 1 earlier notice was not shown. `mdbrain history`") and "old" not in told
    assert not has_notices(layout)


def test_notices_beyond_those_that_may_wait_are_counted(layout):
    for number in range(MAX_WAITING + 7):
        add_notice(layout, f"line {number}")
    count, *lines = "\n".join(iter(lambda: take_notices(layout), "")).splitlines()
    assert "7 earlier notices" in count and len(lines) == MAX_WAITING


def test_what_a_script_was_shown_still_waits_for_a_person(layout):
    add_notice(layout, "Hid a rule")
    assert [take_notices(layout, since=1) for _ in range(2)] == ["mdbrain: Hid a rule", ""]
    assert [take_notices(layout) for _ in range(2)] == ["mdbrain: Hid a rule", ""]
