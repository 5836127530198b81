"""Records the identity of a round's outside inputs, and checks that they are what the spec says."""

import uuid
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from mixclimb.api.data import Embedder, Pool, Source
from mixclimb.api.evaluation import Task
from mixclimb.api.parts import WholeSpec, in_the_words_of, named_sources, translation_of, whole_spec
from mixclimb.api.resources import ArmSpec, Resource, RoundSpec, ShardSpec
from mixclimb.api.training import Model
from mixclimb.corpus.listing import list_files
from mixclimb.corpus.survey import checked_files
from mixclimb.driver.records import arm_checkpoints, load_setup
from mixclimb.errors import BadInputError, blaming
from mixclimb.evaluate.examples import COLUMNS
from mixclimb.extras import install_advice
from mixclimb.plan.setup import Setup, ShardSetup
from mixclimb.run.resolve.allowed_paths import places_in_use, refuse_other_namespaces
from mixclimb.run.resolve.command import pin_command
from mixclimb.run.resolve.export_folder import inspect_destination
from mixclimb.run.resolve.installations import Nanochat
from mixclimb.run.resolve.models import as_listed, is_folder, pin_hub_model, pin_small_model
from mixclimb.run.resolve.precision import precisions_of
from mixclimb.run.resolve.stored_exports import list_exports
from mixclimb.run.warm_start import load_histories
from mixclimb.steps.refs import EmbedderRef, HubModel, ListedFile
from mixclimb.steps.resolve import ModelInputs, Resolved
from mixclimb.store.store import Store


def inputs_of(resource: Resource, store: Store, folder: Path) -> Resolved | Setup | ShardSetup:
    """On one machine: what it reads itself, or else what its round has fixed for it."""
    spec = whole_spec(resource)
    return resolve_inputs(spec, resource.metadata.name, store, folder) if spec else load_setup(store, resource)


def resolve_inputs(spec: WholeSpec, name: str, store: Store, folder: Path | None) -> Resolved:
    """`folder` anchors relative paths. On a cluster there is none, and local paths are refused."""
    if folder is None:
        refuse_other_namespaces(spec, store)
    if isinstance(spec, ShardSpec):
        resolved = Resolved(looked=uuid.uuid4().hex, pool=list_source("spec.source", spec.source, folder, None))
    else:
        with in_the_words_of(spec):
            resolved = _resolve(spec if isinstance(spec, RoundSpec) else spec.as_round(), store, folder)
    if isinstance(spec, ArmSpec) or translation_of(spec) is None:
        return resolved
    from mixclimb.run.resolve.translation import resolve_translation  # It needs the translate extra.

    return resolved.model_copy(update={"translation": resolve_translation(spec, name, resolved, store, folder)})


def _resolve(spec: RoundSpec, store: Store, folder: Path | None) -> Resolved:
    sources, label_column = named_sources(spec), spec.clustering.label_column if spec.clustering else None
    files = {field: list_source(field, source, folder, label_column) for field, source in sources.items()}
    tasks = {field: source for field, source in sources.items() if isinstance(source, Task)}
    histories = load_histories(spec, store, folder)
    with blaming("spec.clustering.embedder.model"):
        embedder = _pin_embedder(spec.clustering.embedder, folder) if spec.clustering and not label_column else None
    with blaming("spec.export.uri"):
        occupied = places_in_use(spec, store, folder)
        destination = (
            inspect_destination(spec.export.uri, folder, occupied, store) if spec.export and spec.export.uri else None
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
        exports=list_exports(store) if spec.export else {},
    )


def list_source(field: str, source: Source | Task, folder: Path | None, label_column: str | None) -> list[ListedFile]:
    """The source's files, each of which has the columns that the spec names."""
    if source.uri is None:
        return []
    if isinstance(source, Task) and source.harness:
        with blaming(f"{field}.uri"):
            return as_listed(list_files(source.uri, folder))
    needed = _needed_columns(field, source, label_column)
    return as_listed(
        checked_files(source.uri, folder, needed, skip_damaged=source.skip_damaged, setting=f"{field}.uri")
    )


def _harness_version(askers: list[str]) -> str | None:
    if askers and not find_spec("lm_eval"):
        raise BadInputError(f"{askers[0]} needs lm-evaluation-harness: {install_advice('lm_eval')}")
    return version("lm_eval") if askers else None


def _pin_model(field: str, model: Model, store: Store, folder: Path | None) -> ModelInputs:
    base, checkpoints = model.base, list[HubModel | list[ListedFile]]()
    with blaming(f"{field}.base.{'arm' if base.arm else 'checkpoint'}"):
        for name in arm_checkpoints(store, base.arm) if base.arm else [base.checkpoint] if base.checkpoint else []:
            in_a_folder = model.backend == "nanochat" or is_folder(name, folder)
            checkpoints.append(as_listed(list_files(name, folder)) if in_a_folder else pin_hub_model(name))
    with blaming(f"{field}.command" if model.command else f"{field}.backend"):
        nanochat = Nanochat.here().identity() if model.backend == "nanochat" else None
        return ModelInputs(
            checkpoints=checkpoints,
            backend=pin_command(model.command, folder) if model.command else nanochat,
            precisions=precisions_of(model, store, trains_here=folder is not None),
        )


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
    return EmbedderRef(
        model=pin_small_model(embedder.model, folder),
        mode=embedder.mode,
        max_tokens=embedder.max_tokens,
        trust_remote_code=embedder.trust_remote_code,
    )
