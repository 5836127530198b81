"""A round with many finished steps in a bucket: how they are read, and what the operator keeps of them."""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field

import pytest

from mixclimb.driver.planner import Planner
from mixclimb.driver.records import Recorder
from mixclimb.errors import BadInputError, UnavailableError
from mixclimb.store import garbage, manifests, paths
from mixclimb.store.manifests import Manifests
from mixclimb.store.notices import starting_runs
from mixclimb.store.store import Store
from mixclimb.store.traffic import in_parallel, request_ended
from mixclimb_operator import families, work_queue
from mixclimb_operator.cache import Cache
from mixclimb_operator.families import Family
from mixclimb_operator.objects import REQUEST_ANNOTATION, Key
from mixclimb_operator.work_queue import WorkQueue
from tests.support.wide import WideRound

SHARDS, ROOT = 20, Key("MixtureRound", "n", "wide")
MEMORY = paths.MEMORY.format(account="MixtureRound/wide")


@dataclass
class Noting:
    """Notes each call of the files as its method, its URI, and whether the caller waited for it alone."""

    files: object
    calls: list = field(default_factory=list)

    def __getattr__(self, method):
        def call(uri, *more):
            self.calls.append((method, str(uri), threading.current_thread() is threading.main_thread()))
            return getattr(self.files, method)(uri, *more)

        return call

    def about(self, method, folder):
        return [uri for name, uri, _ in self.calls if name == method and f"/{folder}/" in uri]


@pytest.fixture
def store(bucket):
    (store := Store(bucket)).files = Noting(Store(bucket).files)
    return store


@pytest.fixture
def wide(bucket):
    return WideRound(Store(bucket), SHARDS)


class Planning:
    """Plans the round as one process of the operator does."""

    def __init__(self, store, wide):
        self.wide, self.family = wide, Family(ROOT, store)

    def plan(self, generation=1, annotation=None, message=""):
        metadata = {"name": "wide", "namespace": "n", "uid": "u", "resourceVersion": "1", "generation": generation}
        metadata["annotations"] = {REQUEST_ANNOTATION: annotation}
        cache, store = Cache(lambda before, after: None), self.family.store
        cache.put(self.wide.document | {"metadata": metadata, "status": {"conditions": [{"message": message}]}})
        store.files.calls.clear()
        planner = Planner(self.wide.resource, Recorder(store, self.wide.resource, 0, list, self.family.saved_setups))
        plan = planner.plan(self.family.manifests(cache), lambda plan: self.wide.inputs, {})
        self.family.remember(finished=True)
        self.read = {uri.split("/")[-3] for uri in store.files.about("read", "manifests")}
        return plan


def test_a_cold_start_reads_each_manifest_once_and_few_of_them_alone(store, wide):
    plan = Planning(store, wide).plan()
    assert (set(plan.finished), list(plan.wanted)) == ({each.step for each in wide.finished}, [wide.last.step])
    assert len(store.files.about("read", "manifests")) == len(wide.finished)
    alone = [uri.removeprefix(f"{store.root}/") for _, uri, alone in store.files.calls if alone]
    assert max(Counter(path.partition("-")[0] for path in alone if path.startswith("steps/")).values()) <= 6
    assert not [path for path in alone if path.startswith("setups/")]


def test_a_start_with_no_memory_saves_only_the_setups_that_are_missing(store, wide):
    missing = store.uri(paths.SETUP.format(digest=Planning(store, wide).plan().setups[0].digest))
    store.files.delete([store.uri(MEMORY), missing], store.root)
    Planning(store, wide).plan()
    assert store.files.about("write", "setups") == [missing]


def test_a_damaged_manifest_is_named_and_does_not_hold_gc_up(store, wide):
    store.files.write(uri := store.uri(paths.MANIFEST.format(step=wide.finished[-1].step, attempt="a")), b"{")
    with pytest.raises(BadInputError, match=f"{uri} is damaged"):
        Planning(store, wide).plan()
    assert not starting_runs(store)


def test_an_edit_or_a_restart_keeps_what_was_read(store, wide):
    (running := Planning(store, wide)).plan()
    for planning in (running, Planning(store, wide)):
        assert len(planning.plan(generation=2).finished) == len(wide.finished)
        assert not planning.read
        assert not store.files.about("write", "setups")


@pytest.mark.parametrize("restart", [False, True])
def test_what_the_user_may_have_deleted_is_read_anew(store, wide, restart):
    (planning := Planning(store, wide)).plan()
    named, unnamed = (each.step for each in wide.finished[-2:])
    for step in (named, unnamed):
        store.files.delete([store.uri(paths.MANIFEST.format(step=step, attempt="a"))], store.root)
    planning = Planning(store, wide) if restart else planning
    plan = planning.plan(generation=2, message=f"delete {store.root}/steps/{named} to have it made again")
    assert set(plan.wanted) == {named, wide.last.step}
    planning = Planning(store, wide) if restart else planning
    assert set(planning.plan(generation=2, annotation="again").wanted) == {named, unnamed, wide.last.step}


def test_what_gc_has_deleted_is_not_remembered(store, wide, monkeypatch):
    monkeypatch.setattr(garbage, "_HEAD_START_SECONDS", 0)
    store.check()
    (planning := Planning(store, wide)).plan()
    assert MEMORY not in garbage.find_garbage(store, [], time.time() + 1).items
    assert MEMORY in garbage.delete_garbage(store, garbage.find_garbage(store, ["wide"], time.time() + 1))
    assert not planning.plan(generation=2).finished
    assert not Planning(store, wide).plan(generation=2).finished


def test_a_start_that_is_cut_off_keeps_its_progress(store, wide, monkeypatch):
    monkeypatch.setattr(manifests, "_MANIFESTS_IN_A_BATCH", 8)
    monkeypatch.setattr(families, "_SECONDS_BETWEEN_MEMORIES", 0)
    read = store.first_manifest

    def cut_off(published):
        if len(store.files.about("read", "manifests")) > 60:
            raise UnavailableError("the bucket has gone")
        return read(published)

    with monkeypatch.context() as patch:
        patch.setattr(store, "first_manifest", cut_off)
        with pytest.raises(UnavailableError):
            Planning(store, wide).plan()
    assert len((again := Planning(store, wide)).plan().finished) == len(wide.finished)
    assert len(again.read) < len(wide.finished) - 45


@pytest.mark.parametrize(("other_files", "listings"), [(0, 1), (100, 6)])
def test_one_listing_serves_many_steps_unless_it_is_too_long(store, wide, other_files, listings):
    steps = [f"decks-{number}" for number in range(5)]
    in_parallel(lambda at: store.files.write(store.uri(f"steps/decks-0/a/{at}"), b""), range(other_files))
    for attempt in ("first", "a-later-one"):
        for step in steps[:4]:
            store.publish(wide.last.model_copy(update={"step": step, "attempt": attempt}))
    store.files.calls.clear()
    (known := Manifests(store)).read(steps)
    assert [each and each.attempt for each in map(known.get, steps)] == ["first"] * 4 + [None]
    assert sum(method == "list" for method, *_ in store.files.calls) == listings


def test_a_long_reconcile_is_stuck_only_if_no_request_of_its_own_ends(store, monkeypatch):
    clock, queue = [0], WorkQueue()
    monkeypatch.setattr(work_queue, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    queue.add(ROOT)
    with queue.take():
        clock[0] = 1000
        store.files.stat(store.uri("a"))
        assert queue.longest_without_progress() == 1000
        token = request_ended.set(lambda: queue.note_progress(ROOT))
        in_parallel(store.files.stat, [store.uri("a"), store.uri("b")])
        request_ended.reset(token)
        assert queue.longest_without_progress() == 0
