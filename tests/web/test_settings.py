"""The settings, and the personality that they govern."""

import pytest

from tests.support import write
from tests.web.browsing import follow, notice, press, refusal, text


def field(page, name):
    return page.locator(f'[name="{name}"]')


def test_settings_are_a_draft_until_they_are_valid(page, brain, store):
    file = write(store, "config.toml", "# mine\n[context]\nmax_memories = 3 # why\n")
    follow(page, "Settings")
    assert field(page, "personality.humor").is_disabled()
    field(page, "personality.mode").select_option("manual")
    field(page, "personality.humor").fill("7")
    field(page, "model.base_url").fill("http://127.0.0.1:1/v1")
    page.get_by_label("Default for context.max_memories").click()
    press(page, "Save")
    assert "from 0 to 1" in page.inner_text(".fault")
    field(page, "personality.humor").fill("0.9")
    press(page, "Save")
    assert "model.name is needed" in page.inner_text(".fault")
    assert brain.config()["context.max_memories"] == 3
    field(page, "route").select_option("none")
    field(page, "model.base_url").fill("")
    press(page, "Save")
    assert "very playful" in brain.context().text
    assert (brain.config()["context.max_memories"], "100 # why" in file.read_text()) == (100, True)


def test_the_mode_and_its_traits_are_reset_in_one_save(page, brain):
    manual = {"personality.mode": "manual", "personality.humor": 0.9, "personality.warmth": 0.1}
    brain.configure(manual)
    follow(page, "Settings")
    for name in manual:
        page.get_by_label(f"Default for {name}").click()
    press(page, "Save")
    assert [brain.config()[name] for name in manual] == ["adaptive", 0.5, 0.5]


def test_a_draft_that_is_come_back_to_is_marked_as_one(page, brain):
    follow(page, "Settings")
    field(page, "learning.mode").select_option("off")
    follow(page, "Activity")
    page.go_back()
    assert (field(page, "learning.mode").input_value(), page.inner_text(".unsaved")) == ("off", "Unsaved changes: 1")
    follow(page, "Discard")
    assert field(page, "learning.mode").input_value() == brain.config()["learning.mode"] == "auto"


def test_an_address_takes_the_place_of_a_provider(page, brain):
    brain.configure({"model.provider": "deepseek", "model.name": "small"})
    follow(page, "Settings")
    field(page, "model.provider").fill("")
    field(page, "model.base_url").fill("http://127.0.0.1:1/v1")
    assert field(page, "route").input_value() == "url"
    press(page, "Save")
    saved = [brain.config()[f"model.{name}"] for name in ("provider", "base_url", "name")]
    assert saved == ["none", "http://127.0.0.1:1/v1", "small"]


def model_of(brain):
    return [brain.config()[f"model.{name}"] for name in ("provider", "base_url", "api_key_env", "name")]


def test_only_edited_fields_are_written(page, brain, store):
    brain.configure({"model.base_url": "http://127.0.0.1:1/v1", "model.name": "small"})
    follow(page, "Settings")
    brain.configure({"model.base_url": "http://127.0.0.1:2/v1", "model.api_key_env": "MODEL_KEY"})
    field(page, "model.name").fill("large")
    press(page, "Save")
    assert model_of(brain) == ["none", "http://127.0.0.1:2/v1", "MODEL_KEY", "large"]

    write(store, "config.toml", '[model]\nname = "small-1"\n')
    follow(page, "Settings")
    field(page, "context.max_recalled").fill("1")
    press(page, "Save")
    assert (brain.config()["context.max_recalled"], model_of(brain)) == (1, ["none", "", "", "small-1"])


def test_a_newly_chosen_route_clears_what_it_does_not_use(page, brain):
    brain.configure({"model.base_url": "http://127.0.0.1:1/v1", "model.name": "small"})
    follow(page, "Settings")
    for route, provider in (("none", "none"), ("host", ""), ("none", "none")):
        field(page, "route").select_option(route)
        press(page, "Save")
        assert model_of(brain) == [provider, "", "", ""]


def test_a_change_made_meanwhile_is_shown_before_it_is_replaced(page, brain):
    follow(page, "Settings")
    brain.configure({"context.max_chars": 4000, "context.max_recalled": 1})
    field(page, "context.max_chars").fill("8000")
    field(page, "context.max_recalled").fill("1")
    press(page, "Save")
    assert ["4000" in fault for fault in page.locator(".fault").all_inner_texts()] == [True]
    assert (field(page, "context.max_chars").input_value(), brain.config()["context.max_chars"]) == ("8000", 4000)
    press(page, "Save")
    assert brain.config()["context.max_chars"] == 8000


@pytest.mark.parametrize("others", [{}, {"context.max_chars": "8000"}])
def test_a_name_with_no_route_is_refused_and_kept(page, brain, others):
    before = brain.config()
    follow(page, "Settings")
    for name, typed in {"model.name": "small-1", **others}.items():
        field(page, name).fill(typed)
    press(page, "Save")
    assert "Choose a route" in page.inner_text(".fault")
    assert (field(page, "model.name").input_value(), brain.config()) == ("small-1", before)


def test_each_bad_value_is_marked_and_must_be_mended(page, brain, store):
    write(store, "config.toml", '[context]\nmax_chars = "lots"\n[learning]\nmode = "sometimes"\n')
    page.reload()
    follow(page, "Mend it in Settings")
    save = page.get_by_role("button", name="Save")
    assert [bad.input_value() for bad in page.locator("[aria-invalid]").all()] == ["lots", "sometimes"]
    field(page, "context.max_chars").fill("5000")
    assert save.is_disabled()
    field(page, "learning.mode").select_option("review")
    press(page, "Save")
    assert (brain.config()["context.max_chars"], brain.config()["learning.mode"]) == (5000, "review")


def test_a_file_that_is_not_toml_is_named_and_not_saved_over(page, store):
    follow(page, "Settings")
    for content in ('[context]\nmax_chars = "lots"\n', "[[["):
        write(store, "config.toml", content)
        page.reload()
    assert "is not valid TOML" in page.inner_text(".notice.bad")
    assert page.get_by_role("button", name="Save").is_disabled()


def test_the_personality_is_shown_and_steered(page, brain):
    for _ in range(4):
        brain.learn("以后回答简洁一点")
    follow(page, "Personality")
    assert "以后回答简洁一点" in text(page)
    assert len(page.locator("polyline").nth(1).get_attribute("points").split()) == 3
    press(page, "Roll back to this")
    assert brain.personality().traits["verbosity"] == 0.45
    press(page, "Reset")
    press(page, "Freeze")
    assert (brain.personality().traits["verbosity"], brain.personality().frozen) == (0.5, True)


def test_rolling_back_one_trait_keeps_the_other_and_its_evidence(page, brain):
    for feedback in ("Keep answers shorter from now on", "Be more formal from now on"):
        for _ in range(4):
            brain.learn(feedback)
    follow(page, "Personality")
    press(page, "Verbosity only")
    assert "Verbosity is now 0.45. Dropped 4 pieces of evidence." in notice(page)
    after = brain.personality()
    assert (after.traits["formality"], [item.trait for item in after.evidence]) == (0.6, ["formality"] * 4)


def test_the_personality_shows_the_mode_that_is_in_force(page, brain):
    brain.set_personality({"humor": 0.9})
    follow(page, "Personality")
    brain.configure({"personality.mode": "manual"})
    press(page, "Reset")
    assert "left alone" in refusal(page) and "The mode is manual" in text(page)
    brain.configure({"personality.mode": "adaptive", "context.personality": False})
    follow(page, "Personality")
    assert "The personality is off" in text(page) and "adaptive" not in text(page)
    assert brain.personality().traits["humor"] == 0.9
