"""What comes with a failed command: the note that explains its error.

Output is mostly about the project whatever went wrong, so only its error lines count, without their paths.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from mdbrain.errors import Said
from mdbrain.recall.block import Block
from mdbrain.recall.recalled import tell
from mdbrain.search.query import Query
from mdbrain.search.ranking import Match
from mdbrain.search.relevance import PREVIEW_BAR, Relevance
from mdbrain.store.cache.filter import Filter
from mdbrain.store.chats.sent import Sent
from mdbrain.store.view import View
from mdbrain.text.shell.output import PASSED, without_colours
from mdbrain.text.terms import terms

# A long note shares many words with any error of its project, so it needs far more relevance than a short one.
_LONG_NOTE_BAR = 11.0
# What it is worth that a note quotes this many words of an error line.
_QUOTATION_WORTH = 8.0
_QUOTED_WORDS = 4
_CUE_SHARE = 0.75
_END_CHARS = 20_000
_MAX_LINES = 12
_LINE_CHARS = 400
_ERROR = (
    r"(?i)err(?:or|_|\b)|exception|fail|fatal|panic|abort|denied|reject|refus|conflict|invalid|unable|cannot|can't"
    r"|could not|not found|no such|timed? ?out|exceeded|killed|^e\d*:? |错误|失败|无法|异常"
)
# A stack frame, and a word that is a path or an address.
_FRAME = r"""\s*(?:at |File ")"""
_PATH = r"(?<!\S)[^\s/\\]*+[/\\]\S*+"
# Each program of a command, with its sub-command or the script that it runs.
_COMMAND_NAME = r"(?:^|[;|&(\n])\s*(?:\w+=\S*\s+|sudo\s+)*(\S+(?: +(?:run|exec|compose|-m))?(?: +[a-z][\w:-]*)?)"
# A program names itself at the start of its messages: "npm ERR!", "make[1]: ***", "curl: (7)".
_SPEAKER = r"^([a-z][\w.-]*)(?:\[\d+\])?(?::\s| +(?i:err|warn))"
_GENERIC = (
    r"(?i)\b(?:err|errors?|exception|fail(?:s|ed|ure|ing)?|fatal|warn(?:ing)?|exit(?:ed)?|code|command)\b|错误|失败"
)
# A test's own name on the line that reports it, and not that of its file or class.
_FAILED_LINE = r"\b(?:FAIL|ERROR\b)|[✗✕×]|\[FAILED\]|^\s*Failed "
_TEST_NAME = r"(?:(?<![\w/\\])(?:test_|[tT]est[A-Z])\w++|(?<=::)[^\W_]++_\w++)(?!\.\w|::)"
_CANDIDATES = 3
_MOST_READ = 8


def add_for_failure(view: View, block: Block, output: str, command: str, sent: Sent, reasons: dict[str, str]) -> None:
    ends = output if len(output) <= 2 * _END_CHARS else f"{output[:_END_CHARS]}\n{output[-_END_CHARS:]}"
    printed = [line[:_LINE_CHARS] for line in without_colours(ends).splitlines() if line.strip()]
    printed = [line for line in printed if not re.search(PASSED, line) or re.search(_ERROR, line)]
    # The error says more of the cause than the name of the test that met it.
    if best := _explaining(view, printed, command, reasons) or _naming_a_test(view, printed):
        reasons[best.row.path] = Said(
            "{outcome} (relevance {score})", outcome=tell(view, block, best, sent, "failure"), score=f"{best.score:.1f}"
        )


def _naming_a_test(view: View, printed: list[str]) -> Match | None:
    found = (name for line in printed if re.search(_FAILED_LINE, line) for name in re.findall(_TEST_NAME, line))
    names = list(dict.fromkeys(found))[:_MAX_LINES]
    if not names:
        return None
    relevance = Relevance(view, Query("\n".join(names)), by_meaning=False)
    for match in relevance.likeliest(Filter.injectable(view.roots))[:_MOST_READ]:
        if not set(_words_of(view, match).split()).isdisjoint(map(str.lower, names)):
            return match
    return None


def _words_of(view: View, match: Match) -> str:
    return _spaced("\n".join([match.row.description, *json.loads(match.row.cues), view.catalog.text(match.row)]))


def _explaining(view: View, printed: list[str], command: str, reasons: dict[str, str]) -> Match | None:
    lines = _error_lines(printed)
    # A cue may quote a name that looks like a path, as that of a lint rule or a package does.
    as_printed = _spaced("\n".join(line for line in printed if re.search(_ERROR, line)))
    query = Query("\n".join([*lines, re.sub(_PATH, "", command[:_LINE_CHARS])]))
    # An error is known by its exact words, and the bars here are set for those alone.
    relevance = Relevance(view, query, by_meaning=False)
    own_words = _own_words(lines, command)
    # A shell puts its own name before a message.
    endings = (_spaced(re.sub(r"^\w*sh: (?:(?:line )?\d+: )?", "", line)) for line in lines)
    quotable = [line for line in endings if len(line.split()) >= _QUOTED_WORDS]
    matches: list[Match] = []
    cued: list[Match] = []
    for match in relevance.likeliest(Filter.injectable(view.roots))[:_MOST_READ]:
        if _has_cue_for(match, own_words, as_printed):
            match.score += _QUOTATION_WORTH
            cued.append(match)
            continue
        if len(matches) == _CANDIDATES:
            reasons[match.row.path] = Said("{count} other notes are nearer to this failure", count=_CANDIDATES)
            continue
        spaced = _words_of(view, match)
        # "docker: command not found" has no word of its own, yet a note may quote it.
        has_line = any(line in spaced for line in quotable)
        if own_words.isdisjoint(match.signals) and not has_line:
            reasons[match.row.path] = Said("it may name the command, but says nothing of this error")
            continue
        matches.append(match)
        match.score += _QUOTATION_WORTH * _quotes(spaced, lines)
        outcome = Said("it does not explain this failure well enough")
        reasons[match.row.path] = Said("{outcome} (relevance {score})", outcome=outcome, score=f"{match.score:.1f}")
    enough = (match for match in matches if match.score >= (_LONG_NOTE_BAR if match.row.sections > 1 else PREVIEW_BAR))
    explaining = [*cued, *sorted(enough, key=lambda match: -match.score)]
    for match in explaining[1:]:
        reasons[match.row.path] = Said("only one note comes, and {id} is nearer", id=explaining[0].row.id)
    return explaining[0] if explaining else None


def _has_cue_for(match: Match, own_words: set[str], as_printed: str) -> bool:
    """Return whether one of a note's cues is this error: it was printed, or nearly all of its telling words were."""
    for cue in json.loads(match.row.cues) if match.found.cues else ():
        telling = _own_words([cue], "")
        shared = telling & own_words
        # "AssertionError" makes three terms, but is one word, which many errors have.
        is_one_word = any(shared.issubset(terms(word)) for word in re.findall(r"[A-Za-z_]+", cue))
        if len(telling) >= 2 and _spaced(cue) in as_printed:
            return True
        if len(shared) >= max(2, _CUE_SHARE * len(telling)) and not is_one_word:
            return True
    return False


def _own_words(lines: list[str], command: str) -> set[str]:
    """Return the terms that tell this error from another of the same program: not its name, and not "failed"."""
    names = re.findall(_COMMAND_NAME, command[:_LINE_CHARS])
    names += [name for line in lines for name in re.findall(_SPEAKER, line)]
    query = Query(re.sub(_GENERIC, " ", "\n".join(lines)))
    return {term for term in query.terms if not query.is_slight(term)} - set(terms(" ".join(names)))


def _spaced(text: str) -> str:
    """Return a text's words, with a space on either side of each."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


def _quotes(spaced: str, lines: list[str]) -> bool:
    def phrases(line: str) -> Iterator[str]:
        words = re.findall(r"\w+", line.lower())
        return (" ".join(words[at : at + _QUOTED_WORDS]) for at in range(len(words) - _QUOTED_WORDS + 1))

    # "exited with code 1" is in many notes, and says nothing of the cause.
    wanted = (phrase for line in lines for phrase in phrases(line) if phrase in spaced)
    return any(sum(not query.is_slight(term) for term in query.terms) > 1 for query in map(Query, wanted))


def _error_lines(printed: list[str]) -> list[str]:
    """Return the lines that say what went wrong, or else the last ones."""
    lines = list(dict.fromkeys(re.sub(_PATH, "", line).strip() for line in printed if not re.match(_FRAME, line)))
    # The line before a bare "Error: exit code 1" is often the message itself.
    marked = [number for number, line in enumerate(lines) if re.search(_ERROR, line)] or [len(lines) - 1]
    chosen = sorted({*marked, *range(max(0, marked[0] - 2), marked[0])}) if len(marked) == 1 else marked
    if len(chosen) > _MAX_LINES:
        chosen = chosen[: _MAX_LINES // 2] + chosen[-_MAX_LINES // 2 :]
    return [lines[number] for number in chosen if number >= 0]
