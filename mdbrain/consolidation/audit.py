"""The record of each run: ids and causes, and no memory text."""

import json
import os
import re

from mdbrain.errors import InputError
from mdbrain.memory.header import read_header, split, unix_lines
from mdbrain.memory.splice import new_file
from mdbrain.results.consolidation import AuditEntry, Consolidation
from mdbrain.store.disk import read_file
from mdbrain.store.layout import AUDIT
from mdbrain.store.view import View
from mdbrain.text.dates import format_time, parse_time, to_datetime

_LINE = r"(?m)^- (applied|skipped) (\d+) (\w+) (\[\".*\"\]): (.*)$"


def audit_file(run: Consolidation) -> dict[str, bytes | None]:
    lines = [
        f"- {outcome} {entry.number} {entry.action} {json.dumps(entry.ids, ensure_ascii=False)}: {entry.reason}"
        for outcome, entries in (("applied", run.applied), ("skipped", run.skipped))
        for entry in entries
    ]
    time = format_time(run.time.timestamp())
    # The random part keeps apart two runs in one second, on this machine or another.
    path = f"{AUDIT}/{re.sub('[-:]', '', time)}-{os.urandom(3).hex()}.md"
    return {path: new_file({"time": time, "trigger": run.trigger}, "\n".join(lines))}


def read_log(view: View) -> list[Consolidation]:
    """Return the recorded runs, newest first. A file in the folder that is not a record is passed over."""
    runs = []
    for path, commit in view.history.audit_records():
        try:
            runs.append(_read_record((read_file(view.layout.file(path)) or b"").decode(), commit))
        except (InputError, ValueError):
            continue
    return runs


def _read_record(content: str, commit: str | None) -> Consolidation:
    parts = split(content)
    fields = read_header(parts).fields
    entries: dict[str, list[AuditEntry]] = {"applied": [], "skipped": []}
    for outcome, number, action, ids, reason in re.findall(_LINE, unix_lines(parts.body)):
        entries[outcome].append(AuditEntry(number=int(number), action=action, ids=json.loads(ids), reason=reason))
    time = to_datetime(parse_time(str(fields.get("time"))))
    return Consolidation(time=time, trigger=str(fields.get("trigger")), commit=commit, **entries)
