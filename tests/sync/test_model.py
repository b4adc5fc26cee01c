"""Three machines do random things to one memory, beside a model of what must survive.

Every line that anyone writes is a token of its own, so that it can be looked for. For a long run, set
MDBRAIN_TEST_SEEDS and MDBRAIN_TEST_STEPS.
"""

import os
import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from mdbrain import Brain, InputError, NotFoundError
from tests.support import SEEDS, all_objects, assert_clean, git, write

STEPS = int(os.environ.get("MDBRAIN_TEST_STEPS", 70))
START = 1_700_000_000
NAMES = ["a", "b", "Untitled", "sub/c", "🧑‍💻 setup", "back\\slash", "长" * 80, "Standup 10:30"]
STARTS = ["", "# Title\n- \n", "Attendees are listed below\nDecisions go here\n"]


def tokens(data):
    return set(re.findall(rb"token\d+end", data))


class World:
    def __init__(self, folder, seed, monkeypatch):
        self.chance = random.Random(seed)
        # Times and purges' ids decide merges and commits' ids, so the seed settles them too.
        self.now, self.ticks = START, random.Random(f"ticks {seed}")
        self.monkeypatch = monkeypatch
        monkeypatch.setattr(os, "urandom", random.Random(f"ids {seed}").randbytes)
        self.remote = folder / "remote"
        self.machines = {folder / name: Brain(folder / name) for name in "abc"}
        self.written = set()
        # Tokens that someone took out of a file on purpose, and those of versions that someone agreed to erase.
        self.removed = set()
        self.purged = set()
        self.foreign = set()
        self.log = []
        # The tokens of each version that was erased, together.
        self.erased = set()
        # Likewise for each version that a file has held, and each that a purge took from the machine that it ran on.
        self.held, self.taken = set(), set()
        # Some people answer at once when a sync asks about a note, and others put it off.
        self.is_prompt = seed % 2 == 0
        self.is_ending = False
        for brain in self.machines.values():
            brain._store = replace(brain._store, clock=lambda: self.now)
            brain.sync(self.remote)

    def move_to(self, store):
        self.store, self.brain = store, self.machines[store]
        self.now += self.ticks.random() < 0.3
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            self.monkeypatch.setenv(name, f"{self.now} +0000")

    def token(self):
        token = b"token%dend" % len(self.written)
        self.written.add(token)
        return token.decode()

    def notes(self):
        return sorted(file for file in self.store.glob("global/**/*.md") if file.name != "MEMORY.md")

    def live(self):
        return set(self.copies())

    def copies(self):
        return Counter(token for file in self.notes() for token in tokens(file.read_bytes()))

    def key(self, file):
        return file.relative_to(self.store).as_posix().removesuffix(".md")

    def free_name(self):
        names = [f"global/{name}.md" for name in (*NAMES, f"n{len(self.written)}-{self.chance.randrange(10**6)}")]
        return self.chance.choice([name for name in names if not (self.store / name).exists()])

    def step(self):
        self.move_to(self.chance.choice(list(self.machines)))
        actions = [self.remember, self.create, self.create, self.add_foreign, self.pull, *[self.sync] * 4]
        if notes := self.notes():
            self.file = self.chance.choice(notes)
            actions += [self.append, self.append, self.rewrite, self.rename, self.forget, self.undo, self.purge]
        action = self.chance.choice(actions)
        before = self.copies()
        self.log.append(f"{self.store.name} {action.__name__} {self.key(self.file)[:30] if notes else ''}")
        action()
        self.brain.list()
        self.held |= {frozenset(tokens(file.read_bytes())) for file in self.notes()}
        if action in (self.remember, self.rewrite, self.forget, self.undo):
            # Even if another file still has it, since another machine may be removing that one.
            self.removed |= set(before - self.copies())
        assert set(before) - self.live() <= self.removed | self.purged, self.log

    def remember(self):
        key, token = self.chance.choice("ab"), self.token()
        try:
            self.brain.remember(token, key=key, append=self.chance.random() < 0.5)
        except InputError as error:
            assert "purge or restore it" in str(error)
            self.brain.remember(token)

    def create(self):
        write(self.store, self.free_name(), self.chance.choice(STARTS))

    def append(self):
        self.file.write_bytes(self.file.read_bytes() + f"{self.token()}\n".encode())

    def rewrite(self):
        self.file.write_text(f"{self.token()}\n")

    def rename(self):
        write(self.store, self.free_name(), self.file.read_bytes())
        self.file.unlink()

    def forget(self):
        self.brain.forget(self.key(self.file))

    def undo(self):
        try:
            self.brain.undo()
        except InputError as error:
            assert "undo" in str(error)

    def add_foreign(self):
        name = f"file-{len(self.written)}.txt"
        self.foreign.add(name)
        git(self.store, "add", "-f", write(self.store, name, self.token()))
        git(self.store, "commit", "-qm", "A file of mine")

    def pull(self):
        style = self.chance.choice(["--rebase", "--no-rebase"])
        before = git(self.store, "rev-parse", "HEAD")
        git(self.store, "pull", "-q", "--no-edit", style, "origin", "main", check=False)
        for command in ("merge", "rebase"):
            git(self.store, command, "--abort", check=False)
        # What git itself drops, as a rebase does the merges, is the person's doing.
        if not self.history(self.store, before.strip()) <= self.history(self.store) | self.purged:
            git(self.store, "reset", "-q", "--hard", before.strip())

    def purge(self, memory_id=None):
        memory_id = memory_id or self.key(self.file)
        try:
            shown = self.brain.purge(memory_id, dry_run=True)
        except InputError as error:
            self.purge(re.search(r"is a version of (.*), and cannot be erased without it", str(error))[1])
            return
        self.log.append(f"{self.store.name} erases {shown.excerpts}, sparing {shown.spared}")
        before, blobs = self.history(self.store), self.blobs()
        remains = self.brain.purge(memory_id, token=shown.token).remains
        after = tokens(all_objects(self.store))
        agreed = tokens(" ".join(shown.excerpts).encode())
        assert before - after <= agreed
        assert remains or agreed.isdisjoint(after), self.log
        self.purged |= before - after
        self.removed |= agreed
        taken = blobs - self.blobs()
        self.taken |= {blob for blob in taken if blob <= agreed}
        self.erased |= {blob for blob in taken if blob <= before - after}
        if self.is_prompt:
            for name in shown.spared:
                self.purge(name)

    def purged_piecemeal(self):
        """Return the tokens of which every version was purged, though each machine that did so still had another."""
        return set().union(*self.taken) - set().union(*(self.held - self.taken))

    def history(self, folder, head="main"):
        return tokens(git(folder, "log", "-p", "-m", "--text", head).encode())

    def blobs(self):
        return {frozenset(tokens(blob)) for blob in re.split(rb"[0-9a-f]{40} blob ", all_objects(self.store))}

    def sync(self):
        result = self.brain.sync(force=True)
        if result.forgotten:  # forgetting beats an edit, and says so
            self.removed |= tokens(all_objects(self.store)) - self.live()
        for memory_id in result.undecided if self.is_prompt or self.is_ending else ():
            with suppress(NotFoundError):  # it went with the one before
                self.purge(memory_id)
        return result

    def finish(self):
        """Sync everywhere, and purge whatever is said to be left, until nothing more happens."""
        self.is_ending = True
        for _ in range(12):
            results = []
            for store in self.machines:
                self.move_to(store)
                results.append(self.sync())
            if len({result.commit for result in results}) == 1 and not any(item.undecided for item in results):
                return
        raise AssertionError("The clones do not converge.")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_three_clones_converge_and_lose_only_what_was_purged(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("mdbrain.purge.purging._EXCERPT_CHARS", 10_000)
    monkeypatch.setattr("mdbrain.store.write.hand_edits._SECOND_LOOK_S", 0)
    world = World(tmp_path, seed, monkeypatch)
    for _ in range(STEPS):
        world.step()
    world.finish()

    assert len({git(store, "rev-parse", "HEAD") for store in world.machines}) == 1
    history = world.history(world.remote)
    assert world.written - world.purged - world.purged_piecemeal() <= history
    assert world.foreign <= set(git(world.remote, "ls-tree", "--name-only", "main").split())
    for store in world.machines:
        world.move_to(store)
        assert_clean(world.store)
        in_files = world.live() | tokens(b" ".join(file.read_bytes() for file in world.store.glob("*.txt")))
        assert world.written - world.purged - world.removed <= in_files
        assert world.blobs() & world.erased <= {frozenset()}
        assert not world.is_prompt or tokens(all_objects(store)) & world.purged == set()
