"""Counts text against several limits at once, and cuts it to fit."""

from __future__ import annotations

from mdbrain.errors import Said
from mdbrain.settings import SETTINGS, Settings

UNLIMITED = 1 << 60
# Hosts cut what a hook prints at about 10,000 bytes, of which the JSON around the block takes some.
HOOK_JSON_BYTES = 9780
# The rules' own room, with their ids: enough for 150 of 160 characters, in any language.
RULES_CHARS = 40000

# A count of memories, then a text's characters, tokens, bytes, and bytes as a JSON string.
Size = tuple[int, ...]


def lowered(settings: Settings, name: str) -> int:
    """Return a budget as it holds for rules: only one that the person has set below its default does."""
    value, default = settings.number(name), SETTINGS[name].default
    return value if isinstance(default, int) and value < default else UNLIMITED


def estimate_tokens(text: str) -> int:
    """Estimate generously: a token for every four ASCII characters, and one for any other character."""
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


def shorten(text: str, limit: int, mark: str = "…") -> str:
    """Return at most `limit` characters, ending at a word and with `mark` if any were left out."""
    if len(text) <= limit:
        return text
    kept = text[: max(0, limit - len(mark))]
    whole_words = kept.rpartition(" ")[0]
    return (whole_words if len(whole_words) > len(kept) - 20 else kept).rstrip() + mark


def size_of(text: str, memories: int = 1) -> Size:
    size = len(text) if text.isascii() else len(text.encode("utf-8", "replace"))
    escapes = text.count('"') + text.count("\\") + text.count("\n") + text.count("\t")
    return memories, len(text), estimate_tokens(text), size, size + escapes


class Budget:
    """The room that is left."""

    __slots__ = ("bytes", "chars", "json_bytes", "memories", "tokens")

    def __init__(
        self,
        *,
        memories: int = UNLIMITED,
        chars: int = UNLIMITED,
        tokens: int = UNLIMITED,
        bytes: int = UNLIMITED,
        json_bytes: int = UNLIMITED,
    ) -> None:
        self.memories = memories
        self.chars = chars
        self.tokens = tokens
        self.bytes = bytes
        self.json_bytes = json_bytes

    def share(self, percent: int) -> Budget:
        """Return a part of this room. It is rounded up, so that a limit of one or two memories leaves some."""
        return Budget(**{name: -(-getattr(self, name) * percent // 100) for name in self.__slots__})

    def lacks(self, size: Size) -> str:
        """Return the limit that this would break, or ""."""
        memories, chars, tokens, size_in_bytes, json_bytes = size
        if memories and memories > self.memories:
            return "context.max_memories"
        if chars > self.chars:
            return "context.max_chars"
        if tokens > self.tokens:
            return "context.max_tokens"
        return Said("the 10,000 bytes of a hook") if size_in_bytes > self.bytes or json_bytes > self.json_bytes else ""

    def spend(self, size: Size) -> None:
        self.memories -= size[0]
        self.chars -= size[1]
        self.tokens -= size[2]
        self.bytes -= size[3]
        self.json_bytes -= size[4]
