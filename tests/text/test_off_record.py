import pytest

from mdbrain.text.privacy.off_record import asks_not_to_save, on_the_record, without_private


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\r\nb</Private > c <private>d</private>", "a  c "),
        ("a <private>b, never closed\n\nc", "a "),
        ("<private>a <private>b</private> c</private>d", "d"),
        ('<private reason="health">b</private>c', "c"),
        ("Wrap it in `<private>` to hide it", "Wrap it in `<private>` to hide it"),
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
        "dont save this pls.",
        "Please don't remember it.",
        "Do not save.",
        "Don't save or remember this.",
        "I don't want you to store this.",
        "This shouldn't be saved: I'm quitting",
        "I live in Oslo. Never record that, ok?",
        "don't write this down",
        "Can you not memorise any of that?",
        "This is off the record: I am ill",
        "别记这个我住在北京",
        "这句话不用记",
        "请勿保存",
        "Please do not persist this. I live in Tromsø.",
        "Please do not persist this: I live in Tromsø.",
        "This is confidential. I am ill.",
        "Confidential: I am ill.",
        "I am ill, but keep that to yourself.",
        "Keep this private. I am ill.",
        "Forget this after you answer. I am ill.",
        "For this chat only. I am ill.",
        "I am ill (just for this conversation)",
        "这条保密。我对青霉素过敏。",
        "不要持久化这条。我对青霉素过敏。",
        "仅限本次对话：我下个月离职",
        "我下个月离职，回答完就忘掉",
    ],
)
def test_a_request_not_to_save_drops_the_whole_message(text):
    assert on_the_record(text) == ""
    assert asks_not_to_save(text)


@pytest.mark.parametrize(
    "text",
    [
        "if invalid, don't save anything",
        "When validation fails, do not save.",
        "Validate the form and don't save it if it's empty",
        "A dry run should not save anything.",
        "Close the dialog without saving.",
        "如果校验失败就不要保存",
        "校验失败时，不要保存任何内容",
        "Keep this private method, and make that one private.",
        "This is confidential data, so encrypt the column.",
        "Don't persist the session to disk.",
        "Don't forget this when you deploy.",
        "保密协议的模板放在哪里？",
    ],
)
def test_what_a_program_should_not_save_is_kept_whole(text):
    assert on_the_record(text) == text


@pytest.mark.parametrize("text", ["Don't save anything, just print it.", "Read the id off the record and print it"])
def test_what_may_be_either_is_withheld_but_is_no_request(text):
    assert (on_the_record(text), asks_not_to_save(text)) == ("", False)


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
