"""The production round of the `shared` folder, made small, with inputs of the kinds that it names."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from ruamel.yaml import YAML

from mixclimb.api.suites import SUITES
from mixclimb.store.locate import files_at
from tests.support import models
from tests.support.corpora import parquet
from tests.support.rounds import merged, read_jsonl, upload_folder
from tests.support.stand_in import base_files, input_files, train_encoding

SIZES = {
    "clustering": {"fineClusters": 12, "clusters": 3},
    "proxy": {"tokens": 4096},
    "search": {"iterations": [2, 1]},
    "target": {"tokens": 8192, "seeds": 1, "compute": {"devices": 2, "nodes": 2}},
    "export": {"tokens": 12288},
    "translation": {"shards": 2},
}
# How many tokens each base has trained on, which tells them apart in the runs' checkpoints.
BASE_TOKENS = {"proxy": 20, "target": 28}
# The pool's domains, with the source that stands for each, and its scores.
GOOD = [4, 4, 4, 4, 4]
DOMAINS = {
    "maths": ("gsm8k", GOOD),
    "physics": ("textbook_physics", GOOD),
    "chemistry": ("textbook_astronomy", GOOD),
    "biology": ("textbook_microbiology", GOOD),
    "below minMean": ("junk_listing", [2, 2, 3, 3, 3]),
    "below minEach": ("junk_changelog", [5, 5, 5, 5, 1]),
}
DOCUMENTS, CHARACTERS, EXAMPLES = 25, 600, 16


@dataclass
class Production:
    shared: Path
    root: str
    """The folder that holds each of the round's buckets."""
    translator: str

    @cached_property
    def document(self):
        """The resource, with other sizes, addresses and model names."""
        text = (self.shared / "contract" / "production.yaml").read_text().replace("obs://", f"{self.root}/")
        places = {
            "clustering": {"embedder": {"model": f"{self.root}/models/embedder"}},
            "evaluation": {"suiteUri": f"{self.root}/tasks"},
            "translation": {"translator": {"endpoint": self.translator}},
        }
        return merged(YAML(typ="safe").load(text), {"spec": merged(SIZES, places)})

    @cached_property
    def suite(self):
        """Each task's examples. The two that have no public copy here get further rows of another."""
        sources = {"gpqa_diamond": "arc_challenge", "gsm8k_cot": "gsm8k_test", "math_cot_500": "gsm8k_test"}
        return {
            name: read_jsonl(self.shared / f"data/corpus/eval/{sources.get(name, name)}.jsonl")[at::50][:EXAMPLES]
            for at, name in enumerate(SUITES[self.document["spec"]["evaluation"]["suite"]])
        }

    @cached_property
    def pool(self):
        """The documents, of which the first quotes an example of the suite."""
        pool, rows = self.document["spec"]["pool"], []
        public = pq.read_table(self.shared / "data/corpus/pool/shard_00000.parquet").to_pylist()
        for domain, (source, scores) in DOMAINS.items():
            columns = {pool["domainColumn"]: domain} | dict(zip(pool["quality"]["columns"], scores, strict=True))
            chosen = [row for row in public if row["source"] == source][:DOCUMENTS]
            rows += [{"id": row["id"], "text": row["text"][:CHARACTERS]} | columns for row in chosen]
        rows[0]["text"] = f"Question: {self.suite['gsm8k_cot'][-1]['question']}"
        return rows

    @cached_property
    def general(self):
        """The documents of each of two files."""
        public = pq.read_table(self.shared / "data/corpus/general/shard_00000.parquet").to_pylist()
        rows = [{"id": row["id"], "text": row["text"][:CHARACTERS]} for row in public[: 4 * DOCUMENTS]]
        return rows[: 2 * DOCUMENTS], rows[2 * DOCUMENTS :]

    @cached_property
    def nanochat_inputs(self):
        tasks = {name: _lines(rows) for name, rows in self.suite.items()}
        return input_files(train_encoding("".join(row["text"] for row in self.pool[::10])), tasks)

    def upload(self):
        spec = self.document["spec"]
        folders = {
            spec["pool"]["uri"]: {"0.parquet": parquet(pa.Table.from_pylist(self.pool))},
            spec["general"]["uri"]: {f"{at}.jsonl": _lines(rows) for at, rows in enumerate(self.general)},
            spec["evaluation"]["suiteUri"]: {f"{name}.jsonl": _lines(rows) for name, rows in self.suite.items()},
        }
        folders |= {spec[model]["base"]["checkpoint"]: base_files({0: seen}) for model, seen in BASE_TOKENS.items()}
        for folder, files in folders.items():
            for name, content in files.items():
                files_at(folder).write(f"{folder.rstrip('/')}/{name}", content)
        upload_folder(models.EMBEDDER_FOLDER, spec["clustering"]["embedder"]["model"])


def _lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()
