"""A new or reworded sentence fails here until templates/web/locale has it."""

import copy
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from mdbrain.errors import Said, packed, unpacked
from mdbrain.memory.reasons import as_said
from mdbrain.template import template_path
from mdbrain.text.privacy.secrets import find_secret
from mdbrain.web.language import ENGLISH, LANGUAGES, OPERATION, language, preferred_language, read_catalogue
from tests.web import sources

# `mdbrain ui` prints these in the terminal, before there is a page.
NOT_ON_THE_PAGE = ["f'Port {port} cannot be used: {error.strerror}.'", "'Leave out --port to get a free one.'"]


@pytest.fixture(params=[code for code in LANGUAGES if code != ENGLISH], scope="module")
def code(request):
    return request.param


@pytest.fixture(scope="module")
def entries(code):
    """Each entry's context, message and translation. A plural's message is a pair."""
    return [
        ("", (entry["msgid"], entry["msgid_plural"]), entry["msgstr[0]"])
        if "msgid_plural" in entry
        else (entry.get("msgctxt", ""), entry["msgid"], entry["msgstr"])
        for entry in read_catalogue(code)
    ]


def last(text):
    return text if isinstance(text, str) else text[-1]


def test_every_entry_of_a_catalogue_is_read(code, entries):
    text = Path(template_path(f"web/locale/{code}.po")).read_text(encoding="utf-8")
    assert len(entries) == text.count("\nmsgid ") - 1


@pytest.mark.parametrize("context", ["", OPERATION])
def test_every_message_is_translated_and_no_other(entries, context):
    translated = {message for its_context, message, translation in entries if its_context == context and translation}
    wanted = {template for template, _ in sources.operation_messages()} if context else sources.page_messages()
    assert {"missing": wanted - translated, "unused": translated - wanted} == {"missing": set(), "unused": set()}


def test_a_translation_has_the_parts_and_the_markup_of_its_message(entries):
    for context, *texts in entries:
        source, translation = (set(re.findall(r"%(?:\(\w+\)s)?|\{\w+\}|</?\w+>", last(text))) for text in texts)
        assert translation <= source if context else translation == source, texts[0]


def test_every_message_is_given_the_values_that_it_names():
    for template, names in sources.operation_messages():
        assert set(re.findall(r"\{(.*?)\}", template)) == names, template


def test_every_everyday_refusal_has_an_id():
    assert sources.plain_refusals() == NOT_ON_THE_PAGE


def test_every_kind_of_credential_is_translated(code):
    kind, _ = find_secret("ghp_" + "R7kq2ZxW9mVb4TnY6cLd8HsJ3fPg5AeU1oKi")
    assert kind == "a GitHub token" != language(code).said(kind)
    assert sources.plain_credentials() == []


def test_only_an_operations_own_words_are_translated():
    said = language("zh").said
    beside = Said('"{old}" beside the newer "{new}"', old="it has expired", new="{x}")
    weak = Said("{outcome} (relevance {score})", outcome=Said("too weak a match"), score=1.0)
    assert weak == "too weak a match (relevance 1.0)"
    for kept in (lambda text: text, copy.deepcopy, lambda text: unpacked(json.loads(json.dumps(packed(text))))):
        assert said(kept(beside)) == "“it has expired”与较新的“{x}”并存"
        assert said(kept(weak)) == "匹配太弱（相关度 1.0）"
        assert said(kept("it has expired")) == "it has expired"
        assert said(kept(Said("No catalogue has {this}.", this="it"))) == "No catalogue has it."


@pytest.mark.parametrize(
    ("reason", "is_ours"),
    [
        ("superseded by a/{b}", True),
        ("not updated for over 30 days", True),
        ("made from a memory that was purged", True),
        ("not updated for over a year", False),
        ("we moved {on}", False),
        ("", False),
    ],
)
def test_a_headers_reason_is_translated_if_mdbrain_wrote_it(reason, is_ours):
    assert as_said(reason) == reason
    assert (language("zh").said(as_said(reason)) != reason) == is_ours


@pytest.mark.parametrize(
    ("hours", "english", "chinese"),
    [
        (0, "just now", "刚刚"),
        (0.5, "30 minutes ago", "30分钟前"),
        (1.1, "1 hour ago", "1小时前"),
        (-48, "in 2 days", "2天后"),
        (24 * 20, "3 weeks ago", "3周前"),
        (24 * 31, "1 month ago", "1个月前"),
        (24 * 800, "2 years ago", "2年前"),
    ],
)
def test_an_age_is_told_in_its_largest_unit(hours, english, chinese):
    time = datetime.now(UTC) - timedelta(hours=hours)
    assert [language(code).age(time) for code in ("en", "zh")] == [english, chinese]


def test_a_day_is_written_in_full():
    assert language("en").day("2026-03-01") == "Sunday, March 1, 2026"
    assert language("zh").day("2026-03-01") == "2026年3月1日星期日"


@pytest.mark.parametrize(
    ("header", "chosen"),
    [
        ("zh-CN,zh;q=0.9,en;q=0.8", "zh"),
        ("en-US,zh;q=0.9", "en"),
        ("fr, en;q=0.3, ZH-Hant;q=0.5", "zh"),
        ("zh;q=0", "en"),
        ("de", "en"),
        ("", "en"),
        (";q=.,", "en"),
    ],
)
def test_the_browser_chooses_the_language(header, chosen):
    assert preferred_language(header).code == chosen
