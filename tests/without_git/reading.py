"""The commands that only read."""

import io
import os
import re

from dulwich import porcelain
from dulwich.diff_tree import RenameDetector, tree_changes
from dulwich.ignore import IgnoreFilterManager
from dulwich.object_store import MissingObjectFinder, iter_tree_contents, tree_lookup_path
from dulwich.objects import Blob, Commit
from dulwich.objectspec import parse_object
from dulwich.patch import write_object_diff

from tests.without_git.command_line import RefusedError, UnknownError, command


def lines(items):
    return b"".join(item + b"\n" for item in items)


def parse_commit(repo, name):
    found = parse_object(repo, name)
    return found if isinstance(found, Commit) else repo[found.object[1]]


def find(repo, name):
    revision, _, path = name.partition(":")
    if path:
        return repo[tree_lookup_path(repo.__getitem__, parse_commit(repo, revision).tree, path.encode())[1]]
    return parse_object(repo, revision)


def is_below(path, places):
    return not places or any(f"{path.decode()}/".startswith(f"{place.rstrip('/')}/") for place in places)


def files_in(repo, tree):
    return {entry.path: (entry.mode, entry.sha) for entry in iter_tree_contents(repo.object_store, tree)}


def head_tree(repo):
    return repo[b"HEAD"].tree if repo.refs.follow(b"HEAD")[1] else None


def file_of(repo, path):
    return os.path.join(repo.path, path.decode())


def blob_of(file):
    with open(file, "rb") if not os.path.islink(file) else io.BytesIO(os.fsencode(os.readlink(file))) as stream:
        return Blob.from_string(stream.read())


def on_disk(repo):
    for folder, below, names in os.walk(repo.path):
        links = [name for name in below if os.path.islink(os.path.join(folder, name))]
        below[:] = set(below) - {".git"}
        for name in {*names, *links} - {".git"}:
            yield os.path.relpath(os.path.join(folder, name), repo.path).replace(os.sep, "/").encode()


def untracked(repo, index):
    ignored = IgnoreFilterManager.from_repo(repo)
    return sorted(path for path in on_disk(repo) if path not in index and not ignored.is_ignored(path.decode()))


def edited(repo, index):
    """Return M or D for each file that is not as staged. Every file is read, whatever its times say."""
    present = set(on_disk(repo))
    return {
        path: b"M" if path in present else b"D"
        for path, entry in index.items()
        if not getattr(entry, "skip_worktree", False)
        and (path not in present or blob_of(file_of(repo, path)).id != getattr(entry, "sha", None))
    }


def commits(repo, revisions, excluded=()):
    wanted, excluded = [], list(excluded)
    for revision in revisions or ["HEAD"]:
        start, _, end = revision.rpartition("..")
        wanted.append(parse_commit(repo, end or "HEAD").id)
        excluded += [parse_commit(repo, start).id] if start else []
    known = {entry.commit.id for entry in repo.get_walker(excluded)} if excluded else set()
    return [entry.commit for entry in repo.get_walker(wanted, order="topo") if entry.commit.id not in known]


def changes(repo, commit, *, in_merges=False, renames=None):
    parents = repo.get_parents(commit.id)
    for tree in [repo[parent].tree for parent in parents] or [None]:
        if in_merges or len(parents) < 2:
            yield from tree_changes(repo.object_store, tree, commit.tree, rename_detector=renames)


def patch(repo, changes):
    output, nothing = io.BytesIO(), (None, None, None)
    for change in changes:
        old, new = ((side.path, side.mode, side.sha) if side else nothing for side in (change.old, change.new))
        write_object_diff(output, repo.object_store, old, new, diff_binary=True)
    return output.getvalue()


def following(repo, path):
    for commit in commits(repo, []):
        for change in changes(repo, commit, renames=RenameDetector(repo.object_store)):
            if change.new and change.new.path == path:
                yield commit
                path = change.old and change.old.path


@command("pm", "text format= name-status follow")
def log(repo, options, *revisions):
    output = []
    for commit in following(repo, revisions[0].encode()) if "--follow" in options else commits(repo, revisions):
        fields = {"": b"", "%H": commit.id, "%an": commit.author.partition(b" <")[0], None: commit.as_raw_string()}
        fields["%s"] = commit.message.partition(b"\n")[0]
        if options.get("--format") not in fields:
            raise UnknownError
        output += [field + b"\n"] if (field := fields[options.get("--format")]) else []
        if "--name-status" in options:
            for change in changes(repo, commit):
                output.append(b"%s\t%s\n" % (change.type[0].upper().encode(), (change.new or change.old).path))
        if "-p" in options:
            output.append(patch(repo, changes(repo, commit, in_merges="-m" in options)))
    return b"".join(output)


@command()
def show(repo, _, name):
    found = find(repo, name)
    return found.as_raw_string() + (patch(repo, changes(repo, found)) if isinstance(found, Commit) else b"")


@command()
def diff(repo, _, revision):
    output = io.BytesIO()
    porcelain.diff(repo, commit=parse_commit(repo, revision).id, outstream=output)
    return output.getvalue()


@command(long="porcelain")
def status(repo, _):
    index = repo.open_index()
    committed = files_in(repo, head_tree(repo))
    staged = {path: (entry.mode, entry.sha) for path, entry in index.items()}
    edits = edited(repo, index)
    output = []
    for path in sorted({*committed, *staged}):
        old, new = committed.get(path), staged.get(path)
        marks = (b" " if old == new else b"M" if old and new else b"A" if new else b"D") + edits.get(path, b" ")
        output += [marks + b" " + path] if marks.strip() else []
    folders = {path[: slash.end()] for path in staged for slash in re.finditer(b"/", path)}
    for path in untracked(repo, index):
        above = (path[: slash.end()] for slash in re.finditer(b"/", path))
        output.append(b"?? " + next((folder for folder in above if folder not in folders), path))
    return lines(dict.fromkeys(output))


def reachable(repo, tips):
    finder = MissingObjectFinder(repo.object_store, [], tips, shallow=repo.get_shallow())
    return [name for name, _ in finder]


@command(long="strict no-dangling")
def fsck(repo, _, *tips):
    faults = list(porcelain.fsck(repo))
    names = reachable(repo, [*repo.get_refs().values(), *map(str.encode, tips)])
    faults += [(name, "missing") for name in names if name not in repo.object_store]
    if faults:
        raise RefusedError(faults)


@command()
def rev_parse(repo, _, name):
    return lines([find(repo, name).id])


@command(long="count all objects no-object-names")
def rev_list(repo, options, *revisions):
    revisions = [*revisions, *(tip.decode() for tip in repo.get_refs().values() if "--all" in options)]
    names = [commit.id for commit in commits(repo, revisions)]
    if "--objects" in options:
        names = reachable(repo, names)
    return b"%d\n" % len(names) if "--count" in options else lines(names)


@command("s", "batch batch-check batch-all-objects")
def cat_file(repo, options, name=None):
    if "-s" in options:
        return b"%d\n" % find(repo, name).raw_length()
    return b"".join(
        b"%s %s %d\n" % (found.id, found.type_name, found.raw_length())
        + (found.as_raw_string() + b"\n" if "--batch" in options else b"")
        for found in map(repo.__getitem__, sorted(set(repo.object_store)))
    )


@command()
def ls_files(repo, _, *places):
    return lines(path for path in sorted(repo.open_index()) if is_below(path, places))


@command("r", "name-only")
def ls_tree(repo, options, revision, *places):
    tree = repo[parse_commit(repo, revision).tree]
    return lines(
        entry.path
        if "--name-only" in options
        else b"%06o %s %s\t%s" % (entry.mode, repo[entry.sha].type_name, entry.sha, entry.path)
        for entry in (iter_tree_contents(repo.object_store, tree.id) if "-r" in options else tree.items())
        if is_below(entry.path, places)
    )


@command(long="format=")
def for_each_ref(repo, options):
    refs = sorted((name, tip) for name, tip in repo.get_refs().items() if name != b"HEAD")
    if options.get("--format") == "%(refname:short)":
        return lines(name.split(b"/", 2)[2] for name, _ in refs)
    if "--format" in options:
        raise UnknownError
    return lines(b"%s %s\t%s" % (tip, repo[tip].type_name, name) for name, tip in refs)


@command("v")
def count_objects(repo, options):
    return (b"count: %d\n" if "-v" in options else b"%d objects\n") % porcelain.count_objects(repo).count
