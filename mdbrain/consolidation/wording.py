"""A plan as text, for a person or a model to read."""

from mdbrain.results.consolidation import Operation, Plan

# Added to the reason of a rewrite or merge.
DESCRIPTION_DROPPED = " (drops the description, which was for the old text)"


def describe(operation: Operation) -> str:
    proposer = "the model's proposal: " if operation.origin == "model" else ""
    title = f"{operation.number}. {operation.action} {', '.join(operation.ids)}"
    return f"{title} ({proposer}{operation.reason})\n{operation.diff}"


def as_text(plan: Plan) -> str:
    reports = [f"Check {' and '.join(report.ids)}: {report.kind}: {report.message}" for report in plan.reports]
    return "\n".join([*map(describe, plan.operations), *reports, *plan.notices])
