import pytest

from tests.support import keys, write

NOTES = {
    "first": "Notes on 3.2.1",
    "second": "Notes on 1.2.3",
    "third": "Notes on 2.1.3",
    "named": "Colours are computed once, in src/utils/style.ts, and then cached for the life of the page.",
    "neighbour": "Refactor src/style/utils.ts",
    "namesake": "Refactor lib/theme/style.ts, not src or utils",
    "flag": "Pass --dry-run before a release goes out",
    "weather": "Run when dry",
    "russian": "Резервные копии хранятся неделю",
    "thai": "เราสำรองข้อมูลทุกวันศุกร์",
    "lao": "ພວກເຮົາສຳຮອງຂໍ້ມູນທຸກມື້",
    "khmer": "យើងបម្រុងទុកទិន្នន័យរាល់ថ្ងៃ",
    "burmese": "ဒေတာကိုနေ့တိုင်းသိမ်းသည်",
    "simplified": "数据库备份放在对象存储",
    "traditional": "發佈之前要執行測試",
    "german": "Die Tests laufen nachts",
}


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("3.2.1", "first"),
        ("v1.2.3", "second"),
        ("2.1.3", "third"),
        ("refactor src/utils/style.ts", "named"),
        ("/home/me/shop/src/utils/style.ts:12:3", "named"),
        (r"C:\shop\src\utils\style.ts", "named"),
        ("dryRun", "flag"),
        ("резервная копия", "russian"),
        ("ข้อมูล", "thai"),
        ("ຂໍ້ມູນ", "lao"),
        ("ទិន្នន័យ", "khmer"),
        ("ဒေတာ", "burmese"),
        ("備份在哪裡？", "simplified"),
        ("执行测试", "traditional"),
        ("die", "german"),
    ],
)
def test_the_note_with_the_very_words_is_first(brain, store, query, key):
    for name, text in NOTES.items():
        write(store, f"global/{name}.md", text)
    assert keys(brain.search(query))[0] == key
