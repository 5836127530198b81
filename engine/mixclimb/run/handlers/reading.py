"""The steps that read outside files for the first time."""

from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.corpus.documents import scan_file
from mixclimb.evaluate.examples import Example, read_examples, split_examples
from mixclimb.plan.data_steps import DOMAINS, SIZES, Resolve, Scan, Scanned, Split, TaskCounts, examples_file
from mixclimb.plan.inputs import Artifact, Resolved, Shard
from mixclimb.run import resolve as resolving
from mixclimb.run.workspace import Workspace
from mixclimb.store.files import sha256_of


def resolve(step: Resolve, workspace: Workspace) -> Resolved:
    return resolving.resolve(step.spec, workspace.store, folder=None)


def scan(step: Scan, workspace: Workspace) -> Scanned:
    shards, sizes, domains, empty = [], [], [], 0
    for listed in step.files:
        with workspace.borrow_listed(listed) as path, path.open("rb") as file:
            found = scan_file(file, listed.uri, step.text_column, step.domain_column)
            if found.sizes:
                shards.append(Shard(uri=listed.uri, sha256=sha256_of(path), documents=len(found.sizes)))
        sizes += found.sizes
        domains += found.domains
        empty += found.empty
    np.save(workspace.output(SIZES), np.array(sizes, "<u4"))
    pq.write_table(pa.table({"domain": pa.array(domains, pa.string())}), workspace.output(DOMAINS))
    return Scanned(shards=shards, bytes=sum(sizes), empty=empty)


def split(step: Split, workspace: Workspace) -> TaskCounts:
    examples: list[Example] = []
    for listed in step.files:
        with workspace.borrow_listed(listed) as path, path.open("rb") as file:
            examples += read_examples(file, listed.uri, step.type, step.text_column)
    parts = split_examples(examples, step.use, step.limit)
    for part, members in parts.items():
        lines = "".join(example.model_dump_json(exclude_defaults=True) + "\n" for example in members)
        workspace.output(examples_file(part)).write_bytes(lines.encode())
    return TaskCounts(
        examples={part: len(members) for part, members in parts.items()},
        chance={
            part: fmean(1 / len(example.choices) for example in members) if members and step.type == "choice" else 0.0
            for part, members in parts.items()
        },
    )


def load_examples(workspace: Workspace, examples: Artifact) -> list[Example]:
    with workspace.borrow(examples) as file:
        return [Example.model_validate_json(line) for line in file]
