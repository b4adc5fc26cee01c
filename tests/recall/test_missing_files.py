import pytest

from mdbrain import Brain
from mdbrain.recall.missing_files import missing_files
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import git, write

FILES = ["src/kept.py", "src/view.ts", "core/billing.py", "packages/api/src/db/pool.ts", "packages/api/scripts/seed.sh"]


@pytest.fixture
def missed(store, project):
    for name in FILES:
        write(project, name, "")

    def check(text, directory=project, scope="workspace"):
        Brain(store, directory).remember(text, key="note", scope=scope)

        def read(view):
            (row,) = view.catalog.named(view.roots_named(scope)[0], "note")
            return missing_files(view, row, text)

        return Store(Layout(store), str(directory)).read(read)

    return check


@pytest.mark.parametrize(
    "text",
    [
        "Logins are in src/auth.py.",
        "See `src/auth.py:12` and **src/auth.py**",
        "[the check](./src/auth.py#L3)",
        "登录在src/auth.py里",
        r"Open src\auth.py",
    ],
)
def test_a_file_that_is_gone_is_named_however_it_is_written(missed, text):
    assert missed(text) == ["src/auth.py"]


def test_a_file_whose_folder_was_moved_is_named(missed):
    gone = ["src/login/check.py", "lib/util.py", "engine/billing.py"]
    assert missed(" and ".join(gone)) == gone


def test_at_most_three_are_named(missed):
    assert missed(" ".join(f"src/part{number}.py" for number in range(9))) == [f"src/part{n}.py" for n in range(3)]


def test_a_full_path_counts_only_inside_the_project(missed, project):
    assert missed(f"{project / 'src' / 'auth.py'} and {project.parent / 'src' / 'other.py'}") == ["src/auth.py"]


def test_what_only_looks_like_a_missing_file_is_left_alone(missed):
    lookalikes = """
        src/kept.py src/view.js https://example.com/src/a.py example.com/src/a.py https://example.com/?at=src/a.py
        src/*.py src/**/a.py src/{a,src/b.py,c}.py src/<name>.py $ROOT/src/a.py ${ROOT}/src/a.py app/[id]/src/a.ts
        path/to/a.py src/foo.py docs/YYYY-MM-DD.md docs/NNN-title.md src/.../a.py and/or React/Next.js src/a.py/b.py
        @scope/lib/a.js lodash/fp.js application/vnd.api+json src/config.load scripts/seed.sh src/db/pool.ts db/pool.ts
        ../src/a.py ~/src/a.py /etc/app/a.conf C:\\src\\a.py host:src/a.py dist/app.js src/generated/types.ts
    """
    assert {word: found for word in lookalikes.split() if (found := missed(f"See {word} here"))} == {}


def test_a_global_note_may_speak_of_another_project(missed):
    missed("This project has a workspace")
    assert missed("The blog keeps logins in src/auth.py", scope="global") == []


def test_the_end_of_a_deep_tracked_path_is_not_missed(missed, project):
    write(project, "services/eu/billing/worker/lib/queue.py", "")
    git(project, "init")
    git(project, "add", ".")
    assert missed("lib/queue.py and lib/stack.py") == ["lib/stack.py"]


def test_a_worktree_is_judged_by_its_own_files(missed, store, project, tmp_path):
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    tree = tmp_path / "tree"
    git(project, "worktree", "add", tree)
    git(tree, "mv", "src/kept.py", "src/moved.py")
    text = "src/kept.py and src/moved.py"
    assert missed(text) == ["src/moved.py"]
    assert missed(text, tree / "core") == ["src/kept.py"]
    reports = Brain(store, tree).plan_consolidation().reports
    assert [report.message for report in reports] == ["src/kept.py is not in the project"]
