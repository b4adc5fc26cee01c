"""The cache's rows for files that are read where they lie: followed rule files, and a team's notes."""
