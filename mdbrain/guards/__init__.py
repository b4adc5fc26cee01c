"""Holds an agent to a rule, at the tool call that would break it. When in doubt, the call goes ahead."""
