"""Says which memories a query covers, so that its callers write no SQL."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from mdbrain.memory.document import Document
    from mdbrain.store.cache.fields import Fields

# The order in which memories stand. The first three are rules, and the last, with `paths`, do not stand.
PINNED_TIER, INSTRUCTION_TIER, PREFERENCE_TIER, OTHER_TIER, SCOPED_TIER = range(5)
KIND_TIERS = {
    "instruction": INSTRUCTION_TIER,
    "feedback": INSTRUCTION_TIER,
    "preference": PREFERENCE_TIER,
    "user": PREFERENCE_TIER,
}
# True of a row that is the store's own, and not a team note's: see `scopes.py`.
IN_STORE = "path NOT GLOB '/*'"

# The global memories that a valid one in some scopes overrides. A pinned one holds everywhere.
_OVERRIDDEN = """SELECT theirs.path FROM memories AS own CROSS JOIN json_each(own.overrides) AS name
    CROSS JOIN files ON files.path = name.value || '.md' CROSS JOIN memories AS theirs ON theirs.id = files.id
    WHERE own.overrides != '[]' AND +own.scope IN ({roots}) AND own.scope GLOB 'workspaces/*'
    AND NOT (own.invalid OR own.pending OR ifnull(own.expires < ?, 0))
    AND +theirs.scope = 'global' AND NOT theirs.pinned"""


def is_rule(memory: Fields | Document) -> bool:
    """Return whether a memory gives orders: it stands as a rule, or its guard stops calls."""
    return bool(memory.pinned) or memory.kind in KIND_TIERS or memory.guard not in ([], "[]")


class Filter:
    """The memories under some scopes' roots, or with None the store's own, that meet every condition that is set.

    A condition that is None does not matter. Set any of them after making the filter, to narrow it.
    """

    invalid: bool | None = None
    pending: bool | None = None
    expired: bool | None = None
    pinned: bool | None = None
    # Whether it is learned feedback on style.
    feedback: bool | None = None
    # The roots whose memories' `overrides` leave global ones out.
    overridden_in: Sequence[str] = ()
    kind: str | None = None
    updated_by: float | None = None
    updated_after: float | None = None
    # Whether it is pinned, an instruction or a preference.
    rules: bool | None = None
    folded_tag: str | None = None
    folded_keys: Sequence[str] | None = None
    # Lower-case text that it holds exactly as typed.
    containing: str | None = None
    paths: Sequence[str] | None = None
    except_path: str | None = None
    # To leave out the imported rules that their file no longer has, and those that the chat's host loads by itself.
    is_current = False
    is_new_to_host = False

    def __init__(
        self, roots: Sequence[str] | None = None, *, invalid: bool | None = None, pending: bool | None = None
    ) -> None:
        self.roots = roots
        self.invalid = invalid
        self.pending = pending

    @classmethod
    def valid(cls, roots: Sequence[str] | None) -> Filter:
        """Those that are in force: not invalid, not waiting for review and not expired."""
        among = cls(roots, invalid=False, pending=False)
        among.expired, among.is_current = False, True
        return among

    @classmethod
    def injectable(cls, roots: Sequence[str] | None) -> Filter:
        """Those that may reach a prompt. Feedback on style acts only through the personality, which moves slowly."""
        among = cls.valid(roots)
        among.feedback, among.is_new_to_host = False, True
        among.overridden_in = roots or ()
        return among


def marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def condition(among: Filter, now: float, *, by_scope: bool = True) -> tuple[str, list[object]]:
    """Return a filter as SQL with its parameters. Without `by_scope`, no index that begins with the scope is used."""
    parts: list[str] = []
    values: list[object] = []

    def require(part: str, *parameters: object) -> None:
        parts.append(part)
        values.extend(parameters)

    if among.roots is None:
        require(IN_STORE)
    for column, choices in (("scope" if by_scope else "+scope", among.roots), ("folded_key", among.folded_keys)):
        if choices is not None:
            require(f"{column} IN ({marks(choices)})", *choices)
    for wanted, test, *parameters in (
        (among.invalid, "invalid"),
        (among.pending, "pending"),
        (among.pinned, "pinned"),
        (among.expired, "(expires NOTNULL AND expires < ?)", now),
        (among.feedback, "(kind = 'style' AND source = 'learned')"),
    ):
        if wanted is not None:
            require(test if wanted else f"NOT {test}", *parameters)
    if len(overriding := among.overridden_in) > 1:
        require(f"path NOT IN ({_OVERRIDDEN.format(roots=marks(overriding))})", *overriding, now)
    if among.rules is not None:
        require("tier < ?" if among.rules else "tier = ?", OTHER_TIER)
    paths = None if among.paths is None else json.dumps(among.paths)
    for value, test in (
        (among.kind, "kind = ?"),
        (among.updated_by, "updated <= ?"),
        (among.updated_after, "updated > ?"),
        (among.except_path, "path != ?"),
        (among.folded_tag, "EXISTS (SELECT 1 FROM json_each(tags) WHERE fold(value) = ?)"),
        (among.containing, "id IN (SELECT id FROM texts WHERE instr(lower(text), ?))"),
        (paths, "id IN (SELECT id FROM files WHERE path IN (SELECT value FROM json_each(?)))"),
    ):
        if value is not None:
            require(test, value)
    return " AND ".join(parts) or "1", values
