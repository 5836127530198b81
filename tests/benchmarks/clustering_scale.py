"""How the time and the memory of clustering grow with the pool."""

import argparse
import os
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks.pools import manifests, write_pool
from tests.support.rounds import EMBEDDER, MIXCLIMB, resource, write_resource


def resident_bytes(process):
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += each.memory_info().rss
    return total


def processor_seconds():
    return os.times().children_user + os.times().children_system


def measure(pool, fine_clusters, store):
    clustering = {"embedder": {"model": EMBEDDER, "mode": "static"}, "fineClusters": fine_clusters, "clusters": 15}
    spec = {"pool": {"uri": str(pool), "domainColumn": "source"}, "clustering": clustering}
    command = [MIXCLIMB, "run", write_resource(pool.parent, resource("MixtureRound", "scale", spec)), "--store", store]
    shutil.rmtree(store, ignore_errors=True)
    started, peak, used = time.monotonic(), 0, processor_seconds()
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            time.sleep(0.2)
    assert process.returncode == 0, command
    return time.monotonic() - started, processor_seconds() - used, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the columns text and source")
    parser.add_argument("work", type=Path, help="where the pools and stores are written")
    parser.add_argument("--documents", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--fine-clusters", type=int, default=1000)
    arguments = parser.parse_args()
    first = None
    for documents in arguments.documents:
        pool = write_pool(arguments.corpus, arguments.work.resolve() / f"pool-{documents}", documents)
        store = pool.with_name(f"store-{documents}")
        seconds, processor, peak = measure(pool, arguments.fine_clusters, store)
        first = first or (seconds, peak)
        by_kind, size = Counter(), 0
        for manifest in manifests(store):
            by_kind[manifest["step"].split("-")[0]] += manifest["seconds"]
            size += manifest["results"].get("bytes", 0)
        print(
            f"{documents:,} documents, {size / 1e6:,.0f} MB: {seconds:.0f} s ({seconds / first[0]:.2f}x), "
            f"{processor:.0f} processor-seconds, {peak / 1e6:,.0f} MB resident ({peak / first[1]:.2f}x);",
            "seconds in steps:",
            ", ".join(f"{kind} {total:.0f}" for kind, total in by_kind.most_common()),
            flush=True,
        )


if __name__ == "__main__":
    main()
