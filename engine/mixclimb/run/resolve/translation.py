"""Records what a translation reads beside its corpus, and checks the folder that it will write to."""

import asyncio
import hashlib
import json
from collections.abc import Collection
from pathlib import Path

from mixclimb.api.data import Pool, Source
from mixclimb.api.parts import translation_of
from mixclimb.api.resources import RoundSpec, ShardSpec
from mixclimb.api.translation import Languages, Served, TranslationSettings
from mixclimb.corpus.listing import absolute, list_files
from mixclimb.environment import JUDGE_KEY_VARIABLE, TRANSLATOR_KEY_VARIABLE
from mixclimb.errors import BadInputError, UnavailableError, blaming
from mixclimb.run.resolve.allowed_paths import places_in_use, refuse_overlap
from mixclimb.run.resolve.installations import comet_python
from mixclimb.run.resolve.models import as_listed, pin_small_model
from mixclimb.run.resolve.translation_folder import inspect_translation_folder
from mixclimb.run.runtime.served import WeightsRecord
from mixclimb.steps.assemble import TranslationFolder
from mixclimb.steps.filter import JudgeRef
from mixclimb.steps.keys import key_of
from mixclimb.steps.resolve import Resolved, TranslationInputs
from mixclimb.steps.translate import ChatRef, ObservedWeights
from mixclimb.store import paths
from mixclimb.store.store import Store
from mixclimb.translate.languages import english_name
from mixclimb.translate.server import connect

_ASKING_SECONDS = 15


def resolve_translation(
    spec: RoundSpec | ShardSpec, name: str, resolved: Resolved, store: Store, folder: Path | None
) -> TranslationInputs:
    found = translation_of(spec)
    assert found is not None
    field, settings = found
    translator, labels = settings.translator, settings.filter.labels if settings.filter else None
    with blaming(f"{field}.languages"):
        pair = " to ".join(map(english_name, (settings.languages.source, settings.languages.target)))
    with blaming(f"{field}.translator.model"):
        model = None if translator.endpoint else pin_small_model(translator.model, folder)
    with blaming(f"{field}.filter.labels"):
        labelled = as_listed(list_files(labels.uri, folder)) if labels and labels.uri else []
        # On a cluster, the step that needs it has an image of its own.
        if labels and labels.method == "cometkiwi" and folder is not None:
            comet_python()
    translator_weights, judge_weights, sightings = None, None, list[ObservedWeights]()
    if translator.endpoint:
        translator_weights, sightings = _weights(ChatRef.of(translator), settings.languages, store, resolved.looked)
    if labels and labels.endpoint:
        judge_weights, of_the_judge = _weights(JudgeRef.of(labels), settings.languages, store, resolved.looked)
        sightings += of_the_judge
    with blaming(f"{field}.output.uri"):
        weights = [each for each in (translator_weights, judge_weights) if each]
        output = _translation_folder(spec, settings, name, pair, weights, resolved, store, folder)
    return TranslationInputs(
        model=model,
        labels=labelled,
        outlet=output,
        translator_weights=translator_weights,
        judge_weights=judge_weights,
        sightings=sightings,
    )


def _weights(
    model: ChatRef | JudgeRef, languages: Languages, store: Store, listing_id: str
) -> tuple[str | None, list[ObservedWeights]]:
    """Asks a server for its weights. Returns what marks them in keys, and a sighting if they are news to the store."""
    record = WeightsRecord(store, model.use(languages), str(model.server.endpoint))
    last = record.last
    key_variable = TRANSLATOR_KEY_VARIABLE if isinstance(model, ChatRef) else JUDGE_KEY_VARIABLE

    async def ask() -> str | None:
        async with connect(model.server, model.name, key_variable, model.options) as server:
            return await asyncio.wait_for(server.weights_before_any_reply(last), _ASKING_SECONDS)

    try:
        weights = asyncio.run(ask())
    except (TimeoutError, UnavailableError, BadInputError):
        # A finished translation needs no server. Any step that does need it asks again, and names the cause.
        weights = None
    in_keys = record.in_keys(weights)
    if weights is None or weights == last:
        return in_keys, []
    seen = ObservedWeights(
        use=record.use, endpoint=record.endpoint, weights=weights, in_keys=in_keys, looked=listing_id
    )
    return in_keys, [seen]


def _translation_folder(
    spec: RoundSpec | ShardSpec,
    settings: TranslationSettings,
    name: str,
    pair: str,
    weights: list[str],
    resolved: Resolved,
    store: Store,
    folder: Path | None,
) -> TranslationFolder:
    if isinstance(spec, ShardSpec):
        owners, source, only, count = [f"TranslationShard {name}"], spec.source, spec.shard, spec.shard.count
    else:
        assert spec.translation is not None
        owners, source, only, count = [f"MixtureRound {name}"], spec.pool, None, spec.translation.shards
    corpora: Collection[Source] = source.parts.values() if isinstance(source, Pool) else [source]
    # What a search exports is its own round's alone.
    if not resolved.models:
        places = ", ".join(absolute(each.uri, folder) for each in corpora)
        owners.append(f"{places}, from {pair} by {settings.translator.model}")
    corpus = hashlib.sha256(json.dumps([(file.name, file.size) for file in resolved.pool]).encode()).hexdigest()
    if settings.output.uri:
        place, export = Store(absolute(settings.output.uri, folder), role="the output"), resolved.destination
        refuse_overlap(place, [*places_in_use(spec, store, folder), *([export.uri] if export else [])])
        return inspect_translation_folder(place, store, owners, corpus, count, only)
    # A folder for each corpus and each way to translate it, so that no other run replaces what a user was given.
    fields = {"languages", "chunking", "filter", "output", "shard", "shards"}
    ways = settings.model_dump(mode="json", include=fields, exclude={"output": {"compute"}})
    model = settings.translator.model_dump(exclude=set(Served.model_fields))
    parts = [owners[-1], ways, model, *(each.text_column for each in corpora), *map(key_of, resolved.pool), *weights]
    identity = json.dumps(parts, sort_keys=True)
    place = Store(store.uri(paths.TRANSLATION.format(key=hashlib.sha256(identity.encode()).hexdigest()[:32])))
    return inspect_translation_folder(place, store, owners, corpus, count, only)
