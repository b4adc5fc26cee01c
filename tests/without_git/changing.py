"""The commands that change one repository."""

import io
import os
import re
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path

from dulwich import porcelain
from dulwich.config import ConfigFile
from dulwich.index import IndexEntry, commit_tree, index_entry_from_stat
from dulwich.object_store import MemoryObjectStore, OverlayObjectStore
from dulwich.objects import Blob, Commit
from dulwich.pack import pack_objects_to_data
from dulwich.refs import write_packed_refs
from dulwich.repo import MemoryRepo, Repo

from tests.without_git.command_line import RefusedError, UnknownError, command
from tests.without_git.reading import blob_of, edited, file_of, files_in, head_tree, is_below, parse_commit, untracked

TESTER = b"Tester <tester@example.invalid>"
FILE_MODE = 0o100644


def new_commit(tree, parents, message, seconds=None):
    made = Commit()
    made.tree, made.parents, made.message = tree, parents, message
    made.author = made.committer = TESTER
    made.author_time = made.commit_time = seconds or int(time.time())
    made.author_timezone = made.commit_timezone = 0
    return made


def save(repo, made):
    repo.object_store.add_object(made)
    return made.id


def tree_of(repo, files):
    return commit_tree(repo.object_store, [(path, blob, mode) for path, (mode, blob) in files.items()])


def move_head(repo, tip, message=b"moved"):
    old = repo.refs.follow(b"HEAD")[1] or b"0" * len(tip)
    repo.refs.set_if_equals(b"HEAD", None, tip, committer=TESTER, message=message)
    # dulwich logs the move of the branch only.
    log = Path(repo.controldir(), "logs", "HEAD")
    log.parent.mkdir(exist_ok=True)
    with log.open("ab") as file:
        file.write(b"%s %s %s %d +0000\t%s\n" % (old, tip, TESTER, time.time(), message))


def stage(repo, paths):
    index = repo.open_index()
    for path in paths:
        file = file_of(repo, path)
        if os.path.lexists(file):
            mode = stat.S_IFLNK if os.path.islink(file) else FILE_MODE
            index[path] = index_entry_from_stat(os.lstat(file), save(repo, blob_of(file)), mode)
        else:
            del index[path]
    index.write()


def check_out(repo, tree, *, discarding=False):
    """Make the files and the staging area those of a tree. An edit stays if the tree does not change its file."""
    index = repo.open_index()
    old, new = {path: (entry.mode, entry.sha) for path, entry in index.items()}, files_in(repo, tree)
    paths, edits = {path for path in {*old, *new} if old.get(path) != new.get(path)}, edited(repo, index)
    if not discarding and paths.intersection(edits):
        raise RefusedError("an edit would be overwritten")
    for path in sorted(paths.union(edits) if discarding else paths, key=new.__contains__):
        file = Path(file_of(repo, path))
        file.unlink(missing_ok=True)
        if path in new:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(repo[new[path][1]].data)
            index[path] = index_entry_from_stat(file.stat(), new[path][1], new[path][0])
        else:
            del index[path]
            with suppress(OSError):
                os.removedirs(file.parent)
    index.write()


@command("b:", "bare", in_repository=False)
def init(folder, options, name="."):
    (folder / name).mkdir(parents=True, exist_ok=True)
    make = Repo.init_bare if "--bare" in options else Repo.init
    make(str(folder / name), default_branch=options.get("-b", "master").encode()).close()


@command(long="global add", in_repository=False)
def config(folder, options, name, value):
    file = Path.home() / ".gitconfig" if "--global" in options else folder / ".git/config"
    settings = ConfigFile.from_path(file) if file.exists() else ConfigFile()
    section, _, key = name.rpartition(".")
    (settings.add if "--add" in options else settings.set)(tuple(section.split(".", 1)), key, value)
    settings.write_to_path(file)


@command("Af")
def add(repo, options, *places):
    places = [Path(repo.path, place).relative_to(repo.path).as_posix() for place in places if place != "."]
    index = repo.open_index()
    new = map(str.encode, places) if "-f" in options else untracked(repo, index)
    stage(repo, [path for path in {*edited(repo, index), *new} if is_below(path, places)])


@command()
def mv(repo, _, old, new):
    os.rename(file_of(repo, old.encode()), file_of(repo, new.encode()))
    stage(repo, [old.encode(), new.encode()])


@command("am:", "allow-empty")
def commit(repo, options):
    if "-a" in options:
        stage(repo, edited(repo, repo.open_index()))
    tree = repo.open_index().commit(repo.object_store)
    parents = [tip for name in (b"HEAD", b"MERGE_HEAD") if (tip := repo.refs.follow(name)[1])]
    if tree == head_tree(repo) and len(parents) < 2 and "--allow-empty" not in options:
        raise RefusedError("nothing to commit")
    move_head(repo, save(repo, new_commit(tree, parents, options["-m"].encode() + b"\n")))
    Path(repo.controldir(), "MERGE_HEAD").unlink(missing_ok=True)


@command(long="hard")
def reset(repo, options, revision="HEAD"):
    if "--hard" not in options:
        raise UnknownError
    target = parse_commit(repo, revision)
    check_out(repo, target.tree, discarding=True)
    move_head(repo, target.id)


@command("c:C:")
def switch(repo, options, start="HEAD"):
    target = parse_commit(repo, start)
    branch = b"refs/heads/" + options.get("-c", options.get("-C", start)).encode()
    check_out(repo, target.tree)
    repo.refs[branch] = target.id
    repo.refs.set_symbolic_ref(b"HEAD", branch)


@command("b:", "detach")
def checkout(repo, options, start="HEAD"):
    if "--detach" not in options:
        return switch(repo, {"-c": options.get("-b", start)}, start)
    target = parse_commit(repo, start)
    check_out(repo, target.tree)
    Path(repo.controldir(), "HEAD").write_bytes(target.id + b"\n")
    return None


@command()
def stash(repo, _):
    head, index = repo[b"HEAD"], repo.open_index()
    staged = save(repo, new_commit(index.commit(repo.object_store), [head.id], b"index\n"))
    stage(repo, edited(repo, index))
    saved = save(repo, new_commit(repo.open_index().commit(repo.object_store), [head.id, staged], b"WIP\n"))
    repo.refs.set_if_equals(b"refs/stash", None, saved, committer=TESTER, message=b"WIP")
    check_out(repo, head.tree)


@command("b:", "detach")
def worktree(repo, options, verb, folder):
    if verb == "add":
        branch = None if "--detach" in options else options.get("-b", Path(folder).name)
        porcelain.worktree_add(repo, folder, branch, detach=not branch)
    elif verb == "remove":
        porcelain.worktree_remove(repo, folder, force=True)
        with suppress(OSError):
            os.rmdir(Path(repo.controldir(), "worktrees"))
    else:
        raise UnknownError


@command("am:")
def tag(repo, options, name):
    porcelain.tag_create(repo, name, TESTER, options.get("-m"), annotated="-m" in options, sign=False)


@command()
def symbolic_ref(repo, _, name, target):
    repo.refs.set_symbolic_ref(name.encode(), target.encode())


@command()
def update_ref(repo, _, name, revision):
    repo.refs[name.encode()] = parse_commit(repo, revision).id


@command(long="add cacheinfo=")
def update_index(repo, options):
    mode, blob, path = options["--cacheinfo"].encode().split(b",", 2)
    index = repo.open_index()
    index[path] = IndexEntry(0, 0, 0, 0, int(mode, 8), 0, 0, 0, blob)
    index.write()


@command("w")
def hash_object(repo, _, file):
    return save(repo, blob_of(file)) + b"\n"


@command(long="reverse")
def apply(repo, options, file):
    gone, come = (b"+", b"-") if "--reverse" in options else (b"-", b"+")
    patch = Path(file).read_bytes()
    target = Path(file_of(repo, re.search(rb"(?m)^\+\+\+ b/(.*)", patch)[1]))
    for hunk in re.split(rb"(?m)^@@.*\n", patch)[1:]:
        lines = re.findall(rb"(?m)^([-+ ])(.*)(?:\n\\.*|(\n))", hunk)
        old, new = (b"".join(text + end for mark, text, end in lines if mark != other) for other in (come, gone))
        if old not in target.read_bytes():
            raise RefusedError("the patch does not apply")
        target.write_bytes(target.read_bytes().replace(old, new, 1))


@command(long="all")
def pack_refs(repo, _):
    """dulwich's own command leaves out what tags point at, though its first line says that they are there."""
    refs = {name: repo.refs[name] for name in repo.refs.allkeys() - repo.refs.get_symrefs().keys() - {b"HEAD"}}
    peeled = {name: tip for name in refs if (tip := repo.get_peeled(name)) != refs[name]}
    with Path(repo.controldir(), "packed-refs").open("wb") as stream:
        write_packed_refs(stream, refs, peeled)
    for name in refs:
        Path(repo.controldir(), name.decode()).unlink(missing_ok=True)


@command(long="expire= all")
def reflog(repo, options, verb):
    if (verb, options.get("--expire")) != ("expire", "now"):
        raise UnknownError
    shutil.rmtree(Path(repo.controldir(), "logs"), ignore_errors=True)


@command(long="prune=")
def gc(repo, options):
    """Leave one pack, in which versions are deltas."""
    pack_refs(repo, {})
    if "--prune" in options:
        porcelain.gc(repo, grace_period=0)
    objects = [repo[name] for name in set(repo.object_store)]
    repo.object_store.close()
    for file in Path(repo.object_store.path).glob("*/*"):
        file.chmod(stat.S_IWRITE)
        file.unlink()
    repo.object_store.add_pack_data(*pack_objects_to_data(objects, deltify=True, delta_window_size=1))


@command()
def fast_import(repo, options):
    stream, made, tips, marks = io.BytesIO(options["stdin"]), [], {}, {}
    objects, new = MemoryRepo(), MemoryObjectStore()
    objects.object_store = OverlayObjectStore([new, repo.object_store], add_store=new)
    for line in filter(bytes.strip, stream):
        word, _, rest = line.rstrip(b"\n").partition(b" ")
        if word == b"commit":
            made.append({b"commit": rest, b"files": {}})
        elif word == b"data":
            made[-1][word] = stream.read(int(rest))
        elif word == b"M":
            made[-1][b"files"][rest.split(b" ", 2)[2]] = stream.read(int(stream.readline().split()[1]))
        else:
            made[-1][word] = rest
    for fields in made:
        named = (fields.get(b"from", tips.get(fields[b"commit"])), fields.get(b"merge"))
        parents = [marks.get(name, name) for name in named if name]
        files = files_in(objects, objects[parents[0]].tree) if parents else {}
        files |= {path: (FILE_MODE, save(objects, Blob.from_string(data))) for path, data in fields[b"files"].items()}
        seconds = int(fields[b"committer"].split()[-2])
        tip = save(objects, new_commit(tree_of(objects, files), parents, fields[b"data"], seconds))
        tips[fields[b"commit"]] = marks[fields.get(b"mark")] = tip
    repo.object_store.add_objects([(objects[name], None) for name in new])
    for name, tip in tips.items():
        repo.refs[name] = tip
