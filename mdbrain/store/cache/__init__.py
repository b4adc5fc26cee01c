"""The SQLite cache of the files and their history. All SQL is in this package, behind named queries.

The cache keeps no statistics, so SQLite's planner guesses which index is best, and two hints correct its guesses.
A unary plus, as in `+scope = ?`, changes no value but rules out the indexes on that column: the planner would
otherwise walk a whole scope where a few ids or a fingerprint lead straight to the rows. `INDEXED BY` names the one
index to use, where the planner would scan the table or the primary key, and fails loudly if that index is dropped.
"""
