"""The table of settings. It drives validation, the `config` command and the reference page."""

from __future__ import annotations

import json
import re

from mdbrain.errors import InputError, Said

Value = bool | int | float | str | list[str]

# This table of config.toml holds no settings. `store/projects/identity_list.py` reads it.
IDENTITIES_TABLE = "identities"

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Setting:
    """One setting. Its type is that of its default."""

    __slots__ = ("bounds", "choices", "default", "help", "name")

    def __init__(
        self,
        name: str,
        default: Value,
        help: str,
        bounds: tuple[int, int] | None = None,
        choices: tuple[str, ...] = (),
    ) -> None:
        self.name = name
        self.default = default
        self.help = help
        self.bounds = bounds
        self.choices = choices

    @property
    def allowed(self) -> str:
        if isinstance(self.default, bool):
            return Said("true or false")
        if self.bounds:
            least, most = self.bounds
            if isinstance(self.default, int):
                return Said("a whole number from {least} to {most}", least=least, most=most)
            return Said("a number from {least} to {most}", least=least, most=most)
        if self.choices:
            return f"{', '.join(self.choices[:-1])} or {self.choices[-1]}"
        return 'a list such as ["program", "argument"]' if isinstance(self.default, list) else "text"

    def check(self, given: object) -> Value:
        """Return the value that `given` stands for, as read from TOML or typed as text."""
        value = self._convert(given)
        if value is None:
            raise InputError(
                Said(
                    "{name} must be {allowed}, not {given}.",
                    name=self.name,
                    allowed=self.allowed,
                    given=f"{given!r:.60}",
                )
            )
        return value

    def _convert(self, given: object) -> Value | None:
        word = str(given).strip().lower()
        if isinstance(self.default, bool):
            return _TRUTH.get(word)
        if self.bounds:
            try:
                number = float(word)
            except ValueError:
                return None
            if not self.bounds[0] <= number <= self.bounds[1]:
                return None
            if isinstance(self.default, float):
                return number
            return int(number) if number.is_integer() else None
        if self.choices:
            return word if word in self.choices else None
        if isinstance(self.default, list):
            return given if isinstance(given, list) and all(isinstance(item, str) for item in given) else None
        if self.name.endswith("_env") and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}|", str(given)):
            raise InputError(
                Said(
                    "{name} must be a variable's name, such as OPENAI_API_KEY, and not the key itself.", name=self.name
                )
            )
        return given.strip() if isinstance(given, str) else None


TRAITS = ("warmth", "verbosity", "humor", "proactivity", "formality")
NEUTRAL = 0.5
_DAYS = (0, 36500)

SETTINGS = {
    setting.name: setting
    for setting in (
        Setting("context.memories", True, "Put memories into prompts."),
        Setting("context.personality", True, "Put the personality into prompts."),
        Setting(
            "context.tools", True, "Add memories when the agent uses a file that they are for, or a command fails."
        ),
        Setting("context.guards", True, "Stop an agent's call that breaks a memory's guard."),
        Setting("context.subagents", True, "Give sub-agents the rules."),
        Setting("context.handoff", True, "Keep where each chat stopped, and tell the next one in that project."),
        Setting("context.notices", True, "Show you a line when something is learned, saved or waits for review."),
        Setting("context.max_chars", 10000, "Most characters in the context block.", (0, 50000)),
        Setting("context.max_tokens", 4000, "Most estimated tokens in the block; 0 stops injection.", (0, 16000)),
        Setting("context.max_memories", 100, "Most memories in the block, standing and recalled together.", (0, 500)),
        Setting(
            "context.max_recalled", 3, "Most previews for one prompt; further matches are one-line pointers.", (0, 5)
        ),
        Setting("context.profile_bytes", 9000, "Room for global memories in every chat; 0 is none.", (0, 50000)),
        Setting("context.index_bytes", 9000, "Room for the project's memories in every chat; 0 is none.", (0, 50000)),
        Setting("context.stale_after_days", 0, "Memories older than this carry their age; 0 is off.", _DAYS),
        Setting("tools.page_chars", 6000, "Most characters in one answer from a model's tool.", (512, 50000)),
        Setting("tools.page_tokens", 2000, "Most estimated tokens in one answer from a model's tool.", (128, 16000)),
        Setting("tools.allow_transfer", False, "Offer models the brain_export and brain_import tools."),
        Setting(
            "learning.mode",
            "auto",
            "Save what is learned, hold it for review, or learn nothing.",
            choices=("auto", "review", "off"),
        ),
        Setting(
            "learning.unattended",
            "review",
            "The same for scripted and headless chats, which follow the stricter of the two.",
            choices=("auto", "review", "off"),
        ),
        Setting("learning.nudge", True, "Ask the chat's model to save what may be lasting in a message."),
        Setting("learning.max_chars", 8000, "How much of each message is looked at.", (100, 50000)),
        Setting(
            "learning.max_queue", 1000, "Most turns waiting to be learned; further ones are dropped.", (1, 100_000)
        ),
        Setting("learning.max_tokens", 1800, "Most tokens in a model's answer when learning.", (128, 8192)),
        Setting("learning.timeout_ms", 15000, "How long a model may take to answer.", (10, 120000)),
        Setting(
            "personality.mode",
            "adaptive",
            "Follow feedback, use the values below, or say nothing.",
            choices=("adaptive", "manual", "off"),
        ),
        Setting("personality.learn", True, "Let feedback move the traits in adaptive mode."),
        *(Setting(f"personality.{trait}", NEUTRAL, f"The {trait} used in manual mode.", (0, 1)) for trait in TRAITS),
        Setting(
            "model.host",
            "none",
            "An installed agent to ask under your login, but never after each turn or in the background.",
            choices=("none", "claude-code", "codex", "gemini", "qwen", "opencode", "copilot", "dsh"),
        ),
        Setting(
            "model.provider", "none", "A DeepSeek Harness provider, or empty (with name) to follow the chat's model."
        ),
        Setting("model.name", "", "The model's name, with host, provider or base_url."),
        Setting("model.base_url", "", "The address of an OpenAI-compatible API, up to and including /v1."),
        Setting("model.api_key_env", "", "The name of the environment variable that holds that API's key."),
        Setting("model.command", [], "A program and its arguments; it gets the prompt on stdin."),
        Setting("consolidation.auto", False, "Apply the rule-based tidying in the background."),
        Setting("consolidation.min_interval_ms", 600000, "The least time between automatic runs.", (0, 31_536_000_000)),
        Setting(
            "consolidation.invalidate_after_days", 0, "Invalidate memories not updated for this long; 0 is off.", _DAYS
        ),
        Setting(
            "consolidation.profile_max_bytes",
            0,
            "Invalidate the oldest global memories past this size; 0 is off.",
            (0, 1_000_000_000),
        ),
        Setting("consolidation.summaries", False, "Let a plan ask the model for memories in chats' summaries."),
        Setting("consolidation.model", "", "Another model's name to use for `consolidate plan --model`."),
        Setting("consolidation.max_tokens", 1024, "Most tokens in each of that model's answers.", (128, 32768)),
        Setting("sync.auto", False, "Sync in the background when a chat starts, and after any change."),
        Setting("search.semantic", False, "Also recall by meaning; needs the extra mdbrain[semantic]."),
        Setting("search.semantic_model", "Xenova/all-MiniLM-L6-v2", "An ONNX model's Hugging Face name, or folder."),
        Setting("store.max_memories", 10000, "Past this many, agents and imports add no more; you can.", (1, 100000)),
        Setting("store.max_memory_bytes", 16384, "Longest text that mdbrain saves, appends included.", (1, 983040)),
        Setting("store.lock_timeout_ms", 15000, "How long a write waits for another to finish.", (0, 120000)),
        Setting(
            "store.workspace_match",
            "repository",
            "Whether worktrees and clones of a repository share a workspace, or each path has its own.",
            choices=("repository", "path"),
        ),
    )
}


def _named(name: str) -> Setting | None:
    return SETTINGS.get(name.strip().lower().replace("-", "_"))


def as_typed(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def find_setting(name: str) -> Setting:
    setting = _named(name)
    if setting is None:
        from difflib import get_close_matches

        near = get_close_matches(name[:60], SETTINGS, n=1)
        hint = Said("Did you mean {id}?", id=near[0]) if near else "Run `mdbrain config` to list them."
        raise InputError(f"There is no setting named {name!r:.60}.", hint)
    return setting


class Settings:
    """Checked values laid over the defaults."""

    __slots__ = ("chosen",)

    def __init__(self, chosen: dict[str, Value]) -> None:
        self.chosen = chosen

    def value(self, name: str) -> Value:
        return self.chosen.get(name, SETTINGS[name].default)

    def flag(self, name: str) -> bool:
        return bool(self.value(name))

    def number(self, name: str) -> int:
        value = self.value(name)
        assert isinstance(value, int)
        return value

    def text(self, name: str) -> str:
        return str(self.value(name))

    def words(self, name: str) -> list[str]:
        value = self.value(name)
        assert isinstance(value, list)
        return value


def unattended(settings: Settings) -> Settings:
    """Return the settings for a scripted chat, whose `learning.mode` is the stricter of the two."""
    modes = (settings.text("learning.mode"), settings.text("learning.unattended"))
    return Settings(settings.chosen | {"learning.mode": max(modes, key=SETTINGS["learning.mode"].choices.index)})


def _routes(settings: Settings) -> list[str]:
    chosen = {
        "command": settings.words("model.command"),
        "agent": settings.text("model.host") != "none",
        "url": settings.text("model.base_url"),
        "host": settings.text("model.provider") != "none",
    }
    return [route for route, is_set in chosen.items() if is_set]


def model_route(settings: Settings) -> str:
    """Return the route: "command", "agent" (model.host), "url", "host" (model.provider), or "" for no model."""
    return next(iter(_routes(settings)), "")


def route_fault(settings: Settings) -> tuple[str, str] | None:
    """Return the setting to fix and why, if the model's route is half filled in."""
    route, name, provider = model_route(settings), settings.text("model.name"), settings.text("model.provider")
    if len(_routes(settings)) > 1:
        return "model.provider", Said("Set only one of model.host, model.provider, model.base_url and model.command.")
    if settings.text("model.host") == "dsh":
        return "model.host", Said(
            "DeepSeek Harness cannot be model.host, since it would start your plugins and keep the prompt. "
            "Set model.provider, and ask with /brain in its chat."
        )
    if route == "url" and not settings.text("model.base_url").startswith(("http://", "https://")):
        return "model.base_url", Said("model.base_url must start with http:// or https://.")
    if not name and (route == "url" or (route == "host" and provider)):
        return "model.name", Said("model.name is needed with model.base_url or a named model.provider.")
    if name and (not route or (route == "host" and not provider)):
        return "model.provider", Said("model.name needs model.base_url, or a named model.provider.")
    if settings.text("model.api_key_env") and route != "url":
        return "model.base_url", Said("model.api_key_env needs model.base_url.")
    return None


def read_settings(document: dict[str, object]) -> tuple[dict[str, Value], list[str], list[str]]:
    """Sort a parsed config.toml into good values, errors, and names that this release does not know."""
    chosen: dict[str, Value] = {}
    errors = []
    unknown = []
    for section, table in document.items():
        if section.lower() == IDENTITIES_TABLE:
            continue
        pairs = {f"{section}.{key}": table[key] for key in table} if isinstance(table, dict) else {section: table}
        for name, given in pairs.items():
            setting = _named(name)
            if setting is None:
                unknown.append(name)
                continue
            try:
                chosen[setting.name] = setting.check(given)
            except InputError as error:
                errors.append(error.message)
    return chosen, errors, unknown
