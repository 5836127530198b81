"""The step that reads a corpus for the first time."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.corpus.columns import as_label, as_score
from mixclimb.corpus.duplicates import FINGERPRINT
from mixclimb.corpus.reading import LeftOut
from mixclimb.corpus.rows import DataFile
from mixclimb.corpus.scan import Column, scan_file
from mixclimb.run.runtime.corpus import DOMAIN, INDEX_ROW, LABEL, QUANTILE, SCORE
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.read import COLUMNS, FINGERPRINTS, INDEX, Scan, Scanned
from mixclimb.steps.refs import Shard, shard_file
from mixclimb.store.files import sha256_of


def scan(step: Scan, workspace: Workspace) -> Scanned:
    labels = {DOMAIN: step.domain_column, LABEL: step.label_column}
    labels |= {f"{LABEL}-{at}": name for at, name in enumerate(step.label_columns)}
    columns: dict[str, Column] = {role: (name, as_label, pa.string()) for role, name in labels.items() if name}
    for role, names in ((SCORE, step.score_columns), (QUANTILE, step.quantile_columns)):
        columns |= {f"{role}-{at}": (name, as_score, pa.float64()) for at, name in enumerate(names)}
    shards, size, held_out, left_out = list[Shard](), 0, 0, Counter[LeftOut]()
    for listed in step.files:
        with workspace.borrow_listed(listed) as path, path.open("rb") as stream:
            file = DataFile(stream, listed.uri, listed.name)
            found = scan_file(file, step.reading, columns, fingerprints=step.fingerprints)
            digest = sha256_of(path)
        left_out += found.left_out
        if not len(found.sizes):
            continue
        index = np.zeros(len(found.sizes), INDEX_ROW)
        index["size"], index["held_out"][found.held_out] = found.sizes, True
        np.save(workspace.output(shard_file(len(shards), INDEX)), index)
        if step.fingerprints:
            fingerprints = np.frombuffer(found.fingerprints, FINGERPRINT)
            np.save(workspace.output(shard_file(len(shards), FINGERPRINTS)), fingerprints)
        if columns:
            pq.write_table(found.columns, workspace.output(shard_file(len(shards), COLUMNS)))
        shards.append(Shard(uri=listed.uri, name=listed.name, sha256=digest, documents=len(index)))
        size, held_out = size + int(found.sizes.sum(dtype=np.int64)), held_out + len(found.held_out)
    return Scanned(shards=shards, bytes=size, held_out=held_out, left_out=left_out)
