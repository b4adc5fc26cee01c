"""Makes, saves and shows a plan. Nothing here changes a memory, or holds the store's lock."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from mdbrain.consolidation.choosing import group_of, in_order
from mdbrain.consolidation.reports import find_reports
from mdbrain.consolidation.rules import Draft, apply_rules
from mdbrain.consolidation.wording import source_in
from mdbrain.errors import Said, packed, unpacked
from mdbrain.memory.document import read_document
from mdbrain.memory.guard import on_one_line
from mdbrain.operations.read.history import ids_among
from mdbrain.operations.write.plan import Step, dump_steps, load_steps, token_of
from mdbrain.results.consolidation import Operation, Plan, Quote, Report, Sending
from mdbrain.store.cache.scan import workspace_folders
from mdbrain.store.disk import read_file, remove_file, replace_file, safe_name
from mdbrain.store.git.objects import Git
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.state.names import PLANS
from mdbrain.store.view import View
from mdbrain.text.dates import to_datetime

if TYPE_CHECKING:
    from mdbrain.model import HostModel


@dataclass(frozen=True)
class Saved:
    steps: list[Step]
    reports: list[Report] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def draft_rules(view: View, git: Git, *, chat_only: bool) -> Draft:
    draft = Draft(view, git, view.own_roots if chat_only else [GLOBAL, *workspace_folders(view.layout)])
    apply_rules(draft)
    return draft


def make_plan(
    view: View,
    *,
    model: bool = False,
    chats: bool = False,
    host: "HostModel | None" = None,
    chat_only: bool = False,
    for_agent: bool = False,
    confirm: Callable[[Sending], bool] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Plan:
    """Plan for the whole store or, with `chat_only`, for the scopes in view. Each has its own saved plan."""
    with closing(Git(view.layout)) as git:
        draft = draft_rules(view, git, chat_only=chat_only)
        reports = find_reports(view, list(draft.untouched.values()))
        notices: list[str] = []
        if model:
            from mdbrain.consolidation.by_model.asking import Asking
            from mdbrain.consolidation.by_model.tidying import add_tidying

            questions, notices = add_tidying(draft, Asking(host, confirm, progress))
            asked = {frozenset(question.ids) for question in questions}
            reports = [*questions, *(report for report in reports if frozenset(report.ids) not in asked)]
        # Only when asked for: a script that applies each plan must not come to set rules that nobody has read.
        if chats:
            from mdbrain.consolidation.past_chats.statements import add_from_chats

            notices += add_from_chats(draft)
        if view.settings.flag("consolidation.summaries"):
            from mdbrain.consolidation.past_chats.summaries import add_from_summaries

            notices += add_from_summaries(draft, host, chat_only=chat_only)
    saved = Saved(in_order(draft.steps), reports, notices)
    save_plan(view, saved, chat_only=chat_only)
    return _shown(view, saved, for_agent=chat_only or for_agent)


def current_plan(view: View, *, chat_only: bool = False, for_agent: bool = False) -> Plan:
    """Return the plan that `apply` would carry out: the saved one, or else a fresh one."""
    saved = load_plan(view, chat_only=chat_only)
    if saved is None:
        return make_plan(view, chat_only=chat_only, for_agent=for_agent)
    return _shown(view, saved, for_agent=chat_only or for_agent)


def ids_of(view: View, step: Step) -> list[str]:
    return [memory_id for edit in step.edits for memory_id in ids_among(view, [edit.path])]


def _operation(view: View, git: Git, step: Step, *, for_agent: bool = False) -> Operation:
    # An agent is told no cues, and a step that adds some holds nothing else.
    is_hidden = for_agent and step.action == "cues"
    added = read_document(step.edits[0].content.encode() if step.action == "add" else b"")
    return Operation(
        number=step.number,
        action=step.action,
        ids=ids_of(view, step),
        reason="phrases by which a prompt finds it" if is_hidden else step.reason,
        origin=step.origin,
        diff="" if is_hidden else step.diff(git, for_agent=for_agent),
        group=group_of(step),
        text=added.text,
        guard=on_one_line(added.guard),
        evidence=[Quote(text=text, time=to_datetime(time), chat=chat) for time, chat, text in step.evidence],
    )


def _shown(view: View, saved: Saved, *, for_agent: bool) -> Plan:
    with closing(Git(view.layout)) as git:
        operations = [_operation(view, git, step, for_agent=for_agent) for step in saved.steps]
    return Plan(token=token_of(saved.steps), operations=operations, reports=saved.reports, notices=saved.notices)


def _file(view: View, chat_only: bool) -> str:
    root = view.workspace.scope if view.workspace else GLOBAL
    return view.layout.state_file(PLANS, (safe_name(root) if chat_only else "store") + ".json")


def save_plan(view: View, saved: Saved | None, *, chat_only: bool) -> None:
    if saved is None:
        remove_file(_file(view, chat_only))
        return
    content = {"steps": dump_steps(saved.steps), "reports": list(map(asdict, saved.reports)), "notices": saved.notices}
    # By these, the steps that quote a chat are found and erased with its handoff.
    citations = [step.reason for step in saved.steps if source_in(step.reason)]
    sentences = [*(step.reason for step in saved.steps), *(report.message for report in saved.reports)]
    said = {sentence: packed(sentence) for sentence in sentences if isinstance(sentence, Said)}
    replace_file(_file(view, chat_only), json.dumps(content | {"citations": citations, "said": said}).encode())


def load_plan(view: View, *, chat_only: bool) -> Saved | None:
    try:
        content = json.loads(read_file(_file(view, chat_only)) or "")
        for entries, name in ((content["steps"], "reason"), (content["reports"], "message")):
            for entry in entries:
                entry[name] = unpacked(content.get("said", {}).get(entry[name], entry[name]))
        return Saved(
            load_steps(content["steps"]), [Report(**report) for report in content["reports"]], content["notices"]
        )
    except (ValueError, KeyError, TypeError):
        return None


def saved_plan(view: View) -> tuple[Plan | None, set[int]]:
    """Return the plan if there is one, and the numbers of the operations that can no longer be applied."""
    saved = load_plan(view, chat_only=False)
    if saved is None:
        return None, set()
    return current_plan(view), {step.number for step in saved.steps if step.obstacle(view)}
