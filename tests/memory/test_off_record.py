import pytest

from mdbrain.memory.off_record import asks_not_to_save, on_the_record, without_private


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\r\nb</Private > c <private>d</private>", "a  c "),
        ("a <private>b, never closed\n\nc", "a "),
        ("<private>a <private>b</private> c</private>d", "d"),
        ('<private reason="health">b</private>c', "c"),
        ("List<PrivateKey> is private, and 1 < 2", "List<PrivateKey> is private, and 1 < 2"),
    ],
)
def test_private_spans_are_cut(text, kept):
    assert without_private(text) == kept


@pytest.mark.parametrize(
    "text",
    [
        "Don't save this. I live in Tromsø.",
        "I live in Tromsø (DON’T  REMEMBER THAT)",
        "please do not store any of this: I am moving",
        "dont record this conversation please",
        "Off the record, I prefer tabs.",
        "I'm leaving in May, but don't put that in your memory.",
        "Keep this out of memory. I am ill.",
        "I'd rather you didn't remember this, I am ill",
        "不要保存这条消息。我住在成都。",
        "我住在成都，这个别记下来",
        "別記住這個：我住在台南",
        "不要记录，我下个月离职",
        "别把这件事写进记忆里",
    ],
)
def test_a_request_not_to_save_drops_the_whole_message(text):
    assert on_the_record(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Don't save this file until the tests pass.",
        "I don't remember that.",
        "don't log that to stdout",
        "Never store passwords in plain text.",
        "Remember that I live in Tromsø.",
        "不要保存这个文件",
        "这两个值分别保存。",
        "不要记录密码",
    ],
)
def test_talk_about_saving_other_things_is_on_the_record(text):
    assert not asks_not_to_save(text)
