"""Says what an action did, from its result and from how its memories stand afterwards."""

from collections import Counter
from dataclasses import replace

from mdbrain.install.installing import unguarded_hosts
from mdbrain.operations.read import history, listing, reach
from mdbrain.results.consolidation import Consolidation
from mdbrain.results.memories import Change, Commit
from mdbrain.text.privacy.off_record import without_private
from mdbrain.web.language import Language
from mdbrain.web.page import Page
from mdbrain.web.site import Notice

_GONE = ("forgotten", "rejected")
_IDS_NAMED = 3


def of_change(page: Page, change: Change, *, undo_to: str = "") -> Notice:
    _ = page.language.gettext
    lines = [_outcomes(page.language, change.id).get(change.action) or _("Saved %(id)s.", id=change.id)]
    lines += map(page.language.said, [*change.changed, *change.stops])
    unguarded = unguarded_hosts(page.store.layout.home) if change.stops else []
    lines += map(page.language.said, unguarded)
    if change.restored and change.action != "restored":
        lines.append(_("It is valid again."))
    if change.description_dropped:
        lines.append(_("Its description was for the old text, so it was dropped."))
    if change.when_dropped:
        lines.append(_("Its cues were for the old text, so they were dropped."))
    lines += [_("It replaces %(id)s.", id=memory_id) for memory_id in change.supersedes]
    lines += [_("%(id)s stays, as it has been rewritten or pinned.", id=memory_id) for memory_id in change.spared]
    lines += [_("It is similar to %(id)s.", id=memory.id) for memory in change.similar]
    if change.unlinked:
        lines.append(_("Links in these no longer lead to it: %(ids)s.", ids=", ".join(change.unlinked)))
    is_left_out = False
    if change.action not in (*_GONE, "resolved", "pending"):
        now = page.store.read(reach.reaches_of, [change.id])[0]
        is_left_out = now.way == reach.LEFT_OUT and change.action != "invalidated"
        lines.append(_reach_sentence(page.language, now))
    lines += _crowding(page.language, [change])
    has_side_effect = change.description_dropped or change.when_dropped or change.changed or change.unlinked
    is_warning = is_left_out or has_side_effect or unguarded or change.action == "pending"
    return Notice(lines, change.commit, undo_to, is_warning=bool(is_warning))


def _crowding(language: Language, changes: list[Change]) -> list[str]:
    ngettext = language.ngettext
    others = len({rule for change in changes for rule in change.left_out} - {change.id for change in changes})
    said = ngettext(
        "%(num)s other rule does not fit into a chat.", "%(num)s other rules do not fit into a chat.", others
    )
    return [said] if others else []


def of_draft(page: Page, change: Change, undo_to: str = "") -> Notice:
    _, notice = page.language.gettext, of_change(page, change, undo_to=undo_to)
    saved = page.store.read(listing.show, change.id).text
    if without_private(page.field("text")) == page.field("text") or without_private(saved) != saved:
        return notice
    return replace(notice, lines=[*notice.lines, _("What is marked as private was left out.")], is_warning=True)


def of_team_move(page: Page, change: Change, undo_to: str) -> Notice:
    _, notice = page.language.gettext, of_change(page, change, undo_to=undo_to)
    if change.action == "unchanged":
        return notice
    return replace(notice, lines=[*notice.lines, _("That changed a file in the project, for you to commit.")])


def _outcomes(language: Language, memory_id: str) -> dict[str, str]:
    _ = language.gettext
    return {
        "pinned": _("Pinned %(id)s.", id=memory_id),
        "unpinned": _("Unpinned %(id)s.", id=memory_id),
        "merged": _("This was known already, as %(id)s.", id=memory_id),
        "moved": _("Moved to %(id)s.", id=memory_id),
        "invalidated": _("Invalidated %(id)s.", id=memory_id),
        "restored": _("Restored %(id)s.", id=memory_id),
        "forgotten": _("Forgot %(id)s. Its text stays in history.", id=memory_id),
        "approved": _("Approved %(id)s.", id=memory_id),
        "rejected": _("Rejected %(id)s. It will not be proposed again.", id=memory_id),
        "resolved": _("Settled the conflict over %(id)s. The other side stays in history.", id=memory_id),
        "pending": _(
            "%(id)s goes on waiting: the personality is frozen or not set to learn, so this feedback would not count.",
            id=memory_id,
        ),
        "unchanged": _("There was nothing to change in %(id)s.", id=memory_id),
    }


def _reach_sentence(language: Language, now: reach.Reach) -> str:
    _, reason = language.gettext, language.said(now.reason)
    return {
        reach.STANDS: _("It stands: %(reason)s.", reason=reason),
        reach.RECALLED: _("It can be recalled: %(reason)s.", reason=reason),
        reach.LEFT_OUT: _("It is left out: %(reason)s.", reason=reason),
    }[now.way]


def of_changes(page: Page, changes: list[Change]) -> Notice:
    if len(changes) == 1:
        return of_change(page, changes[0])
    ngettext = page.language.ngettext
    lines = [
        {
            "invalidated": ngettext("Invalidated %(num)s memory.", "Invalidated %(num)s memories.", count),
            "restored": ngettext("Restored %(num)s memory.", "Restored %(num)s memories.", count),
            "forgotten": ngettext("Forgot %(num)s memory.", "Forgot %(num)s memories.", count),
            "approved": ngettext("Approved %(num)s memory.", "Approved %(num)s memories.", count),
            "rejected": ngettext("Rejected %(num)s memory.", "Rejected %(num)s memories.", count),
            "pinned": ngettext("Pinned %(num)s memory.", "Pinned %(num)s memories.", count),
            "unpinned": ngettext("Unpinned %(num)s memory.", "Unpinned %(num)s memories.", count),
            "unchanged": ngettext("%(num)s was so already.", "%(num)s were so already.", count),
        }[action]
        for action, count in Counter(change.action for change in changes if change.action != "pending").items()
    ]
    waiting = [_outcomes(page.language, change.id)["pending"] for change in changes if change.action == "pending"]
    lines += [*waiting, *_crowding(page.language, changes)]
    if replaced := len({memory_id for change in changes for memory_id in change.supersedes}):
        lines.append(ngettext("They replace %(num)s other.", "They replace %(num)s others.", replaced))
    back_in = [change.id for change in changes if change.action in ("restored", "approved", "pinned")]
    if left_out := sum(now.way == reach.LEFT_OUT for now in page.store.read(reach.reaches_of, back_in)):
        lines.append(ngettext("%(num)s of them is still left out.", "%(num)s of them are still left out.", left_out))
    commit = next((change.commit for change in changes if change.commit), None)
    return Notice(lines, commit, is_warning=bool(left_out or waiting))


def of_going_back(page: Page, commit: Commit, undo_to: str = "") -> Notice:
    _ = page.language.gettext
    lines = [_("Undone.") if commit.action == "undo" else _("Rolled back.")]
    for effect, ids in page.store.read(history.effects_of, commit.commit).items():
        named = ", ".join(ids[:_IDS_NAMED])
        if ids[_IDS_NAMED:]:
            named = _("%(ids)s and %(count)s more", ids=named, count=len(ids) - _IDS_NAMED)
        lines.append(
            {
                "removed": _("Removed %(id)s.", id=named),
                "restored": _("Brought back %(id)s.", id=named),
                "changed": _("Changed %(id)s.", id=named),
            }[effect]
        )
    return Notice(lines, commit.commit, undo_to)


def of_consolidation(page: Page, run: Consolidation, ticked: list[int]) -> Notice:
    _, ngettext = page.language.gettext, page.language.ngettext
    missed = [entry for entry in run.skipped if entry.number in ticked]
    lines = [ngettext("Applied %(num)s step.", "Applied %(num)s steps.", len(run.applied))]
    lines += [
        _("Skipped %(id)s: %(reason)s.", id=", ".join(entry.ids), reason=page.language.said(entry.reason))
        for entry in missed
    ]
    return Notice(lines, run.commit if run.applied else None, is_warning=bool(missed))
