"""Adapters for hosts whose hook events differ from those of Claude Code and Codex. `--host` chooses one."""
