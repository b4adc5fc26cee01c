"""Offers a connected agent as the model, to a person who asks for a model's work and has set none."""

import click

from mdbrain.cli.app import App
from mdbrain.settings import Settings, model_route

_NONE = "none"


def offer_host(app: App) -> None:
    """Set `model.host` to the agent that the person picks. With nobody to ask, the plan names that command."""
    if not app.can_ask or model_route(Settings(app.brain.config())):
        return
    from mdbrain.model.hosts import can_run

    hosts = list(dict.fromkeys(found.host for found in app.brain.hosts() if found.connected and can_run(found.host)))
    if not hosts:
        return
    app.remark("No model is set. An agent of yours can answer, under your login and from its quota.")
    choices = click.Choice([*hosts, _NONE])
    host = click.prompt("Which one?", type=choices, default=hosts[0], err=True)
    if host != _NONE:
        app.brain.configure({"model.host": host})
        app.remark(f"Set model.host to {host}. It is never asked in the background.")
