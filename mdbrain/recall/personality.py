"""Turns the five personality values into one line of guidance. Neutral ones say nothing."""

from __future__ import annotations

from mdbrain.errors import Said
from mdbrain.settings import NEUTRAL, TRAITS
from mdbrain.store.layout import PERSONALITY_FILE
from mdbrain.store.view import View
from mdbrain.template import read_template

# How far from neutral a value must be for each degree.
_DEGREES = ((0.325, "very "), (0.175, ""), (0.025, "slightly more "))


def traits_in_force(view: View) -> dict[str, float]:
    """Return the configured values in manual mode, and otherwise the learned ones."""
    if view.settings.text("personality.mode") == "manual":
        return {trait: float(view.settings.text(f"personality.{trait}")) for trait in TRAITS}
    learned = view.catalog.parsed("personality").get(PERSONALITY_FILE, {})
    return {trait: float(str(learned.get(trait, NEUTRAL))) for trait in TRAITS}


def why_unused(view: View) -> str:
    """Return the setting that keeps the personality out of every prompt, or ""."""
    if view.settings.text("personality.mode") == "off":
        return Said("personality.mode is off")
    return "" if view.settings.flag("context.personality") else Said("{name} is false", name="context.personality")


def guidance(view: View) -> str:
    if why_unused(view):
        return ""
    leanings = {trait: value - NEUTRAL for trait, value in traits_in_force(view).items() if value != NEUTRAL}
    if not leanings:
        return ""
    manners = dict(line.split(": ") for line in read_template("personality.txt").splitlines())
    wanted = []
    for trait, leaning in leanings.items():
        degree = next((word for distance, word in _DEGREES if abs(leaning) >= distance), None)
        if degree is not None:
            wanted.append(degree + manners[f"{trait} {'more' if leaning > 0 else 'less'}"])
    return f"The user likes replies to be {'; '.join(wanted)}." if wanted else ""
