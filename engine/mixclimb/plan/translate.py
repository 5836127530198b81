"""Plans a translation: the pilot, the shards, the filter and the output."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, chain, zip_longest

from mixclimb.api.controls import Stage
from mixclimb.api.resources import ShardSpec
from mixclimb.api.translation import Filter, ShardOf, Translation, TranslationSettings
from mixclimb.api.translation_findings import DocumentCounts, QualityFit, ShardOutcome, TranslationOutcome
from mixclimb.corpus.reading import Reading
from mixclimb.errors import BadInputError
from mixclimb.plan.plan import Child, ChildState, Plan, every
from mixclimb.plan.read import ScannedCorpus, plan_scans
from mixclimb.plan.setup import ShardSetup
from mixclimb.plan.sieve import plan_sieve
from mixclimb.steps import filter as filtering
from mixclimb.steps import translate
from mixclimb.steps.assemble import Assemble, Contents, Sink, part_name
from mixclimb.steps.base import Done
from mixclimb.steps.keys import key_of
from mixclimb.steps.read import Scan
from mixclimb.steps.refs import Artifact, ListedFile
from mixclimb.steps.resolve import Resolved, TranslationInputs
from mixclimb.steps.sieve import ScoredPart, Sieved
from mixclimb.store import paths
from mixclimb.translate.calibration import Calibration

CLUSTER_COLUMN = "cluster"

_PILOT_FILES = 8
_SAMPLES = 6
_COMET_MODEL = "Unbabel/wmt22-cometkiwi-da"

Pilot = tuple[translate.Method, Done[Calibration]]
Finished = dict[ShardOf, tuple[translate.Translate, Done[translate.Translated]]]


def plan_source(plan: Plan, files: list[ListedFile], reading: Reading, column: str) -> ScannedCorpus | None:
    stage: Stage = "translate" if files[0].sha256 else "read"
    return plan_scans(plan, files, lambda bundle: Scan(files=bundle, reading=reading, domain_column=column), stage)


def plan_shard(plan: Plan, spec: ShardSpec, inputs: Resolved) -> None:
    assert inputs.translation is not None
    if source := plan_source(plan, inputs.pool, Reading.of(spec.source), spec.cluster_column):
        planner = TranslationPlanner(plan, "spec", spec, inputs.translation, inputs.looked, source, seed=0)
        if pilot := planner.plan_pilot():
            setup, done = planner.plan_share(pilot, spec.shard, plan)
            plan.outcome = planner.plan_output({spec.shard: (setup.step, done)}) if done else None


def plan_pinned_shard(plan: Plan, setup: ShardSetup) -> None:
    """Plans one shard of a round, from the setup that the round fixed for it."""
    if done := _need_translation(plan, setup):
        plan.outcome = _shard_outcome(plan, [done])


def plan_translator(
    plan: Plan, settings: TranslationSettings, inputs: TranslationInputs
) -> translate.ChatRef | translate.SentenceModelRef | None:
    translator = settings.translator
    if every(plan.need(translate.Remember(sighting=each), "read") for each in inputs.sightings) is None:
        return None
    if inputs.model is None:
        return translate.ChatRef.of(translator, inputs.translator_weights)
    if (done := plan.need(translate.Quantise(model=inputs.model, languages=settings.languages), "read")) is None:
        return None
    files, accelerator = done.files_under(translate.MODEL), bool(settings.compute.devices)
    return translate.SentenceModelRef(
        files=files, prompting=done.results.as_trained(), beams=translator.beams, accelerator=accelerator
    )


@dataclass(frozen=True)
class TranslationPlanner:
    """Plans the translation of one corpus, from its pilot to its output."""

    plan: Plan
    field: str
    settings: TranslationSettings
    inputs: TranslationInputs
    resolve_id: str
    source: ScannedCorpus
    seed: int
    clusters: translate.Clusters | None = None
    """The clusters of every file, if they are not in a column."""

    def plan_children(self, translation: Translation, source_uri: str) -> TranslationOutcome | None:
        if (pilot := self.plan_pilot()) is None:
            return None
        self.plan.expected_steps["translate"] = translation.shards + 1
        shared = translation.model_dump(mode="json", include={"languages", "translator"}, exclude_defaults=True)
        finished, unfinished = Finished(), 0
        for index in range(translation.shards):
            of = ShardOf(index=index, count=translation.shards)
            key = pilot[1].manifest.step, of
            child_plan, (setup, done) = self.plan.plan_child(key, partial(self.plan_share, pilot, of))
            state: ChildState = "finished" if done else "running"
            spec = shared | {"source": {"uri": source_uri}, "shard": of.model_dump()}
            child = Child("TranslationShard", f"shard-{index:04}", setup, spec, state, tuple(child_plan.wanted))
            self.plan.adopt(child, child_plan)
            self.plan.setups.append(setup)
            if done:
                finished[of] = setup.step, done
            else:
                unfinished += 1
            # Those that wait their turn are not planned, since there may be thousands, unless it is to read them all.
            if unfinished == translation.parallelism and not self.plan.unread:
                break
        return None if unfinished else self.plan_output(finished)

    def plan_share(self, pilot: Pilot, of: ShardOf, plan: Plan) -> tuple[ShardSetup, Done[translate.Translated] | None]:
        step = translate.Translate(
            method=pilot[0],
            share=self.share(of)[0],
            calibration=pilot[1].results,
            max_quarantined_share=self.settings.max_quarantined_share,
            edition=plan.edition("translate"),
        )
        setup = ShardSetup(step=step, compute=self.settings.compute)
        return setup, _need_translation(plan, setup)

    def plan_pilot(self) -> Pilot | None:
        if not (shards := [each.shard for each in self.source.corpus.shards]):
            raise BadInputError(f"there is no document with text in {self.source.reading.text_column!r} to translate")
        if (model := plan_translator(self.plan, self.settings, self.inputs)) is None:
            return None
        languages, chunking = self.settings.languages, self.settings.chunking
        method = translate.Method(model=model, languages=languages, chunking=chunking, reading=self.source.reading)
        step = translate.Calibrate(method=method, shards=shards[:: math.ceil(len(shards) / _PILOT_FILES)])
        done = self.plan.need(step, "translate", self.settings.compute)
        return (method, done) if done else None

    def share(self, of: ShardOf) -> tuple[translate.Share, slice]:
        """Returns a shard's stretch of the text, and its files' numbers. The stretches are equal, and tile the text."""
        ends, first_files = self._bundle_edges
        start, end = ends[-1] * of.index // of.count, ends[-1] * (of.index + 1) // of.count
        first, last = bisect_right(ends, start) - 1, bisect_left(ends, end)
        files = slice(first_files[first], first_files[last])
        shards = [each.model_copy(update={"leaks": None}) for each in self.source.corpus.shards[files]]
        return translate.Share(shards=shards, start=start - ends[first], end=end - ends[first]), files

    @cached_property
    def _bundle_edges(self) -> tuple[list[int], list[int]]:
        results = [bundle.results for bundle in self.source.bundles]
        return [0, *accumulate(each.bytes for each in results)], [0, *accumulate(len(each.shards) for each in results)]

    def plan_output(self, finished: Finished) -> TranslationOutcome | None:
        parts = []
        for step, done in finished.values():
            entries, texts = done.file(translate.ENTRIES), done.file(translate.TEXTS)
            parts.append(
                translate.TranslatedShare(share=step.share, reading=step.method.reading, entries=entries, texts=texts)
            )
        whole = self.clusters or translate.Clusters(files=self.source.columns)
        clusters = [whole.model_copy(update={"files": whole.files[self.share(of)[1]]}) for of in finished]
        scores, fit = list[Artifact](), None
        splits = self.settings.filter.splits if self.settings.filter else []
        if self.settings.filter:
            if (scored := self._plan_scores(self.settings.filter, parts, clusters)) is None:
                return None
            scores, fit = scored
        scored_parts = [
            ScoredPart(part=part, clusters=of, scores=score) for part, of, score in zip_longest(parts, clusters, scores)
        ]
        documents = [done.results.documents for _, done in finished.values()]
        if (sieved := plan_sieve(self.plan, scored_parts, documents, splits, self.settings.output.compute)) is None:
            return None
        sinks = [
            Sink(folder=_folder(split.threshold), threshold=split.threshold, last_lot=lot)
            for split, lot in zip(sieved.splits, sieved.last_lots, strict=True)
        ]
        contents = (
            Contents(part=part.with_partitions(), scores=score, sinks=sinks, format=self.settings.output.format, of=of)
            for of, part, score in zip_longest(finished, parts, scores)
        )
        return self._outcome(finished, sieved, fit) if every(map(self._plan_files, contents)) else None

    def _plan_scores(
        self, wanted: Filter, parts: list[translate.TranslatedShare], clusters: list[translate.Clusters]
    ) -> tuple[list[Artifact], QualityFit] | None:
        plan, languages, compute = self.plan, self.settings.languages, self.settings.output.compute
        count, labelled = math.ceil(wanted.pilot / len(parts)), self.inputs.labels
        shortlists = []
        for part, of in zip(parts, clusters, strict=True):
            names = part.share.names if wanted.labels.method == "file" else None
            shortlists.append(filtering.Shortlist(part=part, clusters=of, count=count, labelled=labelled, names=names))
        if (drawn := every(plan.need(step, "filter", compute) for step in shortlists)) is None:
            return None
        if (pilots := self._plan_labels(wanted, [done.file(filtering.PILOT) for done in drawn])) is None:
            return None
        with_source = wanted.features == "both"
        step = filtering.Imitate(pilots=pilots, language=languages.target, with_source=with_source, seed=self.seed)
        if (fitted := plan.need(step, "filter", compute)) is None:
            return None
        model = fitted.file(filtering.QUALITY_MODEL)
        score = partial(filtering.Score, model=model, language=languages.target, with_source=with_source)
        scored = every(plan.need(score(part=part), "filter", compute) for part in parts)
        return ([done.file(filtering.SCORES) for done in scored], fitted.results) if scored else None

    def _plan_labels(self, wanted: Filter, pilots: list[Artifact]) -> list[Artifact] | None:
        labels = wanted.labels
        if labels.uri:
            return pilots
        if labels.method == "file":
            if done := self.plan.need(filtering.Gather(pilots=pilots), "filter"):
                raise BadInputError(
                    f"{self.field}.filter.labels.uri: the pilot is in {self.plan.uri(done.file(filtering.PILOT).path)};"
                    " give each row a score from 0 to 1, and name that file here"
                )
            return None
        judge = filtering.JudgeRef.of(labels, self.inputs.judge_weights) if labels.method == "judge" else None
        labeller = judge or labels.model or _COMET_MODEL
        accelerator = bool(labels.compute.devices)
        step = filtering.Grade(
            pilots=pilots, labeller=labeller, languages=self.settings.languages, accelerator=accelerator
        )
        done = self.plan.need(step, "filter", labels.compute)
        return [done.file(filtering.PILOT)] if done else None

    def _plan_files(self, contents: Contents) -> bool | None:
        folder, digest = self.inputs.outlet, key_of(contents, self.plan.edition("filter"))
        held, writer = folder.holds.get(part_name(contents.of), (None, ""))
        if held == digest and not folder.stale:
            self.plan.finished[writer] = "filter"
            return True
        # Of a round's shards, only the first clears away what another number of shards left.
        clears = contents.of.index == 0 or not isinstance(self.settings, Translation)
        own = folder.model_copy(update={"holds": {}, "stale": folder.stale if clears else []})
        step = Assemble(contents=contents, digest=digest, outlet=own, looked=self.resolve_id)
        return True if self.plan.need(step, "filter", self.settings.output.compute) else None

    def _outcome(self, finished: Finished, sieved: Sieved, fit: QualityFit | None) -> TranslationOutcome:
        done = [each for _, each in finished.values()]
        splits = [
            split.model_copy(update={"output": f"{self.inputs.outlet.uri}/{_folder(split.threshold)}".rstrip("/")})
            for split in sieved.splits
        ]
        # Each shard's first sample, before any shard's second.
        samples = list(filter(None, chain(*zip_longest(*(each.results.samples for each in done)))))
        passed = [each for each in samples if not each.reason]
        quarantined = [each for each in samples if each.reason]
        return TranslationOutcome(
            **dict(_shard_outcome(self.plan, done)) | {"documents": splits[0].documents},
            output=splits[0].output,
            source=self.source.account,
            alpha=next(iter(finished.values()))[0].calibration.alpha,
            splits=splits,
            buckets=sieved.buckets,
            quality=fit,
            samples=passed[:_SAMPLES] + quarantined[:_SAMPLES],
        )


def _folder(threshold: float | None) -> str:
    if threshold is None:
        return ""
    return f"min-{threshold:.2f}" if round(threshold, 2) == threshold else f"min-{threshold}"


def _need_translation(plan: Plan, setup: ShardSetup) -> Done[translate.Translated] | None:
    step = setup.step.changed(edition=plan.edition("translate") or setup.step.edition)
    done = plan.need(step, "translate", setup.compute)
    if done and done.results.names != step.share.names:
        return plan.need(step.changed(names=step.share.names), "translate", setup.compute)
    if done is None:
        plan.journals.update(step.journal_of(each.shard) for each in step.share.shards)
        plan.journals.add(paths.STEP.format(step=step.earlier))
    return done


def _shard_outcome(plan: Plan, done: list[Done[translate.Translated]]) -> ShardOutcome:
    reasons = sum((Counter(each.results.reasons) for each in done), Counter[str]())
    read, quarantined = sum(each.results.documents for each in done), reasons.total()
    return ShardOutcome(
        documents=DocumentCounts(read=read, kept=read - quarantined, filtered=0, quarantined=quarantined),
        reasons=dict(reasons.most_common()),
        quarantine=[plan.uri(each.file(translate.QUARANTINE).path) for each in done if each.results.reasons],
    )
