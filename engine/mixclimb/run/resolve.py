"""Records the identity of a round's outside inputs, and checks that they are what the spec says."""

import tempfile
import uuid
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from mixclimb.api.data import Embedder, Pool, Source
from mixclimb.api.evaluation import Task
from mixclimb.api.fields import in_bucket
from mixclimb.api.resources import ArmSpec, RoundSpec, in_the_words_of, named_sources
from mixclimb.api.training import Model
from mixclimb.corpus.listing import list_files, reach_of
from mixclimb.corpus.survey import checked_files
from mixclimb.errors import BadInputError, RunError, blaming
from mixclimb.evaluate.examples import COLUMNS
from mixclimb.plan.inputs import EmbedderRef, HubModel, ListedFile, ModelInputs, PinnedFile, Resolved
from mixclimb.plan.records import arm_checkpoints
from mixclimb.run.destination import inspect_destination
from mixclimb.run.installations import Nanochat, pin_command
from mixclimb.run.warm_start import load_histories
from mixclimb.store.files import Entry, sha256_of
from mixclimb.store.locate import files_at
from mixclimb.store.store import Store

_MODEL_MARKERS = ("modules.json", "config.json")


def resolve(spec: RoundSpec | ArmSpec, store: Store, folder: Path | None) -> Resolved:
    """`folder` anchors relative paths. On a cluster there is none, and local paths are refused."""
    with in_the_words_of(spec):
        return _resolve(spec if isinstance(spec, RoundSpec) else spec.as_round(), store, folder)


def _resolve(spec: RoundSpec, store: Store, folder: Path | None) -> Resolved:
    sources, label_column = named_sources(spec), spec.clustering.label_column if spec.clustering else None
    files = {field: list_source(field, source, folder, label_column) for field, source in sources.items()}
    tasks = {field: source for field, source in sources.items() if isinstance(source, Task)}
    histories = load_histories(spec, store, folder)
    with blaming("spec.clustering.embedder.model"):
        embedder = _pin_embedder(spec.clustering.embedder, folder) if spec.clustering and not label_column else None
    with blaming("spec.export.uri"):
        occupied = [store.root, *(reach_of(source.uri, folder) for source in sources.values() if source.uri)]
        destination = (
            inspect_destination(spec.export.uri, folder, occupied) if spec.export and spec.export.uri else None
        )
    return Resolved(
        pool=files["spec.pool"],
        general=files.get("spec.general", []),
        tasks={task.name: files[field] for field, task in tasks.items()},
        harness=_harness_version([field for field, task in tasks.items() if task.harness]),
        models={section: _pin_model(f"spec.{section}", model, store, folder) for section, model in spec.models.items()},
        looked=uuid.uuid4().hex,
        embedder=embedder,
        histories=histories,
        destination=destination,
    )


def list_source(field: str, source: Source | Task, folder: Path | None, label_column: str | None) -> list[ListedFile]:
    """The source's files, each of which has the columns that the spec names."""
    if source.uri is None:
        return []
    if isinstance(source, Task) and source.harness:
        with blaming(f"{field}.uri"):
            return _listed(list_files(source.uri, folder))
    needed = _needed_columns(field, source, label_column)
    return _listed(checked_files(source.uri, folder, needed, skip_damaged=source.skip_damaged, setting=f"{field}.uri"))


def _listed(entries: dict[str, Entry]) -> list[ListedFile]:
    return [ListedFile(uri=entry.uri, name=name, size=entry.size, etag=entry.etag) for name, entry in entries.items()]


def _harness_version(askers: list[str]) -> str | None:
    if askers and not find_spec("lm_eval"):
        raise BadInputError(
            f"{askers[0]} needs lm-evaluation-harness; in mixclimb's source folder, run: pip install '.[harness]'"
        )
    return version("lm_eval") if askers else None


def _pin_model(field: str, model: Model, store: Store, folder: Path | None) -> ModelInputs:
    base, checkpoints = model.base, list[HubModel | list[ListedFile]]()
    with blaming(f"{field}.base.{'arm' if base.arm else 'checkpoint'}"):
        for name in arm_checkpoints(store, base.arm) if base.arm else [base.checkpoint] if base.checkpoint else []:
            is_folder = model.backend == "nanochat" or _is_folder(name, folder)
            checkpoints.append(_listed(list_files(name, folder)) if is_folder else _pin_hub_model(name))
    with blaming(f"{field}.command" if model.command else f"{field}.backend"):
        nanochat = Nanochat.here().identity() if model.backend == "nanochat" else None
        return ModelInputs(
            checkpoints=checkpoints, backend=pin_command(model.command, folder) if model.command else nanochat
        )


def _is_folder(name: str, folder: Path | None) -> bool:
    return in_bucket(name) or name.startswith((".", "/", "~")) or (folder is not None and (folder / name).is_dir())


def _needed_columns(field: str, source: Source | Task, label_column: str | None) -> dict[str, str]:
    """Each column, and the field that asks for it."""
    if isinstance(source, Task) and source.type != "text":
        return dict.fromkeys(COLUMNS[source.type], f"{field}.type")
    needed: dict[str | None, str] = {source.text_column: f"{field}.textColumn"}
    if isinstance(source, Pool):
        needed |= {source.domain_column: f"{field}.domainColumn", label_column: "spec.clustering.labelColumn"}
        needed |= dict.fromkeys(source.quality.columns if source.quality else (), f"{field}.quality.columns")
    return {column: asker for column, asker in needed.items() if column}


def _pin_embedder(embedder: Embedder, folder: Path | None) -> EmbedderRef:
    name = embedder.model
    return EmbedderRef(
        model=_pin_folder(name, folder) if _is_folder(name, folder) else _pin_hub_model(name),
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
