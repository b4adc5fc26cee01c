import os
import random
import shutil
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest
from dulwich.object_store import DiskObjectStore
from dulwich.pack import PackData
from dulwich.repo import Repo

from mdbrain import Brain
from mdbrain.errors import BrainError, StoreError
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import Layout
from mdbrain.sync.failures import LoginError, UnreachableError
from mdbrain.sync.transport import folder as folder_remote
from mdbrain.sync.transport.negotiation import pack_data
from mdbrain.sync.transport.remote import Remote
from tests.support import HAS_GIT, MARKER, git, require, traces, write
from tests.sync.servers import (
    GitOverHttp,
    HttpProxy,
    Silence,
    SocksProxy,
    basic,
    save_logins,
    serving,
    ssh_url,
    stand_in_for_ssh,
)

# dulwich's server speaks only version 0 of the protocol, and hangs up on a shallow clone.
TRANSPORTS = ["folder", "http", "ssh", *["http-v0", "ssh-v0", "http-dulwich", "ssh-dulwich"] * HAS_GIT]
serving_shallow_clones = pytest.mark.parametrize("url", TRANSPORTS if HAS_GIT else ["folder"], indirect=True)
needs_git = pytest.mark.skipif(not HAS_GIT, reason="only the git program reads these settings")


@pytest.fixture
def remote(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    git(tmp_path, "init", "-q", "--bare", "-b", "master", "remote")
    return tmp_path / "remote"


@pytest.fixture
def server(remote):
    with serving(GitOverHttp, root=remote.parent) as server:
        yield server


@pytest.fixture(params=TRANSPORTS)
def url(request, remote, server, tmp_path, monkeypatch):
    """The remote's address on each transport: in each version of git's protocol, and as if git were missing."""
    transport, _, variant = request.param.partition("-")
    server.login, server.version_2 = None, variant != "v0"
    python, script = stand_in_for_ssh(tmp_path)
    monkeypatch.setenv("GIT_SSH_COMMAND", f"{python} {script.as_posix()}")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple" if variant == "v0" else "ssh")
    if variant == "dulwich":
        monkeypatch.setattr("mdbrain.sync.transport.remote.find_git", lambda: "")
        monkeypatch.setenv("GIT_PROTOCOL", "version=2")
    return {"folder": str(remote), "http": f"{server.url}/remote", "ssh": ssh_url(remote)}[transport]


@pytest.fixture
def tls(tmp_path, home):
    require(shutil.which("openssl"), "the openssl program")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    # Not every openssl comes with settings of its own.
    settings = "[req]\ndistinguished_name=name\nx509_extensions=ca\n[name]\n[ca]\nbasicConstraints=critical,CA:true\n"
    files = ["-config", write(tmp_path, "openssl.cnf", settings), "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True)
    configure(home, "http.sslCAInfo", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def configure(home, name, value):
    git(home, "config", "--global", "--add", name, value)


def assert_syncs(brain, url, tmp_path):
    brain.remember("one")
    assert brain.sync(url).pushed
    assert Brain(tmp_path / "other").sync(url).received == ["global/one"]


@needs_git
@pytest.mark.parametrize("way", ["netrc", "cookie", "includeIf", "variables", "the store's own config"])
def test_a_login_that_works_for_git_works(brain, store, server, home, monkeypatch, way):
    header = f"Authorization: {basic('me:dummy')}"
    brain.remember("one")
    with pytest.raises(LoginError, match="did not accept your login"):
        brain.sync(f"{server.url}/remote")
    if way == "netrc":
        write(home, "_netrc" if os.name == "nt" else ".netrc", "machine 127.0.0.1 login me password dummy\n")
    elif way == "cookie":
        server.cookie = "pass=dummy"
        configure(home, "http.cookieFile", write(home, "cookies", "127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\tdummy\n"))
    elif way == "includeIf":
        included = write(home, "included", f"[http]\nextraHeader = {header}\n")
        configure(home, f"includeIf.gitdir:{store.as_posix()}/.path", included)
    elif way == "variables":
        for name, value in {"COUNT": "1", "KEY_0": "http.extraHeader", "VALUE_0": header}.items():
            monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    else:
        git(store, "config", "http.extraHeader", header)
    git(store, "ls-remote", f"{server.url}/remote")
    assert brain.sync(f"{server.url}/remote").pushed
    assert git(server.root / "remote", "ls-tree", "--name-only", "HEAD:global") == "one.md\n"


@needs_git
@pytest.mark.parametrize("way", ["client certificate", "GIT_SSL_CAINFO"])
def test_certificates_that_work_for_git_work(brain, remote, home, tls, tmp_path, monkeypatch, way):
    certificate = tmp_path / "certificate.pem"
    if way == "client certificate":
        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_verify_locations(certificate)
    else:
        git(home, "config", "--global", "--unset", "http.sslCAInfo")
    with serving(GitOverHttp, tls, root=tmp_path, login=None) as server:
        with pytest.raises(StoreError, match="Cannot sync"):
            brain.sync(f"{server.url}/remote")
        if way == "client certificate":
            configure(home, "http.sslCert", certificate)
            configure(home, "http.sslKey", tmp_path / "key.pem")
        else:
            monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
        assert_syncs(brain, f"{server.url}/remote", tmp_path)


@needs_git
def test_git_runs_no_hook_and_sends_only_the_stores_branch(brain, store, remote, server, home, tmp_path, monkeypatch):
    server.login = None
    brain.remember("one")
    git(store, "tag", "-a", "-m", "Private", "private")
    git(store, "branch", "side")
    configure(home, "push.followTags", "true")
    for name in ("pre-push", "reference-transaction"):
        write(store, f".git/hooks/{name}", "#!/bin/sh\nexit 1\n").chmod(0o755)
    url = f"{server.url}/remote"
    brain.sync(url)
    other = Brain(tmp_path / "other")
    other.remember("two")
    other.sync(url)
    with monkeypatch.context() as patch:  # as in a hook of some project
        patch.setenv("GIT_SHALLOW_FILE", str(write(tmp_path, "elsewhere", "not a commit")))
        patch.setenv("GIT_DIR", str(tmp_path / "nowhere"))
        assert brain.sync().received == ["global/two"]
    assert git(remote, "for-each-ref", "--format=%(refname)") == "refs/heads/master\n"
    assert "fetched" not in git(store, "for-each-ref")


@needs_git
@pytest.mark.parametrize("address", ["ext::touch RAN", "--upload-pack=touch RAN", "ssh://-oProxyCommand=x/y", "run:"])
@pytest.mark.parametrize("is_remembered", [False, True])
def test_an_address_never_names_a_command(brain, store, home, tmp_path, monkeypatch, address, is_remembered):
    ran = tmp_path / "ran"
    address = address.replace("RAN", ran.as_posix())
    configure(home, f"url.ext::touch {ran.as_posix()}.insteadOf", "run:")
    configure(home, "protocol.ext.allow", "always")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ext:file")
    brain.remember("one")
    if is_remembered:
        git(store, "config", "--", "remote.origin.url", address)
    with pytest.raises(BrainError):
        brain.sync(None if is_remembered else address)
    assert not ran.exists()


@pytest.mark.parametrize("url", [name for name in TRANSPORTS if name in ("http", "http-dulwich")], indirect=True)
@pytest.mark.parametrize("login", ["me:dummy", "me:wrongdummy", "dummy"])
def test_a_login_in_the_remembered_address_is_never_shown(brain, store, server, url, monkeypatch, login):
    server.login = "me:dummy"
    monkeypatch.setenv("GIT_TRACE", "1")
    brain.remember("one")
    git(store, "remote", "add", "origin", url.replace("//", f"//{login}@"))
    if login == server.login:
        assert brain.sync().remote == url
    else:
        with pytest.raises(LoginError) as caught:
            brain.sync()
        assert url in str(caught.value) and "dummy" not in str(caught.value)


@needs_git
def test_a_servers_reason_for_refusing_a_push_is_given(brain, remote, server):
    server.login = None
    write(remote, "hooks/pre-receive", "#!/bin/sh\necho Over quota\nexit 1\n").chmod(0o755)
    with pytest.raises(StoreError, match=r"refused the push.*Over quota"):
        brain.sync(f"{server.url}/remote")


def test_a_push_does_not_replace_what_another_machine_has_sent(brain, store, remote, url, tmp_path):
    git(remote, "symbolic-ref", "HEAD", "refs/heads/main")
    assert_syncs(brain, url, tmp_path)
    seen = tip(remote, "HEAD")
    other = Brain(tmp_path / "other")
    other.remember("two")
    other.sync()
    brain.remember("three")
    with remote_of(store, url) as origin:
        assert not origin.push(seen, tip(store)) and not origin.push("", tip(store))
    assert tip(remote, "HEAD") == tip(tmp_path / "other")


@pytest.mark.parametrize("has_git", [False, *[True] * HAS_GIT])
def test_a_server_that_never_answers_is_given_up_on(brain, monkeypatch, has_git):
    monkeypatch.setattr("mdbrain.sync.transport.without_git.SILENCE_S", 0.05)
    monkeypatch.setattr("mdbrain.sync.transport.git_program.SILENCE_S", 1)
    if not has_git:
        monkeypatch.setattr("mdbrain.sync.transport.remote.find_git", lambda: "")
    with serving(Silence) as server, pytest.raises(UnreachableError, match=r"timed out|too slow"):
        brain.sync(f"{server.url}/remote")


@pytest.mark.parametrize("way", ["plain", "loose", "alias", "killed", "unsent"])
def test_a_purge_erases_the_text_from_a_folder(brain, store, remote, home, tmp_path, monkeypatch, way):
    brain.remember("Tea at four", key="tea")
    git(remote, "symbolic-ref", "HEAD", "refs/heads/main")
    address = "mine:" if way == "alias" else remote
    configure(home, f"url.{remote.as_posix()}.insteadOf", "mine:")
    brain.sync(address)
    brain.remember(f"My diagnosis is {MARKER}", key="d")
    if way == "loose":
        git(store, "push", "-q", remote, "main")
    before = tip(remote, "HEAD")
    brain.sync()
    if way == "unsent":  # as when the push lost a race after it had written its objects
        git(remote, "update-ref", "refs/heads/main", before)
        for name in ("refs/remotes/origin/main", "refs/mdbrain/checked"):
            git(store, "update-ref", name, before)
    assert traces(remote)
    brain.purge("d")
    if way == "killed":
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("mdbrain.sync.transport.folder.remove_tree", lambda _: 1 / 0)
            brain.sync(force=True)
    brain.sync(force=way != "killed")
    assert traces(remote) == []
    git(remote, "fsck", "--strict")
    assert Brain(tmp_path / "other").sync(remote).received == ["global/tea"]


def test_what_is_pushed_to_a_folder_during_an_erasure_stays(brain, remote, tmp_path, monkeypatch):
    brain.remember(MARKER, key="d")
    brain.sync(remote)
    brain.purge("d")
    pack_all = folder_remote.pack_all

    def pack_during_a_push(*arguments):
        monkeypatch.setattr(folder_remote, "pack_all", pack_all)
        kept = pack_all(*arguments)
        git(tmp_path, "clone", "-q", remote.as_uri(), "clone")
        write(tmp_path, "clone/global/tea.md", "Tea at four")
        for command in (["add", "-A"], ["commit", "-qm", "add"], ["push", "-q"]):
            git(tmp_path / "clone", *command)
        return kept

    monkeypatch.setattr(folder_remote, "pack_all", pack_during_a_push)
    brain.sync(force=True)
    assert (traces(remote), brain.sync().received) == ([], ["global/tea"])
    git(remote, "fsck", "--strict")


@needs_git
def test_after_a_redirect_the_new_origin_gets_its_own_login(brain, server, home, tmp_path):
    with serving(GitOverHttp, moved_to=server.url, login=None) as old:
        save_logins(home, (old, "me:old"), (server, "me:dummy"))
        assert_syncs(brain, f"{old.url}/remote", tmp_path)
    assert (set(server.seen), set(old.seen)) == ({None, basic("me:dummy")}, {None})


@needs_git
@pytest.mark.parametrize("alias", ["git@localhost:", "mine://", "m-"])
@pytest.mark.parametrize("in_address", ["", "me@", "me:dummy@"])
def test_instead_of_leads_to_a_remote_with_a_login(brain, server, home, tmp_path, alias, in_address):
    if "dummy" not in in_address:
        save_logins(home, *[(server, "other:wrong")] * bool(in_address), (server, "me:dummy"))
    configure(home, f"url.http://{in_address}{server.place}/.insteadOf", alias)
    assert_syncs(brain, f"{alias}remote", tmp_path)
    assert brain.status().remote == f"{alias}remote"


@needs_git
def test_push_instead_of_comes_first_and_an_address_is_rewritten_once(brain, server, home, tmp_path):
    save_logins(home, (server, "me:dummy"))
    configure(home, f"url.{tmp_path}/remote.insteadOf", "mine:remote")
    configure(home, f"url.{server.url}/.pushInsteadOf", "mine:")
    configure(home, f"url.{tmp_path}/nowhere.insteadOf", server.url)
    assert_syncs(brain, "mine:remote", tmp_path)
    assert basic("me:dummy") in server.seen


@needs_git
@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("prefix", ["http://", "socks5h://"])
def test_a_proxy_is_used(brain, remote, home, tls, tmp_path, prefix, secure):
    with (
        serving(GitOverHttp, tls if secure else None, root=tmp_path, login=None) as server,
        serving(SocksProxy if "socks" in prefix else HttpProxy) as proxy,
    ):
        configure(home, "http.proxy", prefix + proxy.place)
        assert_syncs(brain, f"{server.url}/remote", tmp_path)
    assert len(proxy.seen) == len(server.seen)


@pytest.mark.parametrize("url", ["folder", *["http", "ssh", "http-dulwich"] * HAS_GIT], indirect=True)
@pytest.mark.parametrize("head", ["master", "trunk"])
def test_a_plain_clone_checks_out_what_was_pushed(brain, remote, url, tmp_path, head):
    """A server names the branch of an empty repository only in version 2 of the protocol."""
    git(remote, "symbolic-ref", "HEAD", f"refs/heads/{head}")
    assert_syncs(brain, url, tmp_path)
    brain.remember("two")
    brain.sync()
    git(tmp_path, "clone", "-q", remote, "clone")
    assert (tmp_path / "clone/global/two.md").exists()
    assert len(git(remote, "for-each-ref").splitlines()) == 1


@pytest.mark.parametrize("branch", ["main", "master"])
def test_a_remote_keeps_the_branch_that_it_has(brain, store, remote, url, tmp_path, branch):
    brain.remember("zero")
    git(store, "push", "-q", remote, f"main:{branch}")
    brain.remember("one")
    assert brain.sync(url).pushed
    assert Brain(tmp_path / "other").sync(url).received == ["global/one", "global/zero"]
    assert git(remote, "for-each-ref", "--format=%(refname:short)").split() == [branch]


@contextmanager
def remote_of(store, url):
    with closing(Git(Layout(store))) as repository:
        yield Remote(repository, url, str(store))


def tip(folder, name="main"):
    return git(folder, "rev-parse", name).strip()


def grow(folder, count, start="", branch="main"):
    """Add commits, all with the same time, that each add a line to one long file."""
    text = "".join(f"{hash((line, 1))} {branch} {start}\n" for line in range(300))
    stream = []
    for number in range(count):
        text += f"{number}\n"
        stream.append(f"commit refs/heads/{branch}\ncommitter T <t@example.invalid> 1 +0000\ndata 0\n")
        stream.append(f"from {start}\n" if start and not number else "")
        stream.append(f"M 100644 inline global/{branch}.md\ndata {len(text)}\n{text}\n")
    git(folder, "fast-import", "--quiet", stdin="".join(stream).encode())


def clone(remote, store, *options):
    git(remote.parent, "clone", "-q", "-b", "main", *options, remote.as_uri(), store)


def pack_bytes(folder):
    return sum(file.stat().st_size for file in folder.glob("objects/*/*") if file.suffix != ".idx")


def test_a_small_exchange_reads_little_of_a_long_history(remote, store, url, monkeypatch):
    grow(remote, 1000)
    clone(remote, store)
    read, newest = ReadsOfThisThread(), tip(remote)
    get_raw = DiskObjectStore.get_raw
    monkeypatch.setattr(DiskObjectStore, "get_raw", lambda self, name: read.add(name) or get_raw(self, name))
    monkeypatch.setattr(PackData, "iter_unpacked", counting_records(PackData.iter_unpacked, read))
    with remote_of(store, url) as origin:
        assert origin.fetch() == newest
        assert not read
        grow(remote, 1, newest)
        read.clear()
        theirs = origin.fetch()
        assert theirs == tip(remote)
        assert len(read) < 300
    grow(store, 1, tip(store, "main~20"), "side")
    git(store, "merge", "-q", theirs)
    git(store, "merge", "-q", "--no-edit", "side")
    read.clear()
    with remote_of(store, url) as origin:
        assert origin.push(theirs, tip(store))
    assert len(read) < 100
    assert tip(remote) == tip(store)
    git(remote, "fsck", "--strict")


class ReadsOfThisThread(set):
    """Leaves out what the server reads, which may be dulwich too."""

    def add(self, name):
        if threading.current_thread() is threading.main_thread():
            super().add(name)


def counting_records(iterate, read):
    def counting(*arguments, **options):
        for record in iterate(*arguments, **options):
            read.add(record.offset)
            yield record

    return counting


def test_a_packed_history_stays_packed(remote, store, url, tmp_path):
    for folder in (store, tmp_path / "other"):
        git(tmp_path, "init", "-q", "-b", "main", folder)
    grow(store, 200)
    git(store, "gc", "-q")
    with remote_of(store, url) as origin:
        assert origin.push("", tip(store))
    with remote_of(tmp_path / "other", url) as origin:
        assert origin.fetch() == tip(store)
    git(tmp_path / "other", "fsck", "--strict", tip(store))
    assert max(pack_bytes(remote), pack_bytes(tmp_path / "other/.git")) < 1.5 * pack_bytes(store / ".git")


@serving_shallow_clones
def test_a_shallow_store_fetches_pushes_and_can_get_the_rest(remote, store, url):
    grow(remote, 10)
    clone(remote, store, "--depth=1")
    grow(remote, 8, tip(remote))
    grow(store, 1, tip(store), "side")
    with remote_of(store, url) as origin:
        theirs = origin.fetch()
    git(store, "merge", "-q", theirs)
    git(store, "merge", "-q", "--no-edit", "side")
    with remote_of(store, url) as origin:
        assert origin.push(theirs, tip(store))
        assert git(store, "rev-list", "--count", "main").strip() == "11"
        assert origin.fetch(whole=True) == tip(store)
    assert not (store / ".git/shallow").exists()
    assert git(store, "rev-list", "main") == git(remote, "rev-list", "main")
    for folder in (store, remote):
        git(folder, "fsck", "--strict")


@serving_shallow_clones
def test_a_shallow_store_fetches_a_branch_that_forked_before_its_history(remote, store, url, tmp_path):
    grow(remote, 10)
    clone(remote, store, "--depth=1")
    clone(remote, tmp_path / "other")
    grow(tmp_path / "other", 1, tip(remote, "main~5"), "side")
    git(tmp_path / "other", "merge", "-q", "--no-edit", "side")
    git(tmp_path / "other", "push", "-q")
    with remote_of(store, url) as origin:
        git(store, "merge", "-q", origin.fetch())
    git(store, "fsck", "--strict")
    assert tip(store) == tip(remote)


def test_a_shallow_store_does_not_start_a_remote_with_half_a_history(remote, store, tmp_path):
    grow(remote, 3)
    clone(remote, store, "--depth=1")
    (tmp_path / "new").mkdir()
    with remote_of(store, str(tmp_path / "new")) as origin, pytest.raises(StoreError, match="shallow clone"):
        origin.push("", tip(store))
    assert git(tmp_path / "new", "for-each-ref") == ""


@pytest.mark.parametrize("seed", range(3))
def test_a_pack_holds_all_that_git_would_send(remote, seed):
    chance = random.Random(seed)
    stream = []
    for number in range(1, 41):
        stream.append(f"commit refs/heads/{number}\nmark :{number}\n")
        stream.append(f"committer T <t@example.invalid> {chance.randrange(1, 99)} +0000\ndata 0\n")
        earlier = range(max(1, number - 6), number)
        parents = chance.sample(earlier, min(len(earlier), chance.choice([0, 1, 1, 1, 1, 2, 2])))
        stream += [f"{word} :{parent}\n" for word, parent in zip(["from", "merge"], parents, strict=False)]
        stream.append(f"M 100644 inline {chance.choice('ab')}/{chance.choice('xyz')}\ndata 2\n{number:02}\n")
    git(remote, "fast-import", "--quiet", stdin="".join(stream).encode())
    commits = git(remote, "rev-list", "--all").split()

    def reachable(*names):
        return set(git(remote, "rev-list", "--objects", "--no-object-names", *names).split())

    with Repo(str(remote)) as repo:
        for _ in range(15):
            want, *haves = chance.sample(commits, chance.choice([2, 3]))
            count, objects = pack_data(repo, [have.encode() for have in haves], [want.encode()])
            sent = {record.sha().hex() for record in objects}
            assert len(sent) == count
            assert reachable(want) - reachable(*haves) <= sent <= reachable(want)
