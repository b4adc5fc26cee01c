"""The commands that bring histories together. A remote is a folder."""

import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from dulwich import porcelain
from dulwich.graph import find_merge_base
from dulwich.objects import Blob
from dulwich.repo import Repo

from tests.without_git.changing import TESTER, check_out, config, init, move_head, new_commit, save, tree_of
from tests.without_git.command_line import RefusedError, UnknownError, command
from tests.without_git.reading import commits, files_in, parse_commit

TRACKING = b"refs/remotes/origin/"
HEADS = b"refs/heads/"


def opened(address):
    return Repo(url2pathname(urlsplit(address).path) if address.startswith("file://") else address)


def open_remote(repo, name):
    return opened(repo.get_config().get((b"remote", b"origin"), b"url").decode() if name == "origin" else name)


def branch_of(repo):
    return repo.refs.follow(b"HEAD")[0][-1].removeprefix(HEADS)


def copy_objects(source, target, tips, depth=None):
    source.fetch(target, lambda *_, **__: [tip for tip in tips if tip not in target.object_store], depth=depth)


@command()
def remote(repo, _, verb, name, address=None):
    if verb == "remove":
        porcelain.remote_remove(repo, name)
        return
    if verb not in ("add", "set-url"):
        raise UnknownError
    settings = repo.get_config()
    settings.set(("remote", name), "url", address.encode())
    settings.set(("remote", name), "fetch", f"+refs/heads/*:refs/remotes/{name}/*")
    settings.write_to_path()


@command("b:", "bare depth= no-local", in_repository=False)
def clone(folder, options, address, name):
    with opened(address) as source:
        branch = options.get("-b", branch_of(source).decode())
        init(folder, options | {"-b": branch}, name)
        with Repo(str(folder / name)) as repo:
            heads = source.refs.as_dict(HEADS)
            copy_objects(source, repo, heads.values(), int(options.get("--depth", 0)) or None)
            repo.refs.import_refs((HEADS if repo.bare else TRACKING).rstrip(b"/"), heads)
            remote(repo, {}, "add", "origin", address)
            if not repo.bare and (tip := heads.get(branch.encode())):
                check_out(repo, repo[tip].tree)
                move_head(repo, tip, f"clone: from {address}".encode())


@command()
def submodule(repo, _, verb, address, name):
    """Lay the checkout out as git does. The parent's own record of it is left out."""
    if verb != "add":
        raise UnknownError
    clone(Path(repo.path), {}, address, name)
    checkout, git = Path(repo.path, name), Path(repo.controldir(), "modules", name)
    config(checkout, {}, "core.worktree", f"../../../{name}")
    git.parent.mkdir(exist_ok=True)
    (checkout / ".git").rename(git)
    (checkout / ".git").write_bytes(f"gitdir: ../.git/modules/{name}\n".encode())


@command()
def fetch(repo, _, name="origin"):
    with open_remote(repo, name) as source:
        heads = source.refs.as_dict(HEADS)
        copy_objects(source, repo, heads.values())
    if name == "origin":
        repo.refs.import_refs(TRACKING.rstrip(b"/"), heads)


@command()
def push(repo, _, name="origin", refspec=""):
    ours, _, theirs = (refspec.encode() or branch_of(repo)).partition(b":")
    tip, branch = parse_commit(repo, ours).id, theirs or ours
    with open_remote(repo, name) as target:
        old = target.refs.as_dict(HEADS).get(branch)
        if old and old not in {commit.id for commit in commits(repo, [tip.decode()])}:
            raise RefusedError("not a fast-forward")
        copy_objects(repo, target, [tip])
        target.refs[HEADS + branch] = tip
    if name == "origin":
        repo.refs[TRACKING + branch] = tip


def merged(repo, *trees):
    """Return the merge of a base, our tree and theirs, and whether it has conflicts."""
    sides, files, has_conflicts = [files_in(repo, tree) for tree in trees], {}, False
    for path in set().union(*sides):
        base, ours, theirs = [side.get(path) for side in sides]
        if base in (ours, theirs) or ours == theirs:
            entry = theirs if base == ours else ours
        else:
            # Unlike git, this merges no lines: a file that both sides changed is a conflict as a whole.
            texts = tuple(repo[side[1]].data if side else b"" for side in (ours, theirs))
            marked = Blob.from_string(b"<<<<<<< ours\n%s=======\n%s>>>>>>> theirs\n" % texts)
            entry, has_conflicts = ((ours or theirs)[0], save(repo, marked)), True
        files |= {path: entry} if entry else {}
    return tree_of(repo, files), has_conflicts


@command(long="no-edit abort")
def merge(repo, options, revision=None):
    ours, merging = repo[b"HEAD"], Path(repo.controldir(), "MERGE_HEAD")
    if "--abort" in options:
        if not merging.exists():
            raise RefusedError("no merge to abort")
        check_out(repo, ours.tree, discarding=True)
        merging.unlink()
        return
    theirs = parse_commit(repo, revision)
    bases = find_merge_base(repo, [ours.id, theirs.id])
    if not bases:
        raise RefusedError("unrelated histories")
    if theirs.id in bases:
        return
    tree, has_conflicts = merged(repo, repo[bases[0]].tree, ours.tree, theirs.tree)
    check_out(repo, tree)
    if has_conflicts:
        merging.write_bytes(theirs.id + b"\n")
        raise RefusedError("conflicts")
    move_head(repo, theirs.id if ours.id in bases else save(repo, new_commit(tree, [ours.id, theirs.id], b"Merge\n")))


@command(long="no-fork-point abort")
def rebase(repo, options, revision=None, *earlier_tips):
    """Unlike git, this gives up at a conflict, so there is never a rebase to abort."""
    if "--abort" in options:
        raise RefusedError("no rebase to abort")
    tip = parse_commit(repo, revision)
    for commit in reversed(commits(repo, [], excluded=[tip.id, *earlier_tips])):
        if len(commit.parents) < 2:
            base = repo[commit.parents[0]].tree if commit.parents else None
            tree, has_conflicts = merged(repo, base, tip.tree, commit.tree)
            if has_conflicts:
                raise RefusedError("conflicts")
            if tree != tip.tree:
                again = commit.copy()
                again.tree, again.parents = tree, [tip.id]
                again.committer, again.commit_time = TESTER, int(time.time())
                tip = repo[save(repo, again)]
    check_out(repo, tip.tree)
    move_head(repo, tip.id)


@command(long="no-edit rebase no-rebase")
def pull(repo, options, name="origin", branch="main"):
    fork_point = repo.refs.as_dict(TRACKING).get(branch.encode())
    fetch(repo, {}, name)
    with open_remote(repo, name) as source:
        tip = source.refs[HEADS + branch.encode()].decode()
    return rebase(repo, {}, tip, *filter(None, [fork_point])) if "--rebase" in options else merge(repo, {}, tip)
