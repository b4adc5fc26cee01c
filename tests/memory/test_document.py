import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdbrain.errors import InputError
from mdbrain.memory import outline
from mdbrain.memory.document import read_document
from mdbrain.memory.splice import edit_file
from mdbrain.text.dates import format_time, parse_time

CLEAN = "---\ndescription: Café editor\nkind: preference\ntags: [a, b]\npinned: true\n---\nUses Helix\n\nDaily\n"


def read(text):
    return read_document(text.encode())


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("---\n", "--- \n"),
        CLEAN.rstrip(),
        CLEAN.replace(" [a, b]", "\n  - #a\n  - #b\nsource: null"),
        CLEAN.replace("true\n---", "true\n..."),
        CLEAN.replace("kind: preference", "Kind: Preference").replace("true", "Yes"),
        CLEAN.replace("kind:", "type:").replace("[a, b]", "a, b"),
        CLEAN.replace("kind: preference", "metadata:\n  type: preference").replace("[a, b]", "#a #b"),
        CLEAN.replace("[a, b]", """'["a","b"]'"""),
        CLEAN.replace("editor", "editor    # a comment"),
        '+++\ndescription = "Café editor"\nkind = "preference"\ntags = ["a", "b"]\npinned = true\n+++\n'
        "Uses Helix\n\nDaily",
    ],
)
def test_a_file_means_the_same_however_it_was_saved(saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize("description", ["fix issue #12 first", "Rule: tag first", "#12 was fixed", "no", "0123"])
def test_an_unquoted_description_is_read_whole(description):
    assert read(f"---\ndescription: {description}\n---\nBody").description == description


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("name: deploy\ndescription: Rule: tag first", 3),
        ("title: *draft", 2),
        ("name: a\nlast: {{date}}", 3),
        ("kind: a\nKind: b", 3),
        ("name: a\ndeep: " + "[" * 40 + "]" * 40, 3),
        ("name: " + "x" * 70_000, 1),
        ("name: a\nexpires: 2026-02-30", 3),
        ("name: a\npinned: maybe", 3),
    ],
    ids=range(8),
)
def test_a_bad_header_is_reported_by_line_and_the_text_is_kept(header, line):
    document = read(f"---\n{header}\n---\nBody")
    assert document.text == "Body"
    assert [problem.partition(":")[0] for problem in document.problems] == [f"line {line}"]


def test_a_memory_stays_invalid_beside_a_typo():
    assert read("---\ndescription: a: b\ninvalid: 2026-01-01\n---\nBody").invalid


def test_a_file_cut_mid_header_keeps_its_text_and_is_reported():
    document = read("---\nname: deploy\ndescr")
    assert "deploy" in document.text
    assert "no closing line" in document.problems[0]


def test_prose_between_two_rules_is_text():
    assert read("---\nJust a thought.\n---\nMore").text == "---\nJust a thought.\n---\nMore"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_and_not_guessed(encoding):
    assert "not UTF-8" in read_document("Café".encode(encoding)).held


def test_conflict_markers_hold_a_file_unless_it_quotes_them():
    conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"
    assert "merge conflict" in read(conflict).held
    assert not read(f"Markers look like:\n```\n{conflict}```\n").held


def test_the_description_is_the_first_paragraph():
    assert read("# Title\n\n```\ncode\n```\n\nFirst\nparagraph.\n\nSecond.").description == "First paragraph."


@given(st.text("ab \n", min_size=1).filter(lambda text: text[0].isalpha()))
def test_plain_text_is_described_as_the_parser_would(text):
    assert outline.describe(text) == outline.describe("# Heading\n\n" + text)


def test_tags_with_decomposed_accents_equal_composed_ones():
    assert read(unicodedata.normalize("NFD", "---\ntags: [café]\n---\nx")).tags == ["café"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "2026-03-21T00:00:00Z") for typed in ("2026-03-21", "2026/3/21", "20260321", "2026年3月21日")),
        *((typed, "2026-03-21T00:00:00Z") for typed in ("March 21, 2026", "21 Mar 2026", "21.03.2026", "3/21/2026")),
        ("2026-03-21 08:05", "2026-03-21T08:05:00Z"),
        ("2026-03-21t08:05:09.123z", "2026-03-21T08:05:09Z"),
        ("2026-03-21 16:05:00 +0800", "2026-03-21T08:05:00Z"),
        ("2026-03-21 3:05 PM", "2026-03-21T15:05:00Z"),
    ],
)
def test_dates_are_read_as_people_type_them(typed, meant):
    assert format_time(parse_time(typed)) == meant


def test_an_ambiguous_date_is_not_guessed():
    with pytest.raises(InputError, match="day-first or month-first"):
        parse_time("01/02/2026")


def test_an_expiry_date_includes_its_whole_day():
    assert format_time(read("---\nexpires: 2026-06-30\n---\nx").expires) == "2026-06-30T23:59:59Z"


@pytest.mark.parametrize(
    "header",
    ["description: !fix PR\n  #12 now", "description:\n  !fix PR #12 now", "metadata:\n  description: !fix PR #12 now"],
)
def test_a_folded_or_nested_description_is_read_whole(header):
    assert read(f"---\n{header}\n---\nBody").description == "!fix PR #12 now"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "globs",
    [
        "globs: *.ts,**/*.{js,jsx},!vendor",
        "Globs:*.ts, **/*.{js,jsx}, !vendor # the web app",
        "globs: [*.ts, **/*.{js,jsx}, !vendor]",
        'globs: "*.ts", "**/*.{js,jsx}", "!vendor"',
        "paths:\n  - *.ts\n  - **/*.{js,jsx}\n  - !vendor",
        "paths:\n- '*.ts'\n- '**/*.{js,jsx}'\n- !vendor",
        "applyTo: [\n  *.ts,\n  **/*.{js,jsx},\n  !vendor\n  ]",
    ],
)
def test_a_rule_header_that_is_not_yaml_is_read_and_can_be_edited(globs, newline):
    saved = f"---\ndescription: \n{globs}\nalwaysApply: false\n---\nNo any\n".replace("\n", newline)
    document = read(saved)
    assert (document.paths, document.description) == (["*.ts", "**/*.{js,jsx}", "!vendor"], "No any")
    assert (document.problems, document.properties) == ([], "")
    edited = edit_file("a.md", saved.encode(), {"pinned": True}).decode()
    assert edited.replace(f"pinned: true{newline}", "") == saved
    assert read_document(edit_file("a.md", saved.encode(), dict.fromkeys(("paths", "globs", "applyto")))).paths == []


@pytest.mark.parametrize("description", ["Style: names, #tags", "`any` is banned", '"Done" means tested', "[Web] UI"])
def test_cursors_description_is_plain_text(description):
    document = read(f"---\ndescription: {description}\nglobs:\nalwaysApply: true\n---\nBody")
    assert (document.description, document.kind, document.problems) == (description, "instruction", [])


def test_logseq_properties_name_and_tag_a_page_and_do_not_describe_it():
    document = read("alias:: LS\r\nTags:: [[note taking]], tools\r\n\r\n- An outliner\r\n  id:: 65f0\r\n- Local first")
    assert (document.description, document.titles, document.tags) == ("An outliner", "LS", ["note taking", "tools"])
    assert document.point("logseq") == "- An outliner\n- Local first"
    assert read("std::sort is not stable").description == "std::sort is not stable"
