"""Offers a connected agent as the model, to a person who asks for a model's work and has set none."""

import click

from mdbrain.cli.app import App
from mdbrain.settings import Settings, model_route

_NONE = "none"


def has_model(app: App) -> bool:
    return bool(model_route(Settings(app.brain.config())))


def hosts_to_offer(app: App) -> list[str]:
    from mdbrain.model.hosts import can_run

    return list(dict.fromkeys(found.host for found in app.brain.hosts() if found.connected and can_run(found.host)))


def offer_host(app: App) -> bool:
    """Set `model.host` to the agent that the person picks, and say whether they did.

    With nobody to ask, the plan names the command that sets it.
    """
    if not app.can_ask or has_model(app) or not (hosts := hosts_to_offer(app)):
        return False
    app.remark("No model is set. An agent of yours can answer, under your login and from its quota.")
    host = click.prompt("Which one?", type=click.Choice([*hosts, _NONE]), default=hosts[0], err=True)
    if host == _NONE:
        return False
    app.brain.configure({"model.host": host})
    app.remark(f"Set model.host to {host}. It is never asked in the background.")
    return True
