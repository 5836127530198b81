"""What each group holds, added up shard by shard, and then part by part."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa

from mixclimb.corpus import sampling
from mixclimb.corpus.order import priorities

# A column of URLs would otherwise be counted value by value.
_DOMAINS_COUNTED = 1000


class Totals:
    def __init__(self, groups: int) -> None:
        self._sums = np.zeros((5, groups), np.uint64)
        self.documents, self.bytes, self.trainable_bytes, self.leaked, self._hashes = self._sums
        self.domains = [Counter[str]() for _ in range(groups)]
        """The bytes of each group, by domain."""

    def add(self, documents: sampling.Documents, domains: pa.ChunkedArray | None) -> None:
        grouped = documents[documents["group"] >= 0]
        sizes, uses = grouped["size"], grouped["use"]
        hashes = priorities(grouped["fingerprint"] + sizes)
        amounts = np.ones(len(sizes)), sizes, sizes * (uses == sampling.TRAINABLE), uses == sampling.LEAKED, hashes
        for total, each in zip(self._sums, amounts, strict=True):
            np.add.at(total, grouped["group"], each.astype(np.uint64))
        if domains is None:
            return
        table = pa.table({"group": documents["group"].copy(), "domain": domains, "size": documents["size"].copy()})
        for row in table.group_by(["group", "domain"], use_threads=False).aggregate([("size", "sum")]).to_pylist():
            if row["group"] >= 0 and row["domain"]:
                self.domains[row["group"]][row["domain"]] += row["size_sum"]
        self._trim()

    def digests(self) -> list[str]:
        """Returns for each group the sum of its documents' hashes, which is the same in whatever order they come."""
        return [f"{each:016x}" for each in self._hashes.tolist()]

    def as_json(self) -> str:
        return json.dumps([self._sums.tolist(), self.domains])

    def add_json(self, text: bytes) -> None:
        sums, domains = json.loads(text)
        self._sums += np.array(sums, np.uint64)
        for counts, more in zip(self.domains, domains, strict=True):
            counts.update(more)
        self._trim()

    def _trim(self) -> None:
        self.domains = [Counter(dict(counts.most_common(_DOMAINS_COUNTED))) for counts in self.domains]
