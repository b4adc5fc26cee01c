import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdbrain.hosts.slash import run_slash
from mdbrain.learning.drift import take_signal
from mdbrain.memory.personality_file import Signal, State
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import hook, problems, write

SHORTER = "Keep answers shorter from now on."


def say(brain, text, times=3):
    for _ in range(times):
        brain.learn(text)
    return {trait: value for trait, value in brain.personality().traits.items() if value != 0.5}


@given(st.lists(st.sampled_from(["more", "more", "less"]), max_size=60), st.integers(0, 100))
def test_a_trait_moves_only_on_consistent_feedback_and_slowly(directions, start):
    state = State(State().traits | {"humor": start / 100})
    for turn, direction in enumerate(directions):
        signal = Signal("", "humor", direction, str(turn), "")
        before, state = state.traits["humor"], take_signal(state, signal)
        recent = directions[: turn + 1][-5:]
        consistent = recent.count(direction) >= max(3, 0.75 * len(recent))
        has_room = before < 0.85 if direction == "more" else before > 0.15
        step = (0.05 if direction == "more" else -0.05) * (consistent and has_room)
        assert state.traits == pytest.approx(State().traits | {"humor": before + step})
        assert len(state.signals) == min(turn + 1, 20)
        assert take_signal(state, signal) == state


@pytest.mark.parametrize(
    ("said", "moved"),
    [
        (SHORTER, {"verbosity": 0.45}),
        ("以后回答简洁一点", {"verbosity": 0.45}),
        ("不要开玩笑", {"humor": 0.45}),
        ("Your answers are too short", {"verbosity": 0.55}),
        ("I prefer short answers.", {"verbosity": 0.45}),
        ("From now on explain things in less detail.", {"verbosity": 0.45}),
        ("Be less formal, and more proactive", {"formality": 0.45, "proactivity": 0.55}),
        ("Keep answers short this time", {}),
        ("In this project, keep answers short", {}),
        ("From now on keep commit messages short", {}),
        ("Be more concise. Be more detailed.", {}),
    ],
)
def test_local_rules_read_style_feedback(brain, said, moved):
    assert say(brain, said) == moved


def test_feedback_is_listed_but_reaches_the_prompt_only_gradually(brain):
    assert say(brain, SHORTER, 2) == {}
    assert "## " not in brain.context(SHORTER).text
    say(brain, SHORTER, 1)
    assert "slightly more brief" in brain.context().text
    assert brain.personality().evidence[0].text == SHORTER
    brain.forget(brain.list(kind="style")[0].id)
    assert (brain.personality().evidence, brain.personality().traits["verbosity"]) == ([], 0.45)


def test_a_model_reads_freely_worded_feedback(brain, stub_model):
    stub_model({"style": [{"quote": "walls of text", "trait": "verbosity", "direction": "less"}]})
    assert say(brain, "Those walls of text wear me out") == {"verbosity": 0.45}


def test_freezing_saves_nothing_up(brain, store):
    assert "frozen" in run_slash(Store(Layout(store)), "freeze")[0]
    assert say(brain, SHORTER) == {}
    brain.freeze_personality(False)
    assert say(brain, SHORTER, 1) == {}


def test_manual_mode_uses_the_configured_values_and_leaves_the_learned_ones(brain, tool):
    brain.set_personality({"warmth": 0.9})
    brain.configure({"personality.mode": "manual", "personality.humor": 0.1})
    assert say(brain, SHORTER) == {"humor": 0.1}
    assert "very serious" in brain.context().text
    brain.configure({"personality.mode": "off"})
    assert "## Style" not in brain.context().text
    brain.configure({"personality.mode": "adaptive"})
    assert tool("brain_personality")["traits"]["warmth"] == 0.9


def test_the_command_counts_the_evidence(brain, cli):
    say(brain, SHORTER, times=2)
    say(brain, "Your answers are too short", times=1)
    assert "2 for less, 1 for more" in cli("personality")


def test_traits_are_set_as_dsh_brain_spells_it(brain, cli, store):
    cli("personality", "set", "verbosity", "0.2", "humor=0.7")
    assert not run_slash(Store(Layout(store), None), "personality warmth=0.6")[1]
    assert say(brain, "", times=0) == {"verbosity": 0.2, "humor": 0.7, "warmth": 0.6}
    assert "a trait and a number" in cli("personality", "set", "verbosity", fails=True)


def test_rollback_restores_only_the_personality(brain, cli):
    cli("personality", "set", "verbosity=0.2", "warmth=0.6")
    brain.remember("kept")
    cli("personality", "reset")
    assert "0.20" in cli("personality", "history")
    assert brain.rollback_personality(brain.personality_history()[-1].commit).traits["verbosity"] == 0.2
    assert len(brain.list()) == 1


def test_a_hand_edit_reaches_a_running_chat_once(brain, store):
    brain.list()
    write(store, "personality.md", "\ufeff---\r\nHumor: 0.9\r\nwarmth: lots\r\n---\r\n")
    assert "very playful" in hook("hi", session_id="s")
    assert hook("hi", session_id="s") == ""
    assert "warmth" in problems(brain)
    brain.reset_personality()
    assert "no longer applies" in hook("hi", session_id="s")
