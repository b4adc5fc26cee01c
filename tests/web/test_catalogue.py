"""A new or reworded sentence fails here until templates/web/locale has it."""

import re
from string import Formatter

import pytest
from babel.messages.pofile import read_po

from mdbrain.template import template_path
from mdbrain.web.language import ENGLISH, LANGUAGES, OPERATION, language, preferred_language
from tests.web import sources

# `mdbrain ui` prints these in the terminal, before there is a page.
NOT_ON_THE_PAGE = ["Port 7 cannot be used: 7.", "Leave out --port to get a free one."]


@pytest.fixture(params=[code for code in LANGUAGES if code != ENGLISH], scope="module")
def code(request):
    return request.param


@pytest.fixture(scope="module")
def entries(code):
    with open(template_path(f"web/locale/{code}.po"), "rb") as file:
        return [entry for entry in read_po(file, abort_invalid=True) if entry.id]


def last(text):
    return text if isinstance(text, str) else text[-1]


def test_every_message_of_the_page_is_translated_and_no_other(entries):
    translated = {entry.id for entry in entries if not entry.context and last(entry.string) and not entry.fuzzy}
    wanted = set(sources.page_messages())
    assert {"missing": wanted - translated, "unused": translated - wanted} == {"missing": set(), "unused": set()}


def test_a_translation_has_the_parts_and_the_markup_of_its_message(entries):
    for entry in entries:
        source, translation = (
            set(re.findall(r"%(?:\(\w+\)s)?|\{\w+\}|</?\w+>", last(text))) for text in (entry.id, entry.string)
        )
        assert translation <= source if entry.context else translation == source, entry.id


def test_every_everyday_refusal_is_translated(code):
    assert [text for text in sources.refusals() if language(code).said(text) == text] == NOT_ON_THE_PAGE


def test_every_kind_of_credential_is_translated(code):
    assert "a GitHub token" in sources.credentials()
    assert [name for name in sources.credentials() if language(code).said(name) == name] == []


def test_each_sentence_of_an_operation_is_still_said(entries):
    strings = sources.source_strings()
    shapes = [entry.id for entry in entries if entry.context == OPERATION]
    # A sentence may be put together from clauses, so each few words are looked for alone.
    fixed = [(shape, text) for shape in shapes for text, *_ in Formatter().parse(shape)]
    clauses = [
        (shape, clause.strip())
        for shape, text in fixed
        for clause in re.split(r"[,;:()`]|\. |\b(?:so|as|more|is|of|from) ", text)
    ]
    assert [(shape, clause) for shape, clause in clauses if clause not in strings] == []


def test_only_an_operations_own_words_are_translated():
    said = language("zh").said
    assert said('"it has expired" beside the newer "{x}"') == "“it has expired”与较新的“{x}”并存"
    assert said("too weak a match (relevance 1.0)") == "匹配太弱（相关度 1.0）"
    assert said("Some sentence that has no shape.") == "Some sentence that has no shape."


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
