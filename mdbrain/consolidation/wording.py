"""A plan as text, for a person or a model to read."""

import re

from mdbrain.results.consolidation import Operation, Plan
from mdbrain.text.dates import format_time

# Added to the reason of a rewrite or merge.
_FROM_SUMMARY = "from a chat's summary of"
_QUOTE_CHARS = 200
DESCRIPTION_DROPPED = " (drops the description, which was for the old text)"


def describe(operation: Operation) -> str:
    proposer = "the model's proposal: " if operation.origin == "model" else ""
    title = f"{operation.number}. {operation.action} {', '.join(operation.ids)}"
    return f"{title} ({proposer}{operation.reason})\n{operation.diff}"


def as_text(plan: Plan) -> str:
    reports = [f"Check {' and '.join(report.ids)}: {report.kind}: {report.message}" for report in plan.reports]
    return "\n".join([*map(describe, plan.operations), *reports, *plan.notices])


def citation(summary_time: float, quote: str) -> str:
    """Return the reason for a memory that comes from a chat's summary."""
    return f'{_FROM_SUMMARY} {format_time(summary_time)}: "{quote[:_QUOTE_CHARS]}"'


def source_in(reason: str) -> str:
    """Return the part of a citation that holds no text of the chat, or "" for any other reason."""
    source = re.match(rf"{_FROM_SUMMARY} [\d:TZ-]{{20}}", reason)
    return source[0] if source else ""
