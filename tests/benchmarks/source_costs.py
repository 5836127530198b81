"""The rates behind the costs that `plan` and `inspect` give for a source. Real steps, in processor time."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from mixclimb.cluster import embed  # noqa: F401  # So that no step is charged for importing torch.
from mixclimb.corpus import costs
from mixclimb.corpus.extent import measure
from mixclimb.corpus.listing import list_data_files
from mixclimb.corpus.reading import Reading
from mixclimb.run.execute import execute
from mixclimb.steps.base import Order
from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import clustering_round


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the column text")
    parser.add_argument("task", type=Path, help="JSON Lines with the column text")
    arguments, seconds = parser.parse_args(), Counter()
    size = measure(list_data_files(str(arguments.corpus), Path.cwd()), Reading(text_column="text"))
    pool, tasks = {"uri": str(arguments.corpus), "domainColumn": None}, [{"name": "task", "uri": str(arguments.task)}]
    document = clustering_round("", pool=pool)
    document["spec"]["evaluation"] = {"tasks": tasks}
    with tempfile.TemporaryDirectory() as folder:
        inline = Inline(Store(folder))
        while "embed" not in seconds:
            for work in inline.plan(document).wanted.values():
                started = time.process_time()
                execute(Order.of(work.step), inline.store, lambda share, **gauges: None)
                seconds["read" if work.stage == "read" else work.step.kind] += time.process_time() - started
    print(f"reading: {size.bytes / seconds['read'] / 1e6:.1f} MB/s, for {costs.READ_BYTES_PER_SECOND / 1e6:g}")
    print(f"static: {size.documents / seconds['embed']:,.0f} documents/s, for {costs.EMBEDDED_PER_SECOND['static']:,}")


if __name__ == "__main__":
    main()
