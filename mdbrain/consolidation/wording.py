"""A plan as text, for a person or a model to read, and the words that choose among its operations."""

import re
from collections.abc import Iterable
from itertools import groupby

from mdbrain.errors import InputError
from mdbrain.results.consolidation import Operation, Plan
from mdbrain.text.dates import format_time

# In the order of a plan. Upkeep is what needs no model.
GROUPS = ("upkeep", "merges", "contradictions", "rules", "notes", "guards", "cues")
# A longer plan is listed without its diffs.
MOST_WITH_DIFFS = 10
_FROM_SUMMARY = "from a chat's summary of"
_QUOTE_CHARS = 200
# Added to the reason of a rewrite or merge.
DESCRIPTION_DROPPED = " (drops the description, which was for the old text)"


def describe(operation: Operation, *, whole: bool = True) -> str:
    """Return an operation with its diff and all its evidence, or else in a line or two."""
    proposer = "the model's proposal: " if operation.origin == "model" and whole else ""
    title = f"{operation.number}. {operation.action} {', '.join(operation.ids)}".rstrip()
    lines = [f"{title} ({proposer}{operation.reason})"]
    if operation.text and not whole:
        lines.append(f"    {' '.join(operation.text.split())}")
    if operation.guard and not whole:
        lines.append(f"    guard: {operation.guard}")
    lines += [f'    {quote.time:%Y-%m-%d} "{quote.text}"' for quote in operation.evidence[: None if whole else 1]]
    return "\n".join([*lines, operation.diff] if whole else lines)


def heading(operations: list[Operation]) -> str:
    """Return the line above the operations of one group."""
    first, last = operations[0], operations[-1]
    return f"{first.group.capitalize()} ({first.number}{f'-{last.number}' if last is not first else ''})"


def by_group(operations: list[Operation]) -> list[list[Operation]]:
    return [list(members) for _, members in groupby(operations, lambda operation: operation.group)]


def as_text(plan: Plan) -> str:
    lines = []
    for group in by_group(plan.operations):
        is_short = len(plan.operations) <= MOST_WITH_DIFFS
        lines += [heading(group), *(describe(operation, whole=is_short) for operation in group), ""]
    reports = [f"Check {' and '.join(report.ids)}: {report.kind}: {report.message}" for report in plan.reports]
    return "\n".join([*lines, *reports, *plan.notices])


def numbers_in(plan: Plan, given: Iterable[str]) -> list[int]:
    """Return the numbers that words such as "3", "5-9" and "cues" stand for. A range passes over what is applied."""
    numbers = []
    for word in " ".join(given).replace(",", " ").lower().split():
        if word in GROUPS:
            numbers += [operation.number for operation in plan.operations if operation.group == word]
        elif re.fullmatch(r"\d{1,9}", word):
            numbers.append(int(word))
        elif (ends := re.fullmatch(r"(\d{1,9})-(\d{1,9})", word)) and int(ends[1]) <= int(ends[2]):
            numbers += [item.number for item in plan.operations if int(ends[1]) <= item.number <= int(ends[2])]
        else:
            raise InputError(
                f"{word!r:.40} is no number, range or group.",
                f"Write it like 1,4-9,cues. The groups are {', '.join(GROUPS)}.",
            )
    return numbers


def citation(summary_time: float, quote: str) -> str:
    """Return the reason for a memory that comes from a chat's summary."""
    return f'{_FROM_SUMMARY} {format_time(summary_time)}: "{quote[:_QUOTE_CHARS]}"'


def source_in(reason: str) -> str:
    """Return the part of a citation that holds no text of the chat, or "" for any other reason."""
    source = re.match(rf"{_FROM_SUMMARY} [\d:TZ-]{{20}}", reason)
    return source[0] if source else ""
