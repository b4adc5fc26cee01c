"""The page in a Chinese browser."""

import re

import pytest

from tests.web.browsing import fill, notice, press, refusal, unfold, visit


@pytest.fixture
def locale():
    return "zh-CN"


def english(page):
    """Return the runs of English words that are neither code nor an id."""
    page.evaluate("document.querySelectorAll('code, pre, .id, script').forEach(element => element.remove())")
    return re.findall(r"[A-Za-z]+ [a-z]+\b", " | ".join(page.text_content("body").split("\n")))


def test_no_page_has_english_sentences(page, brain):
    brain.remember("今天上线了购物车", key="cart", scope="workspace")
    brain.remember("永远不要强制推送", key="push", kind="instruction")
    brain.remember("组件使用样式模块", key="styles", scope="workspace", paths=["web/**"])
    brain.remember("代码冻结", key="freeze", expires="2020-01-01")
    commit = brain.invalidate(brain.remember("旧的测试机", key="old").id, reason="已迁移").commit
    brain.plan_consolidation()
    queries = {"memories": {"state": "all"}, "memory": {"id": "styles"}, "commit": {"id": commit}}
    queries |= {"prompt": {"prompt": "购物车"}}
    found = {}
    for name in (*queries, "add", "activity", "review", "personality", "status", "settings"):
        visit(page, name, **queries.get(name, {}))
        assert page.get_attribute("html", "lang") == "zh"
        found[name] = english(page)
    assert {name: words for name, words in found.items() if words} == {}


def test_notices_and_refusals_are_chinese(page, brain):
    brain.remember("用 Helix 编辑", key="editor")
    visit(page, "memory", id="editor")
    press(page, "置顶")
    assert "每次对话" in notice(page)
    unfold(page, "编辑")
    fill(page, expires="某天")
    press(page, "保存")
    assert "日期" in refusal(page) and english(page) == []


def test_what_was_stored_to_be_shown_later_is_chinese(page, brain, store):
    brain.remember("代码冻结", key="freeze", expires="2020-01-01")
    (store / "global" / "leak.md").write_text("ghp_" + "R7kq2ZxW9mVb4TnY6cLd8HsJ3fPg5AeU1oKi", encoding="utf-8")
    assert [step.reason for step in brain.plan_consolidation().operations] == ["expired on 2020-01-01"]
    visit(page, "review")
    assert "2020-01-01" in page.text_content("body") and english(page) == []
    visit(page, "memories")
    assert "似乎含有凭据" in page.text_content("body")
    brain.apply_consolidation()
    visit(page, "memory", id="freeze")
    assert english(page) == []
