"""Codex: Claude Code's events, which leave to its transcript what they do not say."""

from __future__ import annotations

from mdbrain.hosts.adapters.claude_code import ClaudeCode
from mdbrain.hosts.event import Event, Moment
from mdbrain.transcripts import codex


class Codex(ClaudeCode):
    def read(self) -> Event | None:
        event = super().read()
        if event and event.moment == Moment.COMPACTED:
            event.summary = event.summary or codex.last_summary(self.transcript)
        return event

    def is_unattended(self) -> bool:
        # Only `codex exec --ephemeral` says outright that it keeps no transcript.
        if self.message.get("transcript_path", "") is None:
            return True
        # The transcript comes first, since a Codex that was started from Claude Code has that host's variables.
        is_scripted = codex.is_scripted(self.transcript)
        return super().is_unattended() if is_scripted is None else is_scripted

    def outcome(self) -> tuple[bool | None, str]:
        """The event is the same whether a command failed or not."""
        output = self.field("tool_response")
        is_command = self.field("tool_name") == "Bash"
        return codex.has_succeeded(self.transcript, self.field("tool_use_id")) if is_command else None, output

    def follows_cd(self) -> bool:
        return False


ADAPTER = Codex
