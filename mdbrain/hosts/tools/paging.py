"""Cuts a tool's answer into pages that fit `tools.page_chars` and `tools.page_tokens`."""

import bisect
import hashlib
import json
import re
from collections.abc import Callable, Sequence

from mdbrain.errors import InputError
from mdbrain.recall.budget import Budget, size_of
from mdbrain.results import as_json
from mdbrain.store.view import View

Page = dict[str, object]

_AGAIN = "Start again without a cursor."


def encode(page: object) -> str:
    return json.dumps(page, ensure_ascii=False, separators=(",", ":"), default=as_json)


def _stamp(value: object) -> str:
    return hashlib.sha256(encode(value).encode()).hexdigest()[:8]


class Pager:
    """One position in one answer. A cursor names the query, the workspace and the results that it was made for."""

    def __init__(self, view: View, query: object, results: object, cursor: str) -> None:
        number = view.settings.number
        self._budget = Budget(chars=number("tools.page_chars"), tokens=number("tools.page_tokens"))
        self._query = _stamp([query, view.project and view.project.root])
        self._results = _stamp(results)
        self.start = self._position(cursor) if cursor else 0

    def _position(self, cursor: str) -> int:
        match = re.fullmatch(r"([0-9]{1,9})-(\w+)-(\w+)", cursor)
        if not match or match[2] != self._query:
            raise InputError("That cursor is not from this query and workspace.", _AGAIN)
        if match[3] != self._results:
            raise InputError("The results have changed since that cursor was made.", _AGAIN)
        return int(match[1])

    def _cursor(self, position: int, total: int) -> str | None:
        return f"{position}-{self._query}-{self._results}" if position < total else None

    def _most(self, limit: int, page: Callable[[int], Page]) -> int:
        """Return the largest size up to `limit` whose page fits, or -1."""

        def overflows(size: int) -> bool:
            return bool(self._budget.lacks(size_of(encode(page(size)))))

        return bisect.bisect(range(limit), False, key=overflows) - 1 if overflows(limit) else limit

    def text_page(self, fields: Page, text: str) -> Page:
        """Return the next stretch of a text. The pages join to exactly that text."""

        def page(size: int) -> Page:
            end = self.start + size
            return {**fields, "text": text[self.start : end], "next_cursor": self._cursor(end, len(text))}

        left = max(0, len(text) - self.start)
        size = self._most(min(left, self._budget.chars), page)
        if size < min(1, left):
            raise _too_small()
        return page(size)

    def records_page(self, records: Sequence[Page], total: int) -> Page:
        """Return as many of the next records as fit. If not even one does, its text is cut further."""

        def page(shown: Sequence[Page]) -> Page:
            return {"records": shown, "total": total, "next_cursor": self._cursor(self.start + len(shown), total)}

        count = self._most(len(records), lambda size: page(records[:size]))
        if count > 0 or not records:
            return page(records[:count])
        text = str(records[0]["text"])

        def cut(size: int) -> Page:
            return page([{"id": records[0]["id"], "text": text[:size], "truncated": True}])

        size = self._most(len(text), cut)
        if size < 0:
            raise _too_small()
        return cut(size)


def _too_small() -> InputError:
    return InputError(
        "The answer does not fit a page.", "Ask the user to raise tools.page_chars and tools.page_tokens."
    )
