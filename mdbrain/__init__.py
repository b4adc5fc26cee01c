"""Long-term memory for AI agents, kept as Markdown files in a git repository.

`__all__` is the whole public API; every module is private. The names load on first use, because the
prompt hook imports this package and must stay quick.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.brain import Brain
    from mdbrain.errors import BrainError, ConflictError, InputError, NotFoundError, SecretError, StoreError
    from mdbrain.results.consolidation import AuditEntry, Consolidation, Operation, Plan, Quote, Report, Sending
    from mdbrain.results.health import (
        AutoSync,
        Finding,
        FoundHost,
        Identity,
        Injection,
        Installation,
        Learning,
        Status,
        Workspace,
    )
    from mdbrain.results.learning import Feedback, Handoff, Lesson, Personality, PersonalityVersion
    from mdbrain.results.memories import Change, Choice, Commit, Context, Hit, Memory
    from mdbrain.results.setup import NextChat, Setup, SetupStep
    from mdbrain.results.transfer import Blocked, Export, Import, Purged, Sync

__all__ = [
    "AuditEntry",
    "AutoSync",
    "Blocked",
    "Brain",
    "BrainError",
    "Change",
    "Choice",
    "Commit",
    "ConflictError",
    "Consolidation",
    "Context",
    "Export",
    "Feedback",
    "Finding",
    "FoundHost",
    "Handoff",
    "Hit",
    "Identity",
    "Import",
    "Injection",
    "InputError",
    "Installation",
    "Learning",
    "Lesson",
    "Memory",
    "NextChat",
    "NotFoundError",
    "Operation",
    "Personality",
    "PersonalityVersion",
    "Plan",
    "Purged",
    "Quote",
    "Report",
    "SecretError",
    "Sending",
    "Setup",
    "SetupStep",
    "Status",
    "StoreError",
    "Sync",
    "Workspace",
]

_MODULES = (
    "errors",
    "results.memories",
    "brain",
    "results.health",
    "results.learning",
    "results.consolidation",
    "results.transfer",
    "results.setup",
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'mdbrain' has no attribute {name!r}")
    from importlib import import_module

    modules = (import_module(f"mdbrain.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
