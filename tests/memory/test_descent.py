"""A purge's hashes are part of the store's format. If one differs, mend the code: clones would rewrite apart."""

import pytest

from mdbrain.store.purge.record import saying_mark

FILES = {
    "plain": b"Deploy on Tuesdays\n",
    "from Windows": b"\xef\xbb\xbf---\r\nDescription: When we  ship\r\nPinned: yes\r\n---\r\n\r\nOn Tuesdays\r\n",
    "every field that is not prose": b"---\nkind: a\ntype: b\ntags: [c]\nsource: d\npinned: e\nexpires: f\nreview: g\n"
    b"invalid: h\ninvalid_reason: i\nallow_secret: j\nsupersedes: k\nimported_from: l\nalwaysApply: m\npaths: n\n"
    b"globs: o\napplyTo: p\ncreated: q\ndate created: r\ncreated_at: s\ndate: t\nupdated: u\nmodified: v\n"
    b"date modified: w\nupdated_at: x\nlastmod: y\n---\nText\n",
    "cues": b"---\nwhen: [before a release, shipping]\n---\nText\n",
    "a guard": b"---\nguard:\n  run: npm\nwhen: installing\n---\nText\n",
    "guards": b"---\nguard:\n- run: npm\n- edit: [a, b]\nquote: use pnpm\n---\nText\n",
    "titles": b"---\ntitle: One\naliases: [Two, Three]\nname: ~\nowner: Ada\n---\nText\n",
    "nested": b"---\nmetadata:\n  Description: Inner\n  name: Four\n---\nText\n",
    "page properties": b"title:: Five\nalias:: Six\n\n- Text\n",
    "a broken header": b"---\ndescription: a: b\nkind: [\n---\nText\n",
    "not UTF-8": b"---\ndescription: caf\xe9\n---\nText\n",
    "NUL": b"---\ndescription: Seven\n---\nText\0\n",
}
MARKS = {
    "plain": "05931549c86f37fc4cc1 05931549c86f37fc4cc1",
    "from Windows": "c5d983b785cd332eb137 6944713cc2b9b159853a",
    "every field that is not prose": "71988c4d8e0803ba4519 71988c4d8e0803ba4519",
    "cues": "71988c4d8e0803ba4519 48b148ee58327023cbca",
    "a guard": "71988c4d8e0803ba4519 cba9ce5254ffcf383530",
    "guards": "71988c4d8e0803ba4519 15a900137fe84675cae7",
    "titles": "71988c4d8e0803ba4519 979842087dc7d769ea7b",
    "nested": "71988c4d8e0803ba4519 058a48caf5a536fefc8c",
    "page properties": "04a6fe574fdda8c7be3d fd0b47aacf2cdc581ddd",
    "a broken header": "71988c4d8e0803ba4519 ac8053bb4cfd3e44c87f",
    "not UTF-8": "71988c4d8e0803ba4519 71988c4d8e0803ba4519",
    "NUL": "ba3826d25e05d1a8255b ba3826d25e05d1a8255b",
}


@pytest.mark.parametrize("name", FILES)
def test_a_purge_hashes_a_file_as_every_release_does(name):
    assert saying_mark(FILES[name]) == MARKS[name]
