"""Records the identity of a round's outside inputs, and checks that they are what the spec says."""

import tempfile
from pathlib import Path

from mixclimb.api.data import Embedder, Pool, Source
from mixclimb.api.evaluation import Task
from mixclimb.api.fields import in_bucket
from mixclimb.api.resources import RoundSpec, named_sources
from mixclimb.corpus.listing import absolute, list_files
from mixclimb.corpus.survey import checked_files
from mixclimb.errors import BadInputError, RunError, blaming
from mixclimb.evaluate.examples import CHOICE_COLUMNS
from mixclimb.plan.inputs import EmbedderRef, HubModel, ListedFile, PinnedFile, Resolved
from mixclimb.run.destination import inspect_destination
from mixclimb.run.warm_start import load_histories
from mixclimb.store.files import sha256_of
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store

_MODEL_MARKERS = ("modules.json", "config.json")


def resolve(spec: RoundSpec, store: Store, folder: Path | None) -> Resolved:
    """`folder` anchors relative paths. On a cluster there is none, and local paths are refused."""
    assert spec.clustering is not None
    sources = named_sources(spec)
    files = {
        field: list_source(field, source, folder, spec.clustering.label_column) for field, source in sources.items()
    }
    histories = load_histories(spec, store, folder)
    with blaming("spec.clustering.embedder.model"):
        embedder = None if spec.clustering.label_column else _pin_embedder(spec.clustering.embedder, folder)
    with blaming("spec.export.uri"):
        occupied = [store.root, *(absolute(source.uri, folder) for source in sources.values())]
        destination = (
            inspect_destination(spec.export.uri, folder, occupied) if spec.export and spec.export.uri else None
        )
    return Resolved(
        pool=files["spec.pool"],
        general=files.get("spec.general", []),
        tasks=[listing for field, listing in files.items() if field.startswith("spec.evaluation.tasks")],
        embedder=embedder,
        histories=histories,
        destination=destination,
    )


def list_source(field: str, source: Source, folder: Path | None, label_column: str | None) -> list[ListedFile]:
    """The source's files, each of which has the columns that the spec names."""
    needed = _needed_columns(field, source, label_column)
    entries = checked_files(source.uri, folder, needed, skip_damaged=source.skip_damaged, setting=f"{field}.uri")
    return [ListedFile(uri=entry.uri, name=name, size=entry.size, etag=entry.etag) for name, entry in entries.items()]


def _needed_columns(field: str, source: Source, label_column: str | None) -> dict[str, str]:
    """Each column, and the field that asks for it."""
    if isinstance(source, Task) and source.type != "text":
        return dict.fromkeys(CHOICE_COLUMNS if source.type == "choice" else (), f"{field}.type")
    needed: dict[str | None, str] = {source.text_column: f"{field}.textColumn"}
    if isinstance(source, Pool):
        needed |= {source.domain_column: f"{field}.domainColumn", label_column: "spec.clustering.labelColumn"}
        needed |= dict.fromkeys(source.quality.columns if source.quality else (), f"{field}.quality.columns")
    return {column: asker for column, asker in needed.items() if column}


def _pin_embedder(embedder: Embedder, folder: Path | None) -> EmbedderRef:
    name = embedder.model
    is_folder = in_bucket(name) or name.startswith((".", "/", "~")) or (folder is not None and (folder / name).is_dir())
    return EmbedderRef(
        model=_pin_folder(name, folder) if is_folder else _pin_hub_model(name),
        mode=embedder.mode,
        max_tokens=embedder.max_tokens,
        trust_remote_code=embedder.trust_remote_code,
    )


def _pin_folder(uri: str, folder: Path | None) -> dict[str, PinnedFile]:
    """By content, so that copying or touching a model embeds nothing again."""
    files = {}
    for name, entry in list_files(uri, folder).items():
        with tempfile.TemporaryDirectory() as scratch:
            files_at(entry.uri).fetch(entry.uri, copy := Path(scratch, "file"))
            files[name] = PinnedFile(uri=entry.uri, sha256=sha256_of(copy))
    if not files.keys() & set(_MODEL_MARKERS):
        raise BadInputError(f"{uri} is not a model's folder: it has no {' or '.join(_MODEL_MARKERS)}")
    return files


def _pin_hub_model(name: str) -> HubModel:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        # The folder of a snapshot is named after its commit. A cached one also serves when the hub is out of reach.
        snapshot = snapshot_download(name, allow_patterns=list(_MODEL_MARKERS))
    except (HFValidationError, HfHubHTTPError, LocalEntryNotFoundError) as error:
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        refused = isinstance(answer, HfHubHTTPError) and answer.response.status_code in (401, 403, 404)
        if refused or isinstance(error, HFValidationError):
            raise BadInputError(f"{name} is neither a folder nor a model that the Hugging Face hub offers") from error
        raise RunError(
            f"the Hugging Face hub cannot be reached for {name}; set HF_ENDPOINT, or use a copy in a folder or bucket"
        ) from error
    return HubModel(name=name, revision=Path(snapshot).name)
