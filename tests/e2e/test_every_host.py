import shutil

from tests.e2e.rig.hosts import HOSTS
from tests.e2e.rig.wires import Call, Failure
from tests.support import assert_clean, write

PREFERENCE = "Write placeholders as {{ x }}，并且总是用简体中文回答。"
FACT = "Deployments go through the Heron pipeline."


def test_a_memory_saved_in_one_chat_reaches_the_next(host, model, store, project, other_project, cli):
    said = "Note my taste in placeholders."
    rule = {"text": PREFERENCE, "kind": "preference", "scope": "global", "key": "style", "quote": said}
    model.on(
        said,
        Call("brain_remember", rule),
        Call("brain_remember", {"text": FACT, "scope": "workspace"}),
    )
    assert PREFERENCE not in host.chat(project, said)[0]
    assert_clean(store)
    cli("config", "set", "context.index_bytes", "0")  # so the fact arrives only if the prompt recalls it

    with host.open(project) as chat:
        (first,) = chat.say("How do deployments work?")
        assert PREFERENCE in first
        assert FACT in first

        (file,) = store.rglob("style.md")
        file.write_bytes(file.read_bytes().replace("简体".encode(), "繁體".encode()))
        (second,) = chat.say("Go on.")
        assert "How do deployments work?" in second
        assert PREFERENCE.replace("简体", "繁體") in second

    listing = Call("brain_list", {})
    model.on("How do deployments work here?", listing)
    first, last = host.chat(other_project, "How do deployments work here?")
    assert "{{ x }}" in first
    assert "global/style" in last.result_of(listing)
    assert "Heron" not in first
    assert "Heron" not in last


def test_a_broken_store_does_not_break_the_turn(host, model, store, project, cli):
    cli("remember", PREFERENCE, "--kind", "preference", "--scope", "global")
    write(store, "config.toml", "[not toml")
    write(store, ".git/index", b"\xff" * 64)
    (request,) = host.chat(project, "Hello.")
    assert PREFERENCE in request

    shutil.rmtree(store)
    store.write_text("a file where the store should be")
    save = Call("brain_remember", {"text": FACT})
    model.on("Note this.", save)
    first, last = host.chat(project, "Note this.")
    assert PREFERENCE not in first
    assert str(store) in last.result_of(save)


def test_hosts_share_one_memory_and_hand_work_on(installed, model, project):
    rules = [f"提交信息里写上 {name}。Sign commits as {name}." for name in HOSTS]
    for number, name in enumerate([*HOSTS, "dsh"]):
        quote = "your commits lack a signature"
        said = f"Pick up where we left off. Also, {quote}."
        saves = [Call("brain_remember", {"text": rule, "quote": quote}) for rule in rules[number:][:1]]
        model.on(said, *saves, f"Step {number} is done.")
        first = installed(name).chat(project, said)[0]
        assert [rule for rule in rules if rule in first] == rules[:number], name
        assert (f"Step {number - 1} is done." in first) == (number > 0), name


def test_memory_still_arrives_after_an_api_error(host, model, project, cli):
    model.on("Hello.", Failure())
    model.on("Try again.", "Hello to you.")
    with host.open(project) as chat:
        cli("remember", PREFERENCE, "--kind", "preference", "--scope", "global")
        chat.say("Hello.", fails=True)
        assert PREFERENCE in chat.say("Try again.")[0]
