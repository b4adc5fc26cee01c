"""Making, linking and disabling workspaces, and attaching a team's notes."""
