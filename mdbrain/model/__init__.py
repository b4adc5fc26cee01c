"""Asks the configured language model one question. Errors name the cause and never quote an answer."""

from dataclasses import replace

from mdbrain.model import api, command, hosts
from mdbrain.model.question import HostModel, Model, ModelError, Question, read_answer, timed_out
from mdbrain.settings import Settings, model_route, route_fault

__all__ = ["HostModel", "Model", "ModelError", "Question", "configured_model", "read_answer", "timed_out"]


def configured_model(settings: Settings, host: HostModel | None = None) -> Model | None:
    """Return the model to ask, or None if there is none here."""
    if fault := route_fault(settings):
        raise ModelError(fault[1])
    route = model_route(settings)
    name = settings.text("model.name")
    if route == "command":
        return lambda question: command.ask(settings.words("model.command"), question)
    if route == "agent":
        return lambda question: hosts.ask(settings.text("model.host"), replace(question, name=question.name or name))
    if route == "url":
        return lambda question: api.ask(settings, question.name or name, question)
    if route == "host" and host:
        return lambda question: host(question, settings.text("model.provider"), question.name or name)
    return None
