"""The recalled part: previews of the memories that clearly apply to a prompt, and pointers to those that may."""

from __future__ import annotations

from mdbrain.errors import Said
from mdbrain.recall.block import PREVIEW_CHARS, SHORTENED, Block, Entry, as_shortened, memory_entry
from mdbrain.recall.missing_files import missing_files
from mdbrain.recall.preview import passage
from mdbrain.search.query import Query, typed_part
from mdbrain.search.ranking import Match
from mdbrain.search.relevance import POINTER_BAR, PREVIEW_BAR, Relevance
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.postings import Postings
from mdbrain.store.chats.sent import POINTED, WHOLE, Sent
from mdbrain.store.view import View
from mdbrain.text.terms import script_of

MAX_ENTRIES = 4
_POINTER_CHARS = 160
# A match with less than this share of the best one's relevance gets a pointer at most.
_CLOSE_TO_BEST = 0.6
# The share of the memories that must be in one script for the agent to be told of it.
_MOSTLY = 2 / 3
_SCRIPT_NOTICE = "Most notes are in {0}, which this request is not. If memory may help, call brain_search in {0}.\n"
_LISTED = "(listed above)"
# Its name among what a chat has been sent.
_SCRIPT = "script"


def add_recalled(view: View, block: Block, prompt: str, sent: Sent, reasons: dict[str, str] | None) -> None:
    query = Query(typed_part(prompt), Postings(view.cache, view.roots).row_counts)
    if not query.terms:
        return
    query.add_questions_about_the_user()
    relevance = Relevance(view, query)
    said = {entry.row.fingerprint: entry.row.path for entry in block.entries if entry.row and entry.told == WHOLE}
    # The best few are chosen before looking at what the chat has, so that asking again does not bring the next few.
    place, most = 0, max(MAX_ENTRIES, view.settings.number("context.max_recalled"))
    outcome: str
    matches = relevance.likeliest(Filter.injectable(view.roots))
    for match in matches:
        row = match.row
        if match.score < POINTER_BAR:
            outcome = Said("too weak a match")
        elif place >= most:
            outcome = Said("{count} other memories match the prompt better", count=most)
        elif row.text_terms and said.setdefault(row.fingerprint, row.path) != row.path:
            outcome = Said("matches the prompt, but another memory in the block says the same")
        else:
            is_close = match.score >= _CLOSE_TO_BEST * matches[0].score
            may_preview = is_close and place < view.settings.number("context.max_recalled")
            # A note that the chat has had a passage of needs less to earn another.
            is_clear = match.score >= PREVIEW_BAR or any(part > POINTED for part in sent.told(row.path))
            outcome = tell(view, block, match, sent, "previews" if may_preview and is_clear else "pointers")
            place += 1
        if reasons is not None:
            reasons.pop(row.path, None)  # the judged are in order of relevance, whatever was said of them before
            reasons[row.path] = Said("{outcome} ({relevance})", outcome=outcome, relevance=relevance.described(match))
    if relevance.weights:
        _add_script_notice(view, block, query, sent)


def tell(view: View, block: Block, match: Match, sent: Sent, part: str) -> str:
    """Add what the chat lacks of a match to a part of the block, and say what was done."""
    row = match.row
    told = sent.told_of(row.path, row.version)
    is_preview = part != "pointers"
    is_listed = any(entry.row and entry.row.path == row.path for entry in block.entries)
    gone = missing_files(view, row, view.catalog.text(row))
    # The standing part is the same for every checkout, so a memory that stands whole is marked only now.
    needs_mark = gone and POINTED not in told
    if (WHOLE in told and not needs_mark) or match.section in told or (not is_preview and POINTED in told):
        return Said("matches the prompt, and the chat already has it")
    if WHOLE in told:
        shown, giving = _LISTED, POINTED
    elif row.is_short:
        shown, giving = row.point, WHOLE
    else:
        # A pointer to a note that the block lists has the start of the passage, in place of the same line again.
        chars = PREVIEW_CHARS if is_preview else _POINTER_CHARS
        shown = _preview(view, match, chars, is_listed=is_listed) if is_preview or is_listed else ""
        giving = match.section if shown and is_preview else POINTED
        if is_listed and not (shown or gone):
            return Said("matches the prompt, and the chat already has it")
        shown = shown or (_LISTED if is_listed else as_shortened(row.point))
    if gone:
        shown += f"\n{_gone_mark(gone)}"
    if limit := block.add(memory_entry(view, part, row, shown, giving)):
        if part == "previews":
            return tell(view, block, match, sent, "pointers")
        outcome = Said("it explains this failure") if part == "failure" else Said("matches the prompt")
        return Said("{outcome}, but there is no room ({reason})", outcome=outcome, reason=limit)
    for told_part in (giving, POINTED):
        sent.note(row.path, row.version, told_part)
    return Said("previewed") if is_preview else Said("pointed to")


def _gone_mark(files: list[str]) -> str:
    return (
        f"(names {'a file that is' if len(files) == 1 else 'files that are'} gone or missing here: {', '.join(files)})"
    )


def _preview(view: View, match: Match, chars: int, *, is_listed: bool) -> str:
    """Return what a memory is, unless the block lists that already, and under it the passage that matched."""
    point = match.row.point
    # A point that is a title and a first paragraph has those apart in the text.
    opening = match.row.description if point.endswith(match.row.description) else point
    shown = passage(view, match, chars, SHORTENED, said=opening.removesuffix("…"))
    return shown if is_listed or not shown else f"{point}\n{shown}"


def _add_script_notice(view: View, block: Block, query: Query, sent: Sent) -> None:
    """Keywords cannot cross from one script to another, but the agent can."""
    if sent.told(_SCRIPT):
        return
    english_too = not query.text.isascii()
    counts = view.kept(("scripts", english_too), lambda: view.catalog.scripts(view.roots, english_too=english_too))
    script = max(counts, key=counts.__getitem__, default="")
    if not script or counts[script] < _MOSTLY * view.kept("count", lambda: view.catalog.count(Filter(view.roots))):
        return
    if script_of(query.text) not in ("", script, "Latin" if script == "English" else script):
        name = script if script in ("English", "Chinese", "Japanese", "Korean") else f"{script} script"
        if not block.add(Entry("notices", _SCRIPT_NOTICE.format(name))):
            sent.note(_SCRIPT, 0, WHOLE)
