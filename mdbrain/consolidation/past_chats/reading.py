"""Has a model read what the person typed in past chats, and checks what it proposes against their words.

The model only names messages and copies from them. Dates, chats and projects are taken from the histories.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from mdbrain.consolidation.by_model.asking import Asking, Batch, answers, ask_all
from mdbrain.consolidation.past_chats.comparing import compare
from mdbrain.consolidation.past_chats.found import Found, Memories, quoted
from mdbrain.consolidation.past_chats.statements import READ, Statement
from mdbrain.consolidation.past_chats.typed import History, Message, Places, new_messages
from mdbrain.errors import InputError
from mdbrain.memory.document import Document
from mdbrain.memory.guard import read_guards
from mdbrain.model import ModelError, read_answer
from mdbrain.operations.write.details import Details
from mdbrain.operations.write.saving import clean_text
from mdbrain.results.consolidation import Sending
from mdbrain.store.view import View
from mdbrain.template import read_template
from mdbrain.text.dates import format_time, parse_time

# About 10,000 tokens, of which what lasts fits well into one answer.
BATCH_BYTES = 40_000
MAX_FROM_ONE = 60
# A message's number and punctuation, and its share of its chat's heading.
_FRAME_BYTES = 16
_QUOTE_CHARS = 500


class _Quote(BaseModel):
    message: int
    words: str


class _Proposal(Found):
    quotes: list[_Quote]
    when: list[str] | None = None
    guard: Any = None


def read_chats(view: View, asking: Asking, histories: Sequence[History], since: str | date | None) -> list[str]:
    """Send what is new in the histories, have the proposals compared, and return what the person should know."""
    start = 0 if since is None else parse_time(str(since))
    places = Places(view)
    left_out: Counter[str] = Counter()
    refusals: Counter[str] = Counter()
    sent = {key for answer in answers(view, READ) for key in answer.keys}
    projects: dict[str, list[Message]] = defaultdict(list)
    for message in new_messages(view, places, histories, start, sent, left_out):
        project = places.view_of(message.typed.directory).project
        projects[project.root if project else ""].append(message)
    batches = [
        Batch(_prompt(part), [message.key for message in part], partial(_verified, view, part, refusals), about)
        for root, messages in projects.items()
        for about in [_about(root, messages)]
        for part in _parts(messages)
    ]
    replies: list[bool] = []

    def confirm(sending: Sending) -> bool:
        """One yes covers the comparing too, which takes about a request for each project and one for global."""
        total = replace(sending, requests=sending.requests + len(projects) + 1)
        replies.append(asking.confirm is None or asking.confirm(total))
        return replies[-1]

    what = (
        f"{sum(map(len, projects.values()))} of the messages that you typed, "
        "and in further requests what the model finds in them, with related memories. "
        "Short pastes go too, and so may a chat under MDBRAIN_OFF that is over 90 days old or also ran without it"
    )
    notices = ask_all(view, replace(asking, confirm=confirm), READ, what, _instructions(), batches)
    if not batches:
        notices.append("There are no new messages in your past chats.")
    if not batches or replies == [True]:
        notices += compare(view, places, replace(asking, confirm=None) if replies else asking)
    notices += [f"Messages left out because {why}: {count}." for why, count in left_out.items() if count]
    return notices + [f"{count} of the proposals from chats refused: {why}" for why, count in refusals.items()]


def _instructions() -> str:
    shared = {name: read_template(f"prompts/{name}.txt").strip() for name in ("when", "guard")}
    return read_template("prompts/chats.txt").replace("WHEN", shared["when"]).replace("GUARD", shared["guard"])


def _day(message: Message) -> str:
    return format_time(message.typed.time)[:10]


def _about(root: str, messages: list[Message]) -> str:
    hosts = ", ".join(sorted({message.host for message in messages}))
    days = sorted(set(map(_day, messages)))
    return f"{root or 'no project'}: {len(messages)} from {hosts}, {days[0]} to {days[-1]}"


def _parts(messages: list[Message]) -> list[list[Message]]:
    """Cut a project's messages into runs of time. The newest go first, as they matter most if the quota runs out."""
    parts: list[list[Message]] = []
    room = 0
    for message in sorted(messages, key=lambda message: message.typed.time)[::-1]:
        size = len(message.typed.text.encode()) + _FRAME_BYTES
        if size > room:
            parts.append([])
            room = BATCH_BYTES
        parts[-1].append(message)
        room -= size
    return [part[::-1] for part in parts]


def _prompt(messages: list[Message]) -> str:
    chats: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for number, message in enumerate(messages, 1):
        chats[message.typed.chat, _day(message)][number] = message.typed.text
    rows = ({"date": day, "messages": texts} for (_, day), texts in chats.items())
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def _verified(view: View, messages: list[Message], refusals: Counter[str], answer: str) -> list[object]:
    items = read_answer(answer, Memories).memories
    if len(items) > MAX_FROM_ONE:
        refusals[f"One request gives {MAX_FROM_ONE} at most."] += len(items) - MAX_FROM_ONE
    proposals = []
    for item in items[:MAX_FROM_ONE]:
        try:
            proposals.append(_Proposal.model_validate(item))
        except ValidationError:
            refusals["It is not a memory with quotes."] += 1
    # To keep such an answer would count its messages as read, and no better model would ever see them.
    if items and not proposals:
        raise ModelError("None of the model's proposals had the form that was asked for.")
    kept: list[object] = []
    for proposal in proposals:
        try:
            kept.append(_statement(view, proposal, messages).model_dump())
        except InputError as refusal:
            refusals[refusal.message] += 1
    return kept


def _statement(view: View, proposal: _Proposal, messages: list[Message]) -> Statement:
    sources = [next(_sources(quote, messages), None) for quote in proposal.quotes]
    found = {source[0].key: source for source in sources if source}
    if not sources or None in sources:
        raise InputError("Its quote is not in the messages.")
    Details(when=proposal.when or []).fields(Document())
    try:
        guards = [{key: guard[key] for key in guard if key != "strict"} for guard in read_guards(proposal.guard)]
        Details(guard=guards).fields(Document())
    except InputError:
        guards = []
    return Statement(
        text=clean_text(view, proposal.text),
        kind=proposal.kind,
        scope=proposal.scope,
        when=proposal.when or [],
        guard=guards,
        lost_guard=bool(proposal.guard and not guards),
        directory=max(found.values(), key=lambda source: source[0].typed.time)[0].typed.directory,
        evidence=[(message.typed.time, message.typed.chat, words[:_QUOTE_CHARS]) for message, words in found.values()],
    )


def _sources(quote: _Quote, messages: list[Message]) -> Iterator[tuple[Message, str]]:
    """Yield the messages that have a quote, the named one first. Models copy better than they count."""
    for message in (*messages[quote.message - 1 : quote.message], *messages):
        if words := quoted(quote.words, message.typed.text):
            yield message, words
