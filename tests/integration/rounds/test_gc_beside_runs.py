"""`gc` beside runs that start, go on or end between any two of its requests."""

import itertools
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from mixclimb.api.load import parse_resource
from mixclimb.errors import BadInputError, RunError
from mixclimb.run import local
from mixclimb.run.local import LocalPlanner
from mixclimb.store import garbage, notices
from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import resource, tiny_round

BY_HAND = resource("ProxyExperiment", "mine", {"round": "tiny", "weights": {"c00": 0.4, "c01": 0.6}})


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(garbage, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(garbage, "_PATIENCE_SECONDS", 0)


class KilledError(Exception):
    pass


class Watched:
    """Calls `before` with the number of each request."""

    def __init__(self, files, before):
        self._files, self._before, self._numbers = files, before, itertools.count()

    def __getattr__(self, name):
        self._before(next(self._numbers))
        return getattr(self._files, name)


def forget_tiny(root, before=lambda number: None):
    found = garbage.find_garbage(store := Store(root), ["tiny"], time.time())
    store.files = Watched(store.files, before)
    return garbage.delete_garbage(store, found)


def copies(first_run, tmp_path):
    """Yields a copy of the tiny round's store for each request of the gc that forgets it, with the request's number."""

    def copy(name):
        return Inline(Store(str(shutil.copytree(first_run[0].store.root, tmp_path / name))))

    numbers = []
    forget_tiny(copy("counted").store.root, numbers.append)
    yield from ((number, copy(str(number))) for number in numbers)


def missing_files(store, manifests):
    paths = [store.uri(f"{manifest.folder}/{name}") for manifest in manifests for name in manifest.files]
    return [path for path in paths if not Path(path).exists()]


def test_a_renamed_round_keeps_its_files_whichever_request_of_gc_is_late(first_run, corpus, tmp_path, monkeypatch):
    # With no patience for the notice, the run goes ahead as it would beside a request that takes for ever.
    monkeypatch.setattr(notices, "_DELETING_SECONDS", 0)
    reused = set()
    for late, inline in copies(first_run, tmp_path):
        plans = []

        def start(number, late=late, inline=inline, plans=plans):
            if number == late:
                plans.append(inline.plan(tiny_round(corpus, "new")))

        with suppress(RunError):
            forget_tiny(inline.store.root, start)
        assert not missing_files(inline.store, map(plans[0].manifest_of, plans[0].finished)), late
        reused.add(len(plans[0].finished))
    assert reused == {0, first_run[0].ran.total()}


def test_a_gc_that_is_killed_leaves_whole_results_and_can_be_run_again(first_run, tmp_path, monkeypatch):
    monkeypatch.setattr(notices, "_DELETING_SECONDS", 0)
    for last, inline in copies(first_run, tmp_path):

        def kill(number, last=last):
            if number >= last:
                raise KilledError

        with pytest.raises(KilledError):
            forget_tiny((store := inline.store).root, kill)
        steps = [path.name for path in Path(store.root).glob("steps/*")]
        assert not missing_files(store, filter(None, map(store.manifest, steps))), last
        notices.wait_for_deletions(store)
        if store.claims():
            forget_tiny(store.root)
        assert [entry.uri for entry in store.files.list(store.root)] == [
            store.uri("precision.json"),
            store.uri("preflight"),
        ]


@pytest.mark.parametrize("kind", ["renamed", "warm start", "by hand"])
def test_gc_deletes_nothing_while_a_run_looks_at_its_inputs(inline, corpus, monkeypatch, kind):
    warm = tiny_round(corpus, "new", search={"warmStart": {"rounds": ["tiny"]}})
    document = {"renamed": tiny_round(corpus, "new"), "warm start": warm, "by hand": BY_HAND}[kind]
    inputs_of = local.inputs_of

    def beside_gc(*arguments):
        with pytest.raises(RunError, match=f"{document['metadata']['name']} is starting"):
            forget_tiny(inline.store.root)
        return inputs_of(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(local, "inputs_of", beside_gc)
        before = inline.plan(document)
    assert "reports/tiny" in forget_tiny(inline.store.root)
    after = inline.plan(document)
    assert after.finished
    assert (after.finished, after.wanted.keys()) == (before.finished, before.wanted.keys())


def test_a_renamed_round_that_reads_first_holds_forget_up_until_it_has_read(inline, corpus, tmp_path):
    document = tiny_round(shutil.copytree(corpus, tmp_path / "moved"), "new")
    assert inline.plan(document).wanted
    with pytest.raises(RunError, match="new is starting"):
        forget_tiny(inline.store.root)
    inline.run(document)
    assert forget_tiny(inline.store.root)
    assert set(inline.ran) == {"scan", "split"}


def test_a_result_that_goes_between_its_reading_and_its_claim_is_wanted_again(inline, first_run, corpus, tmp_path):
    planner = LocalPlanner(parse_resource(tiny_round(corpus, "new")), inline.store, Path())
    steps = list(first_run[0].plan(tiny_round(corpus)).finished)
    select, judge = (next(step for step in steps if step.startswith(kind)) for kind in ("select", "judge"))
    (manifests := Path(inline.store.root, "steps", select, "manifests")).rename(tmp_path / "aside")
    assert list(planner.plan().wanted) == [select]
    (tmp_path / "aside").rename(manifests)
    assert planner.manifests.refresh(select)
    assert planner.manifests.get(judge)
    shutil.rmtree(Path(inline.store.root, "steps", judge))
    assert list(planner.plan().wanted) == [judge]


def test_a_run_waits_for_a_deletion_that_has_begun(inline, corpus):
    run = threading.Thread(target=inline.plan, args=[tiny_round(corpus, "new")])
    with notices.deletion_notice(inline.store):
        run.start()
        run.join(1)
        assert [claim.name for claim in inline.store.claims().values()] == ["tiny"]
    run.join()
    assert {claim.name for claim in inline.store.claims().values()} == {"tiny", "new"}


def test_a_run_with_bad_input_does_not_hold_gc_up(inline, corpus):
    with pytest.raises(BadInputError, match="no files at absent"):
        inline.plan(tiny_round(corpus, "new", pool={"uri": "absent"}))
    assert forget_tiny(inline.store.root)
