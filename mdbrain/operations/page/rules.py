"""What agents are held to here. Each host's share is read off the block that a new chat of that host would get."""

from dataclasses import dataclass

from mdbrain.memory.origin import split_origin
from mdbrain.operations.read.listing import source_of
from mdbrain.operations.read.lookup import as_memory
from mdbrain.operations.read.reach import LEFT_OUT, Reach, Reaches
from mdbrain.recall.block import RULE_PARTS
from mdbrain.recall.budget import HOOK_JSON_BYTES, UNLIMITED
from mdbrain.recall.context import choose_standing, compose, why_silent
from mdbrain.recall.held import unreadable
from mdbrain.recall.parts import NO_LIMIT, split
from mdbrain.recall.standing import Meter
from mdbrain.results.memories import Memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter, is_rule
from mdbrain.store.cache.in_place.readings import Readings
from mdbrain.store.cache.in_place.team_notes import TeamNotes
from mdbrain.store.scopes import PIECE_MARK, is_team, place_of
from mdbrain.store.view import View


@dataclass(frozen=True)
class Connection:
    """A host that is connected to this store. With `faults`, its chats may get nothing.

    `parts` is how many hooks of limited size carry its rules, and `unguarded` says why it stops no call.
    """

    name: str
    parts: int
    is_plugin: bool
    faults: list[str]
    unguarded: str


@dataclass(frozen=True)
class Share:
    """What one host has at a chat's start: the paths of the rules that it is `given`, and that come `later`.

    `loaded` has the rowids of those that it reads from its own files.
    """

    host: Connection
    given: set[str]
    later: set[str]
    loaded: set[int]
    meters: list[Meter]


@dataclass(frozen=True)
class Rule:
    """`source` is "team", or else as a header has it. `file` is the rule file that it is from.

    `hosts` names those that have it, by the way: "given", "later", "with files" or "loaded".
    """

    memory: Memory
    source: str
    file: str
    reach: Reach
    is_guarded: bool
    hosts: dict[str, list[str]]


@dataclass(frozen=True)
class Rules:
    """One page of the `count` rules in force, and all that are `missing` from a chat.

    `unmerged` are the team's rule files that this checkout has changed, and `unreadable` the files that may be rules.
    """

    in_force: list[Rule]
    count: int
    missing: list[Rule]
    unmerged: list[str]
    unreadable: list[tuple[str, str]]
    meters: list[Meter]
    shares: list[Share]
    silent_because: str
    has_guards_on: bool


def rules_here(view: View, hosts: list[Connection], offset: int, limit: int) -> Rules:
    shares = [_share(view, host) for host in hosts]
    view.look_as("")
    reaches, standing = Reaches(view), choose_standing(view)
    guarded = {row.path for row in view.catalog.with_guards(Filter.injectable(view.roots))}
    files = {copy.path: copy.imported_from for copy in Readings(view.cache).copies(view.roots)}
    has_guards_on = view.settings.flag("context.guards") and not view.is_disabled

    def described(row: Row) -> Rule:
        reach = reaches.of(row)
        file = place_of(row.path).partition(PIECE_MARK)[0] if is_team(row.path) else ""
        return Rule(
            memory=as_memory(view, row),
            source="team" if view.is_teams(row.path) else "import" if file else source_of(view, row),
            file=file or split_origin(files.get(row.path, ""))[0],
            reach=reach,
            is_guarded=has_guards_on and row.path in guarded,
            hosts=_hosts_with(view, row, reach, shares),
        )

    places = {entry.row.path: place for place, entry in enumerate(standing.rules) if entry.row}
    rows = [row for row in view.catalog.each(Filter(view.roots, invalid=False)) if is_rule(row)]
    rows = [row for row in rows if row.state(view.now) != "expired" and not row.is_feedback]
    rows.sort(key=lambda row: (places.get(row.path, len(places)), row.path))
    in_force = [row for row in rows if reaches.of(row).way != LEFT_OUT]
    return Rules(
        in_force=list(map(described, in_force[offset:][:limit])),
        count=len(in_force),
        missing=[described(row) for row in rows if reaches.of(row).way == LEFT_OUT],
        unmerged=TeamNotes(view.layout, view.team).waiting() if view.team else [],
        unreadable=[(place_of(path), reason) for path, reason in unreadable(view).items()],
        meters=standing.rule_meters(),
        shares=shares,
        silent_because=why_silent(view),
        has_guards_on=has_guards_on,
    )


def _share(view: View, host: Connection) -> Share:
    view.look_as(host.name)
    loaded = set(view.catalog.loaded)
    if host.faults or why_silent(view):
        return Share(host, set(), set(), loaded, [])
    json_bytes, frames = (UNLIMITED, 2) if host.is_plugin else (HOOK_JSON_BYTES, 1)
    block = compose(view, "", json_bytes=json_bytes, parts=host.parts, frames=frames)
    standing = choose_standing(view, json_bytes, frames)
    given = {entry.row.path for entry in block.entries + block.elsewhere if entry.row and entry.part in RULE_PARTS}
    meters = standing.rule_meters()
    if host.parts != NO_LIMIT:
        meters.append(("first hook", HOOK_JSON_BYTES - block.overall.json_bytes, HOOK_JSON_BYTES))
        meters.append(("hooks", sum(map(bool, split(standing.rules, host.parts)[:-1])), host.parts))
    return Share(host, given, {entry.row.path for entry in standing.rules if entry.row} - given, loaded, meters)


def _hosts_with(view: View, row: Row, reach: Reach, shares: list[Share]) -> dict[str, list[str]]:
    comes_with_files = row.path_pattern and reach.way != LEFT_OUT and view.settings.flag("context.tools")
    hosts: dict[str, list[str]] = {}
    for share in shares:
        ways = {
            "loaded": row.rowid in share.loaded,
            "given": row.path in share.given,
            "later": row.path in share.later,
            "with files": comes_with_files and not share.host.faults,
        }
        if way := next((way for way, is_so in ways.items() if is_so), ""):
            hosts.setdefault(way, []).append(share.host.name)
    return hosts
