"""Three machines with skewed clocks write sessions and notes, delete, restore, sync and lose packs at random."""

import random
import shutil
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, precondition, rule

import vibemem
from exchange.helpers import contents, packs
from support.effort import examples
from support.home import Home
from support.packs import holds
from support.transcripts import Chat
from vibemem.base import times

machines = st.integers(0, 2)
names = st.sampled_from(["a", "b", "a/helper"])
skews = st.sampled_from([-400 * times.DAY_MS, -5, 0, 5, 400 * times.DAY_MS])


class Machines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.root = Path(self.cleanup.enter_context(TemporaryDirectory()))
        self.ticks, self.skews, self.current = count(), [0, 0, 0], 0
        self.cleanup.enter_context(mock.patch.object(times, "now", self.now))
        self.cleanup.enter_context(mock.patch("os.urandom", random.Random(0).randbytes))  # host ids break ties
        self.homes = [Home(self.root / name, name) for name in ("laptop", "desktop", "server")]
        self.memories = []
        for home in self.homes:
            home.configure(f"sync.folder = '{self.root}/folder'")
            with home.active():
                self.memories.append(self.cleanup.enter_context(vibemem.open()))
        (self.root / "folder").mkdir()
        self.chats, self.said, self.wordings = {}, defaultdict(set), defaultdict(set)
        self.purged, self.lost = set(), {}

    def now(self):
        return 1_800_000_000_000 + next(self.ticks) + self.skews[self.current]

    def on(self, machine, method, *args, **options):
        self.current = machine
        with self.homes[machine].active():
            return getattr(self.memories[machine], method)(*args, **options)

    def notes(self, machine):
        self.current = machine
        return self.memories[machine].notes

    def pick(self, machine, choice, state="any"):
        ids = sorted(note.id for note in self.notes(machine).list(state=state))
        return ids[choice % len(ids)] if ids else None

    def visible(self, machine):
        return sorted(session.session for session in self.on(machine, "sessions"))

    def view(self, machine):
        transcripts = [self.on(machine, "show", id) for id in self.visible(machine)]
        deleted = [(entry.session, entry.deleted) for entry in self.on(machine, "excluded")]
        notes = [replace(note, strength=0) for note in self.notes(machine).list(state="any")]  # it goes by the clock
        return [(replace(each.session, source_gone=True), each.messages) for each in transcripts], deleted, notes

    def chat(self, machine, name):
        if (machine, name) not in self.chats:
            parent, _, own = name.rpartition("/")
            self.chats[machine, name] = Chat(self.homes[machine], own, parent=parent and self.chat(machine, parent))
        return self.chats[machine, name]

    @initialize(first=skews, second=skews, third=skews)
    def begin(self, first, second, third):
        self.skews = [first, second, third]
        for machine, name in enumerate(["a", "b", "a/helper"]):
            self.append(machine, name, repeat=True)
        self.add_note(0)
        for machine in (0, 1, 2):
            self.sync(machine)

    @rule(machine=machines, skew=skews)
    def set_clock(self, machine, skew):
        self.skews[machine] = skew

    @rule(machine=machines, name=names, repeat=st.booleans())
    def append(self, machine, name, repeat):
        text = "go on" if repeat else f"turn{next(self.ticks)}x"
        self.said[self.chat(machine, name).user(text).id].add(text)
        self.on(machine, "reindex")

    @rule(machine=machines)
    def expire_transcripts(self, machine):
        shutil.rmtree(self.homes[machine].path / ".claude", ignore_errors=True)
        for (owner, _), chat in self.chats.items():
            if owner == machine:
                chat.path.parent.mkdir(parents=True, exist_ok=True)
        self.on(machine, "reindex")

    @rule(machine=machines, choice=st.integers(0, 5))
    def delete(self, machine, choice):
        if ids := self.visible(machine):
            self.on(machine, "delete", id := ids[choice % len(ids)])
            assert id not in self.visible(machine)

    @rule(machine=machines, choice=st.integers(0, 5))
    def restore(self, machine, choice):
        deleted = self.on(machine, "excluded")
        helpers = {f"{entry.session}/helper" for entry in deleted if entry.purged}  # they return with their parent
        if ids := [entry.session for entry in deleted if entry.session not in helpers]:
            self.on(machine, "restore", id := ids[choice % len(ids)])
            assert id not in [entry.session for entry in self.on(machine, "excluded")]

    @rule(machine=machines)
    def add_note(self, machine):
        note = self.notes(machine).add(f"The same first five words, then {next(self.ticks)}", is_global=True)
        self.wordings[note.id].add(note.text)

    @rule(machine=machines, choice=st.integers(0, 5))
    def edit_note(self, machine, choice):
        if id := self.pick(machine, choice):
            self.wordings[id].add(self.notes(machine).edit(id, f"Wording {next(self.ticks)}").text)

    @rule(machine=machines, choice=st.integers(0, 5), verdict=st.sampled_from(["useful", "stale", "wrong"]))
    def use_note(self, machine, choice, verdict):
        if id := self.pick(machine, choice):
            self.notes(machine).recalled([self.notes(machine).feedback(id, verdict)])

    @rule(machine=machines, choice=st.integers(0, 5))
    def delete_or_restore_note(self, machine, choice):
        if id := self.pick(machine, choice, "deleted"):
            self.notes(machine).restore(id)
        elif id := self.pick(machine, choice):
            self.notes(machine).delete(id)

    @rule(machine=machines)
    def sync(self, machine):
        warnings = self.on(machine, "sync").warnings
        assert all(self.lost and "a pack that has not arrived" in warning for warning in warnings), warnings

    @rule(choice=st.integers(0, 30))
    def lose_pack(self, choice):
        if there := sorted(packs(self.root / "folder"), key=lambda pack: pack.stat().st_mtime_ns):
            pack = there[choice % len(there)]
            self.lost[pack] = pack.read_bytes()
            pack.unlink()

    @precondition(lambda self: self.lost)
    @rule(choice=st.integers(0, 5))
    def bring_pack_back(self, choice):
        """As a cloud does that was only late, or that has a bin."""
        pack = list(self.lost)[choice % len(self.lost)]
        pack.write_bytes(self.lost[pack])

    def settle(self):
        """One round spreads the tombstones, the next the text that they restore, and the last delivers it."""
        for machine in (0, 1, 2, 0, 1, 2, 0):
            self.sync(machine)
        assert self.view(0) == self.view(1) == self.view(2)

    def teardown(self):
        with self.cleanup:
            self.settle()
            while self.on(0, "excluded"):
                self.restore(0, 0)
            for machine in range(3):  # only one of them may have the text
                while id := self.pick(machine, 0, "deleted"):
                    self.notes(machine).restore(id)
            self.settle()
            said = {id: {m.text for m in self.on(2, "show", id).messages} for id in self.visible(2)}
            for id in {*said, *self.said}:
                assert said.get(id, set()) <= self.said[id] if id in self.purged else said[id] == self.said[id]
            for id in self.wordings.keys() - self.purged:
                assert {each.text for each in self.notes(2).history(id)} == self.wordings[id]
            self.lost.clear()  # by now, nothing depends on one
            for machine in range(3):
                self.sync(machine)
            at_rest = contents(self.root / "folder")
            for machine, home in enumerate(self.homes):
                self.sync(machine)
                home.assert_sound()
            assert contents(self.root / "folder") == at_rest


class WithFiles(Machines):
    """No purges, since one that comes in a file is not to be carried out."""

    files = Bundle("files")

    @rule(target=files, machine=machines)
    def export(self, machine):
        return self.on(machine, "export", self.root / f"{next(self.ticks)}.vibemem").path

    @rule(machine=machines, file=files)
    def import_twice(self, machine, file):
        assert self.on(machine, "import_file", file, own=True).warnings == []
        once = self.view(machine)
        again = self.on(machine, "import_file", file, own=True)
        assert (again.added, again.updated, again.deleted, again.restored) == (0, 0, 0, 0)
        assert (again.notes.added, again.notes.updated, again.notes.deleted, again.notes.restored) == (0, 0, 0, 0)
        assert self.view(machine) == once

    @rule(sender=machines, receiver=machines)
    def hand_over(self, sender, receiver):
        self.import_twice(receiver, self.export(sender))


class WithPurges(Machines):
    @rule(machine=machines, choice=st.integers(0, 5))
    def purge(self, machine, choice):
        if ids := self.visible(machine):
            self.on(machine, "delete", id := ids[choice % len(ids)], purge=True)
            self.purged |= {id, f"{id}/helper"}
            assert id not in self.visible(machine)

    @rule(machine=machines, choice=st.integers(0, 5))
    def purge_note(self, machine, choice):
        if id := self.pick(machine, choice):
            self.notes(machine).delete(id, purge=True)
            self.purged.add(id)

    @rule(machine=machines, choice=st.integers(0, 5))
    def purge_everywhere(self, machine, choice):
        """Once all have heard of it, no file of any machine has its text."""
        self.settle()
        if ids := self.visible(machine):
            texts = self.said[ids[choice % len(ids)]] - {"go on"}
            self.purge(machine, choice)
            self.settle()
            for text in texts:
                assert not holds(self.root / "folder", text)
                assert not any(self.on(each, "search", f'"{text}"').hits for each in range(3))


TestWithFiles, TestWithPurges = WithFiles.TestCase, WithPurges.TestCase
TestWithFiles.settings = TestWithPurges.settings = settings(examples(6), stateful_step_count=30)


def test_a_restored_sub_agent_that_goes_with_its_parent_is_listed_alike_where_it_was_never_stored():
    state = WithPurges()
    state.begin(0, 0, 0)
    helper = state.chat(2, "a/helper").id
    state.on(2, "delete", helper, purge=True)
    state.sync(1)
    state.on(1, "delete", state.chat(0, "a").id, purge=True)
    state.sync(1)
    state.on(2, "restore", helper)
    state.sync(2)
    state.teardown()  # which compares the machines
