"""Agents' rule files, such as CLAUDE.md: which files they are, where each applies, and the rules that it holds."""
