"""Shows that memory works: runs each connected host's hooks, and counts what its next chat here would be told."""

from dataclasses import replace
from functools import partial

from mdbrain.install import installing
from mdbrain.install.checking import check_hosts
from mdbrain.install.host import Host
from mdbrain.install.programs import Target
from mdbrain.recall.block import RULE_PARTS
from mdbrain.recall.context import compose, left_out, why_silent
from mdbrain.results.setup import NextChat
from mdbrain.store.cache.filter import Filter
from mdbrain.store.layout import Layout
from mdbrain.store.projects.identities import choose_store
from mdbrain.store.store import Store
from mdbrain.store.view import View


def prove(home: Layout, store: Store) -> tuple[list[NextChat], list[str]]:
    """Return each host's next chat, and what stands in their way."""
    hosts = [installing.HOSTS[found.host](found.home) for found in installing.find_hosts(home) if found.connected]
    findings = check_hosts(replace(store, layout=home))
    chats: list[NextChat] = []
    faults: list[str] = []
    for host in hosts:
        own = (finding for finding in findings if finding.message.startswith(f"{host.name}: "))
        problems = [finding.message for finding in own if finding.level == "problem"]
        # Those that the settings show, such as hooks that wait for approval, do not keep a hook from answering.
        answers = len(problems) == len(host.configured().problems)
        chats.append(_store_of(home, store, host).read(partial(_next_chat, host.name, answers, faults)))
        faults += problems
    return chats, faults


def _store_of(home: Layout, store: Store, host: Host) -> Store:
    """A host that was installed for one identity uses it in every folder."""
    found = host.configured()
    identity = Target(home.root, None, ()).keeping_identity_of(found.servers).identity
    return replace(store, layout=choose_store(home, store.directory, identity))


def _next_chat(host: str, answers: bool, faults: list[str], view: View) -> NextChat:
    if reason := why_silent(view):
        faults.append(f"No memory reaches a chat here, since {reason}.")
        return NextChat(host=host, answers=answers, rules=0, own_rules=0, on_demand=0)
    everything = view.catalog.count(Filter.injectable(view.roots))
    view.follow_files(host)
    rules = len(compose(view, "").ids(*RULE_PARTS))
    if unfitting := len(left_out(view)):
        faults.append(f"{host}: {unfitting} rules do not fit into a chat. `mdbrain status` names them.")
    new = view.catalog.count(Filter.injectable(view.roots))
    return NextChat(host=host, answers=answers, rules=rules, own_rules=everything - new, on_demand=new - rules)
