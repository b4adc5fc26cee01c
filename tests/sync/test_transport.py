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
from mdbrain.errors import StoreError
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import Layout
from mdbrain.sync.negotiation import pack_data
from mdbrain.sync.remote import Remote
from tests.support import HAS_GIT, git, require, write
from tests.sync.servers import (
    GitOverHttp,
    HttpProxy,
    SocksProxy,
    basic,
    save_logins,
    serving,
    ssh_url,
    stand_in_for_ssh,
)

# dulwich's server speaks only version 0 of the protocol, and hangs up on a shallow clone.
TRANSPORTS = ["folder", "http", "ssh", *["http-v0", "ssh-v0"] * HAS_GIT]
serving_shallow_clones = pytest.mark.parametrize("url", TRANSPORTS if HAS_GIT else ["folder"], indirect=True)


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
    """The remote's address on each transport, and in each version of git's protocol."""
    server.login, server.version_2 = None, request.param == "http"
    python, script = stand_in_for_ssh(tmp_path)
    monkeypatch.setenv("GIT_PROTOCOL", f"version={2 if request.param == 'ssh' else 0}")
    monkeypatch.setenv("GIT_SSH_COMMAND", f"{python} '{script}'")
    addresses = {"folder": str(remote), "http": f"{server.url}/remote", "ssh": ssh_url(remote)}
    return addresses[request.param.removesuffix("-v0")]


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


@pytest.mark.parametrize("first_asks", [False, True])
def test_after_a_redirect_each_origin_gets_its_own_login(brain, remote, home, tls, tmp_path, first_asks):
    with (
        serving(GitOverHttp, tls, root=tmp_path, login="me:new") as new,
        serving(GitOverHttp, tls, moved_to=new.url, login="me:old" if first_asks else None) as old,
    ):
        saved = save_logins(home, (old, "me:old"), (new, "me:new"))
        assert_syncs(brain, f"{old.url}/remote", tmp_path)
    assert saved() == ["me:new", "me:old"]
    assert set(new.seen) == {None, basic("me:new")}
    assert basic("me:new") not in old.seen


@pytest.mark.parametrize("has_wrong_login", [False, True])
def test_only_the_origin_that_refuses_a_login_loses_it(brain, server, home, has_wrong_login):
    with serving(GitOverHttp, moved_to=server.url, login="me:old") as old:
        saved = save_logins(home, (old, "me:old"), *[(server, "me:wrong")] * has_wrong_login)
        with pytest.raises(StoreError, match="did not accept your login") as caught:
            brain.sync(f"{old.url}/remote")
    assert server.url in caught.value.hint
    assert saved() == ["me:old"]
    assert basic("me:old") not in server.seen


def test_a_login_in_an_extra_header_does_not_follow_a_redirect(brain, server, home, tmp_path):
    server.login = None
    configure(home, "http.extraHeader", f"Authorization: {basic('me:old')}")
    with serving(GitOverHttp, moved_to=server.url, login="me:old") as old:
        assert_syncs(brain, f"{old.url}/remote", tmp_path)
    assert set(server.seen) == {None}


def test_a_circle_of_redirects_is_given_up_on(brain, server):
    server.login, server.moved_to = None, server.url
    with pytest.raises(StoreError, match="redirects too many times"):
        brain.sync(f"{server.url}/remote")


@pytest.mark.parametrize("alias", ["git@localhost:", "mine://", "m-"])
@pytest.mark.parametrize("in_address", ["", "me@", "me:dummy@"])
def test_instead_of_leads_to_a_remote_with_a_login(brain, server, home, tmp_path, alias, in_address):
    if "dummy" not in in_address:
        save_logins(home, *[(server, "other:wrong")] * bool(in_address), (server, "me:dummy"))
    configure(home, f"url.http://{in_address}{server.place}/.insteadOf", alias)
    assert_syncs(brain, f"{alias}remote", tmp_path)
    assert brain.status().remote == f"{alias}remote"


def test_push_instead_of_comes_first_and_an_address_is_rewritten_once(brain, server, home, tmp_path):
    save_logins(home, (server, "me:dummy"))
    configure(home, f"url.{tmp_path}/remote.insteadOf", "mine:remote")
    configure(home, f"url.{server.url}/.pushInsteadOf", "mine:")
    configure(home, f"url.{tmp_path}/nowhere.insteadOf", server.url)
    assert_syncs(brain, "mine:remote", tmp_path)
    assert basic("me:dummy") in server.seen


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("prefix", ["", "http://", "a:b%40c@", "socks5://", "socks5h://"])
def test_a_proxy_is_used(brain, remote, home, tls, tmp_path, prefix, secure):
    with (
        serving(GitOverHttp, tls if secure else None, root=tmp_path, login=None) as server,
        serving(SocksProxy if "socks" in prefix else HttpProxy) as proxy,
    ):
        configure(home, "http.proxy", prefix + proxy.place)
        assert_syncs(brain, f"{server.url}/remote", tmp_path)
    assert len(proxy.seen) == len(server.seen)
    assert "@" not in prefix or all(basic("a:b@c") in headers for headers in proxy.seen)


def test_socks5h_leaves_the_name_to_the_proxy(brain, server, tmp_path, monkeypatch):
    server.login = None
    with serving(SocksProxy) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5h://{proxy.place}")
        assert_syncs(brain, f"http://localhost:{server.server_port}/remote", tmp_path)
    assert set(proxy.seen) == {"localhost"}


@pytest.mark.parametrize(
    ("settings", "variables", "is_used"),
    [
        ({"http.proxy": ""}, {}, False),
        ({"http.proxy": ""}, {"http_proxy": "PROXY"}, False),
        ({"http.proxy": "PROXY", "http.URL.proxy": ""}, {}, False),
        ({"http.proxy": "", "http.URL.proxy": "PROXY"}, {}, True),
        ({"http.proxy": "PROXY"}, {"no_proxy": "127.0.0.1"}, False),
        ({}, {"https_proxy": "PROXY"}, False),
        ({}, {"http_proxy": "PROXY"}, True),
    ],
)
def test_the_proxy_is_used_when_git_uses_it(brain, server, home, monkeypatch, settings, variables, is_used):
    server.login = None
    with serving(HttpProxy) as proxy:
        for name, value in settings.items():
            configure(home, name.replace("URL", server.url), value.replace("PROXY", proxy.place))
        for name, value in variables.items():
            monkeypatch.setenv(name, value.replace("PROXY", proxy.place))
        if HAS_GIT:
            git(home, "ls-remote", f"{server.url}/remote")
            assert bool(proxy.seen) == is_used
            proxy.seen.clear()
        assert brain.sync(f"{server.url}/remote").pushed
    assert bool(proxy.seen) == is_used


@pytest.mark.parametrize("url", ["folder", *["http", "ssh"] * HAS_GIT], indirect=True)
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
