"""Pools of any size, cut from a real corpus."""

import json
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

SHARD_DOCUMENTS = 25_000


def write_pool(source, folder, documents):
    """Each document is a stretch of one source's text, from a random place, of about 500 characters on average."""
    if folder.exists():
        return folder
    by_source = defaultdict(list)
    for row in ds.dataset(source).to_table(columns=["text", "source"]).to_pylist():
        by_source[row["source"]].append(row["text"])
    names, texts = list(by_source), ["\n\n".join(each) for each in by_source.values()]
    sizes, draft = np.array(list(map(len, texts))), folder.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    for shard in range(documents // SHARD_DOCUMENTS):
        random = np.random.default_rng(shard)
        sources = random.choice(len(names), SHARD_DOCUMENTS, p=sizes / sizes.sum())
        starts, lengths = (
            random.integers(sizes[sources] - 100),
            40 + random.lognormal(5.9, 0.7, len(sources)).astype(int),
        )
        cuts = zip(sources.tolist(), starts.tolist(), lengths.tolist(), strict=True)
        table = pa.table(
            {"text": [texts[of][at : at + length] for of, at, length in cuts], "source": [names[of] for of in sources]}
        )
        pq.write_table(table, draft / f"{shard:05}.parquet", compression="zstd", row_group_size=5000)
    return draft.rename(folder)


def manifests(store):
    return [json.loads(path.read_text()) for path in store.glob("steps/*/manifests/*.json")]
