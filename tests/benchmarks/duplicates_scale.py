"""Finding copies: what it adds to a scan, and what each step takes on a pool of made-up fingerprints. One thread."""

import argparse
import hashlib
import resource
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from mixclimb.corpus.duplicates import FINGERPRINT
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.corpus.scan import scan_file
from mixclimb.plan.duplicates import plan_duplicates
from mixclimb.plan.plan import Plan
from mixclimb.plan.read import ScannedCorpus
from mixclimb.run.execute import execute
from mixclimb.run.runtime.corpus import INDEX_ROW
from mixclimb.steps.base import Done, Order
from mixclimb.steps.read import FINGERPRINTS, INDEX, Scanned
from mixclimb.steps.refs import Shard
from mixclimb.store.manifests import Manifests
from mixclimb.store.records import Manifest, StoredFile
from mixclimb.store.store import Store

READING, SHARD_DOCUMENTS = Reading(text_column="text"), 100_000


def scan_seconds(corpus, fingerprints):
    started = time.process_time()
    for path in sorted(corpus.glob("*.parquet")):
        with path.open("rb") as stream:
            scan_file(DataFile(stream, str(path), path.name), READING, {}, fingerprints=fingerprints)
    return time.process_time() - started


def made_up_scan(store, number):
    """A shard whose first hundredth is the same in every shard."""
    fingerprints = np.frombuffer(np.random.default_rng(number).bytes(16 * SHARD_DOCUMENTS), FINGERPRINT).copy()
    shared = SHARD_DOCUMENTS // 100
    fingerprints[:shared] = np.frombuffer(np.random.default_rng(1 << 30).bytes(16 * shared), FINGERPRINT)
    files = {}
    for name, array in ((FINGERPRINTS, fingerprints), (INDEX, np.ones(SHARD_DOCUMENTS, INDEX_ROW))):
        (path := Path(store.uri(f"steps/scan-{number}/a/0/{name}"))).parent.mkdir(parents=True, exist_ok=True)
        np.save(path, array)
        files[f"0/{name}"] = StoredFile(sha256=hashlib.sha256(path.read_bytes()).hexdigest(), size=0)
    about = {"started": datetime.now(UTC), "seconds": 0, "device": "cpu", "engine": ""}
    manifest = Manifest(step=f"scan-{number}", attempt="a", files=files, results={}, **about)
    shard = Shard(uri="", name="", sha256="", documents=SHARD_DOCUMENTS)
    return Done(Scanned(shards=[shard], bytes=SHARD_DOCUMENTS, held_out=SHARD_DOCUMENTS, left_out={}), manifest)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of parquet files")
    parser.add_argument("--documents", type=int, default=116_000_000)
    arguments = parser.parse_args()
    plain, hashing = (min(scan_seconds(arguments.corpus, each) for _ in range(3)) for each in (False, True))
    print(f"a scan takes {plain:.2f} s, and {hashing:.2f} s with fingerprints")
    with tempfile.TemporaryDirectory() as folder:
        store, seconds = Store(folder), defaultdict(list)
        scans = [made_up_scan(store, number) for number in range(arguments.documents // SHARD_DOCUMENTS)]
        pool = ScannedCorpus(scans, READING, len(scans))
        while (found := plan_duplicates(plan := Plan(Manifests(store).get, store.root), [pool], [True])) is None:
            for work in plan.wanted.values():
                started = time.process_time()
                execute(Order.of(work.step), store, lambda share, **gauges: None)
                seconds[work.step.kind].append(time.process_time() - started)
    assert found[0].account.duplicates == (len(scans) - 1) * (SHARD_DOCUMENTS // 100)
    for kind, times in seconds.items():
        print(f"{kind}: {len(times)} steps, the longest {max(times):.1f} s, in all {sum(times):.0f} s")
    print(f"{found[0].account.duplicates:,} copies; peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
