import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import keys, write

NOTES = {
    "cpp": "The engine is written in C++",
    "c": "The driver is plain C",
    "snake": "Call foo_bar to start",
    "words": "foo and bar are placeholders",
    "camel": "getUserName returns null",
    "deps": "Pin all dependencies for python3.11",
    "release": "每周五用Docker发布测试环境",
    "backup": "部署前必须备份数据库",
    "ja": "東京でラーメンを食べる",
    "ko": "배포 전에 데이터베이스를 백업한다",
    "accent": unicodedata.normalize("NFD", "Meet at the café"),
    "never": "Do NOT force-push",
}


@pytest.fixture
def notes(brain, store):
    for key, text in NOTES.items():
        write(store, f"global/{key}.md", text)
    return brain


def test_each_query_finds_its_memory_first(notes):
    expected = {
        "C++": "cpp",
        "C": "c",
        "foo_bar": "snake",
        "user name": "camel",
        "dependency": "deps",
        "python": "deps",
        "发布": "release",
        "docker": "release",
        "Docker发布": "release",
        "ＤＯＣＫＥＲ": "release",
        "部署之前需要做什么": "backup",
        "ラーメン": "ja",
        "데이터베이스": "ko",
        "CAFE": "accent",
        "café": "accent",
        "NOT": "never",
        '"force-push': "never",
    }
    assert {query: keys(notes.search(query))[0] for query in expected} == expected


@given(st.text("\"'()*:^-+#_ aNOTRAD好", max_size=12))
def test_no_query_is_a_syntax_error(notes, query):
    assert set(keys(notes.search(query))) <= set(NOTES)


def test_key_and_description_count_above_the_text(notes, store):
    write(store, "global/x1.md", "---\ndescription: Other things\n---\nSome words about kubernetes here")
    write(store, "global/x2.md", "---\ndescription: Kubernetes things\n---\nSome words about others here")
    assert keys(notes.search("kubernetes")) == ["x2", "x1"]


def test_both_scopes_are_ranked_together_and_can_be_filtered(notes):
    notes.remember("Pin dependencies with uv lock", key="uv", scope="workspace", kind="decision", tags=["Tools"])
    assert keys(notes.search("dependencies uv")) == ["uv", "deps"]
    assert keys(notes.search("dependencies", scope="global")) == ["deps"]
    assert keys(notes.search("dependencies", kind="decision")) == keys(notes.list(tag="tools")) == ["uv"]


def test_the_snippet_is_where_the_match_is(brain):
    brain.remember("Filler sentence here. " * 60 + "The canary runs first. " + "More filler. " * 60)
    assert "The canary runs first." in brain.search("canary")[0].snippet


def test_an_empty_query_lists_newest_first(brain):
    for key in "bca":
        brain.remember(f"note {key}1", key=key)
    assert keys(brain.search("")) == ["a", "c", "b"]
