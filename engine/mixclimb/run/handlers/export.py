"""The steps that stand for a whole export, list its pool, and fetch its tokenizer."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mixclimb.corpus import sampling
from mixclimb.corpus.tokenizer import save_with_start
from mixclimb.corpus.whole_encoder import WholeEncoder
from mixclimb.errors import BadInputError
from mixclimb.export.formats import TOKENIZER_FOLDER, format_of
from mixclimb.export.layout import write_file
from mixclimb.export.spool import CLUSTER, ID, as_text
from mixclimb.run.handlers import picks, shuffle
from mixclimb.run.runtime.corpus import GroupedCorpus, encoder_of
from mixclimb.run.runtime.spans import check_room
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import Done, R, Step
from mixclimb.steps.decks import TOKENIZER
from mixclimb.steps.export import GROUP_COLUMN, Enrol, Enrolled, Export, Retrieve, Retrieved, Shipped
from mixclimb.steps.export_parts import ExportParts
from mixclimb.steps.refs import HubModel
from mixclimb.store.delivery import put
from mixclimb.store.records import Manifest

_TABLE = pa.schema(
    [
        ("path", pa.string()),
        ("row", pa.int64()),
        *((name, pa.string()) for name in (ID, CLUSTER, GROUP_COLUMN, "left_out")),
    ]
)
_TABLE_ROWS, _TABLE_BYTES_PER_ROW = 65_536, 100


def export(step: Export, workspace: Workspace) -> Shipped:
    made = step.made or _make(step, workspace)
    encoder, files = encoder_of(step.tokenizer, workspace), dict(made.files)
    if format_of(step.format).holds == "tokens":
        for name, content in _tokenizer_files(step, workspace, encoder).items():
            (path := workspace.temporary()).write_bytes(content)
            files[f"{TOKENIZER_FOLDER}/{name}"] = put(workspace.store, f"{made.folder}/{TOKENIZER_FOLDER}/{name}", path)
    tokens = {
        "vocabulary": encoder.vocabulary,
        "end_token": encoder.start if step.end_token is None else step.end_token,
    }
    return made.model_copy(update={"files": files, "contents": made.contents.model_copy(update=tokens)})


def _tokenizer_files(step: Export, workspace: Workspace, encoder: WholeEncoder) -> dict[str, bytes]:
    if step.tokenizer_files:
        return {name: workspace.fetch(file).read_bytes() for name, file in step.tokenizer_files.items()}
    start = encoder.start_text
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": start, "eos_token": start}
    return {
        TOKENIZER: workspace.fetch(step.tokenizer).read_bytes(),
        "tokenizer_config.json": json.dumps(config).encode(),
    }


def _make(step: Export, workspace: Workspace) -> Shipped:
    """Makes a small export, by running the steps of a large one in this process."""
    runner = _Runner(workspace)
    try:
        made = ExportParts(step, runner.run).make()
    finally:
        workspace.store.files.delete(runner.written, workspace.store.root)
    assert made is not None
    return made


@dataclass
class _Runner:
    """Runs steps within another, and keeps their files in that one's folder."""

    workspace: Workspace
    finished: dict[str, Done[Any]] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)

    def run(self, steps: Sequence[Step[R]]) -> list[Done[R]]:
        return [self.finished.get(step.id) or self.finished.setdefault(step.id, self._run(step)) for step in steps]

    def _run(self, step: Step[R]) -> Done[R]:
        handler, low, high = _PARTS[step.kind]
        outer, (_, name, attempt) = self.workspace, self.workspace.folder.split("/")
        attempt = f"{attempt}/{step.id}"
        (scratch := outer.temporary()).mkdir()

        def progress(share: float, **gauges: float) -> None:
            outer.progress(low + share * (high - low))

        own = Workspace(outer.store, f"{outer.folder}/{step.id}", scratch, progress)
        results = handler(step, own)
        for path in own.outputs.glob("*"):
            if path.is_file():
                own.ship(path.name)
                self.written.append(outer.store.uri(f"{own.folder}/{path.name}"))
        shutil.rmtree(scratch)
        run = {"started": datetime.now(UTC), "seconds": 0, "device": outer.device, "engine": ""}
        return Done(results, Manifest(step=name, attempt=attempt, files=own.shipped, results={}, **run))


def enrol(step: Enrol, workspace: Workspace) -> Enrolled:
    span, groups = step.span, len(step.names)
    check_room(span, workspace, _TABLE_BYTES_PER_ROW * (span.end - span.start))
    corpus, positions = GroupedCorpus(workspace, span.grouping), np.arange(span.start, span.end)
    documents, clusters = np.concatenate(list(corpus.catalogue()))[positions], corpus.clusters_at(positions)
    reasons = _reasons(step, workspace, documents)
    names, read = np.array([*step.names, None], object), corpus.documents_at(positions, [ID])

    def row_groups() -> Iterator[pa.Table]:
        for start in range(0, len(positions), _TABLE_ROWS):
            found = [(shard, document.number, document.row.get(ID)) for shard, _, document in islice(read, _TABLE_ROWS)]
            ids = [f"{step.shard_names[shard]}:{row}" if own is None else as_text(own) for shard, row, own in found]
            at = slice(start, start + len(found))
            places = [step.uris[shard] for shard, _, _ in found], [row for _, row, _ in found]
            yield pa.table([*places, ids, names[clusters[at]], names[documents["group"][at]], reasons[at]], _TABLE)
            workspace.progress(at.stop / len(positions))

    write_file(path := workspace.output(step.name), _TABLE, row_groups())
    grouped = documents[documents["group"] >= 0]
    usable = grouped[grouped["use"] == sampling.TRAINABLE]
    return Enrolled(
        files={step.name: put(workspace.store, f"{step.folder}/{step.name}", path)},
        documents=np.bincount(usable["group"], minlength=groups).tolist(),
        trainable_bytes=np.bincount(usable["group"], usable["size"], groups).astype(np.int64).tolist(),
        bytes=np.bincount(grouped["group"], grouped["size"], groups).astype(np.int64).tolist(),
        paths=[[step.uris[at] for at in np.unique(usable["shard"][usable["group"] == of])] for of in range(groups)],
    )


def _reasons(step: Enrol, workspace: Workspace, documents: sampling.Documents) -> np.typing.NDArray[np.object_]:
    """Says of each document why it may not be trained on, if it may not."""
    reasons, copies, first = np.full(len(documents), None, object), [np.empty(0, np.int64)], 0
    for shard in step.span.grouping.corpus.shards:
        copies += [first + workspace.array(shard.copies).astype(np.int64)] if shard.copies else []
        first += shard.shard.documents
    reasons[documents["use"] == sampling.HELD_OUT] = "held-out"
    reasons[documents["use"] == sampling.LEAKED] = "overlaps-a-task"
    reasons[documents["group"] < 0] = "low-quality"
    reasons[np.isin(documents["position"], np.concatenate(copies))] = "duplicate"
    return reasons


def retrieve(step: Retrieve, workspace: Workspace) -> Retrieved:
    from transformers import AutoTokenizer  # It takes seconds to import, which no other step of an export needs.

    model, revision = step.model, step.model.revision if isinstance(step.model, HubModel) else None
    if isinstance(model, HubModel):
        place: str | Path = model.name
    else:
        place = workspace.fetch_listed(model) if isinstance(model, list) else workspace.fetch_folder(model)
    try:
        tokenizer = AutoTokenizer.from_pretrained(place, revision=revision, trust_remote_code=False)
    except (ValueError, OSError, KeyError, TypeError) as error:
        raise BadInputError(f"spec.export.tokenizer does not load as a tokenizer of transformers: {error}") from error
    end = tokenizer.eos_token
    if end is None or not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise BadInputError("spec.export.tokenizer must name a fast tokenizer, with a token that ends a text")
    tokenizer.save_pretrained(workspace.output(TOKENIZER_FOLDER))
    save_with_start(tokenizer.backend_tokenizer, tokenizer.bos_token or end, workspace.output(TOKENIZER))
    return Retrieved(end_token=tokenizer.eos_token_id)


# Each kind's handler, and the shares of a small export's work before and after it.
_PARTS: dict[str, tuple[Any, float, float]] = {
    "gauge": (picks.gauge, 0.0, 0.02),
    "tokenise": (picks.tokenise, 0.02, 0.8),
    "pick": (picks.pick, 0.8, 0.8),
    "spread": (shuffle.spread, 0.8, 0.9),
    "collate": (shuffle.collate, 0.9, 0.9),
    "pack": (shuffle.pack, 0.9, 1.0),
    "enrol": (enrol, 0.02, 1.0),
}
