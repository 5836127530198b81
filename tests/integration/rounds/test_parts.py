"""A large corpus is counted and dealt in parts, with the results that one pass over it gives."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.tokenizer import train_tokenizer
from mixclimb.errors import RunError
from mixclimb.mixture import bands
from mixclimb.plan import parts
from mixclimb.plan.cluster import plan_domains, plan_labels
from mixclimb.plan.decks import plan_decks
from mixclimb.plan.plan import Plan
from mixclimb.plan.read import plan_scans
from mixclimb.plan.samples import need_with_sample
from mixclimb.run.execute import execute
from mixclimb.run.resolve.models import as_listed
from mixclimb.steps.base import Order
from mixclimb.steps.focus import Withhold
from mixclimb.steps.keys import key_of
from mixclimb.steps.read import Scan
from mixclimb.steps.refs import Artifact, ungrouped
from mixclimb.store.files import sha256_of
from mixclimb.store.store import Store
from tests.support.rounds import tiny_round, write_jsonl

IN_PARTS = {"sample", "winnow", "extract", "census", "tokenizer", "weigh", "deal", "stack"}


def finish(store, planner):
    """Runs the steps that a planner wants. Returns what it then gives, those steps, and the progress that they told."""
    steps, shares = [], []
    while (found := planner(plan := Plan(store.manifest, store.root))) is None:
        for work in plan.wanted.values():
            execute(Order.model_validate_json(Order.of(work.step).model_dump_json()), store, shares.append)
            steps.append(work.step)
    return found, steps, shares


def scanned(plan, store):
    files = as_listed(list_data_files(str(Path(store.root).with_name("pool")), Path()))
    columns = {"label_column": "kind", "domain_column": "kind"}
    return plan_scans(plan, files, lambda some: Scan(files=some, reading=Reading(text_column="text"), **columns))


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """A store, a corpus in it of a large group, a small one that one file has and a rare one, and a tokenizer."""
    folder, draw = tmp_path_factory.mktemp("parts"), random.Random(0)
    words = ["".join(draw.choices("abcdefgh", k=draw.randint(2, 8))) for _ in range(300)]
    for number in range(6):
        kinds = draw.choices(["large", "rare", "small"], [60, 1, 20 * (number == 4)], k=150)
        rows = [
            {"text": " ".join(draw.choices(words, k=int(draw.expovariate(1 / 80)) + 3)), "kind": kind} for kind in kinds
        ]
        write_jsonl(folder / "pool" / f"{number}.jsonl", rows)
    store = Store(str(folder / "store"))

    def plan_groups(plan):
        pool = scanned(plan, store)
        return plan_labels(plan, pool, None) if pool else None

    partition = finish(store, plan_groups)[0]
    train_tokenizer(words, 270, path := Path(store.root) / "tokenizer.json")
    return store, partition.grouping, Artifact(path=path.name, sha256=sha256_of(path))


@pytest.fixture
def store(labelled, tmp_path):
    return Store(str(shutil.copytree(labelled[0].root, tmp_path / "store")))


def contents(decks):
    return {
        key: (deck.tokens, [block.sha256 for block in deck.blocks]) for key, deck in decks.decks.items() if deck.tokens
    }


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize(("documents", "step_tokens", "guess"), [(150, 20_000, 0.2), (400, 10**9, 4.5)])
def test_decks_dealt_in_parts_have_the_same_blocks(
    labelled, store, monkeypatch, in_order, documents, step_tokens, guess
):
    _, grouping, tokenizer = labelled
    rows = [1000, 1000, 0, 1, 1, 1]
    if in_order:
        grouping, rows = ungrouped(grouping.corpus.model_copy(update={"in_order": True})), [1000, 1]

    def planner(plan):
        return plan_decks(plan, grouping, rows, 128, [1, 2], tokenizer)

    whole = finish(Store(str(shutil.copytree(store.root, f"{store.root}-whole"))), planner)[0]
    monkeypatch.setattr(parts, "PART_DOCUMENTS", documents)
    monkeypatch.setattr(bands, "STEP_TOKENS", step_tokens)
    monkeypatch.setattr(bands, "_BYTES_PER_TOKEN", guess)
    dealt, steps, shares = finish(store, planner)
    assert contents(dealt) == contents(whole)
    assert len(dealt.draw(1, 0, 1000, stream=0).blocks) == 3
    kinds = Counter(step.kind for step in steps)
    assert kinds.keys() == {"weigh", "deal", "stack"}
    assert max(len(step.part.grouping.corpus.shards) for step in steps if step.kind != "stack") <= 3
    waves = {str(step.lots) for step in steps if step.kind == "deal"}
    assert (len(waves) > 1, kinds["stack"] > 1) == (guess < 1, guess < 1)
    assert any(0 < share < 1 for share in shares)


def test_a_part_checks_its_disk_first(labelled, store, monkeypatch):
    _, grouping, tokenizer = labelled
    monkeypatch.setattr(parts, "PART_DOCUMENTS", 400)
    usage = shutil.disk_usage(store.root)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(RunError, match=r"dealing a part of the decks needs .* of scratch disk"):
        finish(store, lambda plan: plan_decks(plan, grouping, [100, 0, 0], 128, [1], tokenizer))


def test_a_round_in_parts_finds_the_same_and_trains_nothing_again(inline, outcome, corpus, monkeypatch):
    monkeypatch.setattr(parts, "PART_SHARDS", 1)
    found = inline.run(tiny_round(corpus))
    assert not inline.ran

    for kind in ("decks", "census", "tokenizer"):
        for folder in Path(inline.store.root).glob(f"steps/{kind}-*"):
            shutil.rmtree(folder)
    assert inline.run(tiny_round(corpus)) == found
    # The general data is one file, and so one part.
    assert inline.ran.keys() == IN_PARTS | {"decks"}


def test_labels_domains_and_held_out_examples_are_the_same_in_parts(labelled, store, monkeypatch):
    _, grouping, _ = labelled
    withhold = Withhold(clusters=grouping, seed=0)

    def planner(plan):
        if (pool := scanned(plan, labelled[0])) is None:
            return None
        partition = plan_labels(plan, pool, None)
        domains = plan_domains(plan, grouping, pool.domains, ["rare", "small"])
        examples = need_with_sample(plan, withhold, "report", grouping, withhold.sampling)
        if partition and domains and examples:
            return key_of(partition.grouping), partition.names, key_of(domains), examples.manifest.files
        return None

    whole = finish(Store(str(shutil.copytree(store.root, f"{store.root}-whole"))), planner)[0]
    monkeypatch.setattr(parts, "PART_SHARDS", 2)
    found, steps, _ = finish(store, planner)
    assert found == whole
    assert any(file.size for file in found[-1].values())
    assert {"label", "domains", "sample", "extract"} <= {step.kind for step in steps}


def test_the_parts_run_under_the_pools_profile_which_changes_no_key(inline, corpus, monkeypatch):
    document = tiny_round(corpus, pool={"compute": {"profile": "large"}})
    assert not inline.plan(document).wanted
    monkeypatch.setattr(parts, "PART_SHARDS", 1)
    for gone, wanted in (("census", "sample"), ("decks", "decks"), ("screen", "screen"), ("scan", "scan")):
        for folder in Path(inline.store.root).glob(f"steps/{gone}-*"):
            shutil.rmtree(folder)
        works = inline.plan(document).wanted.values()
        assert {(work.step.kind, work.compute.profile) for work in works} == {(wanted, "large")}
