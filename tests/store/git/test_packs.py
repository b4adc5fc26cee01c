from contextlib import closing

from dulwich.object_format import SHA1
from dulwich.pack import PackData, apply_delta
from hypothesis import given
from hypothesis import strategies as st

from mdbrain.store.git.objects import Git
from mdbrain.store.git.packs import make_delta, repack
from mdbrain.store.layout import Layout
from tests.support import HAS_GIT, assert_clean, git, write


@given(st.binary(), st.binary(), st.binary(max_size=400), st.binary(), st.sampled_from([1, 20000]))
def test_a_delta_gives_back_its_data(start, old, new, end, repeats):
    base, data = start * repeats + old + end, start * repeats + new + end + b"."
    assert b"".join(apply_delta(base, make_delta(base, data))) == data


def test_repacking_keeps_every_object_and_stores_versions_as_deltas(brain, store):
    for number in range(30):
        write(store, f"global/note-{number}.md", f"Note {number}")
    loose_end = write(store.parent, "loose-end", "No commit has this")
    for number in range(12):
        brain.remember(f"Fact {number}")
        if number % 4 == 3:
            git(store, "hash-object", "-w", loose_end)
            before = git(store, "cat-file", "--batch-all-objects", "--batch-check")
            with closing(Git(Layout(store))) as repository:
                repack(repository, Layout(store))
            assert git(store, "cat-file", "--batch-all-objects", "--batch-check") == before
    assert "count: 0\n" in git(store, "count-objects", "-v")
    (index,) = store.glob(".git/objects/pack/*.idx")
    with PackData(str(index.with_suffix(".pack")), object_format=SHA1) as pack:
        assert sum(record.delta_base is not None for record in pack.iter_unpacked()) >= 10
    assert not HAS_GIT or "chain length = 10" in git(store, "verify-pack", "-s", index)
    assert_clean(store)
