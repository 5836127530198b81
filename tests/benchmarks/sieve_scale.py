"""A translation's sieve on made-up scores, beside the released version's. Each step has a process of its own."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from mixclimb.api.translation import QualitySplit
from mixclimb.corpus.reading import Reading
from mixclimb.plan.plan import Plan
from mixclimb.plan.sieve import plan_sieve
from mixclimb.run.runtime.corpus import INDEX_ROW
from mixclimb.steps.base import Order
from mixclimb.steps.refs import Artifact, IndexedShard, Shard
from mixclimb.steps.sieve import ScoredPart, Sieve
from mixclimb.steps.translate import Clusters, Share, TranslatedShare
from mixclimb.store.files import sha256_of
from mixclimb.store.manifests import Manifests
from mixclimb.store.store import Store
from mixclimb.translate.splits import ENTRY
from tests.support.released import Release

PART_FILES, FILE_DOCUMENTS, CLUSTERS = 10, 100_000, 15
PART_DOCUMENTS = PART_FILES * FILE_DOCUMENTS
# A child's ru_maxrss starts from its parent's size, and VmHWM does not.
WORKER = """
import sys, time
from mixclimb.run.execute import Order, Store, execute
execute(Order.model_validate_json(sys.stdin.read()), Store(sys.argv[1]), lambda share, **gauges: None)
print(time.process_time(), int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10)
"""


def stored(store, name, array):
    (path := Path(store.uri(f"steps/{name}/a/file.npy"))).parent.mkdir(parents=True, exist_ok=True)
    np.save(path, array)
    return Artifact(path=f"steps/{name}/a/file.npy", sha256=sha256_of(path))


def made_up_part(store, number):
    draw, entries = np.random.default_rng(number), np.zeros(PART_DOCUMENTS, ENTRY)
    entries["source"] = 1 + draw.lognormal(7.6, 0.9, PART_DOCUMENTS)
    entries["target"] = entries["source"] * draw.normal(1.15, 0.08, PART_DOCUMENTS)
    entries["tokens"], entries["bucket"] = entries["target"] // 4, np.digitize(entries["source"], [2048, 8192, 32768])
    entries["quarantined"] = draw.random(PART_DOCUMENTS) < 0.01
    entries["lot"] = draw.integers(0, 1 << 64, PART_DOCUMENTS, np.uint64)
    shard = Shard(uri="", name="", sha256="", documents=FILE_DOCUMENTS)
    indexed = IndexedShard(shard=shard, index=stored(store, "index", np.ones(FILE_DOCUMENTS, INDEX_ROW)))
    share = Share(shards=[indexed] * PART_FILES, start=0, end=PART_DOCUMENTS)
    file = stored(store, f"entries-{number}", entries)
    clusters = Clusters(
        files=[stored(store, f"labels-{number}", draw.integers(0, CLUSTERS, FILE_DOCUMENTS, np.int16))] * PART_FILES,
        names=[f"c{at:02}" for at in range(CLUSTERS)],
        group_of_label=stored(store, "groups", np.arange(CLUSTERS)),
    )
    part = TranslatedShare(share=share, reading=Reading(text_column="text"), entries=file, texts=file)
    return ScoredPart(part=part, clusters=clusters, scores=stored(store, f"scores-{number}", draw.random(len(entries))))


def run(step, store, environment=()):
    """Returns the step's seconds of processor time, with Python's start, and its peak of memory in MB."""
    # The released version does not know the fields that have since been added.
    order = Order(id=step.id, settings=step.model_dump(mode="json", exclude_defaults=True)).model_dump_json()
    command = [sys.executable, "-c", WORKER, store.root]
    printed = subprocess.check_output(command, input=order, text=True, env=os.environ | dict(environment))
    return tuple(map(float, printed.split()))


def measure(parts, store, release):
    budget, costs = 100 * PART_DOCUMENTS * len(parts), defaultdict(list)
    splits = [QualitySplit(threshold=0.5, tokens=budget), QualitySplit(threshold=0.6)]
    sizes = [PART_DOCUMENTS] * len(parts)
    while (found := plan_sieve(plan := Plan(Manifests(store).get, store.root), parts, sizes, splits, None)) is None:
        for work in plan.wanted.values():
            costs[work.step.kind].append(run(work.step, store))
    shares, clusters, scores = ([getattr(each, name) for each in parts] for name in ("part", "clusters", "scores"))
    whole = Sieve(parts=shares, clusters=clusters, scores=scores, splits=splits)
    costs["the released sieve"].append(run(whole, store, release.environment))
    assert whole.done(store.manifest(whole.id)).results == found
    print(f"{sum(sizes):,} documents, with the same results")
    for kind, each in costs.items():
        seconds, megabytes = zip(*each, strict=True)
        print(f"  {kind}: {len(each)} x at most {max(seconds):.1f} s and {max(megabytes):.0f} MB, {sum(seconds):.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[5, 50], help="the numbers of documents")
    millions = parser.parse_args().millions
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as checkout:
        store, release = Store(folder), Release.unpack(Path(checkout))
        parts = [made_up_part(store, number) for number in range(max(millions))]
        for count in millions:
            measure(parts[:count], store, release)


if __name__ == "__main__":
    main()
