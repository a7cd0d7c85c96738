"""Three machines with random edits, delays, half-arrived files and kills end the same, and lose nothing."""

import logging
import random
import shutil
from contextlib import contextmanager, suppress

import pytest

from extractor.core import files, runs
from extractor.memory import learned_file, lost_lines
from extractor.memory.shared import exchange, log
from extractor.memory.shared.merge import Merged
from extractor.memory.undo import undo
from tests.memory.support import evidence, fact
from tests.sync.support import Machine, meet

STEPS = 45
KILL_POINTS = [(files, "replace_file"), (learned_file, "swap"), (learned_file, "remember"), (log, "tidy")]


class Killed(BaseException):
    pass


class World:
    """Each value is a word that no other has, so that its fate can be followed."""

    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.machines = [Machine(folder / name) for name in "abc"]
        self.in_transit = []  # files as they were when they left
        self.count = 0
        self.told = {}  # by value, its subject
        self.typed = set()  # the values that the user wrote
        self.ended = set()  # the values that someone meant to leave learned.md
        self.forgotten = set()  # subjects

    def step(self):
        machine = self.random.choice(self.machines)
        acts = [self.learn, self.learn, self.repeat, self.supersede, self.archive, self.edit, self.delete, self.undo]
        acts += [self.type, self.send, self.send, self.send, self.arrive, self.arrive, self.arrive, self.arrive]
        self.random.choice([*acts, *acts, self.forget])(machine)

    def value(self, subject=None):
        self.count += 1
        subject, value = subject or f"thing{self.count}x", f"value{self.count}x"
        self.told[value] = subject
        return subject, value

    def pick(self, machine):
        return self.random.choice(machine.facts() or [None])

    def new_fact(self, subject=None):
        subject, value = self.value(subject)
        return fact(f"{subject}/is/{value}", on=self.random.randint(10, 20), line=self.count)

    @contextmanager
    def perhaps_killed(self):
        module, name = self.random.choice(KILL_POINTS)
        real, calls, is_after = getattr(module, name), self.random.randint(0, 3), self.random.random() < 0.5

        def fatal(*args, **options):
            nonlocal calls
            calls -= 1
            if calls >= 0 or is_after:
                result = real(*args, **options)
            if calls < 0:
                raise Killed
            return result

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            patch.setattr(module, name, fatal)
            yield

    def change(self, machine, act, command="extract"):
        """Returns whether it was committed, which a kill leaves open."""
        with machine.memory() as memory:
            memory.sync()
            run = runs.start(memory.db, command)
            with self.perhaps_killed(), memory.change(run) as editor:
                act(editor)
            return memory.db.execute("SELECT 1 FROM changes WHERE run = ?", (run,)).fetchone()

    def learn(self, machine, replacing=None):
        new = self.new_fact(replacing and replacing.subject)

        def act(editor):
            editor.add(new, evidence(new))
            if replacing:
                editor.supersede(replacing.id, by=new.id, on=new.day)

        if not self.change(machine, act):
            del self.told[new.object]

    def repeat(self, machine):
        """It hears what another machine knows, perhaps before that arrives."""
        known = self.pick(self.random.choice(self.machines))
        if known and known.origin != "user" and known.subject not in self.forgotten:
            self.count += 1
            again = fact("/".join(known.triple), on=known.day.day, line=self.count)
            own = next((each for each in machine.facts() if each.triple == known.triple), None)
            if own:
                self.change(machine, lambda editor: editor.add_evidence(own.id, evidence(again)))
            else:
                machine.learn(again)

    def supersede(self, machine):
        if old := self.pick(machine):
            self.learn(machine, old)

    def archive(self, machine):
        if old := self.pick(machine):
            self.ended.add(old.object)
            self.change(machine, lambda editor: editor.archive(old.id), "dream")

    def edit(self, machine):
        if (old := self.pick(machine)) and old.object in machine.text:
            _, value = self.value(old.subject)
            self.ended.add(old.object)
            self.typed.add(value)
            machine.edit(old.object, value)
            machine.facts()

    def type(self, machine):
        machine.facts()
        subject, value = self.value()
        self.typed.add(value)
        machine.save(f"{machine.text}[{subject}] [is] [{value}]\n")
        machine.facts()

    def delete(self, machine):
        if (old := self.pick(machine)) and old.object in machine.text:
            self.ended.add(old.object)
            machine.delete(old.object)
            with machine.memory() as memory:
                memory.sync()
                was_held = lost_lines.count(memory.db)
            if was_held:
                machine.run("review", "reject", "lost-lines")

    def undo(self, machine):
        with machine.memory() as memory:
            if undone := undo(memory):
                self.ended |= {each.object for each in (*undone.removed, *undone.restored)}

    def forget(self, machine):
        """Only a fact with one value so far, so that all of its subject has to go."""
        old = self.pick(machine)
        if old and [*self.told.values()].count(old.subject) == 1:
            self.forgotten.add(old.subject)
            assert machine.run("forget", old.id, "--yes").code == 0

    def send(self, machine):
        paths = sorted(machine.logs.glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
        paths = [*paths, machine.learned] if machine.learned.exists() else paths
        target = self.random.choice([each for each in self.machines if each is not machine])
        self.in_transit.append((target, [(path.relative_to(machine.root), path.read_bytes()) for path in paths]))

    def arrive(self, _):
        if not self.in_transit:
            return
        machine, sent = self.in_transit.pop(self.random.randrange(len(self.in_transit)))
        reliability = self.random.choice([1, 1, 0.7])
        for name, content in sent:
            path, chance = machine.root / name, self.random.random()
            if path == machine.learned and chance < 0.25:
                path = path.with_name("learned.sync-conflict-20260415-030303-ABCDEFG.md")
            path.parent.mkdir(parents=True, exist_ok=True)
            if chance < reliability:
                path.write_bytes(content)
            elif chance > 0.85:
                path.write_bytes(content[: self.random.randrange(len(content))])
        with self.perhaps_killed(), machine.memory() as memory:
            memory.sync()


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 40))])
def test_three_machines_converge(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(logging.getLogger("extractor"), "handlers", [logging.NullHandler()])
    world = World(tmp_path, seed)
    names = random.Random(seed)
    monkeypatch.setattr(exchange, "_random_name", lambda length: names.randbytes(length).hex())
    for _ in range(STEPS):
        world.step()
    while world.in_transit:
        world.arrive(None)
    meet(*world.machines)

    first = world.machines[0]
    shown = first.facts("active", "superseded")
    kept = {value for value, subject in world.told.items() if subject not in world.forgotten} - world.ended
    assert kept <= {each.object for each in shown}
    assert {each.object for each in shown if each.origin == "user"} <= world.typed
    assert {each.object for each in shown} <= world.told.keys()
    assert len(first.state()[1]) == len(shown)
    for subject in world.forgotten:
        value = next(value for value in world.told if world.told[value] == subject)
        assert [path for machine in world.machines for path in machine.files_with(value, private=True)] == []

    # The logs alone give the same memory, in any order.
    newcomer = Machine(tmp_path / "new")
    shutil.copytree(first.logs, newcomer.logs)
    assert newcomer.state() == first.state()
    entries = [log.decode(path.read_bytes()) for path in first.logs.glob("*.json")]
    assert Merged(entries).versions == Merged(reversed(entries)).versions
