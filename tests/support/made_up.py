"""Answers the steps of a plan with made-up results, so that the planner can be tested without any real work.

As in a real store, a file's digest follows from what its step reads. So a step that is done again writes the same
files, and a deeper deck begins with the blocks of a shallower one.
"""

import hashlib
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import product

from mixclimb.api.load import parse_resource
from mixclimb.api.parts import named_sources, translation_of
from mixclimb.export.formats import format_of, shard_name
from mixclimb.mixture.bands import RANKS
from mixclimb.mixture.blocks import block_path, block_spans
from mixclimb.plan.plan import Plan
from mixclimb.plan.resource import plan_resource
from mixclimb.run.handlers.search import judge
from mixclimb.steps import (
    census,
    cluster,
    decks,
    embed,
    focus,
    read,
    samples,
    search,
    sources,
    tasks,
    train,
    translate,
)
from mixclimb.steps.assemble import TranslationFolder
from mixclimb.steps.deliver import ExportFolder
from mixclimb.steps.filter import PILOT, QUALITY_MODEL, SCORES
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import (
    Argument,
    CommandRef,
    EmbedderRef,
    HubModel,
    ListedFile,
    NanochatRef,
    Precisions,
    shard_file,
)
from mixclimb.steps.resolve import ModelInputs, Resolved, TranslationInputs
from mixclimb.steps.sieve import COUNTS, HISTOGRAMS, NAMES
from mixclimb.store.records import Manifest, StoredFile

FILE_BYTES, FILE_DOCUMENTS = 4_000_000, 1000
GROUP_TOKENS = 1_000_000
"""What every cluster, and the general data, can supply."""

_GROUPS_IN = {}
"""How many groups each file of samples has, by its digest."""
_CHECKPOINT = [f"{train.CHECKPOINT}/config.json", f"{train.CHECKPOINT}/model.safetensors"]


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def listed(uri, count=1, etag="1"):
    """Lists files that are each large enough for a scan of their own. Their content follows from their URIs."""
    return [ListedFile(uri=f"{uri}/{at}.jsonl", name=f"{at}.jsonl", size=FILE_BYTES, etag=etag) for at in range(count)]


def pool_files(spec, count):
    """Lists this many files of a spec's pool or data, or of each of its named sources."""
    corpus = getattr(spec, "pool", None) or getattr(spec, "data", None) or spec.source
    if corpus.uri:
        return listed(corpus.uri, count)
    files = ((each.name, file) for each in corpus.sources for file in listed(each.uri, count))
    return [file.model_copy(update={"name": f"{name}/{file.name}"}) for name, file in files]


def small_step(name="uniform"):
    """Returns a real step that reads no file and takes no time. Each name gives another."""
    runs = [[{"tasks": [{"loss": loss}], "examples": None} for loss in arm] for arm in ([1.5, 1.25], [1.75, 2])]
    tasks = [("task", {"weight": 1, "examples": 1, "chance": 0})]
    settings = {"baselines": [name], "objective": "loss", "tasks": tasks, "guards": {}, "max_seeds": None}
    return search.Judge(arms=list(zip(["found", name], runs, strict=True)), **settings)


def resolved(spec):
    """Makes up what resolving would find for a spec: two files of its pool or data, and one of every other source."""
    named = named_sources(spec)
    found = {
        "pool": pool_files(spec, 2),
        "tasks": {task.name: listed(task.uri) for name, task in named.items() if name.startswith("spec.evaluation")},
        "models": {section: _model_inputs(model) for section, model in getattr(spec, "models", {}).items()},
    }
    if "spec.general" in named:
        found["general"] = listed(spec.general.uri)
    if (clustering := getattr(spec, "clustering", None)) and spec.embeds:
        model = HubModel(name=clustering.embedder.model, revision="1")
        found["embedder"] = EmbedderRef(**dict(clustering.embedder) | {"model": model})
    if getattr(spec, "export", None) and spec.export.uri:
        found["destination"] = ExportFolder(uri=spec.export.uri, round=None, holds=None)
    if translation_of(spec):
        folder = TranslationFolder(uri="translated", owners=[], corpus="", holds={}, stale=[])
        found["translation"] = TranslationInputs(model=None, labels=[], outlet=folder)
    return Resolved(looked="now", **found)


def _model_inputs(model):
    arguments = [Argument(word=word, identity=word, file=None, digest=None) for word in model.command or []]
    backends = {
        "builtin": None,
        "command": CommandRef(arguments=arguments, folder="."),
        "nanochat": NanochatRef(commit="commit", tokenizer="tokenizer", tasks="tasks"),
    }
    return ModelInputs(
        checkpoints=[listed(model.base.checkpoint)] if model.base.checkpoint else [],
        backend=backends[model.backend],
        precisions=Precisions(training="float32", scoring="float32", on_cpus="float32"),
    )


@dataclass
class MadeUpStore:
    manifests: dict = field(default_factory=dict)
    failures: dict = field(default_factory=dict)
    done: list = field(default_factory=list)
    """The work of the last `run`, in its order."""

    @property
    def ran(self):
        return Counter(work.step.kind for work in self.done)

    def plan(self, document, editions=None, memo=None, **inputs):
        """Plans once. `inputs` replace fields of what resolving found."""
        resource = parse_resource(document)
        plan = Plan(self.manifests.get, "store", self.failures, {} if memo is None else memo, editions or {})
        plan_resource(plan, resource, resolved(resource.spec).model_copy(update=inputs))
        return plan

    def run(self, document, until=None, **options):
        """Answers steps until only failed ones are wanted, or one of the kind `until` is, and returns that plan."""
        self.done, memo = [], {}
        while True:
            plan = self.plan(document, memo=memo, **options)
            wanted = [work for step, work in plan.wanted.items() if step not in self.failures]
            if not wanted or any(work.step.kind == until for work in wanted):
                return plan
            for work in wanted:
                self.answer(work.step)
            self.done += wanted

    def answer(self, step, **results):
        """Stores a manifest for the step. `results` replace fields of the made-up ones."""
        content = step.changed(edition=0).id
        made_up, files = _answer(step, random.Random(content))
        if not isinstance(files, dict):
            files = {name: digest(content, name) for name in files}
        self.manifests[step.id] = Manifest(
            step=step.id,
            attempt="a",
            files={name: StoredFile(sha256=sha256, size=FILE_BYTES) for name, sha256 in files.items()},
            results=made_up | results,
            started=datetime(2026, 1, 1, tzinfo=UTC),
            seconds=1,
            device="cpu",
            engine="0",
        )


def _answer(step, draw):
    """Returns a step's results, and the names of its files, with their digests if those do not follow from its key."""
    match step.kind:
        case "scan":
            return _scanned(step)
        case "match":
            return {"copies": [0] * len(step.batches)}, []
        case "split":
            examples, chance = {"search": 50, "verdict": 50}, {"search": 0.25, "verdict": 0.25}
            counts = {"examples": examples, "chance": chance, "has_accuracy": step.type != "text", "left_out": 0}
            return counts, map(tasks.examples_file, examples)
        case "screen":
            return {"by_shard": [0] * len(step.shards), "by_task": [0] * len(step.tasks)}, []
        case "tokenizer":
            return {"size": step.vocabulary}, [decks.TOKENIZER]
        case "convert":
            return {}, [decks.TOKENIZER]
        case "embed":
            return {}, [embed.VECTORS, embed.VECTOR_SAMPLE]
        case "fit":
            return {}, [f"{cluster.CENTROIDS}/centroids.npy"]
        case "assign":
            return {}, [cluster.TALLY, *(shard_file(at, cluster.LABELS) for at in range(len(step.vectors)))]
        case "merge":
            pruned = {"fine_clusters": step.clusters, "pruned_fine_clusters": 0, "pruned_documents": 0}
            audit = pruned | {"method": step.method, "shares": [1 / step.clusters] * step.clusters}
            return {"names": [f"c{at:02}" for at in range(step.clusters)], "audit": audit}, [cluster.GROUPS]
        case "census":
            return _counted(step), [census.SAMPLES, census.WORDS]
        case "contrast":
            groups = range(_note_groups(step, sum(_GROUPS_IN[file.sha256] for file in step.samples)))
            return {"keywords": [[] for _ in groups], "places": [(0, 0) for _ in groups]}, [census.SAMPLES]
        case "kinship":
            return {"shares": [_mixture(draw, _GROUPS_IN[step.samples.sha256]) for _ in step.examples]}, []
        case "assess":
            return {"cosine": 0.5, "far": None}, []
        case "quantiles":
            return {"edges": [list(range(1, count)) for count in step.counts]}, [sources.SCORE_SAMPLE]
        case "classify":
            return _classified(step), [shard_file(at, cluster.LABELS) for at in range(len(step.shards))]
        case "sample" | "extract":
            return {}, [samples.DOCUMENTS, samples.TOTALS, samples.TEXTS]
        case "winnow":
            wanted = (shard_file(at, samples.WANTED) for at in range(len(step.documents)))
            return {}, [samples.DOCUMENTS, samples.TOTALS, *wanted]
        case "weigh":
            shards, count = len(step.part.grouping.corpus.shards), 2 * step.part.grouping.groups
            return {"documents": [FILE_DOCUMENTS * shards] * count, "bytes": [FILE_BYTES * shards] * count}, []
        case "deal":
            size = FILE_BYTES * len(step.part.grouping.corpus.shards)
            tokens = [[size * (band.end - band.start) // RANKS // 4 for band in lot] for lot in step.lots]
            return {"tokens": tokens}, [shard_file(at, decks.PIECE) for at in range(len(tokens))]
        case "stack":
            return {}, [block_path(each.band.seed, each.band.deck, at) for each in step.ranges for at in each.numbers]
        case "collect":
            return {}, [focus.TEXTS]
        case "cover":
            results = {"kept": _kept(step.clusters), "bytes_per_token": 3, "least_score": 0}
            return results, [focus.SCORER, shard_file(0, focus.POSITIONS)]
        case "rate":
            first, clusters = step.candidates.first_shard, step.candidates.clusters.groups
            return _kept(clusters), [focus.RATINGS, shard_file(first, focus.POSITIONS)]
        case "cut":
            return _kept(step.clusters), [shard_file(0, focus.POSITIONS)]
        case "withhold":
            clusters = range(step.clusters.groups)
            return {"examples": [2 for _ in clusters]}, [shard_file(at, focus.HELD_OUT) for at in clusters]
        case "affinity":
            return {"shares": [_mixture(draw, 3) for _ in step.examples]}, []
        case "decks":
            return _dealt(step)
        case "decode":
            return {}, map(shard_name, step.numbers + ([] if step.validation is None else [step.files]))
        case "adopt":
            return {"context": 128, "opens_prompts": True}, [*_CHECKPOINT, decks.TOKENIZER]
        case "inspect":
            size = {"parameters": 10**6, "gathered": 10**5, "layers": 2, "width": 64, "vocabulary": 500}
            return {"size": size, "balancing_weight": None}, []
        case "receive":
            return {"context": 128, "batch_tokens": 1024}, _CHECKPOINT
        case "initialise":
            return {}, _CHECKPOINT
        case "pretrain" | "anneal" | "outsource":
            return {"tokens": step.schedule.tokens, "streams": None, "curve": [3, 2]}, [*_CHECKPOINT, train.OPTIMISER]
        case "evaluate" | "benchmark":
            scored = step.examples if step.kind == "evaluate" else step.tasks
            return {"tasks": [{"loss": draw.uniform(2, 3), "accuracy": draw.uniform(0.3, 0.5)} for _ in scored]}, []
        case "propose":
            return {"mixtures": [_mixture(draw, len(step.search.shares)) for _ in range(step.count)]}, []
        case "select":
            best = sorted(step.search.runs, key=lambda run: run.tasks[0].loss)[: step.finalists]
            return {"finalists": [run.weights for run in best], "reason": "It had the lowest loss."}, []
        case "tabulate":
            return {}, [search.RUNS_TABLE]
        case "judge":
            # The real one reads no file where runs have only totals.
            return judge(step, None).model_dump(), []
        case "explain":
            ranges = dict.fromkeys(step.clusters, (0, 1))
            return {"ranges": ranges, "more_runs": step.more_runs, "expected_gain": 0, "trade_offs": []}, []
        case "export":
            return _exported(step), []
        case "deliver":
            return {"card": key_of(step.card)}, []
        case "calibrate":
            return {"alpha": 1, "ratio": 1, "tokens_per_byte": 0.25, "probes": []}, []
        case "translate":
            results = {"documents": FILE_DOCUMENTS, "reasons": {}, "samples": [], "names": step.share.names}
            return results, [translate.ENTRIES, translate.TEXTS]
        case "shortlist" | "grade":
            return {}, [PILOT]
        case "imitate":
            return {"labels": 100, "pearson": 0.5, "spearman": 0.5, "length_pearson": 0.1}, [QUALITY_MODEL]
        case "score":
            return {}, [SCORES]
        case "sieve":
            return _sieved([split.threshold for split in step.splits], len(step.parts)), []
        case "histogram":
            return {}, [HISTOGRAMS, NAMES]
        case "narrow":
            return {"clusters": [], "lots": [None] * max(1, len(step.splits)), "ratios": []}, []
        case "sift":
            return {}, [COUNTS]
        case "settle":
            return _sieved(step.thresholds, len(step.counts)), []
        case "assemble":
            return {}, []
    raise NotImplementedError(f"no results are made up for a step of the kind {step.kind}")


def _mixture(draw, clusters):
    weights = [draw.uniform(1, 2) for _ in range(clusters)]
    return [weight / sum(weights) for weight in weights]


def _scanned(step):
    shards = [
        {"uri": file.uri, "name": file.name, "sha256": file.sha256 or digest(file.uri), "documents": FILE_DOCUMENTS}
        for file in step.files
    ]
    files = {
        shard_file(at, name): digest(shard["sha256"], name)
        for at, shard in enumerate(shards)
        for name in (read.INDEX, read.COLUMNS, read.FINGERPRINTS)
    }
    return {"shards": shards, "bytes": FILE_BYTES * len(shards), "held_out": 20, "left_out": {}}, files


def _classified(step):
    """A source that is cut by quantiles has a cluster for each of their combinations, and any other has one."""
    combinations = list(product(*([f"q{at + 1}" for at in range(len(edges) + 1)] for edges in step.edges)))
    scored = [True] * len(step.quality.columns) if step.quality else []
    return {"combinations": combinations, "bytes": [FILE_BYTES] * len(combinations), "pruned": 0, "scored": scored}


def _note_groups(step, count):
    _GROUPS_IN[digest(step.changed(edition=0).id, census.SAMPLES)] = count
    return count


def _counted(step):
    names, named = step.names, step.grouping.corpus.shards[0].origin
    _note_groups(step, len(names))
    digests = [digest(key_of(step.grouping), name)[:16] for name in names] if named else None
    about = {"documents": 100, "tokens": GROUP_TOKENS, "keywords": [], "domains": {}, "samples": [], "leaked": 0}
    return {
        "groups": [about | {"name": name} for name in names],
        "assured_tokens": [GROUP_TOKENS] * len(names),
        "digests": digests,
    }


def _kept(clusters):
    """Three quarters of the documents that focus keeps are from the first cluster, and the rest from the second."""
    return {"documents": FILE_DOCUMENTS, "bytes": [3 * FILE_BYTES // 4, FILE_BYTES // 4, *[0] * (clusters - 2)]}


def _dealt(step):
    tokens = [min(depth, GROUP_TOKENS) for depth in step.depths]
    source = key_of(step.grouping, step.tokenizer.sha256)
    names = [
        block_path(seed, group, block)
        for seed in step.seeds
        for group, depth in enumerate(tokens)
        for block, _ in enumerate(block_spans(depth))
    ]
    return {"tokens": [tokens] * len(step.seeds)}, {name: digest(source, name) for name in names}


def _exported(step):
    kind = format_of(step.format)
    names = [kind.file_name(split, 0, 1, at) for at, split in enumerate(("train", "validation")) if kind.holds]
    files = {name: {"sha256": digest(step.changed(edition=0).id, name), "size": FILE_BYTES} for name in names}
    taken = {
        name: {"wanted": tokens, "tokens": tokens, "documents": 1, "distinct_documents": 1}
        for portion in step.portions
        for name, tokens in zip(portion.names, portion.tokens, strict=True)
    }
    return {"folder": step.folder, "files": files, "taken": taken, "contents": {}}


def _sieved(thresholds, parts):
    count = FILE_DOCUMENTS * parts
    documents = {"read": count, "kept": count, "filtered": 0, "quarantined": 0}
    splits = [
        {"threshold": threshold, "documents": documents, "tokens": count, "clusters": [], "moved": 0}
        for threshold in thresholds or [None]
    ]
    return {"splits": splits, "last_lots": [None] * len(splits), "buckets": []}
