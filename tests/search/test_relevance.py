import pytest

from mdbrain.search.query import MAX_TERMS, Query
from tests.support import keys, write

LOG = "\n".join(f"12:00:{number:02} worker{number} handled job{number} in pool{number}" for number in range(400))


@pytest.fixture(params=[0, 700], ids=["three memories", "many"])
def everyday(request, brain, store):
    brain.configure({"context.profile_bytes": 0})
    write(store, "global/lint.md", "Lint with ruff")
    write(store, "global/backup.md", "部署前必须备份数据库")
    write(store, "global/hotel.md", "I like quiet hotels with a good view, and I work best in the morning")
    for number in range(request.param):
        write(store, f"global/n{number}.md", f"Service{number} reads queue{number % 50} and writes a report")
    return brain


def test_only_a_relevant_memory_is_recalled(everyday):
    expected = {
        "how do we lint?": ["global/lint"],
        "部署之前需要做什么": ["global/backup"],
        f"{LOG}\nHow do we lint?\n{LOG}": ["global/lint"],
        f"{LOG}\nRun ruff on everything.\n{LOG}": ["global/lint"],
        "<task-notification>Lint with ruff has finished</task-notification>\nRead the lint output": [],
        "<ide_opened_file>hotel.md, a quiet view</ide_opened_file>\nhow do we lint?": ["global/lint"],
        "ok, good work": [],
        "今天天气怎么样": [],
        "Write a React component that renders a calendar view with draggable events, timezones and tooltips": [],
    }
    assert {prompt: everyday.context(prompt).recalled for prompt in expected} == expected
    assert keys(everyday.search("good work")) == ["hotel"]


def test_explain_names_the_signals(everyday):
    (choice,) = [choice for choice in everyday.context("how do we lint?", explain=True).explanation if choice.chosen]
    assert all(word in choice.reason for word in ("relevance", "a pointer needs", "for it: lint +"))


def test_a_long_paste_has_a_bounded_number_of_terms():
    assert len(Query(LOG * 100).terms) <= MAX_TERMS


def test_a_long_note_is_previewed_by_the_section_that_matched(brain):
    brain.configure({"context.profile_bytes": 0})
    sections = [f"## Part {number}\n\n" + "Filler words go on. " * 20 for number in range(6)]
    sections[4] += "Rotate the canary certificate monthly."
    brain.remember("\n\n".join(sections))
    text = brain.context("when does the canary certificate rotate?").text
    assert "Rotate the canary certificate monthly." in text
    assert "Part 0" not in text


@pytest.mark.parametrize("when", ["on 3 March 2025", "in March 2025", "2025-03-03", "2025年3月"])
def test_a_named_date_favours_what_was_written_then(brain, store, when):
    for key, day in {"then": "2025-03-04", "later": "2026-01-01"}.items():
        write(store, f"global/{key}.md", f"---\ncreated: {day}\nupdated: {day}\n---\nThe outage was DNS")
    assert keys(brain.search(f"outage {when}")) == ["then", "later"]


def test_a_memory_borrows_words_from_the_one_written_just_before(brain, store):
    notes = {"asked": ("09:00", "Which broker for billing?"), "reply": ("09:01", "Billing gets Kafka")}
    notes |= {"apart": ("15:00", "Billing gets dashboards")} | {f"n{n}": ("20:00", f"Other {n}") for n in range(30)}
    for key, (time, text) in notes.items():
        write(store, f"global/{key}.md", f"---\ncreated: 2026-01-01 {time}\nupdated: 2026-01-01 {time}\n---\n{text}")
    assert keys(brain.search("billing broker")) == ["asked", "reply", "apart"]


def test_a_passing_mention_in_a_long_note_is_not_recalled(brain, store):
    brain.configure({"context.profile_bytes": 0})
    steps = "\n".join(f"Step {number} converts the texture atlas and writes sprite{number}." for number in range(80))
    write(store, "global/images.md", f"{steps}\nThe commands can be chained.")
    assert brain.context("explain closures, generators and chaining").recalled == []
    assert brain.context("why is the texture blurry in the menu?").recalled == ["global/images"]


def test_short_questions_are_answered_and_short_replies_are_not(everyday):
    notes = {"name": "My name is on the door: Q", "cat": "我养了一只猫，叫团子", "ticket": "Ticket 4821 is flaky"}
    notes |= {"nightly": "夜间构建失败后继续执行", "wait": "Wait for the next train, then proceed"}
    for key, text in notes.items():
        everyday.remember(text, key=key)
    expected = {
        "what's my name?": ["global/name"],
        "do you know my name?": ["global/name"],
        "我的猫叫什么": ["global/cat"],
        "what about 4821?": ["global/ticket"],
        "pick a better name": [],
        "what should I do next?": [],
        "proceed": [],
        "继续": [],
        "继续吧": [],
    }
    assert {prompt: everyday.context(prompt).recalled for prompt in expected} == expected


def test_words_too_common_to_rank_by_still_count_towards_relevance(brain, store):
    brain.configure({"context.profile_bytes": 0})
    for number in range(700):
        write(store, f"global/n{number}.md", f"Service{number} reads the queue, logs metrics and writes a report")
    write(store, "global/odd.md", "Kafka reads the queue, logs metrics and writes a report")
    choice, *_ = brain.context("kafka reads queue logs metrics report", explain=True).explanation
    assert (choice.id, choice.chosen) == ("global/odd", True)
    assert "queue +" in choice.reason
