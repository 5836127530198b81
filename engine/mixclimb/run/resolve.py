"""Records the identity of a round's outside inputs, and checks that they are what the spec says."""

import tempfile
from pathlib import Path

from mixclimb.api.data import Embedder, Pool, Source
from mixclimb.api.evaluation import Task
from mixclimb.api.fields import in_bucket
from mixclimb.api.resources import RoundSpec
from mixclimb.corpus.listing import list_data_files, list_files
from mixclimb.corpus.rows import column_names
from mixclimb.errors import BadInputError, RunError, blaming
from mixclimb.evaluate.examples import CHOICE_COLUMNS
from mixclimb.plan.inputs import EmbedderRef, HubModel, ListedFile, PinnedFile, Resolved
from mixclimb.run.warm_start import load_histories
from mixclimb.store.files import sha256_of
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store

_MODEL_MARKERS = ("modules.json", "config.json")


def resolve(spec: RoundSpec, store: Store, folder: Path | None) -> Resolved:
    """`folder` anchors relative paths. On a cluster there is none, and local paths are refused."""
    assert spec.clustering is not None
    pool = list_source("spec.pool", spec.pool, folder)
    general = list_source("spec.general", spec.general, folder) if spec.general else []
    tasks = [
        list_source(f"spec.evaluation.tasks[{index}]", task, folder)
        for index, task in enumerate(spec.evaluation.tasks if spec.evaluation else [])
    ]
    histories = load_histories(spec, store, folder)
    with blaming("spec.clustering.embedder.model"):
        embedder = _pin_embedder(spec.clustering.embedder, folder)
    return Resolved(pool=pool, general=general, tasks=tasks, embedder=embedder, histories=histories)


def list_source(field: str, source: Source, folder: Path | None) -> list[ListedFile]:
    """The source's files, each of which has the columns that the source names."""
    needed = _needed_columns(source)
    with blaming(f"{field}.uri"):
        entries = list_data_files(source.uri, folder)
    for entry in entries:
        with blaming(f"{field}.uri"), files_at(entry.uri).open(entry.uri) as file:
            present = column_names(file, entry.uri, [column for _, column in needed])
        for setting, column in needed:
            if present is not None and column not in present:
                raise BadInputError(
                    f"{field}.{setting}: {entry.uri} has no column {column!r}; its columns are {', '.join(present)}"
                )
    return [ListedFile(uri=entry.uri, size=entry.size, etag=entry.etag) for entry in entries]


def _needed_columns(source: Source) -> list[tuple[str, str]]:
    """Each column, after the field that asks for it."""
    if isinstance(source, Task) and source.type != "text":
        return [("type", column) for column in CHOICE_COLUMNS] if source.type == "choice" else []
    needed = [("textColumn", source.text_column)]
    if isinstance(source, Pool) and source.domain_column:
        needed.append(("domainColumn", source.domain_column))
    return needed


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
    entries = list_files(uri, folder)
    root = uri if folder is None or in_bucket(uri) else str((folder / Path(uri).expanduser()).absolute())
    files = {}
    for entry in entries:
        with tempfile.TemporaryDirectory() as scratch:
            files_at(entry.uri).fetch(entry.uri, copy := Path(scratch, "file"))
            files[entry.uri.removeprefix(root).lstrip("/")] = PinnedFile(uri=entry.uri, sha256=sha256_of(copy))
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
