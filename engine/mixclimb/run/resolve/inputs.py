"""Records the identity of a round's outside inputs, and checks that they are what the spec says."""

import uuid
from collections.abc import Collection
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, assert_never

from mixclimb.api.data import Embedder, NamedSource, PoolSource, Source
from mixclimb.api.evaluation import Task
from mixclimb.api.parts import StandaloneSpec, models_of, named_sources, standalone_spec, translation_of
from mixclimb.api.resources import ArmSpec, Resource, RoundSpec, ShardSpec
from mixclimb.api.training import Model
from mixclimb.corpus.columns import require_in_some_file
from mixclimb.corpus.listing import list_data_files, list_files
from mixclimb.corpus.survey import checked_files
from mixclimb.driver.records import arm_checkpoints, load_setup
from mixclimb.errors import BadInputError, blaming
from mixclimb.evaluate.examples import COLUMNS
from mixclimb.extras import install_advice
from mixclimb.plan.keep import filed_under
from mixclimb.plan.setup import Setup, ShardSetup
from mixclimb.run.resolve.allowed_paths import places_in_use, refuse_other_namespaces
from mixclimb.run.resolve.command import pin_command
from mixclimb.run.resolve.export_folder import inspect_export_folder
from mixclimb.run.resolve.first_code import dated_by_content
from mixclimb.run.resolve.installations import NanochatInstallation
from mixclimb.run.resolve.kept import load_kept
from mixclimb.run.resolve.models import as_listed, is_folder, pin_hub_model, pin_small_model
from mixclimb.run.resolve.precision import precisions_of
from mixclimb.run.resolve.stored_exports import list_exports
from mixclimb.run.resolve.translation_folder import refuse_unfinished
from mixclimb.run.resolve.warm_start import load_histories
from mixclimb.steps.export import may_hold_tokenizer
from mixclimb.steps.refs import BackendRef, EmbedderRef, HubModel, ListedFile
from mixclimb.steps.resolve import ModelInputs, Resolved
from mixclimb.store.store import Store


def inputs_of(resource: Resource, store: Store, folder: Path) -> Resolved | Setup | ShardSetup:
    """Resolves a resource's inputs on this machine or, for a child of a round, loads the round's setup."""
    spec = standalone_spec(resource)
    return resolve_inputs(spec, resource.metadata.name, store, folder) if spec else load_setup(store, resource)


def resolve_inputs(spec: StandaloneSpec, name: str, store: Store, folder: Path | None) -> Resolved:
    """Lists and checks a spec's inputs. `folder` anchors relative paths; a cluster has none, and no local paths."""
    if folder is None:
        refuse_other_namespaces(spec, store)
    clustering = spec.clustering if isinstance(spec, RoundSpec) else None
    sources, label_column = named_sources(spec), clustering.label_column if clustering else None
    kept = load_kept(spec.keep, name, store) if isinstance(spec, RoundSpec) and spec.keep else None
    checked = kept.listings if kept else []
    files = {field: list_source(field, source, folder, label_column, checked) for field, source in sources.items()}
    corpora = {field: source for field, source in sources.items() if isinstance(source, Source)}
    for field, source in sources.items():
        if source.uri and not source.uri.endswith(tuple(file.name for file in files[field])):
            with blaming(f"{field}.uri"):
                refuse_unfinished([file.uri for file in files[field]], store)
    tasks = {field: source for field, source in sources.items() if isinstance(source, Task)}
    of_a_round = _resolve_round(spec, store, folder) if isinstance(spec, RoundSpec) else {}
    models = zip([] if isinstance(spec, ShardSpec) else spec.models, models_of(spec).items(), strict=True)
    resolved = Resolved(
        pool=_pool_files(spec, files),
        general=files.get("spec.general", []),
        tasks={task.name: files[field] for field, task in tasks.items()},
        harness=_harness_version([field for field, task in tasks.items() if task.harness]),
        models={section: _pin_model(field, model, store, folder) for section, (field, model) in models},
        kept=kept,
        listings=[_listing_digest(files[field], field, source, label_column) for field, source in corpora.items()],
        looked=uuid.uuid4().hex,
        **of_a_round,
    )
    if isinstance(spec, ArmSpec) or translation_of(spec) is None:
        return resolved
    from mixclimb.run.resolve.translation import resolve_translation  # It needs the translate extra.

    return resolved.model_copy(update={"translation": resolve_translation(spec, name, resolved, store, folder)})


def _pool_files(spec: StandaloneSpec, files: dict[str, list[ListedFile]]) -> list[ListedFile]:
    if not isinstance(spec, RoundSpec) or spec.pool.sources is None:
        return files.get("spec.pool") or files.get("spec.data") or files["spec.source"]
    named = zip(spec.pool.parts, spec.pool.sources, strict=True)
    return [file.model_copy(update={"name": f"{of.name}/{file.name}"}) for field, of in named for file in files[field]]


def _resolve_round(spec: RoundSpec, store: Store, folder: Path | None) -> dict[str, Any]:
    """Returns the fields of `Resolved` that only a round has."""
    found: dict[str, Any] = {"histories": load_histories(spec, store, folder)}
    if spec.clustering and spec.embeds:
        with blaming("spec.clustering.embedder.model"):
            found["embedder"] = _pin_embedder(spec.clustering.embedder, folder)
    if spec.export and spec.export.uri:
        with blaming("spec.export.uri"):
            occupied = places_in_use(spec, store, folder)
            found["destination"] = inspect_export_folder(spec.export.uri, folder, occupied, store)
    if spec.export and spec.export.tokenizer:
        with blaming("spec.export.tokenizer"):
            found["export_tokenizer"] = _pin_tokenizer(spec.export.tokenizer, folder)
    return found | {"stored_exports": list_exports(store) if spec.export else {}}


def _pin_tokenizer(name: str, folder: Path | None) -> HubModel | list[ListedFile]:
    if not is_folder(name, folder):
        return pin_hub_model(name)
    return [file for file in as_listed(list_files(name, folder)) if may_hold_tokenizer(file.name)]


def list_source(
    field: str, source: Source | Task, folder: Path | None, label_column: str | None, checked: Collection[str] = ()
) -> list[ListedFile]:
    """Lists a source's files, and checks that they have the columns that the spec names, unless that was `checked`."""
    if source.uri is None:
        return []
    setting = f"{field}.uri"
    if isinstance(source, Task) and source.harness:
        with blaming(setting):
            return as_listed(list_files(source.uri, folder))
    if checked and isinstance(source, Source):
        with blaming(setting):
            files = as_listed(list_data_files(source.uri, folder))
        if _listing_digest(files, field, source, label_column) in checked:
            return files
    needed = _needed_columns(field, source, label_column)
    in_each = {source.text_column: f"{field}.textColumn"} if isinstance(source, NamedSource) else needed
    entries = checked_files(source.uri, folder, in_each, skip_damaged=source.skip_damaged, setting=setting)
    in_some = {column: asker for column, asker in needed.items() if column not in in_each}
    require_in_some_file(entries, in_some, skip_damaged=source.skip_damaged)
    return as_listed(entries)


def _listing_digest(files: list[ListedFile], field: str, source: Source, label_column: str | None) -> str:
    columns = list(_needed_columns(field, source, label_column))
    return filed_under(isinstance(source, NamedSource), source.skip_damaged, columns, *files)


def _harness_version(askers: list[str]) -> str | None:
    if askers and not find_spec("lm_eval"):
        raise BadInputError(f"{askers[0]} needs lm-evaluation-harness: {install_advice('lm_eval')}")
    return version("lm_eval") if askers else None


def _pin_model(field: str, model: Model, store: Store, folder: Path | None) -> ModelInputs:
    base, checkpoints = model.base, list[HubModel | list[ListedFile]]()
    with blaming(f"{field}.base.{'arm' if base.arm else 'checkpoint'}"):
        named = [base.checkpoint] if base.checkpoint else []
        for name in arm_checkpoints(store, base.arm) if base.arm else named:
            in_a_folder = model.backend == "nanochat" or is_folder(name, folder)
            checkpoints.append(as_listed(list_files(name, folder)) if in_a_folder else pin_hub_model(name))
    with blaming(f"{field}.command" if model.command else f"{field}.backend"):
        backend = _pin_backend(model, store, folder)
    precisions = precisions_of(model, store, trains_here=folder is not None)
    return ModelInputs(checkpoints=checkpoints, backend=backend, precisions=precisions)


def _pin_backend(model: Model, store: Store, folder: Path | None) -> BackendRef | None:
    match model.backend:
        case "builtin":
            return None
        case "command":
            return dated_by_content(pin_command(model.command or [], folder), store)
        case "nanochat":
            installation = NanochatInstallation.here()
            installation.check(model.compute.devices)
            return installation.identity()
    assert_never(model.backend)


def _needed_columns(field: str, source: Source | Task, label_column: str | None) -> dict[str, str]:
    """Maps each column that a source must have to the field that asks for it."""
    if isinstance(source, Task) and source.type != "text":
        return dict.fromkeys(COLUMNS[source.type], f"{field}.type")
    needed: dict[str | None, str] = {source.text_column: f"{field}.textColumn"}
    if isinstance(source, PoolSource):
        needed |= {source.domain_column: f"{field}.domainColumn", label_column: "spec.clustering.labelColumn"}
        needed |= dict.fromkeys(source.quality.columns if source.quality else (), f"{field}.quality.columns")
    if isinstance(source, NamedSource):
        needed |= dict.fromkeys(source.label_columns or (), f"{field}.labelColumns")
        needed |= dict.fromkeys(source.quantile_columns, f"{field}.quantiles")
    return {column: asker for column, asker in needed.items() if column is not None}


def _pin_embedder(embedder: Embedder, folder: Path | None) -> EmbedderRef:
    return EmbedderRef(
        model=pin_small_model(embedder.model, folder),
        mode=embedder.mode,
        max_tokens=embedder.max_tokens,
        trust_remote_code=embedder.trust_remote_code,
        options=embedder.options or None,
    )
