"""Guards recall and silence on a small made-up store, alone and among many other notes."""

import re
import tomllib
from itertools import pairwise, product
from pathlib import Path

import pytest

from tests.support import hook, write

EVERYDAY = tomllib.loads((Path(__file__).parent.parent / "fixtures/everyday.toml").read_text(encoding="utf-8"))
NOTES = EVERYDAY["notes"]


@pytest.fixture
def notes(brain, store):
    brain.configure({"context.profile_bytes": 0})
    for key, (text, *_) in NOTES.items():
        write(store, f"global/{key}.md", text)
    return brain


@pytest.mark.parametrize("others", [0, 2000])
def test_most_prompts_get_their_note_and_hardly_any_other_gets_anything(notes, store, others):
    for number in range(others):
        write(store, f"global/n{number}.md", f"Service{number} reads topic{number % 50} and renders chart{number % 9}")
    asked = [(key, prompt) for key, (_, *prompts) in NOTES.items() for prompt in prompts]
    missed = [prompt for key, prompt in asked if f"global/{key}" not in notes.context(prompt).recalled]
    noisy = [prompt for prompt in EVERYDAY["follow_ups"] + EVERYDAY["off_topic"] if notes.context(prompt).recalled]
    assert len(missed) <= len(asked) // 4, missed
    assert len(noisy) <= 2, noisy


def test_function_words_of_another_language_bring_nothing(brain, store):
    brain.configure({"context.profile_bytes": 0})
    for key in ("gatos", "factura"):
        write(store, f"global/{key}.md", NOTES[key][0])
    write(store, "global/puerta.md", "No se puede abrir la puerta por el ruido")
    assert brain.context("¿Por qué no se puede compilar el módulo?").recalled == []
    assert brain.context("¿Por qué no se puede abrir la puerta?").recalled == ["global/puerta"]


def test_a_chat_gets_each_section_once_and_a_repeated_prompt_nothing(notes, store):
    for number in range(12):
        write(store, f"global/kafka-{number}.md", f"Kafka partition {number} lags behind the broker")
    assert hook("why does the kafka broker lag?", session_id="s").count("\n- [") == 4
    assert hook("why does the kafka broker lag?", session_id="s") == ""
    assert "rotated monthly" in hook("when does the canary certificate rotate?", session_id="s")
    assert "Fence the old primary" in hook("promote the ledger standby", session_id="s")
    assert hook("promote the ledger standby", session_id="s") == ""


def test_a_pointer_states_the_point_and_a_preview_adds_the_passage(notes, store):
    write(
        store,
        "global/cache.md",
        "---\ntitle: Varnish serves stale avatars\n---\nSeen in June.\n\n" + "Filler. " * 80 + "Ban the URL.",
    )
    assert (
        "Varnish serves stale avatars: Seen in June.\n  …" in notes.context("ban the stale avatar URL in varnish").text
    )
    notes.configure({"context.max_recalled": 0})
    context = notes.context("ban the stale avatar URL in varnish")
    assert (context.recalled, context.previewed) == (["global/cache"], [])
    assert "Varnish serves stale avatars: Seen in June… [shortened]" in context.text


def test_a_note_that_names_the_path_comes_first(notes, store):
    for number in range(17):
        write(
            store, f"global/named-{number}.md", f"Theme {number} is built in `src/utils/style.ts`. " + "Filler. " * 50
        )
        write(store, f"global/near-{number}.md", f"Refactor {number}: the style utils moved out of src")
    assert notes.context("refactor src/utils/style.ts").recalled[0].startswith(("global/named", "global/style"))


def test_the_agent_is_told_once_that_the_notes_are_in_another_script(notes):
    assert "Most notes are in English" in hook("深色模式下表格颜色不对", session_id="s")
    assert hook("深色模式下按钮也看不清", session_id="s") == ""
    assert notes.context("the table's colours are wrong in dark mode").text == ""


def test_a_recalled_note_says_which_of_its_files_are_gone(brain, project):
    brain.configure({"context.index_bytes": 0})
    write(project, "src/tokens.py", "")
    brain.remember("Refresh tokens are checked in src/auth.py and made in src/tokens.py", scope="workspace")
    assert (
        "(names a file that is gone or missing here: src/auth.py)"
        in brain.context("where are refresh tokens checked?").text
    )


def test_explain_says_why_recall_missed_a_note(notes):
    reasons = {
        choice.id: choice.reason
        for choice in notes.context("is the stripe invoice template localised for Portugal?", explain=True).explanation
    }
    assert {"localised", "Portugal"} <= set(re.findall(r"\w+", reasons["global/stripe"].partition("it lacks: ")[2]))
    assert "shares no word with the prompt" in reasons["global/kafka"]


def test_the_nearest_miss_is_first_even_among_notes_that_had_no_room_to_stand(brain):
    brain.remember("Herons " + "wade slowly " * 8, key="near")
    brain.remember("Herons " + "wade slowly " * 60, key="far")
    brain.configure({"context.profile_bytes": 10})
    prompt = "herons zebras giraffes okapis tapirs lemurs bisons coyotes gazelles jackals walruses 退款"
    explained = brain.context(prompt, explain=True).explanation
    assert [(choice.id, choice.chosen) for choice in explained] == [("global/near", False), ("global/far", False)]
    assert "for it: herons +" in explained[0].reason


def test_a_request_deep_in_a_long_paste_is_found(notes):
    words = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnp", "aeo")]
    prose = [f"The {first} team has moved its {second} rota." for first, second in pairwise(words)]
    prompt = "\n".join([*prose[:150], "Replay the payouts in the dead-letter queue and check the ledger", *prose[150:]])
    assert notes.context(prompt).recalled == ["global/runbook"]
    assert notes.context("\n".join(prose)).recalled == []


def test_rules_leave_room_for_recall(brain, store):
    brain.configure({"context.max_memories": 10})
    brain.remember(NOTES["staging"][0], key="staging")
    for number in range(12):
        write(store, f"global/rule-{number}.md", f"---\nkind: instruction\n---\nRule {number}")
    context = brain.context("what port is staging on?")
    assert (len(context.standing), context.recalled) == (7, ["global/staging"])


def test_a_chinese_follow_up_is_silent_beside_a_note_with_its_words(notes):
    notes.remember("登录失败时先检查时钟偏差，错误处理在中间件里")
    assert [notes.context(prompt).recalled for prompt in ("还是失败", "又出错了，处理一下")] == [[], []]
    assert notes.context("Hi! What's my name?").recalled == ["global/name"]
