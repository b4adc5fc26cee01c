import json
import subprocess

from tests.support import SCRIPTS, write
from tests.web.browsing import ask


def test_the_command_prints_a_link_that_works(brain, project):
    brain.remember("Uses Helix")
    command = [SCRIPTS / "mdbrain", "ui", "--no-open", "--json"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as server:
        try:
            link = json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"]
            assert "Uses Helix" in ask(link, "-/memories")[1]
        finally:
            server.terminate()


def test_requests_without_the_token_or_from_elsewhere_are_refused(link, brain):
    brain.remember("private", key="a")
    origin = link.rsplit("/", 2)[0]
    forget = ("-/memory?id=a", "POST", "action=forget")
    refused = [
        ask(link, "", token=False),
        ask(link, "wrong/-/memories", token=False),
        ask(link, "-/memories", Host="rebound.invalid"),
        ask(link, "-/memories", Origin="http://other.invalid"),
        ask(link, *forget),
        ask(link, *forget, Origin="http://127.0.0.1:1"),
    ]
    assert [(status, "private" in text) for status, text, _ in refused] == [(403, False)] * len(refused)
    status, text, headers = ask(link, "-/memory?id=a&action=forget")
    assert (status, "private" in text, len(brain.list())) == (200, True, 1)
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert ask(link, *forget, Origin=origin)[0] == 303


def test_the_form_cannot_name_a_program_or_take_a_key(link, brain):
    origin = link.rsplit("/", 2)[0]
    ask(link, "-/settings", "POST", 'model.command=["sh"]&personality.humor=0.9', Origin=origin)
    ask(link, "-/settings", "POST", "model.host=codex&route=agent", Origin=origin)
    assert brain.config()["model.host"] == "none"
    assert ask(link, "-/settings", "POST", "model.api_key_env=sk-abc123", Origin=origin)[0] == 422
    config = brain.config()
    assert (config["model.command"], config["model.api_key_env"], config["personality.humor"]) == ([], "", 0.5)


def test_a_conflict_is_settled_in_one_commit_and_never_over_an_unseen_edit(link, brain, store):
    origin = link.rsplit("/", 2)[0]
    write(store, "global/k.md", "ours")
    write(store, "global/c.md", "---\ninvalid: 2026-01-01\ninvalid_reason: conflict copy of k\n---\ntheirs")
    version = ask(link, "-/review")[1].partition('name="version" value="')[2].partition('"')[0]
    use = ("-/review?id=global/c", "POST", f"action=use&version={version}")
    assert (ask(link, *use, Origin=origin)[0], brain.show("k").text) == (303, "theirs")
    brain.undo()
    assert [brain.show(key).text for key in "kc"] == ["ours", "theirs"]
    write(store, "global/k.md", "edited")
    assert (ask(link, *use, Origin=origin)[0], brain.show("k").text) == (409, "edited")
